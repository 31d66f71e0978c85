//! What a run was made with. When it goes on, this record wins over defaults, presets and machines.

use std::collections::BTreeSet;
use std::path::Path;

use inarow_base::settings::{Change, changes, leaves, refuse_changes, with_leaves};
use inarow_base::{Error, Result, VERSION};
use inarow_engines::{model_named, named_formerly};
use serde::{Deserialize, Serialize};

use crate::budget::Budget;
use crate::config::{BUDGET_KEYS, Config};
use crate::players::Players;
use crate::resolve::first_model;
use crate::run::{OwnParts, read_openings};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RunRecord {
    /// The versions that have worked on it, in order.
    pub programs: Vec<String>,
    /// The one that gave the present budget. It goes into the models.
    pub command: String,
    /// Every setting as it was resolved, with the present budget.
    pub config: Config,
    /// Of the model that `init` named; empty for random weights.
    pub init_hash: String,
    /// The same for `init_teacher`.
    pub teacher_hash: String,
    /// The same for `selfplay.openings`.
    pub openings_hash: String,
    pub own: OwnParts,
    pub players: Players,
    /// Empty for none.
    preset: String,
    /// The keys that the user gave when it began.
    pub named: BTreeSet<String>,
    /// The budgets that its config files have held. One of these asks for nothing new, although a
    /// flag may have replaced it. `None` where they are not known.
    budgets_of_files: Option<Vec<Budget>>,
}

/// Whether it may change between sittings, as it changes nothing that has been learned.
fn is_free(key: &str) -> bool {
    BUDGET_KEYS.contains(&key) || key.starts_with("keep.") || key.starts_with("slurm.")
}

fn budget_of_file(config: &Config) -> Option<Budget> {
    let has_one = BUDGET_KEYS.iter().any(|key| config.origin.in_file.contains(key));
    has_one.then(|| Budget::of(&config.after_file()))
}

/// A run that has begun needs that model no more, so its file may be gone.
fn hash_of_first_model(name: &str, recorded_name: &str, recorded_hash: &str) -> Result<String> {
    let path = Path::new(name);
    let is_gone = name == recorded_name && !path.exists();
    match name {
        "" => Ok(String::new()),
        _ if is_gone || named_formerly(path, recorded_hash) => Ok(recorded_hash.to_owned()),
        _ => Ok(model_named(path)?.1),
    }
}

impl RunRecord {
    pub fn new(
        resolved: Config,
        command: &str,
        [init_hash, teacher_hash, openings_hash]: [String; 3],
        own: OwnParts,
        players: Players,
    ) -> RunRecord {
        RunRecord {
            programs: vec![VERSION.to_owned()],
            command: command.to_owned(),
            init_hash,
            teacher_hash,
            openings_hash,
            own,
            players,
            preset: resolved.origin.preset.to_owned(),
            named: resolved.origin.named_keys().cloned().collect(),
            budgets_of_files: Some(Vec::from_iter(budget_of_file(&resolved))),
            config: resolved,
        }
    }

    /// Refuses a named key that differs from the record of the run in `folder`.
    pub fn check(&self, asked: &Config, folder: &Path) -> Result<()> {
        let origin = &asked.origin;
        let mut refused = changes(&self.config, asked);
        refused.retain(|Change { key, .. }| match key.as_str() {
            "game" => true,
            "init" | "init_teacher" => false,
            // A file may name a shape that `init` has replaced.
            key if key.starts_with("net.") && !self.init_hash.is_empty() => {
                origin.set.contains(key)
            }
            key => !is_free(key) && (origin.names(key) || origin.is_resolved),
        });
        let mut add = |key: &str, before: &str, after: &str| {
            let (before, after) = (Some(before.into()), Some(after.into()));
            refused.push(Change { key: key.to_owned(), before, after });
        };
        if origin.names_preset && !self.preset.is_empty() && origin.preset != self.preset {
            add("the preset", &self.preset, origin.preset);
        }
        let first_models = [
            ("init", &asked.init, &self.config.init, &self.init_hash),
            ("init_teacher", &asked.init_teacher, &self.config.init_teacher, &self.teacher_hash),
        ];
        for (key, name, recorded_name, recorded_hash) in first_models {
            if origin.names(key) {
                let hash = hash_of_first_model(name, recorded_name, recorded_hash)?;
                if hash != *recorded_hash {
                    add(&format!("the hash of {key}"), recorded_hash, &hash);
                }
            }
        }
        // The run has a copy, so the file may be gone.
        let openings = Path::new(&asked.selfplay.openings);
        if origin.names("selfplay.openings") && openings.exists() {
            let (_, hash) = read_openings(openings, asked)?;
            if hash != self.openings_hash {
                add("the hash of selfplay.openings", &self.openings_hash, &hash);
            }
        }
        refuse_changes(folder, &refused)
    }

    /// Takes what `asked` names of `keep` and `slurm`, and where its first models lie now.
    pub fn go_on(&mut self, asked: &Config) -> Result<()> {
        let origin = &asked.origin;
        let is_named = |key: &str| origin.names(key) || origin.is_resolved;
        let may_change = |key: &str| {
            key == "init" || key == "init_teacher" || (is_free(key) && !BUDGET_KEYS.contains(&key))
        };
        let taken = leaves(asked).into_iter().filter(|(key, _)| may_change(key) && is_named(key));
        self.config = with_leaves(&self.config, taken).map_err(Error::failed)?;
        if self.programs.last().is_none_or(|last| last != VERSION) {
            self.programs.push(VERSION.to_owned());
        }
        Ok(())
    }

    /// The budget that `asked` names, if that is a new one. It replaces all the limits.
    pub fn new_budget(&mut self, asked: &Config) -> Result<Option<Budget>> {
        let origin = &asked.origin;
        let file_asks_anew = self.note_budget_of_file(asked);
        let is_named = |key: &str| origin.names(key) || origin.is_resolved;
        let is_asked = |key: &str| {
            is_named(key)
                && (file_asks_anew || !origin.in_file.contains(key) || origin.set.contains(key))
        };
        let budget = Budget::of(asked);
        if !changes(&Budget::of(&self.config), &budget).iter().any(|change| is_asked(&change.key)) {
            return Ok(None);
        }
        let named = leaves(&budget).into_iter().filter(|(key, _)| is_named(key));
        with_leaves(&Budget::default(), named).map(Some).map_err(Error::failed)
    }

    /// Returns whether it is one that no file has held before.
    fn note_budget_of_file(&mut self, asked: &Config) -> bool {
        let Some(budget) = budget_of_file(asked) else { return false };
        // A file that a user wrote is then taken to be the one that began the run.
        let is_by_user = asked.origin.in_file.chosen().next().is_some();
        let seen = self
            .budgets_of_files
            .get_or_insert_with(|| Vec::from_iter(is_by_user.then_some(budget)));
        let is_new = !seen.contains(&budget);
        seen.extend(is_new.then_some(budget));
        is_new
    }

    /// The settings that were named when it began, and that `asked` leaves out or has otherwise.
    pub fn kept_against(&self, asked: &Config) -> Vec<Change> {
        let mut kept = changes(&self.config, asked);
        kept.retain(|change| self.named.contains(&change.key) && !is_free(&change.key));
        kept
    }

    /// Its settings with the seed of `asked`. A sweep's file says all that makes a setting, so a key
    /// that it has dropped since is a change too.
    pub fn for_seed_of(&self, asked: &Config, folder: &Path) -> Result<Config> {
        let mut compared = Config { seed: self.config.seed, ..asked.clone() };
        let was_named = self.named.iter().filter(|key| *key != "milestones" && *key != "spacing");
        was_named.for_each(|key| compared.origin.in_file.add(key));
        self.check(&compared, folder)?;
        // A game's name may stand for another model by now.
        let is_another = |(_, hash): (_, String)| hash != self.init_hash;
        if asked.seed != self.config.seed && first_model(&asked.init)?.is_some_and(is_another) {
            return Err(Error::in_file(
                folder,
                "began with another model than init names now; give that one's file as init",
            ));
        }
        let Config { seed, init, init_teacher, keep, origin, .. } = asked.clone();
        let mut config = Config { seed, init, init_teacher, keep, origin, ..self.config.clone() };
        config.origin.is_resolved = true;
        Ok(config)
    }

    /// Its settings, to be taken as they are by a new run.
    pub fn resolved(&self) -> Config {
        let mut config = self.config.clone();
        config.origin.is_resolved = true;
        config
    }
}
