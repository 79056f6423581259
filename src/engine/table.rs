//! A map from pieces of data, which keeps the partitions of one RDD or shuffle side by side.
//!
//! Tasks come to them roughly in order, so a million pieces cost no more cache misses than a thousand.

use std::mem::{Discriminant, discriminant};

use foldhash::HashMap;

use crate::trace::BlockId;

/// Bounds the room that a lone piece of a wide RDD takes.
const PAGE: u32 = 1_024;

type Page = (Discriminant<BlockId>, u32, u32);

#[derive(Debug, Default)]
pub(super) struct Table<T>(HashMap<Page, Vec<Option<T>>>);

/// The number of the RDD, shuffle or job that it belongs to, and its own number there.
pub(super) fn coordinates(data: BlockId) -> (u32, u32) {
    match data {
        BlockId::Rdd { rdd, partition } | BlockId::Input { rdd, partition } | BlockId::Saved { rdd, partition } => {
            (rdd.0, partition)
        }
        BlockId::MapOutput { shuffle, map } => (shuffle.0, map),
        BlockId::Output { job, partition } => (job.0, partition),
        BlockId::Broadcast(broadcast) => (0, broadcast.0),
        BlockId::Buckets(shuffle) => (0, shuffle.0),
        BlockId::Message | BlockId::Spill => (0, 0),
    }
}

fn locate(data: BlockId) -> (Page, usize) {
    let (owner, number) = coordinates(data);
    ((discriminant(&data), owner, number / PAGE), (number % PAGE) as usize)
}

impl<T: Default> Table<T> {
    pub fn get(&self, data: BlockId) -> Option<&T> {
        let (page, index) = locate(data);
        self.0.get(&page)?.get(index)?.as_ref()
    }

    pub fn get_mut(&mut self, data: BlockId) -> Option<&mut T> {
        let (page, index) = locate(data);
        self.0.get_mut(&page)?.get_mut(index)?.as_mut()
    }

    pub fn get_or_default(&mut self, data: BlockId) -> &mut T {
        let (page, index) = locate(data);
        let page = self.0.entry(page).or_default();
        page.resize_with(page.len().max(index + 1), || None);
        page[index].get_or_insert_default()
    }
}
