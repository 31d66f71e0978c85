//! The checkpoints of all runs, in one fit.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::Path;

use crate::report::Costs;
use inarow_arena::{Controls, Fixture, Ledger, Match, Rating, Ratings};
use inarow_base::{Error, Result};
use inarow_data::store::files;
use inarow_engines::Blueprint;
use inarow_zero::Checkpoints;
use inarow_zero::train::Backend;

use super::plan::{Plan, Trial};
use crate::accuracy;
use crate::config::Config as RunConfig;
use crate::history::History;
use crate::host::Host;
use crate::ladder::rating_openings;
use crate::players::{ANCHOR, Players};

const OPENINGS: usize = 1000;

/// A run's checkpoint at a share of the budget.
pub struct Point<'a> {
    pub trial: &'a Trial,
    /// What the run recorded, the machine's choices included.
    pub config: RunConfig,
    /// From 1 to `points`.
    pub number: usize,
    pub costs: Costs,
    pub policy_error: Option<f64>,
    pub rating: Option<Rating>,
    /// On the game's solved positions, at the rating's search.
    pub search_error: Option<f64>,
    engine: Blueprint,
}

pub fn points_of<'a>(
    plan: &Plan,
    trial: &'a Trial,
    sweep_folder: &Path,
    backend: &dyn Backend,
    players: &Players,
) -> Result<Vec<Point<'a>>> {
    let folder = sweep_folder.join(&trial.place);
    let history = History::peek(&folder)?.filter(|history| !history.is_empty());
    let history = history.ok_or_else(|| Error::in_file(&folder, "has no checkpoint"))?;
    let recorded = &history.record.config;
    let models = backend.models(&recorded.start())?;
    let checkpoints = Checkpoints::new(&folder, models, history.checkpoint_hashes());
    let all_costs = history.costs();
    let config = &plan.config;

    let mut points = Vec::new();
    for number in 1..=config.points {
        let share_of_budget = config.budget * number as f64 / config.points as f64;
        let distance = |costs: &&Costs| (config.unit.of(costs) - share_of_budget).abs();
        let nearest_trained =
            all_costs[1..].iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let generation = match nearest_trained {
            Some(costs) if number < config.points => costs.generation as usize,
            _ => all_costs.len() - 1,
        };
        let engine =
            players.checkpoint(&checkpoints.load(generation as u64)?, config.rating.sims, 0);
        // With its hash, so that a run that was deleted and made again is a new player.
        let run = trial.place.trim_start_matches("runs/");
        let name = format!("{run}/{}/{:.6}", engine.name(), engine.fingerprint());
        points.push(Point {
            trial,
            config: recorded.clone(),
            number,
            costs: all_costs[generation],
            policy_error: history.generations().nth(generation).and_then(|one| one.policy_error),
            rating: None,
            search_error: None,
            engine: engine.named(&name),
        });
    }
    Ok(points)
}

/// Of every eight pairs, a checkpoint plays one against the table, one against the point before,
/// and six against other runs at its own point, where the differences are to be measured.
/// `None` is the table.
fn opponent_of<'a>(
    runs: &[&'a [Point]],
    run: usize,
    point: usize,
    pair: usize,
) -> Option<&'a Blueprint> {
    // The other runs take turns. Every fourth pair is of the first two kinds, and is not counted.
    let turn = pair - pair.div_ceil(4);
    let other_runs = (runs.len() - 1).max(1);
    let rival = runs[(run + 1 + turn % other_runs) % runs.len()];
    match pair % 8 {
        0 => None,
        4 => Some(&rival[point.saturating_sub(1)].engine),
        _ => Some(&rival[point].engine),
    }
}

fn fixtures<'a>(plan: &Plan, points: &'a [Point], table: &'a Blueprint) -> Vec<Fixture<'a>> {
    let runs: Vec<_> = points.chunks(plan.config.points).collect();
    let mut fixtures = Vec::new();
    let mut scheduled = HashSet::new();
    for pair in 0..plan.config.rating.games / 2 {
        for (run, own_points) in runs.iter().enumerate() {
            for (point, Point { engine: player, .. }) in own_points.iter().enumerate() {
                let opponent = opponent_of(&runs, run, point, pair);
                let opponent =
                    opponent.filter(|other| other.name() != player.name()).unwrap_or(table);
                // Two players may each pick the other, and must then get different openings.
                let number = 2 * pair + usize::from(player.name() < opponent.name());
                // Several points of a run may be one checkpoint.
                if scheduled.insert((player.name(), opponent.name(), number)) {
                    fixtures.push(Fixture::new(player, opponent, number));
                }
            }
        }
    }
    fixtures
}

/// Plays the missing games, and writes `games.csv` and `ratings.csv`. `after_pair` gets the games
/// played in this call, and those that it has to play.
fn play_and_fit(
    plan: &Plan,
    points: &[Point],
    folder: &Path,
    host: &Host,
    after_pair: impl Fn(u64, u64) + Sync,
) -> Result<Ratings> {
    let rules = plan.game();
    let openings = rating_openings(folder, rules, OPENINGS)?;
    let table = host.registry.prepare(ANCHOR, rules)?;
    let mut ledger = Ledger::open(folder)?;
    let mut missing = fixtures(plan, points, &table);
    missing.retain(|fixture| !ledger.has(fixture));

    let controls = Controls::default();
    let conditions = Match::new(rules, &openings, &controls, 0).cancelled_by(&host.cancel);
    if conditions.games_at_once(&missing).is_some() {
        // A net's batches fill only while many of its games are under way.
        missing.sort_by_key(Fixture::names);
    }
    let mut games_played = 0;
    conditions.play(&missing, |pair| {
        ledger.add(pair)?;
        games_played += 2;
        after_pair(games_played, 2 * missing.len() as u64);
        Ok(ControlFlow::Continue(()))
    })?;

    let ratings = Ratings::fit(&ledger.results()?, None, false)?;
    files::publish(&folder.join("games.csv"), ledger.games_table(rules).csv())?;
    files::publish(&folder.join("ratings.csv"), ratings.data_table().csv())?;
    Ok(ratings)
}

/// Gives the `points` of all runs, which are in the order of the trials, their ratings and errors.
pub fn rate(
    plan: &Plan,
    points: &mut [Point],
    folder: &Path,
    host: &Host,
    after_pair: impl Fn(u64, u64) + Sync,
) -> Result<()> {
    let ratings = play_and_fit(plan, points, folder, host, after_pair)?;
    let solved = accuracy::own_sample(plan.game())?;
    for point in points {
        point.rating = ratings.get(point.engine.name()).cloned();
        point.search_error =
            accuracy::error_rate(&point.engine, plan.game(), &solved, &host.cancel)?;
    }
    Ok(())
}
