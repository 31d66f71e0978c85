//! What a user gives to a run besides numbers: openings, an opponent, a search and targets.

use std::path::Path;

use inarow_base::{Error, Result, fingerprint};
use inarow_data::openings;
use inarow_data::store::files;
use inarow_engines::Registry;
use inarow_game::Cell;
use inarow_zero::train::Backend;
use inarow_zero::{Given, Method};
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::record::RunRecord;

/// The run's copy of `selfplay.openings`.
const OPENINGS_FILE: &str = "selfplay-openings.txt";

/// Which parts of the loop are a user's code.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct OwnParts {
    /// Its name.
    pub search: Option<String>,
    pub has_targets: bool,
}

impl OwnParts {
    pub fn of(backend: &dyn Backend) -> OwnParts {
        let search = backend.own_search().map(|search| search.name().to_owned());
        OwnParts { search, has_targets: backend.own_targets().is_some() }
    }
}

impl std::fmt::Display for OwnParts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let search = self.search.as_ref().map(|name| format!("the search {name:?}"));
        let targets = if self.has_targets { "targets" } else { "no targets" };
        write!(f, "{} and {targets} of your own", search.as_deref().unwrap_or("our search"))
    }
}

/// The openings in `path`, and their hash. An empty path has neither.
pub(crate) fn read_openings(path: &Path, config: &Config) -> Result<(Vec<Vec<Cell>>, String)> {
    if config.selfplay.openings.is_empty() {
        return Ok(Default::default());
    }
    let list = openings::read(path, config.game)?;
    let hash = fingerprint(openings::format(&list, config.game).as_bytes());
    Ok((list, hash))
}

/// The run's own copy, or until there is one the file that it names.
fn recorded_openings(record: &RunRecord, folder: &Path) -> Result<Vec<Vec<Cell>>> {
    let copy = folder.join(OPENINGS_FILE);
    let path = if copy.exists() { &copy } else { Path::new(&record.config.selfplay.openings) };
    let (list, hash) = read_openings(path, &record.config)?;
    if hash != record.openings_hash {
        return Err(Error::in_file(path, "holds other openings than the run began with"));
    }
    Ok(list)
}

/// That of the run in `folder`. It refuses a backend with other parts than the run began with.
pub(crate) fn method_of(
    record: &RunRecord,
    folder: &Path,
    backend: &dyn Backend,
    registry: &Registry,
) -> Result<Method> {
    let (recorded, own) = (&record.own, OwnParts::of(backend));
    if own != *recorded {
        return Err(Error::in_file(
            folder,
            format!("began with {recorded}, and now has {own}. Give the same, or another folder"),
        ));
    }
    let given = Given {
        openings: recorded_openings(record, folder)?.into(),
        opponent: record.players.selfplay_opponent(record.config.game, registry)?,
        search: backend.own_search(),
        targets: backend.own_targets(),
    };
    Ok(Method { given, ..record.config.method() })
}

/// So that the run goes on whatever becomes of the user's file.
pub(super) fn keep_openings(method: &Method, folder: &Path) -> Result<()> {
    let copy = folder.join(OPENINGS_FILE);
    if method.given.openings.is_empty() || copy.exists() {
        return Ok(());
    }
    files::publish(&copy, openings::format(&method.given.openings, method.game))
}
