//! What a front end reports of the records that pass through a step or a sink, and of where each came from.

use std::sync::Arc;

use serde::Deserialize;

use crate::trace::FileStart;

/// A record's text is cut to this many characters.
pub const SHOWN_CHARS: usize = 60;
/// The most records of one partition that a trace shows.
pub const MOST_SHOWN: u32 = 200;
/// Of a large map output, only so many buckets are shown, and only their first records.
pub const SHOWN_BUCKETS: usize = 8;
pub const SHOWN_IN_A_BUCKET: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Watch {
    #[default]
    Nothing,
    /// The texts and links of this many records. After a shuffle, also of those that the first records of the first
    /// buckets lead to. A map output of more records than this gives the first records of its first buckets.
    First(u32),
    /// Every link, the whole text of every record of a source, the text of every result, and the last record that
    /// prints like this.
    All(Option<Arc<str>>),
}

/// How a step's records follow from those of its inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// Each may come from any.
    #[default]
    Whole,
    /// Each comes from the record at the same position, with the inputs laid end to end.
    Same,
    /// Each comes from the record at the same position in every input.
    Zip,
    /// Each record of the first input is paired in turn with all of the second.
    Product,
    /// Each comes from one record, which its link names.
    One,
    /// Each comes from records of one key. Only those that are watched have links.
    Keyed,
}

/// Output record `output` came from record `position` of input `input`. A shuffle's buckets lie end to end, both
/// as an input and as an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordLink {
    pub output: u32,
    pub input: u32,
    pub position: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Watched {
    pub relation: Relation,
    /// The records that it gave, and whether those are all that it has.
    pub total: u64,
    pub finished: bool,
    /// By position.
    pub texts: Vec<(u32, String)>,
    pub links: Vec<RecordLink>,
    /// For a step that takes groups apart: an output's position, and which of its group's links it uses.
    pub members: Vec<(u32, u32)>,
    /// The last record that prints as [`Watch::All`] asked.
    pub found: Option<u32>,
    /// The record of its first input on which its function threw.
    pub failed: Option<u32>,
    pub files: Vec<FileStart>,
}
