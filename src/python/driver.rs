//! Carries out what the program's process asks, until it ends.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
    mpsc::{Receiver, sync_channel},
};

use serde_json::{Value, json};

use super::{
    Failure, Job, conf,
    interpreter::Interpreter,
    process::{News, PATIENCE, Process, Report},
    request::{Definition, Ending, JobRequest, Link, Origin, Question, Request},
    saving,
    sources::{Listing, Scale},
    status,
    task::{Function, SourceInput, blob},
    view::View,
    wire::{Blob, Message},
    workers::Workers,
};
use crate::{
    engine::{CANCELLED, Engine},
    rdd::{self, Code, Dependency, Home, JobSpec, RddSpec, ShuffleSpec, Source},
    units::{BroadcastId, Bytes, RddId, SimSpan, three_digits},
};

pub(super) struct Driver<'a> {
    job: &'a Job,
    engine: &'a mut Engine,
    interpreter: &'a Interpreter,
    cancel: Arc<AtomicBool>,
    process: Process,
    news: Receiver<Report>,
    workers: Workers<'a>,
    listings: Vec<Arc<Listing>>,
    scale: Scale,
    functions: usize,
    ending: Option<Failure>,
}

/// The fields of a reply and its blobs. A refusal is raised in the program, which may catch it.
type Reply = Result<(Value, Vec<Blob>), String>;

impl<'a> Driver<'a> {
    pub fn start(job: &'a Job, interpreter: &'a Interpreter, engine: &'a mut Engine) -> Result<Self, Failure> {
        let (cancel, (sender, news)) = (engine.config().cancel.clone(), sync_channel(64));
        Ok(Self {
            process: Process::start(interpreter, "driver", 0, sender).map_err(Failure::BadInput)?,
            workers: Workers::start(interpreter, cancel.clone()).map_err(Failure::BadInput)?,
            job,
            engine,
            interpreter,
            cancel,
            news,
            listings: Vec::new(),
            scale: Scale::default(),
            functions: 0,
            ending: None,
        })
    }

    pub fn serve(mut self) -> Result<(), Failure> {
        let stopped = |reason: String| if reason == CANCELLED { Failure::Cancelled } else { Failure::Failed(reason) };
        while !self.cancel.load(Ordering::Relaxed) {
            match self.news.recv_timeout(PATIENCE).map(|(_, news)| news) {
                Ok(News::Message(message)) => self.obey(&message).map_err(stopped)?,
                Ok(News::Unfit(reason)) => return Err(Failure::BadInput(reason)),
                Ok(News::Closed) => return self.conclude(),
                Ok(News::Ready) | Err(_) => {}
            }
            if let Some(reason) = self.engine.fatal() {
                return Err(stopped(reason.to_owned()));
            }
        }
        Err(Failure::Cancelled)
    }

    fn conclude(mut self) -> Result<(), Failure> {
        drop(self.workers);
        let status = self.process.wait(&self.cancel).ok_or(Failure::Cancelled)?;
        match self.ending {
            Some(failure) => Err(failure),
            None if status.success() => Ok(()),
            None => Err(Failure::Failed(format!("the program's Python process ended unexpectedly ({status})"))),
        }
    }

    /// An error ends the run.
    fn obey(&mut self, message: &Message) -> Result<(), String> {
        let engine = &mut *self.engine;
        match message.header()? {
            Request::Print { text } => engine.print(&text),
            Request::Advance { nanos } => engine.advance(SimSpan::from_nanos(nanos as u64)),
            Request::Answer {} => engine.answered(saving::digest(&message.blob(0)?)),
            Request::Preload { module } => self.workers.preload(module),
            Request::Surroundings {} => self.workers.shared.surroundings = message.blob(0)?,
            Request::Define(definition) => self.define(*definition, message)?,
            Request::Rename { rdd, name } => {
                engine.rename(rdd, &name);
                if let Some(growth) = self.job.growth.get(&name) {
                    engine.set_growth(rdd, *growth);
                }
            }
            Request::Persist { rdd, level } => engine.persist(rdd, level)?,
            Request::Unpersist { rdd } => engine.unpersist(rdd),
            Request::Checkpoint { rdd } => engine.checkpoint(rdd),
            Request::LocalCheckpoint { rdd } => engine.local_checkpoint(rdd),
            Request::CleanShuffles { rdd } => engine.clean_shuffles(rdd),
            Request::UnpersistBroadcast { broadcast } => engine.unpersist_broadcast(broadcast),
            Request::End(ending) => {
                self.ending = Some(match ending {
                    Ending::BadInput(message) => Failure::BadInput(message),
                    Ending::Failed(message) => Failure::Failed(message),
                    Ending::Exited(code, message) => Failure::Exited { code, message },
                });
            }
            Request::Ask(question) => {
                let reply = self.answer(question, message)?;
                let (mut fields, blobs) = reply.unwrap_or_else(|refusal| (json!({"refusal": refusal}), Vec::new()));
                fields["now"] = self.engine.now().nanos().into();
                self.process.send(&fields, &blobs);
            }
        }
        Ok(())
    }

    fn answer(&mut self, question: Question, message: &Message) -> Result<Reply, String> {
        let fields = match question {
            Question::Job(job) => return self.run_job(job, message.blob(0)?),
            Question::Stdin { offset, most } => return self.read_stdin(offset, most),
            Question::Configure { conf } => {
                let mut settings = self.engine.config().settings.clone();
                conf::apply(&conf, &self.job.pinned, &mut settings).map(|()| {
                    self.engine.reconfigure(settings);
                    json!({})
                })
            }
            Question::List { paths, folder, layout, wanted } => {
                let (view, config) = (View { folder, overlay: self.interpreter.overlay.clone() }, self.engine.config());
                Listing::new(view, (&paths, layout, wanted), self.job, config, &mut self.scale).map(|listing| {
                    let fields = json!({"id": self.listings.len(), "partitions": listing.partitions.len()});
                    self.listings.push(Arc::new(listing));
                    fields
                })
            }
            Question::Broadcast { bytes, site } => {
                self.workers.shared.broadcasts.push(message.blob(0)?);
                Ok(json!({"id": self.engine.broadcast(Bytes(bytes), site)}))
            }
            Question::IsCut { rdd } => Ok(json!({"cut": self.engine.is_checkpointed(rdd)})),
            Question::JobStatus { job } => Ok(json!({"info": status::of_job(self.engine.events(), job)})),
            Question::StageStatus { stage } => Ok(json!({"info": status::of_stage(self.engine.events(), stage)})),
        };
        Ok(fields.map(|fields| (fields, Vec::new())))
    }

    fn read_stdin(&self, offset: usize, most: usize) -> Result<Reply, String> {
        while !self.cancel.load(Ordering::Relaxed) {
            if let Some(bytes) = self.job.stdin.read(offset, most, PATIENCE) {
                return Ok(Ok((json!({}), vec![Arc::new(bytes)])));
            }
        }
        Err(CANCELLED.to_owned())
    }

    fn code(
        &mut self,
        pickled: Blob,
        broadcasts: Vec<BroadcastId>,
        rdd: Option<RddId>,
        input: Option<SourceInput>,
    ) -> Code {
        self.functions += 1;
        Code::new(Function { id: self.functions, pickled, broadcasts, rdd, input })
    }

    fn define(&mut self, definition: Definition, message: &Message) -> Result<(), String> {
        let rdd = Some(RddId::from_index(self.engine.lineage().len()));
        let (source, input) = match definition.source {
            None => (None, None),
            Some(Origin::Listing(index)) => {
                let listing = self.listings[index].clone();
                (Some(listing.source()), Some(SourceInput::Files(listing)))
            }
            Some(Origin::Slices(sizes, total)) => {
                let weight = self.scale.weight(self.job, Vec::new(), total as u64);
                let source = Source { home: Home::Driver, splits: sizes.into_iter().map(Bytes).collect(), weight };
                (Some(source), Some(SourceInput::Slices(message.blobs[1..].to_vec())))
            }
        };
        let packed = message.blobs.iter().take(definition.broadcasts.len()).map(|blob| blob.len() as u64).max();
        self.engine.captured(Bytes(packed.unwrap_or(0)), &definition.site);
        let mut functions = message.blobs.iter().cloned().zip(definition.broadcasts);
        let mut next_code = |input| {
            let (pickled, broadcasts) = functions.next().ok_or("an RDD came without its code")?;
            Ok::<_, String>(self.code(pickled, broadcasts, rdd, input))
        };
        let (code, mut dependencies) = (next_code(input)?, Vec::new());
        for (parent, link) in definition.parents {
            let link = match link {
                Link::Narrow(narrow) => rdd::Link::Narrow(narrow),
                Link::Shuffle(combines) => rdd::Link::Shuffle(ShuffleSpec { code: next_code(None)?, combines }),
            };
            dependencies.push(Dependency { parent, link });
        }
        let Definition { name, operator, internal, site, partitions, partitioner, mut notes, .. } = definition;
        let Definition { growth, cogroup, order_sensitive, buffers, .. } = definition;
        let growth = name.as_ref().and_then(|name| self.job.growth.get(name)).copied().unwrap_or(growth);
        if let Some(source) = source.as_ref().filter(|source| source.weight != 1.0) {
            notes.push(format!("Each real record stands for {}.", three_digits(source.weight)));
        }
        let spec = RddSpec {
            name,
            operator,
            internal,
            site,
            partitions,
            partitioner,
            code,
            dependencies,
            source,
            growth,
            cogroup,
            order_sensitive,
            buffers,
            notes,
        };
        self.engine.define(spec).map(drop)
    }

    fn run_job(&mut self, request: JobRequest, pickled: Blob) -> Result<Reply, String> {
        let JobRequest { rdd, partitions, action, site, growth, broadcasts, save, purpose } = request;
        let partitions = partitions.unwrap_or_else(|| (0..self.engine.lineage().spec(rdd).partitions).collect());
        self.engine.captured(Bytes(pickled.len() as u64), &site);
        let spec = JobSpec { rdd, partitions, action, site, code: self.code(pickled, broadcasts, None, None), growth };
        if let Some(purpose) = purpose {
            self.engine.note_next_job(purpose);
        }
        self.workers.shared.now = self.engine.now();
        let outcome = self.engine.run_job(spec, &mut self.workers);
        let mut fields = json!({"job": outcome.job, "effects": outcome.effects.len()});
        let mut blobs: Vec<_> = outcome.effects.iter().map(blob).collect();
        match (outcome.results.map(|results| results.iter().map(blob).collect::<Vec<_>>()), save) {
            (Err(error), _) if error.fatal => return Err(error.message),
            (Err(error), _) => {
                let detail = error.thrown.as_ref().and_then(|(thrown, _)| thrown.detail.as_ref()?.get::<Value>());
                fields["failure"] = json!({"message": error.message, "detail": detail});
            }
            (Ok(results), None) => blobs.extend(results),
            (Ok(parts), Some(save)) => {
                if let Err(error) = save.write(&parts, &self.cancel) {
                    return Ok(Err(format!("cannot write {}: {error}", save.folder.display())));
                }
                self.engine.answered(save.digest(&parts));
                self.job.saved().extend(self.job.asked.then_some(save.folder));
            }
        }
        Ok(Ok((fields, blobs)))
    }
}
