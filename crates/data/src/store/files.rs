//! Writing that survives a kill: a file is whole or absent.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use inarow_base::{Error, IoContext, Result};

use crate::store::scratch::{IfHeld, Scratch};

const DRAFT_SUFFIX: &str = ".draft";

/// A file being written beside its place. Dropping it unpublished removes it.
pub struct Draft {
    file: BufWriter<File>,
    scratch: Scratch,
    path: PathBuf,
}

impl Draft {
    /// It will replace what is at `path`. Writers of one path take turns.
    pub fn create(path: &Path) -> Result<Draft> {
        Draft::claim(path, IfHeld::Wait)
    }

    /// Refuses a `path` that exists, or that another writer is making.
    pub fn create_new(path: &Path) -> Result<Draft> {
        let draft = Draft::claim(path, IfHeld::Refuse)?;
        check_new(path).map(|()| draft)
    }

    fn claim(path: &Path, if_held: IfHeld) -> Result<Draft> {
        if path.is_dir() {
            return Err(Error::usage(format!("{} is a folder, not a file", path.display())));
        }
        create_folder(parent(path))?;
        let scratch = Scratch::claim(hidden_sibling(path, DRAFT_SUFFIX), path, if_held)?;
        let file = BufWriter::new(scratch.file.try_clone().writing(path)?);
        Ok(Draft { file, scratch, path: path.to_owned() })
    }

    fn publish_bytes(mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes).writing(&self.path)?;
        self.publish()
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
        self.scratch.move_to(path)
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

/// Replaces `path` with `bytes` in one step.
pub fn publish(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    Draft::create(path)?.publish_bytes(bytes.as_ref())
}

/// The same for a file that must be new.
pub fn publish_new(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    Draft::create_new(path)?.publish_bytes(bytes.as_ref())
}

pub fn check_new(path: &Path) -> Result<()> {
    match path.is_file() {
        true => Err(Error::failed(format!(
            "{} already exists; remove it, or choose another name",
            path.display()
        ))),
        false => Ok(()),
    }
}

/// Adds `bytes` to the end of `path`. A kill can leave them half written.
pub fn append(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = File::options().create(true).append(true).open(path).writing(path)?;
    file.write_all(bytes).writing(path)
}

/// Has `fill` write a folder beside `path`, and moves it there when whole. `path` must be new or empty.
pub fn publish_folder<T>(path: &Path, fill: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let absolute = std::path::absolute(path).writing(path)?;
    create_folder(parent(&absolute))?;
    let _claim = Scratch::claim(hidden_sibling(&absolute, ".lock"), path, IfHeld::Refuse)?;
    if path.is_file() || !list(path)?.is_empty() {
        return Err(Error::failed(format!(
            "{} already exists; choose a new or empty folder",
            path.display()
        )));
    }
    let draft = hidden_sibling(&absolute, DRAFT_SUFFIX);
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
