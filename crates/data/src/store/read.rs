//! Users' files, by their paths.

use std::fs::File;
use std::path::Path;

use inarow_base::settings::{Entry, LARGEST_TOML_MB, Layers};
use inarow_base::system::Disk;
use inarow_base::text::table::TableReader;
use inarow_base::{Files, IoContext, Result, fingerprint_stream, migrate};
use serde::{Serialize, de::DeserializeOwned};

/// A whole file of at most `limit_mb` megabytes.
pub fn bytes(path: &Path, limit_mb: u64) -> Result<Vec<u8>> {
    Disk.read(path, limit_mb)
}

/// The same as text, with `\n` for every line ending.
pub fn text(path: &Path, limit_mb: u64) -> Result<String> {
    Ok(inarow_base::text::decode_file(&bytes(path, limit_mb)?))
}

/// A CSV file of any size, which must have the `required` columns.
pub fn table(path: &Path, required: &[&str]) -> Result<TableReader> {
    TableReader::new(File::open(path).reading(path)?, path, required)
}

pub fn toml(path: &Path) -> Result<Vec<Entry>> {
    migrate::config_file(&text(path, LARGEST_TOML_MB)?, path)
}

/// Lays a TOML file, if there is one, and then `KEY=VALUE` overrides on `layers`.
pub fn settings<T: Serialize + DeserializeOwned>(
    layers: &mut Layers<T>,
    file: Option<&Path>,
    overrides: &[String],
) -> Result<T> {
    if let Some(path) = file {
        layers.add_entries(toml(path)?, path)?;
    }
    for assignment in overrides {
        layers.add_override(assignment)?;
    }
    layers.finish()
}

pub fn fingerprint(path: &Path) -> Result<String> {
    File::open(path).and_then(fingerprint_stream).reading(path)
}
