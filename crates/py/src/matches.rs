//! `inarow.tournament`, `inarow.rate` and `inarow.accuracy`. Tables go over as CSV.

use std::path::{Path, PathBuf};

use inarow_arena::tournament::{Config, Tournament};
use inarow_arena::{Ratings, Results};
use inarow_base::settings::{to_toml, within};
use inarow_base::{Error, Result};
use inarow_data::store::files;
use inarow_engines::Blueprint;
use inarow_lab::accuracy::{Exam, Grouping, TestSet};
use inarow_lab::report::{TournamentReport, accuracy_report};
use pyo3::prelude::*;
use pythonize::pythonize;
use serde_json::{Value as Json, json};

use crate::players::Player;
use crate::task::Task;

/// The text that a cell of one of our tables stands for.
#[pyfunction]
pub fn unguarded(cell: &str) -> &str {
    inarow_base::text::table::unguarded(cell)
}

fn play_tournament(
    task: &Task,
    players: &[&Player],
    settings: &[String],
    out: &Path,
    call: &str,
) -> Result<Json> {
    let engines = players.iter().map(|player| player.blueprint(&task.cancel));
    let engines = engines.collect::<Result<Vec<_>>>()?;
    let text_of = |(player, engine): (&&Player, &Blueprint)| {
        player.as_text().unwrap_or(engine.name()).to_owned()
    };
    let texts: Vec<_> = players.iter().zip(&engines).map(text_of).collect();
    let config = Config::read(out, None, settings, &texts)?;
    let mut tournament = Tournament::open_with(&config, engines, out)?;
    // The command can go on from this file only if it can make every engine.
    if players.iter().all(|player| player.as_text().is_some()) {
        files::publish(&out.join("config.toml"), to_toml(tournament.config())?)?;
    }

    let count = task.counter(tournament.games_left() as u64, "games");
    // Whatever ends the play, the games so far get their report.
    let played = tournament.play(&task.cancel, |_| count(2));
    let ratings = tournament.publish()?;
    let report = TournamentReport::new(&tournament, &ratings, call);
    report.publish(out)?;
    played?;
    Ok(json!({
        "ratings": ratings.data_table().csv(),
        "sprt": tournament.sprt(),
        "warnings": report.warnings(),
        "text": report.terminal(),
    }))
}

#[pyfunction]
pub fn tournament<'py>(
    py: Python<'py>,
    task: &Task,
    players: Vec<Bound<Player>>,
    settings: Vec<String>,
    out: PathBuf,
    call: &str,
) -> PyResult<Bound<'py, PyAny>> {
    let players: Vec<_> = players.iter().map(Bound::get).collect();
    let raised = players.iter().map(|player| &player.raised);
    let outcome = task.work(py, raised, || play_tournament(task, &players, &settings, &out, call));
    Ok(pythonize(py, &outcome?)?)
}

/// The ratings, and warnings about them. `games` are added to those of `files`.
#[pyfunction]
pub fn rate(
    py: Python,
    task: &Task,
    files: Vec<PathBuf>,
    game: Option<String>,
    games: Vec<[String; 3]>,
    anchors: Vec<(String, f64)>,
    advantage: bool,
) -> PyResult<(String, Vec<String>)> {
    task.work(py, [], || {
        let rules = game.as_deref().map(str::parse).transpose()?;
        let mut results =
            if files.is_empty() { Results::default() } else { Results::read_all(&files, rules)? };
        for (row, [first, second, result]) in games.into_iter().enumerate() {
            let outcome = result.try_into().map_err(Error::Usage);
            let added = outcome.and_then(|outcome| results.add_game(&first, &second, outcome));
            added.map_err(|cause| Error::usage(format!("row {row}: {cause}")))?;
        }
        for (name, elo) in &anchors {
            let range = -Ratings::LARGEST_ANCHOR..=Ratings::LARGEST_ANCHOR;
            within(&format!("the rating of {name:?}"), *elo, range).map_err(Error::Usage)?;
        }
        let anchors: Vec<_> = anchors.iter().map(|(name, elo)| (name.as_str(), *elo)).collect();
        let ratings = Ratings::fit_anchored(&results, &anchors, advantage)?;
        Ok((ratings.data_table().csv(), [results.warnings(), ratings.warnings()].concat()))
    })
}

/// The rates by file and by ply, the rows, and the report.
#[pyfunction]
pub fn accuracy(
    py: Python,
    task: &Task,
    player: &Player,
    files: Vec<PathBuf>,
    seed: u64,
) -> PyResult<[String; 4]> {
    task.work(py, [&player.raised], || {
        let rules = player.rules;
        let sets = TestSet::read_all(&files, rules)?;
        let count = task.counter(TestSet::positions(&sets), "positions");
        let engine = &player.blueprint(&task.cancel)?;
        let exam = Exam { engine, rules, seed, cancel: &task.cancel };
        let answers = exam.take(&sets, || count(1))?;
        let [by_file, by_ply] = [Grouping::File, Grouping::Ply].map(|by| answers.rates(by).csv());
        Ok([by_file, by_ply, answers.rows().csv(), accuracy_report(&answers, engine.name())])
    })
}
