//! Parallel work whose results arrive in the order of their numbers, so that threads change nothing.

mod ahead;
mod ordered;
mod pool;

pub use ahead::ahead;
pub use ordered::{Queue, collect, in_order, with_workers};
pub use pool::{on_threads, pool};
