//! Long work, which one Python thread does and another watches.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use inarow_base::settings::within;
use inarow_base::{Cancel, Result};
use pyo3::prelude::*;

use crate::errors::{Raised, locked, value_error};

const MOST_THREADS: i64 = 1024;

#[pyclass(frozen, module = "inarow._native")]
pub struct Task {
    pub cancel: Cancel,
    /// 0 for one on each core.
    threads: usize,
    /// The share that is done, and what is under way.
    progress: Mutex<(f64, String)>,
    unread_news: Mutex<Vec<String>>,
}

#[pymethods]
impl Task {
    #[new]
    fn new(threads: Option<i64>) -> PyResult<Task> {
        within("threads", threads.unwrap_or(1), 1..=MOST_THREADS).map_err(value_error)?;
        Ok(Task {
            cancel: Cancel::new(),
            threads: threads.unwrap_or(0) as usize,
            progress: Mutex::default(),
            unread_news: Mutex::default(),
        })
    }

    fn stop(&self) {
        self.cancel.cancel();
    }

    fn progress(&self) -> (f64, String) {
        locked(&self.progress).clone()
    }

    fn take_news(&self) -> Vec<String> {
        std::mem::take(&mut locked(&self.unread_news))
    }
}

impl Task {
    /// Does `work` on a pool of its own, without the GIL.
    pub fn work<'a, T: Send>(
        &self,
        py: Python,
        raised: impl IntoIterator<Item = &'a Raised>,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> PyResult<T> {
        let outcome = py.detach(|| inarow_data::parallel::on_threads(Some(self.threads), work));
        Raised::or_outcome(raised, outcome)
    }

    pub fn show(&self, share: f64, doing: &str) {
        *locked(&self.progress) = (share, doing.to_owned());
    }

    pub fn tell(&self, line: String) {
        locked(&self.unread_news).push(line);
    }

    /// Shows how many of `total` are done. The result is to be called with each number of new ones.
    pub fn counter(&self, total: u64, unit: &'static str) -> impl Fn(u64) + Sync {
        let done = AtomicU64::new(0);
        move |more| {
            let done = done.fetch_add(more, Relaxed) + more;
            self.show(done as f64 / total.max(1) as f64, &format!("{done} of {total} {unit}"));
        }
    }
}
