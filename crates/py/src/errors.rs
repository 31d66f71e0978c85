//! Errors on their way from Rust to Python, and from Python through Rust and back.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use inarow_base::{Cancel, Error, Result};
use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

const MS_BETWEEN_SIGNAL_CHECKS: u64 = 100;

pub fn exception(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let message = error.to_string();
    match error {
        Error::Usage(_) | Error::Input { .. } => PyValueError::new_err(message),
        Error::Io { source, .. } => std::io::Error::new(source.kind(), message).into(),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        _ => PyRuntimeError::new_err(message),
    }
}

pub fn value_error(cause: impl ToString) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps an exception from the user's code, with its traceback, while the work that called it ends.
#[derive(Clone, Default)]
pub struct Raised(Arc<Kept>);

#[derive(Default)]
struct Kept {
    exception: Mutex<Option<PyErr>>,
    is_waiting: AtomicBool,
}

impl Raised {
    /// Runs Python code. Once it has raised, no more is run until the exception has been taken.
    pub fn call<T>(&self, code: impl FnOnce(Python) -> PyResult<T>) -> Result<T> {
        let failure = || Error::failed("Python code has raised an exception");
        if self.0.is_waiting.load(Relaxed) {
            return Err(failure());
        }
        Python::attach(code).map_err(|exception| {
            if !self.0.is_waiting.swap(true, Relaxed) {
                *locked(&self.0.exception) = Some(exception);
            }
            failure()
        })
    }

    /// The `outcome` of some work, or the exception that any of `all` kept during it.
    pub fn or_outcome<'a, T>(
        all: impl IntoIterator<Item = &'a Raised>,
        outcome: Result<T>,
    ) -> PyResult<T> {
        let take = |raised: &Raised| {
            let exception = locked(&raised.0.exception).take();
            raised.0.is_waiting.store(false, Relaxed);
            exception
        };
        let exceptions: Vec<_> = all.into_iter().filter_map(take).collect();
        exceptions.into_iter().next().map_or_else(|| outcome.map_err(exception), Err)
    }

    /// For work on the caller's own thread. It is cancelled when a signal handler raises, as
    /// Ctrl-C's does.
    pub fn on_signals(&self) -> Cancel {
        let raised = self.clone();
        let began = Instant::now();
        let last_check = AtomicU64::new(0);
        Cancel::new().or_when(move || {
            let now = began.elapsed().as_millis() as u64;
            if now >= last_check.load(Relaxed) + MS_BETWEEN_SIGNAL_CHECKS {
                last_check.store(now, Relaxed);
                let _ = raised.call(|py| py.check_signals());
            }
            raised.0.is_waiting.load(Relaxed)
        })
    }
}
