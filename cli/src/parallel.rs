//! Shares independent jobs among a few threads.

use std::cmp::Reverse;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

pub(crate) fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// The results, in the order of the items. The heaviest start first, so that no thread ends long after the rest.
pub(crate) fn map<I: Sync, T: Send + Sync>(
    items: &[I],
    threads: usize,
    weight: impl Fn(&I) -> usize,
    job: impl Fn(&I) -> T + Sync,
) -> Vec<T> {
    let results: Vec<_> = items.iter().map(|_| OnceLock::new()).collect();
    let mut jobs: Vec<_> = items.iter().zip(&results).collect();
    jobs.sort_by_cached_key(|(item, _)| Reverse(weight(item)));
    let taken = AtomicUsize::new(0);
    let work = || {
        while let Some((item, result)) = jobs.get(taken.fetch_add(1, Ordering::Relaxed)) {
            result.get_or_init(|| job(item));
        }
    };
    thread::scope(|scope| {
        (1..threads.min(jobs.len())).for_each(|_| drop(scope.spawn(work)));
        work();
    });
    results.into_iter().map(|result| result.into_inner().expect("every job is taken")).collect()
}
