//! The resumable folder. Datasets, trainings, runs, sweeps and tournaments all open theirs this way:
//! refuse a stranger's folder, take the lock, read the record, refuse a change, and go on.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use inarow_base::settings::{changes, refuse_changes};
use inarow_base::{Error, Result};
use serde::Serialize;

use crate::store::files;
use crate::store::lock::Lock;

const LOCK_FILE: &str = ".lock";

/// The first file that a folder gets. It marks the folder's kind, and says what it was made with.
pub trait Record: Sized {
    const FILE_NAME: &str;
    /// For messages, such as `a run`.
    const FOLDER_KIND: &str;

    fn read(path: &Path) -> Result<Self>;

    fn write(&self, path: &Path) -> Result<()>;

    /// What must stay the same for the work to go on.
    fn identity(&self) -> impl Serialize;

    /// The record in `folder`, if there is one. It is whole or absent, so this needs no lock.
    fn peek(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(Self::FILE_NAME);
        path.exists().then(|| Self::read(&path)).transpose()
    }
}

/// A claim on a folder, held until it is dropped or the process dies.
pub struct Folder<R> {
    path: PathBuf,
    _lock: Lock,
    record: PhantomData<fn() -> R>,
}

impl<R: Record> Folder<R> {
    /// Makes the folder if it is new. Refuses one that is in use, or holds other work.
    pub fn claim(path: &Path) -> Result<Folder<R>> {
        Folder::locked_by(Lock::take, path)
    }

    /// Waits for a folder in use, which several processes each claim for a moment.
    pub fn claim_in_turn(path: &Path) -> Result<Folder<R>> {
        Folder::locked_by(Lock::wait, path)
    }

    fn locked_by(lock: fn(&Path, &Path) -> Result<Lock>, path: &Path) -> Result<Folder<R>> {
        if let Some(other) = files::list(path)?.first()
            && !path.join(R::FILE_NAME).exists()
        {
            return Err(Error::failed(format!(
                "{} holds other files ({}) and is not {}; choose a new or empty folder",
                path.display(),
                other.file_name().unwrap_or_default().display(),
                R::FOLDER_KIND
            )));
        }
        let _lock = lock(&path.join(LOCK_FILE), path)?;
        Ok(Folder { path: path.to_owned(), _lock, record: PhantomData })
    }

    /// The stored record, which must have the identity of `fresh`. A new folder gets `fresh`.
    pub fn resume_or_begin(&self, fresh: R) -> Result<R> {
        let Some(stored) = R::peek(&self.path)? else {
            self.save(&fresh)?;
            return Ok(fresh);
        };
        check_unchanged(&self.path, &stored.identity(), &fresh.identity())?;
        Ok(stored)
    }

    pub fn save(&self, record: &R) -> Result<()> {
        record.write(&self.path.join(R::FILE_NAME))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Replaces one of its files in one step.
    pub fn publish(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        files::publish(&self.path.join(name), bytes)
    }
}

/// Whether a process has claimed the folder.
pub fn is_in_use(folder: &Path) -> bool {
    Lock::is_held(&folder.join(LOCK_FILE))
}

/// Refuses to go on in `place` with settings other than the `stored` ones, and lists each change.
pub fn check_unchanged<T: Serialize>(place: &Path, stored: &T, asked: &T) -> Result<()> {
    refuse_changes(place, &changes(stored, asked))
}
