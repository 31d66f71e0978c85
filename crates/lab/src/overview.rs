//! What a run has come to, read without a claim on it, whatever trained it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use inarow_base::{Error, Result};
use inarow_data::store::{is_in_use, read};
use inarow_engines::LEAST_TO_PROVE;
use inarow_game::Rules;
use serde::Serialize;

use crate::effort::Effort;
use crate::history::History;
use crate::report::Costs;

#[derive(Serialize)]
pub struct Overview {
    pub game: Rules,
    /// The number of the newest checkpoint.
    pub generation: u64,
    /// The checkpoint that is the run's model.
    pub model_generation: u64,
    pub is_finished: bool,
}

impl Overview {
    pub fn of(folder: &Path) -> Result<Overview> {
        let history = History::peek(folder)?.filter(|history| !history.is_empty());
        let history = history.ok_or_else(|| Error::in_file(folder, "holds no run"))?;
        Ok(Overview {
            game: history.record.config.game,
            generation: history.latest(),
            model_generation: history.model(),
            is_finished: history.is_finished(),
        })
    }
}

/// What goes on in a run's folder.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Activity {
    Learning,
    /// Its budget is spent, and its last checkpoint is rated.
    Finished,
    Stopped,
    /// It has been given to Slurm, and no job holds it just now.
    Submitted,
    /// The folder has been moved or deleted.
    Gone,
}

impl Activity {
    pub fn of(folder: &Path) -> Result<Activity> {
        // In this order, or a run that ends meanwhile would seem stopped.
        let is_at_work = is_in_use(folder);
        let is_done = |run: &History| !run.is_empty() && run.is_finished() && run.newest().is_rated;
        Ok(match History::peek(folder)? {
            Some(run) if is_done(&run) => Activity::Finished,
            _ if is_at_work => Activity::Learning,
            None => Activity::Gone,
            Some(_) if folder.join("slurm").is_dir() => Activity::Submitted,
            Some(_) => Activity::Stopped,
        })
    }
}

/// The options of `net` with which a run's checkpoints play their rating games.
pub fn options_as_rated(folder: &Path) -> Result<String> {
    let history = History::peek(folder)?.ok_or_else(|| Error::in_file(folder, "holds no run"))?;
    Ok(match history.record.config.rating.effort() {
        Effort::Milliseconds(time) => format!("ms={time}"),
        Effort::Simulations(count) if count >= LEAST_TO_PROVE => format!("sims={count},prove=0"),
        Effort::Simulations(count) => format!("sims={count}"),
    })
}

/// All that a run knows of one of its checkpoints.
pub struct Provenance {
    pub hash: String,
    pub game: Rules,
    pub command: String,
    /// The text of `config.toml`.
    pub config: String,
    pub programs: Vec<String>,
    pub costs: Costs,
    /// Its row of `elo.csv`, without the empty cells.
    pub strength: BTreeMap<&'static str, String>,
    /// That of its rating games, such as `16 simulations`.
    pub effort: String,
}

impl Provenance {
    /// Of a run's model, or of a file in a run's folder. `None` for any other path.
    pub fn of(path: &Path) -> Result<Option<Provenance>> {
        let hash = path.is_file().then(|| read::fingerprint(path)).transpose()?;
        let depth = if path.is_dir() { 1 } else { 3 };
        for folder in path.ancestors().take(depth).map(|folder| Path::new(".").join(folder)) {
            let Some(history) = folder.is_dir().then(|| History::peek(&folder)).transpose()? else {
                continue;
            };
            let Some(history) = history.filter(|history| !history.is_empty()) else { continue };
            let hashes = history.checkpoint_hashes();
            let generation = match &hash {
                Some(hash) => hashes.iter().find(|(_, known)| *known == hash).map(|(&it, _)| it),
                None => Some(history.model()),
            };
            return generation.map(|it| Provenance::read(folder, &history, it)).transpose();
        }
        Ok(None)
    }

    fn read(folder: PathBuf, history: &History, generation: u64) -> Result<Provenance> {
        let record = &history.record;
        Ok(Provenance {
            hash: history.checkpoint_hashes().remove(&generation).unwrap_or_default(),
            game: record.config.game,
            command: record.command.clone(),
            config: read::text(&folder.join("config.toml"), 1)?,
            programs: record.programs.clone(),
            costs: history.costs()[generation as usize],
            strength: strength_in(&folder.join("elo.csv"), generation)?,
            effort: record.config.rating.effort().to_string(),
        })
    }
}

fn strength_in(path: &Path, generation: u64) -> Result<BTreeMap<&'static str, String>> {
    let names = ["generation", "elo", "low", "high", "bound", "rating_games"];
    let mut table = read::table(path, &names)?;
    let columns = table.columns(names);
    while let Some(row) = table.next_row()? {
        if row.get(columns[0]) == generation.to_string() {
            let cells = names.into_iter().zip(columns.map(|column| row.get(column).to_owned()));
            return Ok(cells.filter(|(_, cell)| !cell.is_empty()).collect());
        }
    }
    Ok(BTreeMap::new())
}
