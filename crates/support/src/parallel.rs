//! Parallel work whose results arrive in the order of their numbers.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use crate::{Result, stop};

struct Collector<T, Sink> {
    waiting: BTreeMap<usize, Result<T>>,
    next: usize,
    sink: Sink,
    verdict: Option<Result<()>>,
}

/// Runs `work` on `0..count` across the current rayon pool and hands the results to `sink` in
/// order, until it breaks or an item fails. Each thread keeps one state from `start`.
pub fn in_order<State, T: Send>(
    count: usize,
    start: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, usize) -> Result<T> + Sync,
    sink: impl FnMut(usize, T) -> Result<ControlFlow<()>> + Send,
) -> Result<()> {
    let (claimed, done) = (AtomicUsize::new(0), AtomicBool::new(false));
    let shared = Mutex::new(Collector { waiting: BTreeMap::new(), next: 0, sink, verdict: None });
    rayon::broadcast(|_| {
        let mut state = None;
        while !done.load(Relaxed) {
            let index = claimed.fetch_add(1, Relaxed);
            if index >= count {
                break;
            }
            let result = stop::check().and_then(|()| work(state.get_or_insert_with(&start), index));
            done.fetch_or(result.is_err(), Relaxed);
            let collector = &mut *shared.lock().unwrap_or_else(PoisonError::into_inner);
            collector.waiting.insert(index, result);
            while collector.verdict.is_none()
                && let Some(result) = collector.waiting.remove(&collector.next)
            {
                match result.and_then(|item| (collector.sink)(collector.next, item)) {
                    Ok(ControlFlow::Continue(())) => collector.next += 1,
                    ended => {
                        collector.verdict = Some(ended.map(drop));
                        done.store(true, Relaxed);
                    }
                }
            }
        }
    });
    shared.into_inner().unwrap_or_else(PoisonError::into_inner).verdict.unwrap_or(Ok(()))
}

/// `in_order`, with all results collected.
pub fn collect<State, T: Send>(
    count: usize,
    start: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let mut items = Vec::new();
    in_order(count, start, work, |_, item| {
        items.push(item);
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(items)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    #[test]
    fn results_keep_their_order_and_the_first_error_wins() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
        let uneven = |_: &mut (), i: usize| {
            std::thread::sleep(std::time::Duration::from_micros((i as u64 * 7919) % 500));
            if i < 90 { Ok(i) } else { Err(Error::failed(i)) }
        };
        assert_eq!(pool.install(|| collect(90, || (), uneven)).unwrap(), Vec::from_iter(0..90));
        assert_eq!(pool.install(|| collect(99, || (), uneven)).unwrap_err().to_string(), "90");
    }
}
