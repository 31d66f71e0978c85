use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::spec::SpecError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request itself is wrong.
    #[error("{0}")]
    Usage(String),
    /// A file's content is wrong.
    #[error("{}{}: {cause}", path.display(), line.map(|n| format!(", line {n}")).unwrap_or_default())]
    #[non_exhaustive]
    Input { path: PathBuf, line: Option<u64>, cause: String },
    #[error("cannot {action} {}: {source}", path.display())]
    #[non_exhaustive]
    Io { action: &'static str, path: PathBuf, source: std::io::Error },
    #[error("{0}")]
    Failed(String),
    /// The program was asked to stop, as by Ctrl-C; what was published stays valid.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub fn usage(cause: impl Display) -> Error {
        Error::Usage(cause.to_string())
    }

    pub fn failed(cause: impl Display) -> Error {
        Error::Failed(cause.to_string())
    }

    /// 2 for wrong usage, and otherwise 1.
    #[doc(hidden)]
    pub fn exit_code(&self) -> u8 {
        if matches!(self, Error::Usage(_)) { 2 } else { 1 }
    }

    pub fn in_file(path: &Path, cause: impl Display) -> Error {
        Error::Input { path: path.to_owned(), line: None, cause: cause.to_string() }
    }

    pub fn at_line(path: &Path, line: u64, cause: impl Display) -> Error {
        Error::Input { path: path.to_owned(), line: Some(line), cause: cause.to_string() }
    }
}

impl From<SpecError> for Error {
    fn from(error: SpecError) -> Error {
        Error::usage(error)
    }
}

/// Names the file in an I/O error.
pub trait IoContext<T> {
    fn reading(self, path: &Path) -> Result<T>;
    fn writing(self, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for std::io::Result<T> {
    fn reading(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { action: "read", path: path.to_owned(), source })
    }

    fn writing(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { action: "write", path: path.to_owned(), source })
    }
}
