//! Thread pools beside the global one.

use inarow_base::{Error, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// As much as a main thread has, since a net may call into an interpreter.
const STACK_BYTES: usize = 8 << 20;

/// With 0 `threads`, it has one for each core.
pub fn pool(threads: usize) -> Result<ThreadPool> {
    let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    builder.build().map_err(|cause| Error::failed(format!("cannot start threads: {cause}")))
}

/// Does `work` on a new pool of so many `threads`, or with `None` on the current one.
pub fn on_threads<T: Send>(
    threads: Option<usize>,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    match threads {
        Some(threads) => pool(threads)?.install(work),
        None => work(),
    }
}
