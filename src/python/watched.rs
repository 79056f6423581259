//! What a worker says of the records that it watched.

use serde::Deserialize;

use super::wire::Message;
use crate::{
    disk::splits::Split,
    rdd::{RecordLink, Relation, Watched},
    trace::{FileStart, RunFailure},
};

#[derive(Deserialize)]
pub(super) struct WatchReport {
    relation: Relation,
    total: u32,
    finished: bool,
    texts: Vec<(u32, String)>,
    /// A blob, since there may be millions: three 32-bit numbers for each.
    links: Option<usize>,
    members: Vec<(u32, u32)>,
    found: Option<u32>,
    failed: Option<u32>,
    /// For a source: a piece, and a [`FileStart`]'s `position`, `skipped` and `lines`.
    files: Vec<(usize, u32, u32, u32)>,
}

impl WatchReport {
    pub fn decode(self, message: &Message, splits: &[&Split]) -> Result<Box<Watched>, RunFailure> {
        let Self { relation, total, finished, texts, links, members, found, failed, files } = self;
        let blob = links.map(|index| message.blob(index)).transpose()?.unwrap_or_default();
        let link = |&[output, input, position]: &[[u8; 4]; 3]| {
            let [output, input, position] = [output, input, position].map(u32::from_ne_bytes);
            RecordLink { output, input, position }
        };
        let links = blob.as_chunks().0.as_chunks().0.iter().map(link).collect();
        let file = |(piece, position, skipped, lines): (usize, u32, u32, u32)| {
            let Split { path, start, length } = *splits.get(piece)?;
            let (path, split) = (path.display().to_string(), *start..start + length);
            Some(FileStart { path, position, skipped, split, lines: Some(lines) })
        };
        let files = files.into_iter().filter_map(file).collect();
        Ok(Box::new(Watched { relation, total: total.into(), finished, texts, links, members, found, failed, files }))
    }
}
