//! `selfplay.json`: what a dataset is made with.

use std::path::Path;

use inarow_base::settings::to_json;
use inarow_base::{Result, fingerprint};
use inarow_data::openings;
use inarow_data::store::{Folder, Record, VersionedFile, check_unchanged};
use inarow_engines::Blueprint;
use serde::{Deserialize, Serialize};

use crate::roster::Roster;
use crate::selfplay::recipe::Recipe;
use crate::selfplay::shards::shards_in;

const OPENINGS_FILE: &str = "openings.txt";

/// What every game of a dataset has in common.
#[derive(Serialize, Deserialize)]
struct Conditions {
    #[serde(flatten)]
    recipe: Recipe,
    /// Their hash; empty for random starts.
    openings: String,
    parts: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    #[serde(flatten)]
    roster: Roster,
    #[serde(flatten)]
    conditions: Conditions,
    /// The most games that one process played at once under a clock.
    threads: Option<usize>,
}

impl Manifest {
    /// The record that binds `folder`. A dataset in one part is free to change until it has a game.
    fn binding(folder: &Path) -> Result<Option<Manifest>> {
        let has_games = !shards_in(folder)?.is_empty();
        Ok(Manifest::peek(folder)?.filter(|begun| has_games || begun.conditions.parts > 1))
    }

    pub fn recorded_parts(folder: &Path) -> Result<Option<u64>> {
        Ok(Manifest::peek(folder)?.map(|begun| begun.conditions.parts))
    }

    pub fn recorded_recipe(folder: &Path) -> Result<Option<Recipe>> {
        let Some(begun) = Manifest::binding(folder)? else { return Ok(None) };
        let mut recipe = begun.conditions.recipe;
        let listed = folder.join(OPENINGS_FILE);
        if !begun.conditions.openings.is_empty() && listed.exists() {
            recipe.openings = openings::read(&listed, recipe.game)?;
        }
        Ok(Some(recipe))
    }

    /// Begins the dataset, or goes on with it. Returns the recipe and the engine as the record has them.
    pub fn enter(
        folder: &Folder<Manifest>,
        recipe: &Recipe,
        engine: &Blueprint,
        parts: u64,
    ) -> Result<(Recipe, Blueprint)> {
        let listed = openings::format(&recipe.openings, recipe.game);
        let hash = if listed.is_empty() { String::new() } else { fingerprint(listed.as_bytes()) };
        let mut conditions = Conditions { recipe: recipe.clone(), openings: hash, parts };
        let mut engine = engine.clone().named(engine.description());
        let mut manifest = match Manifest::binding(folder.path())? {
            Some(mut begun) => {
                conditions.recipe.repeats = begun.conditions.recipe.repeats;
                check_unchanged(folder.path(), &begun.conditions, &conditions)?;
                engine = begun.roster.go_on(&engine, recipe.game, folder.path())?;
                Manifest { conditions, ..begun }
            }
            None => Manifest { roster: Roster::of(&engine), conditions, threads: None },
        };
        manifest.threads = manifest.threads.max(threads_for(&engine)?);
        let is_news = to_json(&Manifest::peek(folder.path())?) != to_json(&manifest);
        if is_news {
            folder.save(&manifest)?;
        }
        if !listed.is_empty() && (is_news || !folder.path().join(OPENINGS_FILE).exists()) {
            folder.publish(OPENINGS_FILE, listed)?;
        }
        Ok((manifest.conditions.recipe, engine))
    }
}

/// How many of the current rayon pool's threads may play `engine`, if it watches a clock.
fn threads_for(engine: &Blueprint) -> Result<Option<usize>> {
    Blueprint::games_on_the_clock(&[engine], false, rayon::current_num_threads())
}

fn manifest_file(path: &Path) -> VersionedFile {
    VersionedFile { path: path.to_owned(), format: "inarow-selfplay", version: 4 }
}

impl Record for Manifest {
    const FILE_NAME: &str = "selfplay.json";
    const FOLDER_KIND: &str = "a self-play dataset";

    fn read(path: &Path) -> Result<Manifest> {
        manifest_file(path).load()
    }

    fn write(&self, path: &Path) -> Result<()> {
        manifest_file(path).store(self)
    }

    fn identity(&self) -> impl Serialize {
        &self.conditions
    }
}
