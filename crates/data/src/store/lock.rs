use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use inarow_base::{IoContext, Result};

use crate::store::files::{create_folder, parent};
use crate::store::scratch::in_use;

/// `is_held` takes a lock for an instant, which must not turn a writer away.
const TRIES: u32 = 5;
const BETWEEN_TRIES: Duration = Duration::from_millis(20);

/// An exclusive lock, held until it is dropped or the process dies.
pub struct Lock {
    /// Closing it releases the lock.
    _file: File,
}

impl Lock {
    /// Takes the lock file `path`, which guards `what`, or says that another process has it.
    pub fn take(path: &Path, what: &Path) -> Result<Lock> {
        let file = Lock::open(path, what)?;
        for _ in 0..TRIES {
            match file.try_lock() {
                Ok(()) => return Ok(Lock { _file: file }),
                Err(TryLockError::Error(error)) => return Err(error).writing(path),
                Err(TryLockError::WouldBlock) => std::thread::sleep(BETWEEN_TRIES),
            }
        }
        Err(in_use(what))
    }

    pub fn is_held(path: &Path) -> bool {
        let is_busy = |file: File| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
        File::open(path).is_ok_and(is_busy)
    }

    /// Waits for the lock; for steps that take a moment.
    pub fn wait(path: &Path, what: &Path) -> Result<Lock> {
        let file = Lock::open(path, what)?;
        file.lock().writing(path)?;
        Ok(Lock { _file: file })
    }

    fn open(path: &Path, what: &Path) -> Result<File> {
        create_folder(parent(path))?;
        File::options().create(true).append(true).open(path).writing(what)
    }
}
