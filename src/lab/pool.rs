//! Work on all cores. It has threads of its own, since a run blocks while rayon's threads compute its tasks.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

use super::{RunError, locked};

pub(super) const RUN_STACK_BYTES: usize = 16 << 20;

/// How many of so many pieces of work go on at once.
pub(super) fn parallel_runs(count: usize) -> usize {
    rayon::current_num_threads().min(count)
}

/// Calls `work` with each number below `count`. The first error, by number, ends it.
pub(super) fn in_parallel<T: Send>(
    count: usize,
    work: impl Fn(usize) -> Result<T, RunError> + Sync,
) -> Result<Vec<T>, RunError> {
    let (next, results) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let worker = || {
        while let index = next.fetch_add(1, Relaxed)
            && index < count
        {
            let result = work(index);
            if result.is_err() {
                next.fetch_max(count, Relaxed);
            }
            locked(&results).push((index, result));
        }
    };
    thread::scope(|scope| {
        for _ in 1..parallel_runs(count) {
            // With fewer threads the work only takes longer.
            thread::Builder::new().stack_size(RUN_STACK_BYTES).spawn_scoped(scope, worker).ok();
        }
        worker();
    });
    let mut results = std::mem::take(&mut *locked(&results));
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
