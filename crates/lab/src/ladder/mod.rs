//! Rates each checkpoint against the table, the classical rungs and earlier checkpoints.

mod grouping;
mod meetings;
mod names;
mod plan;
mod standings;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use inarow_arena::openings::Generator;
use inarow_arena::{Controls, Fixture, Ledger, Match};
use inarow_base::Result;
use inarow_data::openings as lists;
use inarow_data::store::files;
use inarow_engines::Blueprint;
use inarow_game::{Cell, Rules};
use inarow_zero::replay::Played;

pub(crate) use names::name_at;
pub(crate) use plan::Candidate;
pub(crate) use standings::Standings;

use grouping::Grouping;
use meetings::Meetings;
use names::rated_in;
use plan::Planner;
use standings::Tally;

/// Generations go round and round these. The final rating adds as many as it needs.
const OPENINGS: usize = 256;
const OPENINGS_FILE: &str = "openings.txt";

/// The openings in `folder`, which gets `count` if it has none. They are the same for every seed,
/// so that runs can be compared.
pub(crate) fn rating_openings(folder: &Path, rules: Rules, count: usize) -> Result<Vec<Vec<Cell>>> {
    let path = folder.join(OPENINGS_FILE);
    if !path.exists() {
        let openings = Generator::new(rules, 0)?.generate(count)?;
        files::publish(&path, lists::format(&openings, rules))?;
    }
    lists::read(&path, rules)
}

pub(crate) struct Ladder {
    folder: PathBuf,
    rungs: Vec<Blueprint>,
    opponents: Vec<Blueprint>,
    openings: Vec<Vec<Cell>>,
    pub ledger: Ledger,
    meetings: Meetings,
    tally: Tally,
}

impl Ladder {
    pub fn open(
        folder: &Path,
        rules: Rules,
        rungs: Vec<Blueprint>,
        opponents: Vec<Blueprint>,
    ) -> Result<Ladder> {
        let openings = rating_openings(folder, rules, OPENINGS)?;
        let ledger = Ledger::open(folder)?;
        let mut meetings = Meetings::default();
        ledger.pairs().iter().for_each(|pair| meetings.add(pair));
        let tally = Tally::new(Grouping::up_to(0));
        Ok(Ladder {
            folder: folder.to_owned(),
            rungs,
            opponents,
            openings,
            ledger,
            meetings,
            tally,
        })
    }

    pub fn rung_names(&self) -> Vec<String> {
        let others = self.opponents.iter().filter(|one| !plan::is_among(one, &self.rungs));
        self.rungs.iter().chain(others).map(|rung| rung.name().to_owned()).collect()
    }

    /// `played` has every generation from 0.
    pub fn standings(&mut self, played: &[Played]) -> Result<Standings> {
        self.tally.fit(self.ledger.pairs(), played)
    }

    fn planner<'a>(&'a self, candidate: &'a Candidate) -> Planner<'a> {
        Planner {
            candidate,
            meetings: &self.meetings,
            rungs: &self.rungs,
            opponents: &self.opponents,
        }
    }

    /// Plays the missing games of a checkpoint on the way, until `has_time` says no after a pair.
    pub fn rate(
        &mut self,
        candidate: &Candidate,
        has_time: impl Fn() -> bool + Sync,
    ) -> Result<()> {
        let config = candidate.config;
        let generation = candidate.checkpoint.generation;
        let pairings = self.planner(candidate).of_the_newest()?;
        let pairs = config.rating.games * config.selfplay.games_in(generation) as f64 / 2.0;
        // Openings differ in how hard they are, so each checkpoint takes the next ones.
        let all = self.ledger.pairs();
        let own = all.iter().rev().take_while(|pair| rated_in(pair) == Some(generation));
        let first = all.len() - own.count();
        self.play(
            candidate,
            &plan::fixtures(&pairings, pairs, first, generation),
            OPENINGS,
            has_time,
        )
    }

    /// The same for the last checkpoint, with about this many `games`.
    pub fn rate_finally(&mut self, candidate: &Candidate, games: f64) -> Result<()> {
        let config = candidate.config;
        let pairings = self.planner(candidate).of_the_last()?;
        let fixtures = plan::fixtures(&pairings, games / 2.0, 0, candidate.checkpoint.generation);

        // The clock may end the games before more openings are needed.
        let with_known_openings =
            fixtures.iter().take_while(|(number, _)| *number < OPENINGS).count();
        let (early, late) = fixtures.split_at(with_known_openings);
        self.play(candidate, early, OPENINGS, || true)?;
        let Some(needed) = late.iter().map(|(number, _)| number + 1).max() else { return Ok(()) };
        let generator = Generator::new(config.game, 0)?.cancelled_by(candidate.cancel);
        generator.extend(&mut self.openings, needed, || ())?;
        files::publish(
            &self.folder.join(OPENINGS_FILE),
            lists::format(&self.openings, config.game),
        )?;
        self.play(candidate, late, needed, || true)
    }

    fn play(
        &mut self,
        candidate: &Candidate,
        fixtures: &[(usize, Fixture)],
        most_openings: usize,
        has_time: impl Fn() -> bool + Sync,
    ) -> Result<()> {
        let missing = fixtures.iter().map(|entry| entry.1).filter(|one| !self.ledger.has(one));
        let missing: Vec<_> = missing.collect();
        let openings = &self.openings[..most_openings.min(self.openings.len())];
        let controls = Controls::default();
        let games_under_way = candidate.cancel.child();
        let conditions =
            Match::new(candidate.config.game, openings, &controls, candidate.config.seed);
        // Games that share batches end together, so they are played all or none.
        let mut begun_together = conditions.games_at_once(&missing).unwrap_or(0);
        if begun_together > 0 && !has_time() {
            return Ok(());
        }
        conditions.cancelled_by(&games_under_way).play(&missing, |pair| {
            self.meetings.add(self.ledger.add(pair)?);
            begun_together = begun_together.saturating_sub(2);
            if begun_together > 0 || has_time() {
                return Ok(ControlFlow::Continue(()));
            }
            games_under_way.cancel();
            Ok(ControlFlow::Break(()))
        })
    }
}
