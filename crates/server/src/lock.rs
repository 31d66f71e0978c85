use std::sync::{Mutex, MutexGuard, PoisonError};

/// One request that panics must not take the others with it.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
