//! Work on disk that survives a kill: files that are whole or absent, locks that die with their
//! process, and folders that go on where they stopped.

pub mod files;
mod folder;
mod lock;
pub mod read;
mod scratch;
mod versioned;

pub use folder::{Folder, Record, check_unchanged, is_in_use};
pub use lock::Lock;
pub use versioned::{VersionedFile, check_version};
