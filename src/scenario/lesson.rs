//! The `[lesson]` table: where a run stops, what the class is asked, and what it is then told.

use super::{Diagnostic, Place, keys, tree::Node};

/// A lesson's text must leave room for its picture.
const MAX_LETTERS: usize = 600;

/// A lesson as it is written. Its question is the scenario's title.
///
/// Only reports can fill its placeholders, so `lab` reads those, and `export` reads its moments and views.
#[derive(Clone, Debug)]
pub struct Lesson {
    pub topic: String,
    pub setup: Option<Passage>,
    pub predict: Passage,
    pub answer: Passage,
    pub exercise: Option<Passage>,
    /// What is on screen while the class predicts.
    pub stop: Shot,
    /// What is on screen with the answer.
    pub reveal: Shot,
}

#[derive(Clone, Debug)]
pub struct Shot {
    pub moment: Option<Passage>,
    pub view: Option<Passage>,
}

/// Text on one line, and where it is written.
#[derive(Clone, Debug)]
pub struct Passage {
    pub text: String,
    pub place: Place,
}

impl Lesson {
    pub(super) fn read(table: &Node) -> Result<Self, Diagnostic> {
        table.only("[lesson] key", keys::LESSON)?;
        let optional = |key| table.read(key, Passage::read);
        Ok(Self {
            topic: optional("topic")?.map_or_else(|| "Lesson".to_owned(), |topic| topic.text),
            setup: optional("setup")?,
            predict: Passage::read(table.required("predict", "\"Which run will finish first?\"")?)?,
            answer: Passage::read(table.required("answer", "\"It takes {seconds}.\"")?)?,
            exercise: optional("try")?,
            stop: Shot { moment: optional("stop")?, view: optional("view")? },
            reveal: Shot { moment: optional("reveal")?, view: optional("reveal_view")? },
        })
    }
}

impl Passage {
    pub(super) fn read(node: &Node) -> Result<Self, Diagnostic> {
        let text = node.text()?.split_whitespace().collect::<Vec<_>>().join(" ");
        match text.chars().count() {
            0 => Err(node.place.error("this text is empty").help("write it, or remove the line")),
            1..=MAX_LETTERS => Ok(Self { text, place: node.place.clone() }),
            _ => {
                let help = format!("keep it to {MAX_LETTERS} characters, so that the picture has room");
                Err(node.place.error("this text is too long for the screen").help(help))
            }
        }
    }

    /// Where `piece` of the text is written, or else all of it, as when an escape or a line break lies within.
    pub fn place_of(&self, piece: &str) -> Place {
        let found = self.place.text().find(piece);
        found.map_or_else(|| self.place.clone(), |start| self.place.part(start..start + piece.len()))
    }
}
