//! The real records that a trace shows, and which records each one came from.
//!
//! Positions and totals here count real records, whatever their source stands for.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::units::{JobId, RddId, ShuffleId, TaskId};

/// A list of records that one task makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Partition {
        rdd: RddId,
        partition: u32,
    },
    /// What one map task wrote for one reducer, after the combiner if there is one.
    Bucket {
        shuffle: ShuffleId,
        map: u32,
        reducer: u32,
    },
    /// What one task of an action sent to the driver, such as its records or their count.
    Result {
        job: JobId,
        partition: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RecordId {
    pub part: Part,
    /// From 0.
    pub position: u32,
}

/// What a task will have made if it succeeds. A part that is made again just as before is not repeated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaskRecords {
    pub task: TaskId,
    /// Parents come before children.
    pub parts: Vec<Arc<ShownPart>>,
    /// The record on which the task's function threw.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed: Option<RecordId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShownPart {
    pub part: Part,
    /// The records that the task made, shown or not. A format 1 trace does not say.
    pub total: Option<u64>,
    /// The task stopped early, as after a `take` or an error, so the part may have more than `total`.
    #[serde(default, skip_serializing_if = "is_false")]
    pub unfinished: bool,
    /// Ascending by position.
    pub records: Vec<ShownRecord>,
    /// A function took these parts whole, so each record here may come from any record of theirs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub whole: Vec<Part>,
    /// For a source: the files that it reads, ascending by position.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FileStart>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShownRecord {
    pub position: u32,
    /// As its language prints it. A long one is cut, and ends in `…`.
    pub text: String,
    /// Every shown record that it came from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub from: Vec<RecordId>,
    /// It may come from others too, which are not shown.
    #[serde(default, skip_serializing_if = "is_false")]
    pub more: bool,
    /// `from` is a key's group, of which it uses only these, as a joined pair uses one record of each side.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub members: Option<Vec<RecordId>>,
}

/// A source's records from here to the next `FileStart` are consecutive lines of one split of a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileStart {
    pub path: String,
    /// Of the first of these records.
    pub position: u32,
    /// The split's lines before that record's.
    pub skipped: u32,
    /// The split's bytes. It holds the lines that start after the first of them, up to and including the end.
    pub split: Range<u64>,
    /// All the split's lines, if the task read that far.
    pub lines: Option<u32>,
}

impl Part {
    pub fn record(self, position: u32) -> RecordId {
        RecordId { part: self, position }
    }
}

impl FileStart {
    /// The number in its file, from 1, of the record at `position`, given the file's lines before the split.
    pub fn line(&self, position: u32, lines_before: u64) -> u64 {
        lines_before + u64::from(self.skipped) + u64::from(position.saturating_sub(self.position)) + 1
    }

    /// The file's lines before this split, if the source's `other` splits hold them all.
    pub fn lines_before<'a>(&self, other: impl Iterator<Item = &'a Self>) -> Option<u64> {
        let other = other.take_while(|_| self.split.start > 0).filter(|file| file.path == self.path);
        let mut earlier = BTreeMap::from_iter(other.filter_map(|it| Some((it.split.start, (it.split.end, it.lines?)))));
        let (mut reached, mut lines) = (0, 0);
        while reached < self.split.start {
            let (end, count) = earlier.remove(&reached)?;
            (reached, lines) = (end, lines + u64::from(count));
        }
        Some(lines)
    }
}

impl ShownPart {
    pub fn new(part: Part, total: Option<u64>, records: Vec<ShownRecord>) -> Self {
        Self { part, total, unfinished: false, records, whole: Vec::new(), files: Vec::new() }
    }

    pub fn get(&self, position: u32) -> Option<&ShownRecord> {
        self.records.get(self.records.binary_search_by_key(&position, |record| record.position).ok()?)
    }

    /// How many of its records are left out, if that is known.
    pub fn hidden(&self) -> Option<u64> {
        self.total.map(|total| total.saturating_sub(self.records.len() as u64))
    }
}

fn is_false(flag: &bool) -> bool {
    !flag
}
