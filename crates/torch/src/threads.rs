//! libtorch's own threads, and ours.

use std::cell::Cell;

use rayon::prelude::*;
use tch::Tensor;

/// Sets how many threads libtorch uses for calls from this one.
pub(crate) fn use_threads(count: usize) {
    thread_local!(static IN_USE: Cell<usize> = const { Cell::new(0) });
    if IN_USE.replace(count) != count {
        // On a thread's first call libtorch takes the count that any thread set last. Asking gets
        // that over with, so that it cannot undo ours.
        tch::get_num_threads();
        tch::set_num_threads(count as i32);
    }
}

/// Keeps libtorch to the calling thread: the parallelism is ours.
pub(crate) fn use_one_thread() {
    use_threads(1);
}

/// `work` for each of `items` on the current rayon pool, in their order.
pub(crate) fn side_by_side<T: Send, R: Send>(
    items: Vec<T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let on_one_thread = |item| {
        use_one_thread();
        work(item)
    };
    items.into_par_iter().map(on_one_thread).collect()
}

/// Each thread adds up one stretch of all `gradients`, always in their order, so that the rounding
/// does not depend on the threads.
pub(crate) fn sum_in_order(gradients: &[Tensor]) -> Tensor {
    let total = gradients[0].zeros_like();
    let stretches = gradients.len().div_ceil(2) as i64;
    let mut work: Vec<_> = total.chunk(stretches, 0).into_iter().map(|sum| (sum, vec![])).collect();
    for gradient in gradients {
        for ((_, terms), term) in work.iter_mut().zip(gradient.chunk(stretches, 0)) {
            terms.push(term);
        }
    }
    side_by_side(work, |(mut sum, terms)| terms.into_iter().for_each(|term| sum += term));
    total
}
