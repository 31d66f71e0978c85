//! libtorch's own threads.

use std::cell::Cell;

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
