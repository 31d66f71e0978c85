//! A short-lived file that one writer holds at a time.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use inarow_base::{Error, IoContext, Result};
use same_file::Handle;

/// What to do when another writer holds it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum IfHeld {
    Wait,
    Refuse,
}

pub(crate) fn in_use(what: &Path) -> Error {
    Error::failed(format!("{} is in use: another inarow process is writing to it", what.display()))
}

/// Its name is fixed, so that the next attempt replaces what a killed one left. Dropping it removes it.
pub(crate) struct Scratch {
    pub file: File,
    /// `None` once it has been moved into place.
    path: Option<PathBuf>,
}

impl Scratch {
    /// An empty file at `path`. `what` names it in errors.
    pub fn claim(path: PathBuf, what: &Path, if_held: IfHeld) -> Result<Scratch> {
        loop {
            let file = File::options().create(true).write(true).truncate(false).open(&path);
            let file = file.writing(what)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) if if_held == IfHeld::Refuse => {
                    return Err(in_use(what));
                }
                Err(TryLockError::WouldBlock) => file.lock().writing(what)?,
                // Where the file system has no locks, one writer still has to work.
                Ok(()) | Err(TryLockError::Error(_)) => {}
            }
            // The last holder may have moved or removed it in the meantime.
            let held = file.try_clone().and_then(Handle::from_file).writing(what)?;
            if Handle::from_path(&path).is_ok_and(|named| named == held) {
                file.set_len(0).writing(what)?;
                return Ok(Scratch { file, path: Some(path) });
            }
        }
    }

    pub fn move_to(mut self, place: &Path) -> Result<()> {
        if let Some(path) = &self.path {
            fs::rename(path, place).writing(place)?;
        }
        self.path = None;
        Ok(())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // There is nowhere to report a failure, and the next writer replaces it.
        self.path.iter().for_each(|path| _ = fs::remove_file(path));
    }
}
