//! A free core takes the nearest pending task at once, however far its data is.

use super::{Candidate, Offer, PendingTasks, PlacementPolicy};

#[derive(Default)]
pub struct NoWait;

impl PlacementPolicy for NoWait {
    fn place(&mut self, tasks: &mut PendingTasks, offer: &Offer) -> Option<Candidate> {
        tasks.best_for(offer.executor, offer.worst)
    }
}
