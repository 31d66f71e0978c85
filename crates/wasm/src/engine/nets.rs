//! The user's own models, held in memory under their names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use inarow_base::{Error, Files, Result};
use inarow_engines::Registry;
use inarow_game::Rules;
use inarow_net::Model;
use inarow_page::{Menu, NetFiles};

struct Net {
    game: Rules,
    /// None while it is only announced.
    bytes: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct Nets(Mutex<BTreeMap<String, Net>>);

impl Nets {
    fn all(&self) -> MutexGuard<'_, BTreeMap<String, Net>> {
        self.0.lock().expect("there is one thread")
    }

    fn insert(&self, name: &str, net: Net) -> Result<()> {
        Registry::check_name(name)?;
        if Menu::is_reserved(name) {
            return Err(Error::usage(format!("the name {name:?} is taken; rename the model")));
        }
        self.all().insert(name.to_owned(), net);
        Ok(())
    }

    pub fn announce(&self, name: &str, game: Rules) -> Result<()> {
        self.insert(name, Net { game, bytes: None })
    }

    pub fn add(&self, name: &str, bytes: Vec<u8>) -> Result<Rules> {
        let model =
            Model::from_bytes(&bytes).map_err(|cause| Error::in_file(name.as_ref(), cause))?;
        self.insert(name, Net { game: model.rules(), bytes: Some(bytes) })?;
        Ok(model.rules())
    }
}

impl Files for Nets {
    fn read(&self, path: &Path, _limit_mb: u64) -> Result<Vec<u8>> {
        let bytes = self.all().get(&*path.to_string_lossy()).and_then(|net| net.bytes.clone());
        bytes.ok_or_else(|| Error::in_file(path, "no model of this name has been loaded"))
    }
}

impl NetFiles for Nets {
    fn list(&self) -> Vec<(String, Rules)> {
        self.all().iter().map(|(name, net)| (name.clone(), net.game)).collect()
    }

    fn path(&self, name: &str) -> PathBuf {
        name.into()
    }
}
