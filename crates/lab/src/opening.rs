//! What must be settled before a run's folder is claimed: its settings, and its first model.

use std::path::Path;

use inarow_base::settings::Change;
use inarow_base::{Error, Result};
use inarow_engines::model_named_as;
use inarow_net::Model;

use crate::budget::Budget;
use crate::config::{Config, Machine};
use crate::history::History;

pub(crate) struct Resolved {
    pub config: Config,
    /// The recorded settings that a new run would not get.
    pub kept: Vec<Change>,
    pub init: Option<Model>,
    /// What the folder's must equal.
    pub identity: Config,
}

pub(crate) fn resolve(asked: &Config, machine: Machine, folder: &Path) -> Result<Resolved> {
    asked.check().map_err(Error::Usage)?;
    let asked = asked.on(machine)?;
    let history = History::peek(folder)?;
    let (mut config, mut kept) = match &history {
        Some(history) => asked.as_recorded(&history.first_config(), history.origin.as_ref())?,
        None => (asked, Vec::new()),
    };
    if Budget::of(&config) == Budget::default() {
        return Err(Error::usage("a run needs a limit above zero: minutes or generations"));
    }
    let mut init = None;
    let mut init_fingerprint = String::new();
    if !config.init.is_empty() {
        let recorded = history.as_ref().map(|history| history.identity.init.as_str());
        let (model, fingerprint) = model_named_as(Path::new(&config.init), recorded)?;
        config.net = model.architecture();
        kept.retain(|change| !change.key.starts_with("net."));
        init = Some(model);
        init_fingerprint = fingerprint;
    }
    let identity =
        Config { init: init_fingerprint, ..Budget::default().put_into(&config.lasting()) };
    Ok(Resolved { config, kept, init, identity })
}
