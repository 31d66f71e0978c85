//! Rates each checkpoint against the table, the classical rungs and earlier checkpoints.

mod grouping;
mod standings;

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::Path;

use inarow_arena::openings::Generator;
use inarow_arena::{Controls, Fixture, Ledger, Match, Pair};
use inarow_base::{Cancel, Result};
use inarow_data::openings as lists;
use inarow_engines::{Blueprint, Registry};
use inarow_game::{Cell, Rules};
use inarow_store::files;

pub(crate) use standings::Standings;

use crate::checkpoints::{Checkpoint, Checkpoints};
use crate::config::Config;
use grouping::Grouping;
use standings::{Tally, rated_in};

pub(crate) const ANCHOR: &str = "table";
const OPENINGS: usize = 256;
const LEAST_PAIRS: usize = 2;
const CACHE_MB: usize = 2;
/// A rung is outgrown when it took at most a quarter of the points of its last pairs: this many, or
/// however few once it has not been played for some generations.
const PAIRS_TO_OUTGROW: usize = 12;
const GENERATIONS_TO_BE_CURRENT: u64 = 4;

/// `random`, `table`, then the config's rungs.
pub(crate) fn prepare_rungs(config: &Config, registry: &Registry) -> Result<Vec<Blueprint>> {
    let mut rungs = Vec::<Blueprint>::new();
    for text in
        ["random", ANCHOR].into_iter().chain(config.rating.ladder.iter().map(String::as_str))
    {
        let rung = registry.prepare(text, config.game)?;
        if rungs.iter().all(|known| known.name() != rung.name()) {
            rungs.push(rung);
        }
    }
    Ok(rungs)
}

/// The openings in `folder`, which gets `count` if it has none. They are the same for every seed,
/// so that runs can be compared.
pub(crate) fn rating_openings(folder: &Path, rules: Rules, count: usize) -> Result<Vec<Vec<Cell>>> {
    let path = folder.join("openings.txt");
    if !path.exists() {
        let openings = Generator::new(rules, 0)?.generate(count)?;
        files::publish(&path, lists::format(&openings, rules))?;
    }
    lists::read(&path, rules)
}

/// A pair of games between a checkpoint and an opponent.
struct Meeting {
    generation: u64,
    opponents_half_points: usize,
}

/// By the opponent's name, in the order they were played.
#[derive(Default)]
struct Meetings(HashMap<String, Vec<Meeting>>);

impl Meetings {
    fn add(&mut self, pair: &Pair) {
        let Some(generation) = rated_in(pair) else { return };
        let opponent = &pair.games[0].names[1];
        let meeting = Meeting { generation, opponents_half_points: pair.half_points(opponent) };
        self.0.entry(opponent.clone()).or_default().push(meeting);
    }

    /// Whether the checkpoints before `generation` have left `rung` behind.
    fn is_outgrown(&self, rung: &Blueprint, generation: u64) -> bool {
        let all = self.0.get(rung.name()).into_iter().flatten();
        let earlier = all.rev().filter(|meeting| meeting.generation != generation);
        let latest: Vec<_> = earlier.take(PAIRS_TO_OUTGROW).collect();
        let Some(last) = latest.first() else { return false };
        let is_current = last.generation + GENERATIONS_TO_BE_CURRENT >= generation;
        let has_played_enough = latest.len() == PAIRS_TO_OUTGROW || !is_current;
        let half_points: usize = latest.iter().map(|meeting| meeting.opponents_half_points).sum();
        has_played_enough && half_points <= PAIRS_TO_OUTGROW
    }
}

pub(crate) struct Ladder {
    rungs: Vec<Blueprint>,
    openings: Vec<Vec<Cell>>,
    pub ledger: Ledger,
    meetings: Meetings,
    tally: Tally,
}

impl Ladder {
    pub fn open(folder: &Path, rules: Rules, rungs: Vec<Blueprint>) -> Result<Ladder> {
        let openings = rating_openings(folder, rules, OPENINGS)?;
        let ledger = Ledger::open(folder)?;
        let mut meetings = Meetings::default();
        ledger.pairs().iter().for_each(|pair| meetings.add(pair));
        Ok(Ladder { rungs, openings, ledger, meetings, tally: Tally::new(Grouping::up_to(0)) })
    }

    pub fn rung_names(&self) -> Vec<String> {
        self.rungs.iter().map(|rung| rung.name().to_owned()).collect()
    }

    pub fn standings(&mut self, newest: u64) -> Result<Standings> {
        self.tally.fit(self.ledger.pairs(), newest)
    }

    /// The lowest rung that is not outgrown. A run climbs one rung at a time, so that the dear ones
    /// are played only when they tell something.
    fn rung_for(&self, generation: u64) -> &Blueprint {
        if generation == 0 {
            return &self.rungs[0];
        }
        let top = &self.rungs[self.rungs.len() - 1];
        self.rungs[1..]
            .iter()
            .find(|rung| !self.meetings.is_outgrown(rung, generation))
            .unwrap_or(top)
    }

    fn opponents(
        &self,
        config: &Config,
        checkpoints: &Checkpoints,
        generation: u64,
    ) -> Result<Vec<Blueprint>> {
        let table = &self.rungs[1];
        let mut opponents = vec![table.clone(), self.rung_for(generation).clone()];
        // A link to the last checkpoint follows the curve, and a long link stops errors adding up.
        if let Some(previous) = generation.checked_sub(1) {
            // `every` may have been larger when the early checkpoints were pruned.
            let every = config.keep.checkpoints_every;
            let mut up_to_halfway = (0..=generation / 2 / every).map(|nth| nth * every);
            let halfway = up_to_halfway.rfind(|&earlier| checkpoints.is_kept(earlier)).unwrap_or(0);
            for earlier in [halfway, previous] {
                opponents.push(checkpoints.load(earlier)?.player(config.rating.sims, CACHE_MB));
            }
        }
        opponents.dedup_by(|a, b| a.name() == b.name());
        Ok(opponents)
    }

    /// Plays the missing games of one checkpoint, until `has_time` says no after a pair.
    pub fn rate(
        &mut self,
        config: &Config,
        checkpoints: &Checkpoints,
        checkpoint: &Checkpoint,
        cancel: &Cancel,
        has_time: impl Fn() -> bool + Sync,
    ) -> Result<()> {
        let generation = checkpoint.generation;
        let player = checkpoint.player(config.rating.sims, CACHE_MB);
        let opponents = self.opponents(config, checkpoints, generation)?;
        let games = config.rating.games * config.selfplay.games_in(generation) as f64;
        let pairs_each = ((games / 2.0 / opponents.len() as f64).round() as usize).max(LEAST_PAIRS);

        let first_pair = generation as usize * pairs_each;
        let mut fixtures = Vec::new();
        for number in first_pair..first_pair + pairs_each {
            fixtures
                .extend(opponents.iter().map(|opponent| Fixture::new(&player, opponent, number)));
        }
        fixtures.retain(|fixture| !self.ledger.has(fixture));

        let controls = Controls::default();
        let games_under_way = cancel.child();
        let conditions = Match::new(config.game, &self.openings, &controls, config.seed);
        conditions.cancelled_by(&games_under_way).play(&fixtures, |pair| {
            self.meetings.add(self.ledger.add(pair)?);
            if has_time() {
                return Ok(ControlFlow::Continue(()));
            }
            games_under_way.cancel();
            Ok(ControlFlow::Break(()))
        })
    }
}
