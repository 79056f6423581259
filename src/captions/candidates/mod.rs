//! What is worth a step in one run: the first time that each thing happens, and each fault.

mod faults;
mod incidents;
mod records;
mod work;

use std::mem::{Discriminant, discriminant};

pub(super) use faults::losses;

use super::{Claim, namer::Namer};
use crate::index::{At, Stamp};

/// More of one kind than this could never all be told.
const MOST_OF_A_KIND: usize = 6;

/// How much playback needs a step. The higher are chosen first.
pub(super) mod weight {
    /// The plan and the first action.
    pub const OPENING: i32 = 140;
    pub const FAULT: i32 = 130;
    pub const RECOVERY: i32 = 115;
    /// What any program does, the first time.
    pub const OUTLINE: i32 = 95;
    /// What goes wrong or is wasted without a fault.
    pub const TROUBLE: i32 = 88;
    /// A cache, a copy or a skipped stage at work.
    pub const MECHANISM: i32 = 78;
    pub const ROUTINE: i32 = 66;
    pub const BACKGROUND: i32 = 30;
    /// What a candidate loses for each step of its kind that is chosen.
    pub const REPETITION: i32 = 14;
    /// The same for each step of its run, where runs are compared.
    pub const SAME_RUN: i32 = 3;
}

#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub claim: Claim,
    /// Just before what it tells of begins.
    pub from: At,
    /// Where the claim holds, and the picture shows it best.
    pub rest: At,
    pub weight: i32,
}

struct Finder<'a> {
    namer: Namer<'a>,
    found: Vec<Candidate>,
    /// The kinds of claim that have been made, each with a number that tells its cases apart.
    cases: Vec<(Discriminant<Claim>, usize)>,
    /// The folds that a stage has ended in. Later rounds of a loop get a step only for something new.
    folds: foldhash::HashSet<usize>,
}

pub(super) fn of(namer: Namer) -> Vec<Candidate> {
    let mut finder = Finder { namer, found: Vec::new(), cases: Vec::new(), folds: Default::default() };
    finder.jobs();
    finder.incidents();
    finder.faults();
    finder.stages();
    finder.found
}

impl Finder<'_> {
    fn is_new(&self, claim: &Claim, case: usize) -> bool {
        let alike = self.cases.iter().filter(|(kind, _)| *kind == discriminant(claim));
        alike.clone().count() < MOST_OF_A_KIND && alike.into_iter().all(|(_, old)| *old != case)
    }

    /// Returns false, and adds nothing, if this case has come up before.
    fn add(&mut self, claim: Claim, case: usize, weight: i32, [from, rest]: [At; 2]) -> bool {
        let is_new = self.is_new(&claim, case);
        if is_new {
            self.cases.push((discriminant(&claim), case));
            self.found.push(Candidate { claim, from, rest, weight });
        }
        is_new
    }
}

/// From just before an event to just after it.
fn around(event: Stamp) -> [At; 2] {
    [event.before(), event.after()]
}
