use std::fs::{File, TryLockError};
use std::path::Path;

use inarow_base::{IoContext, Result};

use crate::store::files::{create_folder, parent};
use crate::store::scratch::in_use;

/// An exclusive lock, held until it is dropped or the process dies.
pub struct Lock {
    /// Closing it releases the lock.
    _file: File,
}

impl Lock {
    /// Takes the lock file `path`, which guards `what`, or says that another process has it.
    pub fn take(path: &Path, what: &Path) -> Result<Lock> {
        let file = Lock::open(path, what)?;
        match file.try_lock() {
            Ok(()) => Ok(Lock { _file: file }),
            Err(TryLockError::Error(error)) => Err(error).writing(path),
            Err(TryLockError::WouldBlock) => Err(in_use(what)),
        }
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
