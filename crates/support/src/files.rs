//! Writing that survives a kill: a file is whole or absent, and a lock dies with its process.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::{Error, IoContext, Result};

const DRAFT_SUFFIX: &str = ".draft";

/// A file being written beside its place. Dropping it unpublished removes it.
pub struct Draft {
    file: BufWriter<File>,
    draft: PathBuf,
    path: PathBuf,
}

impl Draft {
    pub fn create(path: &Path) -> Result<Draft> {
        if path.is_dir() {
            return Err(Error::usage(format!("{} is a folder, not a file", path.display())));
        }
        create_folder(parent(path))?;
        // A fixed name, so that the next attempt replaces what a killed one left.
        let draft = hidden_sibling(path, DRAFT_SUFFIX);
        let file = BufWriter::new(File::create(&draft).writing(path)?);
        Ok(Draft { file, draft, path: path.to_owned() })
    }

    pub fn file(&mut self) -> &mut BufWriter<File> {
        &mut self.file
    }

    pub fn publish(self) -> Result<()> {
        let path = self.path.clone();
        self.publish_as(&path)
    }

    /// Publishes it under another name in the same folder.
    pub fn publish_as(mut self, path: &Path) -> Result<()> {
        self.file.flush().writing(path)?;
        self.file.get_ref().sync_data().writing(path)?;
        fs::rename(&self.draft, path).writing(path)
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // Nothing is left to remove after `publish`.
        let _ = fs::remove_file(&self.draft);
    }
}

/// Replaces `path` with `bytes` in one step.
pub fn publish(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut draft = Draft::create(path)?;
    draft.write_all(bytes.as_ref()).writing(path)?;
    draft.publish()
}

/// Adds `bytes` to the end of `path`. A kill can leave them half written.
pub fn append(path: &Path, bytes: &[u8]) -> Result<()> {
    File::options()
        .create(true)
        .append(true)
        .open(path)
        .and_then(|mut file| file.write_all(bytes))
        .writing(path)
}

/// Has `fill` write a folder beside `path`, and moves it there when whole. `path` must be new or empty.
pub fn publish_folder<T>(path: &Path, fill: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    if path.is_file() || !list(path)?.is_empty() {
        return Err(Error::failed(format!(
            "{} already exists; choose a new or empty folder",
            path.display()
        )));
    }
    let draft = hidden_sibling(&std::path::absolute(path).writing(path)?, DRAFT_SUFFIX);
    remove(&draft)?;
    fs::create_dir_all(&draft).writing(path)?;
    let filled = fill(&draft).and_then(|value| {
        // Not every system renames over an empty folder.
        let _ = fs::remove_dir(path);
        fs::rename(&draft, path).writing(path).map(|()| value)
    });
    remove(&draft)?;
    filled
}

/// `.NAME.SUFFIX` beside `path`.
pub fn hidden_sibling(path: &Path, suffix: &str) -> PathBuf {
    let mut name = OsString::from(".");
    name.push(path.file_name().unwrap_or_default());
    name.push(suffix);
    path.with_file_name(name)
}

pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).writing(path)
}

/// Removes a file or a folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other.writing(path),
    }
}

/// What a folder holds, sorted, without hidden names. A missing folder holds nothing.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        other => other.reading(folder)?,
    };
    let mut paths = Vec::new();
    for entry in entries {
        let entry = entry.reading(folder)?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

const DEEPEST_FOLDER: usize = 16;

/// Each of `paths` that is a file, and the `wanted` files below each that is a folder; each once.
pub fn find(paths: &[PathBuf], wanted: &dyn Fn(&str) -> bool) -> Result<Vec<PathBuf>> {
    let mut seen = std::collections::HashSet::new();
    let mut found = Vec::new();
    let mut pending: Vec<_> = paths.iter().rev().map(|path| (path.clone(), 0)).collect();
    while let Some((path, depth)) = pending.pop() {
        let is_folder = path.is_dir();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        if !(is_folder || depth == 0 || wanted(&name))
            || !seen.insert(path.canonicalize().reading(&path)?)
        {
            continue;
        }
        if !is_folder {
            found.push(path);
        } else if depth < DEEPEST_FOLDER {
            pending.extend(list(&path)?.into_iter().rev().map(|inner| (inner, depth + 1)));
        } else {
            return Err(Error::in_file(&path, format!("folders nest over {DEEPEST_FOLDER} deep")));
        }
    }
    Ok(found)
}

/// Refuses a folder that holds files but not `marker`, the first file that its owner writes.
pub fn check_owned(folder: &Path, marker: &str, owner: &str) -> Result<()> {
    match list(folder)?.first() {
        Some(other) if !folder.join(marker).exists() => Err(Error::failed(format!(
            "{} holds other files ({}) and is not {owner}; choose a new or empty folder",
            folder.display(),
            other.file_name().unwrap_or_default().display()
        ))),
        _ => Ok(()),
    }
}

/// Reads a whole file of at most `limit_mb` megabytes.
pub fn read(path: &Path, limit_mb: u64) -> Result<Vec<u8>> {
    let file = File::open(path).reading(path)?;
    let limit = limit_mb << 20;
    let mut bytes = Vec::new();
    let too_long = file.metadata().reading(path)?.len() > limit
        || file.take(limit + 1).read_to_end(&mut bytes).reading(path)? as u64 > limit;
    match too_long {
        true => Err(Error::in_file(path, format!("larger than the limit of {limit_mb} MB"))),
        false => Ok(bytes),
    }
}

/// The first 16 hex digits of the SHA-256 of `bytes`.
pub fn fingerprint(bytes: &[u8]) -> String {
    short_hex(Sha256::new_with_prefix(bytes))
}

pub fn fingerprint_file(path: &Path) -> Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut File::open(path).reading(path)?, &mut hasher).reading(path)?;
    Ok(short_hex(hasher))
}

fn short_hex(hasher: Sha256) -> String {
    hasher.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// An exclusive lock, held until it is dropped or the process dies.
pub struct Lock(#[expect(dead_code, reason = "closing the file releases the lock")] File);

impl Lock {
    /// Takes the lock file `path`, which guards `what`, or says that another process has it.
    pub fn take(path: &Path, what: &Path) -> Result<Lock> {
        let file = Lock::open(path, what)?;
        match file.try_lock() {
            Ok(()) => Ok(Lock(file)),
            Err(TryLockError::Error(error)) => Err(error).writing(path),
            Err(TryLockError::WouldBlock) => Err(Error::failed(format!(
                "{} is in use: another inarow process is writing to it",
                what.display()
            ))),
        }
    }

    /// Waits for the lock; for steps that take a moment.
    pub fn wait(path: &Path, what: &Path) -> Result<Lock> {
        let file = Lock::open(path, what)?;
        file.lock().writing(path)?;
        Ok(Lock(file))
    }

    fn open(path: &Path, what: &Path) -> Result<File> {
        create_folder(parent(path))?;
        File::options().create(true).append(true).open(path).writing(what)
    }
}
