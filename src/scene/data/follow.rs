//! A selected record: all that it came from and reached, and the caption that says so.

use std::collections::BTreeSet;

use super::{links::with_short_decimals, words};
use crate::{
    index::{At, Followed, TraceIndex},
    trace::{Part, RecordId},
    units::words::{counted, distinct, list},
};

/// The most characters of a record that a caption quotes.
const QUOTED: usize = 36;

pub(super) struct Trail {
    pub record: RecordId,
    origins: Followed,
    reached: Followed,
}

impl Trail {
    pub fn new(index: &TraceIndex, record: RecordId, at: At) -> Self {
        Self { record, origins: index.records.origins(record, at), reached: index.records.reached(record, at) }
    }

    pub fn has(&self, record: RecordId) -> bool {
        self.origins.records.contains(&record) || self.reached.records.contains(&record)
    }

    /// Whether both lie on one side of the record, so that a link between them is part of its way.
    pub fn joins(&self, from: RecordId, to: RecordId) -> bool {
        [&self.origins, &self.reached].iter().any(|side| side.records.contains(&from) && side.records.contains(&to))
    }

    pub fn caption(&self, index: &TraceIndex, at: At) -> String {
        let quoted = |id: &RecordId| {
            let text = with_short_decimals(index.records.get(*id, at).map_or("The record", |record| &record.text));
            let cut = text.char_indices().nth(QUOTED).map(|(end, _)| format!("{}…", &text[..end]));
            let text = cut.unwrap_or(text);
            if text.starts_with(char::is_alphabetic) || text.is_empty() { format!("“{text}”") } else { text }
        };
        let is_source = |id: &&RecordId| match id.part {
            Part::Partition { rdd, .. } => index.rdd(rdd).is_some_and(|rdd| rdd.info.parents.is_empty()),
            _ => false,
        };
        let sources = Vec::from_iter(self.origins.records.iter().filter(is_source).copied());
        let widened = !self.origins.widened.is_empty();
        let origin = match sources[..] {
            [only] if only == self.record => format!("is {}", self.sources(index, &sources, at)),
            [] if self.origins.incomplete => "comes from records that this trace does not show".into(),
            [] => "comes from no input record".into(),
            _ => {
                let others = if self.origins.incomplete { ", among others" } else { "" };
                format!(
                    "{} from {}{others}",
                    if widened { "may come" } else { "comes" },
                    self.sources(index, &sources, at)
                )
            }
        };
        let later = || self.reached.records.iter().filter(|&&id| id != self.record);
        let results = Vec::from_iter(later().filter(|id| matches!(id.part, Part::Result { .. })));
        let texts = distinct(results.iter().map(|id| quoted(id)));
        let fate = match &texts[..] {
            _ if matches!(self.record.part, Part::Result { .. }) => String::new(),
            [only] if *only == quoted(&self.record) => " It goes to the driver.".into(),
            [] if later().next().is_none() && !self.reached.incomplete => " It goes no further.".into(),
            [] => String::new(),
            _ if self.reached.widened.is_empty() => format!(" It ends up in {}.", list(&texts, 2)),
            _ => format!(" It may count towards {}.", list(&texts, 2)),
        };
        let whole = self.origins.widened.last().or(self.reached.widened.first()).map(|part| match *part {
            Part::Partition { rdd, partition } => {
                format!(" A function takes all of partition {partition} of {} at once.", words::own_name(index, rdd))
            }
            _ => " A function takes a whole partition at once.".into(),
        });
        format!("{} {origin}.{fate}{}", quoted(&self.record), whole.unwrap_or_default())
    }

    /// Such as "lines 2 and 3 of words.txt", or "2 records of users and 1 record of orders".
    fn sources(&self, index: &TraceIndex, sources: &[RecordId], at: At) -> String {
        let mut groups = indexmap::IndexMap::<&str, (usize, BTreeSet<u64>)>::new();
        for &id in sources {
            let Part::Partition { rdd, .. } = id.part else { continue };
            let line = index.records.line(id, at);
            let file = line.and_then(|line| line.path.rsplit(['/', '\\']).next());
            let (count, lines) = groups.entry(file.unwrap_or(words::name(index, rdd))).or_default();
            *count += 1;
            lines.extend(line.and_then(|line| line.line));
        }
        let groups = groups.into_iter().map(|(name, (count, lines))| match lines.len() {
            0 => format!("{} of {name}", counted(count, "record")),
            1 => format!("line {} of {name}", lines.first().copied().unwrap_or_default()),
            2..=4 => format!("lines {} of {name}", list(&Vec::from_iter(lines.iter().map(u64::to_string)), 4)),
            many => format!("{} of {name}", counted(many, "line")),
        });
        list(&Vec::from_iter(groups), 3)
    }
}
