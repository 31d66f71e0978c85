//! What has been learned about an outside program. All its processes share it.

use std::collections::HashSet;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, PoisonError};

const MOST_COMPLAINTS_SHOWN: usize = 5;

#[derive(Default)]
pub(super) struct Habits {
    /// Each game then gets a new process.
    pub lacks_restart: AtomicBool,
    /// It has missed a request in spite of the usual wait.
    pub needs_long_pause: AtomicBool,
    /// It reads the stones of SWAP2BOARD only if they have owners, as those of BOARD do.
    pub needs_owners_in_swap2: AtomicBool,
    complaints: Mutex<HashSet<String>>,
}

impl Habits {
    /// Whether `line` is new, and among the first few.
    pub fn is_worth_showing(&self, line: &str) -> bool {
        let mut shown = self.complaints.lock().unwrap_or_else(PoisonError::into_inner);
        shown.len() < MOST_COMPLAINTS_SHOWN && shown.insert(line.to_owned())
    }
}
