//! Answers a session's driver. What would end a program's run is raised in the cell, and the session goes on.

use std::{
    fmt::Display,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};

use super::pictures::{self, Picture, Pictures};
use crate::{
    engine::Engine,
    lab,
    python::{Blob, DriverSession, Message},
    recording::Recorder,
    trace::{EventKind, RunFailure, SourceFile},
    units::RddId,
};

/// What a session hears before its [`DriverSession`] does, or in its place.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Request {
    Interrupt {},
    Ask(Question),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Question {
    Call {
        configure: Option<IgnoredAny>,
    },
    /// The context has stopped, and its workers go with it.
    Dismiss {},
    Recap {
        drawn: bool,
    },
    Lineage {
        rdd: RddId,
    },
    View {
        view: String,
        at: Option<String>,
        sources: Vec<SourceFile>,
    },
}

#[derive(Deserialize)]
struct Any {
    ask: Option<IgnoredAny>,
}

pub(super) struct Session {
    driver: DriverSession,
    engine: Recorder,
    pictures: Pictures,
    /// Why a request that had no reply failed. The driver is out of step from then on, until it starts over.
    broken: Option<RunFailure>,
}

impl Session {
    pub fn new(driver: DriverSession, engine: Engine) -> Self {
        Self { driver, engine: engine.into(), pictures: Pictures::default(), broken: None }
    }

    pub fn handle(&mut self, message: &Message) -> Option<Message> {
        let question = match message.header() {
            Ok(Request::Ask(question)) => question,
            Ok(Request::Interrupt {}) => {
                self.engine.config().cancel.store(false, Relaxed);
                self.engine.unrecorded().resume();
                self.driver.stop_workers();
                return None;
            }
            Err(_) => return self.pass_on(message),
        };
        let picture = match question {
            Question::Call { configure } => return self.call(message, configure.is_some()),
            Question::Dismiss {} => {
                self.driver.stop_workers();
                Ok(Picture::default())
            }
            Question::Recap { drawn } => {
                let recap = self.pictures.recap(&self.engine, drawn);
                // A cell has ended, and a person takes longer over the next than the driver takes to miss a node.
                self.engine.unrecorded().notice_losses();
                Ok(recap)
            }
            Question::Lineage { rdd } => Ok(self.pictures.lineage(&self.engine, rdd)),
            Question::View { view, at, sources } => {
                pictures::view(lab::trace_so_far(&self.engine, sources), &view, at.as_deref())
            }
        };
        Some(match picture {
            Ok(Picture { text, svg }) => {
                self.reply(json!({"text": text}), Vec::from_iter(svg.map(|svg| Arc::new(svg.into_bytes()))))
            }
            Err(why) => self.refusal(&why),
        })
    }

    fn call(&mut self, message: &Message, starts_over: bool) -> Option<Message> {
        let reply =
            self.driver.handle_live(&mut self.engine, message).unwrap_or_else(|why| Some(self.refusal(&why)))?;
        if starts_over && reply.header::<Value>().is_ok_and(|fields| fields["refusal"].is_null()) {
            (self.pictures, self.broken) = (Pictures::default(), None);
        }
        Some(reply)
    }

    fn pass_on(&mut self, message: &Message) -> Option<Message> {
        let before = self.engine.events().len();
        let heard = self.broken.clone().map_or_else(|| self.driver.handle_live(&mut self.engine, message), Err);
        match heard {
            Ok(reply) => reply.map(|reply| self.with_prints(reply, before)),
            Err(why) if message.header().is_ok_and(|any: Any| any.ask.is_some()) => {
                Some(self.refusal(&format!("{why}\nhelp: rddlab.configure() starts a new cluster, and keeps the RDDs")))
            }
            Err(why) => {
                self.broken = Some(why);
                None
            }
        }
    }

    /// Adds what tasks have printed since an event.
    fn with_prints(&self, reply: Message, since: usize) -> Message {
        let texts = self.engine.events()[since..].iter().filter_map(|event| match &event.kind {
            EventKind::Printed { text, .. } => Some(text.as_str()),
            _ => None,
        });
        let printed: String = texts.collect();
        let Some(mut fields) = (!printed.is_empty()).then(|| reply.header::<Value>().ok()).flatten() else {
            return reply;
        };
        fields["printed"] = printed.into();
        Message::new(&fields, reply.blobs)
    }

    fn refusal(&self, why: &dyn Display) -> Message {
        self.reply(json!({"refusal": why.to_string()}), Vec::new())
    }

    fn reply(&self, mut fields: Value, blobs: Vec<Blob>) -> Message {
        fields["now"] = self.engine.now().nanos().into();
        Message::new(&fields, blobs)
    }
}
