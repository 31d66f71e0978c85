//! Parallel work whose results arrive in the order of their numbers, so that threads change nothing.

mod ahead;
mod ordered;

pub use ahead::ahead;
pub use ordered::{Queue, collect, in_order, with_workers};
