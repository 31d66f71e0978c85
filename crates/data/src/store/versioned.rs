//! Files that carry the version of their format.

use std::path::PathBuf;

use inarow_base::{Error, Result, migrate};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value as Json;

use crate::store::{files, read};

const LARGEST_JSON_MB: u64 = 64;

/// The cause to give when a file of `found` version meets a reader of versions up to `known`.
pub fn check_version(found: u64, known: u64) -> Result<(), String> {
    match found {
        0 => Err("no format version".to_owned()),
        _ if found > known => Err(format!(
            "format version {found} is newer than this inarow reads ({known}); upgrade inarow"
        )),
        _ => Ok(()),
    }
}

/// A JSON file that begins with its format's name and version.
pub struct VersionedFile {
    pub path: PathBuf,
    pub format: &'static str,
    pub version: u64,
}

impl VersionedFile {
    pub fn load<T: DeserializeOwned>(&self) -> Result<T> {
        let damaged = |error| Error::in_file(&self.path, format!("damaged: {error}"));
        let mut json: Json =
            serde_json::from_str(&read::text(&self.path, LARGEST_JSON_MB)?).map_err(damaged)?;
        if json["format"] != self.format {
            return Err(Error::in_file(&self.path, format!("not an {} file", self.format)));
        }
        let version = json["version"].as_u64().unwrap_or(0);
        check_version(version, self.version).map_err(|cause| Error::in_file(&self.path, cause))?;
        migrate::record(self.format, version, &mut json);
        serde_json::from_value(json).map_err(damaged)
    }

    pub fn store<T: Serialize>(&self, content: &T) -> Result<()> {
        #[derive(Serialize)]
        struct Headed<'a, T> {
            format: &'a str,
            version: u64,
            #[serde(flatten)]
            content: &'a T,
        }
        let headed = Headed { format: self.format, version: self.version, content };
        let text = serde_json::to_string_pretty(&headed).map_err(Error::failed)?;
        files::publish(&self.path, text + "\n")
    }
}
