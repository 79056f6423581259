//! A map from blocks, which keeps the partitions of one RDD or shuffle side by side.
//!
//! Tasks come to them roughly in order, so a million blocks cost no more cache misses than a thousand.

use std::mem::{Discriminant, discriminant};

use foldhash::HashMap;

use crate::trace::BlockId;

/// Bounds the room that a lone block of a wide RDD takes.
const PAGE: u32 = 1_024;

type Page = (Discriminant<BlockId>, u32, u32);

#[derive(Debug, Default)]
pub struct Table<T>(HashMap<Page, Vec<Option<T>>>);

/// The number of the RDD, shuffle or job that it belongs to, and its own number there.
pub fn coordinates(block: BlockId) -> (u32, u32) {
    match block {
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

fn locate(block: BlockId) -> (Page, usize) {
    let (owner, number) = coordinates(block);
    ((discriminant(&block), owner, number / PAGE), (number % PAGE) as usize)
}

impl<T: Default> Table<T> {
    pub fn get(&self, block: BlockId) -> Option<&T> {
        let (page, index) = locate(block);
        self.0.get(&page)?.get(index)?.as_ref()
    }

    pub fn get_mut(&mut self, block: BlockId) -> Option<&mut T> {
        let (page, index) = locate(block);
        self.0.get_mut(&page)?.get_mut(index)?.as_mut()
    }

    pub fn get_or_default(&mut self, block: BlockId) -> &mut T {
        let (page, index) = locate(block);
        let page = self.0.entry(page).or_default();
        page.resize_with(page.len().max(index + 1), || None);
        page[index].get_or_insert_default()
    }
}
