//! Work on the threads of the current rayon pool.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use inarow_base::Result;

type Sink<'a, T> = dyn FnMut(usize, T) -> Result<ControlFlow<()>> + Send + 'a;

struct Collector<'a, T> {
    waiting: BTreeMap<usize, Result<T>>,
    next: usize,
    sink: &'a mut Sink<'a, T>,
    verdict: Option<Result<()>>,
}

/// Hands out the numbers of the work, and takes back the results.
pub struct Queue<'a, T> {
    count: usize,
    claimed: AtomicUsize,
    done: AtomicBool,
    collector: Mutex<Collector<'a, T>>,
}

impl<T> Queue<'_, T> {
    /// `None` once the work is all handed out, or has been ended.
    pub fn claim(&self) -> Option<usize> {
        (!self.done.load(Relaxed))
            .then(|| self.claimed.fetch_add(1, Relaxed))
            .filter(|&index| index < self.count)
    }

    /// Whether the sink wants no more, so that work under way may be dropped.
    pub fn is_closed(&self) -> bool {
        self.collector.lock().unwrap_or_else(PoisonError::into_inner).verdict.is_some()
    }

    pub fn deliver(&self, index: usize, result: Result<T>) {
        self.done.fetch_or(result.is_err(), Relaxed);
        let collector = &mut *self.collector.lock().unwrap_or_else(PoisonError::into_inner);
        collector.waiting.insert(index, result);
        while collector.verdict.is_none()
            && let Some(result) = collector.waiting.remove(&collector.next)
        {
            match result.and_then(|item| (collector.sink)(collector.next, item)) {
                Ok(ControlFlow::Continue(())) => collector.next += 1,
                ended => {
                    collector.verdict = Some(ended.map(drop));
                    self.done.store(true, Relaxed);
                }
            }
        }
    }
}

/// Runs `worker` on each thread of the current rayon pool. The results that the workers deliver for
/// `0..count` go to `sink` in order, until it breaks or an item fails.
pub fn with_workers<T: Send>(
    count: usize,
    worker: impl Fn(&Queue<T>) + Sync,
    mut sink: impl FnMut(usize, T) -> Result<ControlFlow<()>> + Send,
) -> Result<()> {
    let collector =
        Mutex::new(Collector { waiting: BTreeMap::new(), next: 0, sink: &mut sink, verdict: None });
    let queue =
        Queue { count, claimed: AtomicUsize::new(0), done: AtomicBool::new(false), collector };
    rayon::broadcast(|_| worker(&queue));
    queue.collector.into_inner().unwrap_or_else(PoisonError::into_inner).verdict.unwrap_or(Ok(()))
}

/// `with_workers`, for work that is done one item at a time. Each thread keeps one state from `start`.
pub fn in_order<State, T: Send>(
    count: usize,
    start: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, usize) -> Result<T> + Sync,
    sink: impl FnMut(usize, T) -> Result<ControlFlow<()>> + Send,
) -> Result<()> {
    let worker = |queue: &Queue<T>| {
        let mut state = None;
        while let Some(index) = queue.claim() {
            queue.deliver(index, work(state.get_or_insert_with(&start), index));
        }
    };
    with_workers(count, worker, sink)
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
    use inarow_base::Error;

    use super::*;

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
