//! The disk and the clock that are handed out where a caller names no others. Nothing else in the
//! pure layer touches the system, so a host without one hands over its own.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use crate::files::Files;
use crate::{Error, IoContext, Result};

pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path, limit_mb: u64) -> Result<Vec<u8>> {
        let too_large = || Error::in_file(path, format!("larger than the limit of {limit_mb} MB"));
        let limit = limit_mb << 20;
        let file = File::open(path).reading(path)?;
        if file.metadata().reading(path)?.len() > limit {
            return Err(too_large());
        }
        // A pipe or a device states no length.
        let mut bytes = Vec::new();
        file.take(limit + 1).read_to_end(&mut bytes).reading(path)?;
        if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
    }

    fn is_folder(&self, path: &Path) -> bool {
        path.is_dir()
    }
}

/// The time since the first call.
pub(crate) fn uptime() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}
