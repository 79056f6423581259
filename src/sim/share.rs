//! Capacity shared equally by those who use it: a disk, a port or a node's cores.
//!
//! A transfer has a leg on each link that it needs, and ends when its slowest leg does.
//! Each link counts the work that one user has been given so far. A leg ends at a fixed value of that count,
//! so a new user costs a logarithm, and never a pass over the others.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap, VecDeque},
};

use slab::Slab;
use smallvec::SmallVec;

use crate::units::{SimSpan, SimTime};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LinkId(u32);

/// Valid until the transfer is cancelled or popped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TransferId(usize);

/// An amount of work on a link, in the unit of its capacity.
pub type Leg = (LinkId, f64);

/// The count at which a leg ends, as bits that sort like it, and then the order of arrival.
type Mark = (u64, u64);

#[derive(Debug)]
struct Link {
    capacity: f64,
    most_per_user: f64,
    served: f64,
    updated: SimTime,
    legs: BTreeMap<Mark, usize>,
    next_end: Option<SimTime>,
}

#[derive(Debug)]
struct Transfer<T> {
    owner: T,
    open: SmallVec<[(LinkId, Mark, f64); 3]>,
}

#[derive(Debug)]
pub struct Links<T> {
    links: Vec<Link>,
    transfers: Slab<Transfer<T>>,
    /// An entry is stale unless it is its link's `next_end`.
    ends: BinaryHeap<Reverse<(SimTime, LinkId)>>,
    finished: VecDeque<usize>,
    arrivals: u64,
}

impl Link {
    fn rate(&self) -> f64 {
        (self.capacity / self.legs.len() as f64).min(self.most_per_user)
    }

    fn served_at(&self, now: SimTime) -> f64 {
        if self.legs.is_empty() { 0.0 } else { self.served + self.rate() * (now - self.updated).seconds() }
    }

    fn catch_up(&mut self, now: SimTime) {
        (self.served, self.updated) = (self.served_at(now), now);
    }

    fn first_end(&self) -> Option<f64> {
        self.legs.first_key_value().map(|(mark, _)| f64::from_bits(mark.0))
    }
}

impl<T> Default for Links<T> {
    fn default() -> Self {
        Self {
            links: Vec::new(),
            transfers: Slab::new(),
            ends: BinaryHeap::new(),
            finished: VecDeque::new(),
            arrivals: 0,
        }
    }
}

impl<T> Links<T> {
    pub fn add(&mut self, capacity: f64, most_per_user: f64) -> LinkId {
        let legs = BTreeMap::new();
        self.links.push(Link { capacity, most_per_user, served: 0.0, updated: SimTime::ZERO, legs, next_end: None });
        LinkId(self.links.len() as u32 - 1)
    }

    /// A capacity of zero holds every leg where it is.
    pub fn resize(&mut self, now: SimTime, id: LinkId, capacity: f64, most_per_user: f64) {
        self.change(now, id, |link| (link.capacity, link.most_per_user) = (capacity, most_per_user));
    }

    /// Legs on the same link count as one user of it.
    pub fn start(&mut self, now: SimTime, legs: &mut [Leg], owner: T) -> TransferId {
        let key = self.transfers.vacant_key();
        let mut open = SmallVec::new();
        legs.sort_by_key(|leg| leg.0);
        for same_link in legs.chunk_by(|a, b| a.0 == b.0) {
            let (id, amount) = (same_link[0].0, same_link.iter().map(|leg| leg.1).sum::<f64>());
            if amount > 0.0 {
                self.arrivals += 1;
                let arrival = self.arrivals;
                self.change(now, id, |link| {
                    let mark = ((link.served + amount).to_bits(), arrival);
                    link.legs.insert(mark, key);
                    open.push((id, mark, amount));
                });
            }
        }
        if open.is_empty() {
            self.finished.push_back(key);
        }
        TransferId(self.transfers.insert(Transfer { owner, open }))
    }

    pub fn cancel(&mut self, now: SimTime, id: TransferId) {
        let transfer = self.transfers.remove(id.0);
        if transfer.open.is_empty() {
            self.finished.retain(|&key| key != id.0);
        }
        for (link, mark, _) in transfer.open {
            self.change(now, link, |link| _ = link.legs.remove(&mark));
        }
    }

    /// How far its least advanced leg has got, from 0 to 1.
    pub fn progress(&self, now: SimTime, id: TransferId) -> f64 {
        let left = self.transfers[id.0]
            .open
            .iter()
            .map(|(link, mark, amount)| (f64::from_bits(mark.0) - self.links[link.0 as usize].served_at(now)) / amount);
        1.0 - left.fold(0.0, f64::max)
    }

    /// The next transfer to end, and when, if that is no later than `limit`.
    /// Nothing may then be started or changed at a time before that end, or before `limit` if there is none.
    pub fn pop(&mut self, mut now: SimTime, limit: SimTime) -> Option<(SimTime, T)> {
        while self.finished.is_empty() {
            let &Reverse((time, id)) = self.ends.peek().filter(|end| end.0.0 <= limit)?;
            self.ends.pop();
            if self.links[id.0 as usize].next_end == Some(time) {
                now = time;
                self.end_legs(now, id);
            }
        }
        self.finished.pop_front().map(|key| (now, self.transfers.remove(key).owner))
    }

    fn end_legs(&mut self, now: SimTime, id: LinkId) {
        let link = &mut self.links[id.0 as usize];
        link.catch_up(now);
        // Rounding the time to a nanosecond can leave the first leg a hair short.
        link.served = link.served.max(link.first_end().unwrap_or(0.0));
        link.next_end = None;
        while link.first_end().is_some_and(|end| end <= link.served)
            && let Some((_, key)) = link.legs.pop_first()
        {
            let open = &mut self.transfers[key].open;
            open.retain(|leg| leg.0 != id);
            if open.is_empty() {
                self.finished.push_back(key);
            }
        }
        self.change(now, id, |_| ());
    }

    fn change(&mut self, now: SimTime, id: LinkId, change: impl FnOnce(&mut Link)) {
        let link = &mut self.links[id.0 as usize];
        link.catch_up(now);
        change(link);
        let moving = link.first_end().filter(|_| link.capacity > 0.0);
        let next_end = moving.map(|end| now + SimSpan::from_seconds((end - link.served) / link.rate()));
        if next_end != std::mem::replace(&mut link.next_end, next_end) {
            self.ends.extend(next_end.map(|time| Reverse((time, id))));
        }
    }
}
