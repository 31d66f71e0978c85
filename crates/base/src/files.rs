use std::path::Path;

use crate::Result;

/// Where engines get their models, books and weights from: a disk, or a host's memory.
pub trait Files: Send + Sync {
    /// A whole file. One of more than `limit_mb` megabytes is refused.
    fn read(&self, path: &Path, limit_mb: u64) -> Result<Vec<u8>>;

    fn is_folder(&self, _path: &Path) -> bool {
        false
    }
}
