//! The checkpoints of all runs, in one fit.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::Path;

use inarow_arena::{Controls, Fixture, Ledger, Match, Pair, Rating, Ratings, Results};
use inarow_base::{Error, Result, fingerprint};
use inarow_data::store::files;
use inarow_engines::Blueprint;
use inarow_zero::Checkpoints;
use inarow_zero::train::Backend;

use super::config;
use super::manifest::Manifest;
use super::plan::{Plan, Trial};
use crate::accuracy;
use crate::config::Config as RunConfig;
use crate::effort::Effort;
use crate::history::History;
use crate::host::Host;
use crate::ladder::rating_openings;
use crate::players::ANCHOR;
use crate::report::Costs;

const OPENINGS: usize = 1000;
/// In so many of a checkpoint's games, one pair goes to an opponent.
const GAMES_FOR_AN_OPPONENT: usize = 8;

/// A run's checkpoint at a share of the budget, with one search.
pub struct Point<'a> {
    pub trial: &'a Trial,
    /// What the run recorded, the machine's choices included.
    pub config: RunConfig,
    /// Its place among the plan's costs, from 1.
    pub number: usize,
    pub effort: Effort,
    pub costs: Costs,
    pub policy_error: Option<f64>,
    pub rating: Option<Rating>,
    /// On the game's solved positions, at the first of the rating's searches, if that is counted.
    pub search_error: Option<f64>,
    /// How many of those positions there are.
    pub solved: usize,
    engine: Blueprint,
}

/// By effort, and then by cost.
pub fn points_of<'a>(
    plan: &Plan,
    trial: &'a Trial,
    sweep_folder: &Path,
    backend: &dyn Backend,
    manifest: &Manifest,
) -> Result<Vec<Point<'a>>> {
    let folder = sweep_folder.join(&trial.place);
    let history = History::peek(&folder)?.filter(|history| !history.is_empty());
    let history = history.ok_or_else(|| Error::in_file(&folder, "has no checkpoint"))?;
    let recorded = &history.record.config;
    let models = backend.models(&recorded.start())?;
    let checkpoints = Checkpoints::new(&folder, models, history.checkpoint_hashes());
    let all_costs = history.costs();
    let config = &plan.config;

    let planned = plan.costs();
    let mut points = Vec::new();
    for effort in config.rating.efforts() {
        for (number, cost) in (1..).zip(&planned) {
            let distance = |costs: &&Costs| (config.unit.of(costs) - cost).abs();
            let nearest_trained =
                all_costs[1..].iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
            let generation = nearest_trained.map_or(0, |costs| costs.generation as usize);
            let engine =
                manifest.players.checkpoint(&checkpoints.load(generation as u64)?, effort, 0);
            // With its hash, so that a run that was deleted and made again is a new player.
            let run = trial.place.trim_start_matches("runs/");
            let mut name = format!("{run}/{}/{:.6}", engine.name(), engine.fingerprint());
            if manifest.sims_of_plain_names.map(Effort::Simulations) != Some(effort) {
                name = effort.name_of(&name);
            }
            points.push(Point {
                trial,
                config: recorded.clone(),
                number,
                effort,
                costs: all_costs[generation],
                policy_error: history
                    .generations()
                    .nth(generation)
                    .and_then(|one| one.policy_error),
                rating: None,
                search_error: None,
                solved: 0,
                engine: engine.named(&name),
            });
        }
    }
    Ok(points)
}

/// Each with the name that its user knows. In the results it also has a hash of all that decides
/// its play, so that an engine which has changed is a new player.
pub fn opponents(plan: &Plan, host: &Host) -> Result<Vec<(String, Blueprint)>> {
    let prepare = |text: &String| {
        let engine = host.registry.prepare(text, plan.game())?;
        let all = format!("{} {} {}", engine.resolved(), engine.revision(), engine.fingerprint());
        let name = engine.name().to_owned();
        let in_results = format!("{name}/{:.6}", fingerprint(all.as_bytes()));
        Ok((name, engine.named(&in_results)))
    };
    let config::Rating { opponents, games, .. } = &plan.config.rating;
    let least_games = GAMES_FOR_AN_OPPONENT * opponents.len();
    if *games < least_games {
        return Err(Error::usage(format!(
            "these rating.opponents need rating.games={least_games} or more"
        )));
    }
    opponents.iter().map(prepare).collect()
}

/// All players, and who plays whom.
struct Field<'a> {
    /// For each run, its points at each effort.
    runs: Vec<Vec<&'a [Point<'a>]>>,
    table: &'a Blueprint,
    opponents: &'a [(String, Blueprint)],
}

impl<'a> Field<'a> {
    /// Of every eight pairs, a checkpoint plays one against the table, and one against the point
    /// before. Any opponents get two, and any other effort one. The rest go to other runs at its own
    /// point, where the differences are to be measured.
    fn opponent_of(&self, [run, effort, point]: [usize; 3], pair: usize) -> &'a Blueprint {
        // The other runs take turns. Every fourth pair is of the first two kinds, and is not counted.
        let turn = pair - pair.div_ceil(4);
        let other_runs = (self.runs.len() - 1).max(1);
        let rival = &self.runs[(run + 1 + turn % other_runs) % self.runs.len()];
        match pair % 8 {
            0 => self.table,
            4 => &rival[effort][point.saturating_sub(1)].engine,
            2 | 6 if !self.opponents.is_empty() => {
                &self.opponents[pair / 4 % self.opponents.len()].1
            }
            3 if rival.len() > 1 => &rival[(effort + 1) % rival.len()][point].engine,
            _ => &rival[effort][point].engine,
        }
    }

    /// Each with its run, its effort and its point.
    fn checkpoints(&self) -> Vec<([usize; 3], &'a Blueprint)> {
        let mut all = Vec::new();
        for (run, efforts) in self.runs.iter().enumerate() {
            for (effort, &points) in efforts.iter().enumerate() {
                let placed = |(point, one): (usize, &'a Point)| ([run, effort, point], &one.engine);
                all.extend(points.iter().enumerate().map(placed));
            }
        }
        all
    }

    fn fixtures(&self, games: usize) -> Vec<Fixture<'a>> {
        let mut fixtures = Vec::new();
        let mut scheduled = HashSet::new();
        for pair in 0..games / 2 {
            for (place, player) in self.checkpoints() {
                let opponent = self.opponent_of(place, pair);
                let opponent = if opponent.name() == player.name() { self.table } else { opponent };
                // Two players may each pick the other, and must then get different openings.
                let number = 2 * pair + usize::from(player.name() < opponent.name());
                // Several points of a run may be one checkpoint.
                if scheduled.insert((player.name(), opponent.name(), number)) {
                    fixtures.push(Fixture::new(player, opponent, number));
                }
            }
        }
        fixtures
    }
}

/// Plays the missing games, and writes `games.csv` and `ratings.csv`. `after_pair` gets the games
/// played in this call, and those that it has to play.
fn play_and_fit(
    plan: &Plan,
    points: &[Point],
    opponents: &[(String, Blueprint)],
    folder: &Path,
    host: &Host,
    after_pair: impl Fn(u64, u64) + Sync,
) -> Result<Ratings> {
    let rules = plan.game();
    let openings = rating_openings(folder, rules, OPENINGS)?;
    let table = host.registry.prepare(ANCHOR, rules)?;
    let mut ledger = Ledger::open(folder)?;
    let of_runs = points.chunks(points.len() / plan.trials.len());
    let runs = of_runs.map(|run| run.chunks(plan.costs().len()).collect()).collect();
    let mut missing = Field { runs, table: &table, opponents }.fixtures(plan.config.rating.games);
    let players: HashSet<_> = missing.iter().flat_map(Fixture::names).collect();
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

    // The games of players under conditions that have been dropped stay, but do not count.
    let is_current =
        |pair: &&Pair| pair.games[0].names.iter().all(|name| players.contains(name.as_str()));
    let ratings =
        Ratings::fit(&Results::of_pairs(ledger.pairs().iter().filter(is_current))?, None, false)?;
    files::publish(&folder.join("games.csv"), ledger.games_table(rules).csv())?;
    files::publish(&folder.join("ratings.csv"), ratings.data_table().csv())?;
    Ok(ratings)
}

/// Gives the `points` of all runs, which are in the order of the trials, their ratings and errors.
/// Returns the ratings of the opponents.
pub fn rate(
    plan: &Plan,
    points: &mut [Point],
    folder: &Path,
    host: &Host,
    after_pair: impl Fn(u64, u64) + Sync,
) -> Result<Vec<Rating>> {
    let opponents = opponents(plan, host)?;
    let ratings = play_and_fit(plan, points, &opponents, folder, host, after_pair)?;
    let solved = accuracy::own_sample(plan.game())?;
    let first = plan.config.rating.efforts()[0];
    for point in points {
        point.rating = ratings.get(point.engine.name()).cloned();
        point.solved = solved.len();
        if point.effort == first && !first.is_timed() {
            point.search_error =
                accuracy::error_rate(&point.engine, plan.game(), &solved, &host.cancel)?;
        }
    }
    let rated = |(name, engine): (String, Blueprint)| {
        let mut rating = ratings.get(engine.name())?.clone();
        rating.name = name;
        Some(rating)
    };
    Ok(opponents.into_iter().filter_map(rated).collect())
}
