//! Rates each checkpoint against the table, the classical rungs and earlier checkpoints.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use inarow_arena::openings::Generator;
use inarow_arena::{Controls, Fixture, Ledger, Match, Ratings};
use inarow_data::openings as lists;
use inarow_engines::{Blueprint, Registry};
use inarow_game::Cell;
use inarow_support::{Result, files};

use super::{Config, checkpoint_engine, checkpoint_name, checkpoint_path};

pub(super) const ANCHOR: &str = "table";
const OPENINGS: usize = 256;
const LEAST_PAIRS: usize = 2;

pub(super) struct Ladder {
    folder: PathBuf,
    /// `random`, `table`, then the config's rungs.
    rungs: Vec<Blueprint>,
    openings: Vec<Vec<Cell>>,
    pub ledger: Ledger,
}

pub(super) fn prepare_rungs(config: &Config, registry: &Registry) -> Result<Vec<Blueprint>> {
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

impl Ladder {
    pub fn open(folder: &Path, config: &Config, rungs: Vec<Blueprint>) -> Result<Ladder> {
        let path = folder.join("openings.txt");
        if !path.exists() {
            // The same for every seed, so that runs can be compared.
            let openings = Generator::new(config.game, 0)?.generate(OPENINGS)?;
            files::publish(&path, lists::format(&openings, config.game))?;
        }
        Ok(Ladder {
            folder: folder.to_owned(),
            rungs,
            openings: lists::read(&path, config.game)?,
            ledger: Ledger::open(folder)?,
        })
    }

    pub fn rung_names(&self) -> Vec<String> {
        self.rungs.iter().map(|rung| rung.name().to_owned()).collect()
    }

    /// Openings are even and played with both colours, so the fit needs no first-move term.
    pub fn ratings(&self) -> Result<Ratings> {
        Ratings::fit(&self.ledger.results()?, None, false)
    }

    /// The lowest rung that the checkpoints before `generation` have not left behind. It climbs
    /// one rung at a time, so that the dear ones are played only when they tell something.
    fn rung_for(&self, generation: u64) -> &Blueprint {
        let recent: Vec<_> =
            (generation.saturating_sub(4)..generation).map(checkpoint_name).collect();
        let earlier = || {
            self.ledger
                .pairs()
                .iter()
                .filter(|pair| pair.games[0].names[0] != checkpoint_name(generation))
        };
        let is_outgrown = |rung: &Blueprint| {
            let met: Vec<_> =
                earlier().filter(|pair| pair.games[0].names[1] == rung.name()).collect();
            let is_current =
                met.last().is_some_and(|pair| recent.contains(&pair.games[0].names[0]));
            let conceded: usize =
                met.iter().rev().take(12).map(|pair| pair.half_points(rung.name())).sum();
            !met.is_empty() && (!is_current || met.len() >= 12) && conceded <= 12
        };
        match generation {
            0 => &self.rungs[0],
            _ => self.rungs[1..]
                .iter()
                .find(|rung| !is_outgrown(rung))
                .unwrap_or(&self.rungs[self.rungs.len() - 1]),
        }
    }

    /// Plays the missing games of one checkpoint, until `has_time` says no.
    pub fn rate(
        &mut self,
        config: &Config,
        registry: &Registry,
        generation: u64,
        games: u64,
        has_time: impl Fn() -> bool + Sync,
    ) -> Result<()> {
        let text = format!("net:sims={},cache=2", config.rating.sims);
        let checkpoint = |number| {
            Ok::<_, inarow_support::Error>(
                checkpoint_engine(registry, &self.folder, config, &text, number)?
                    .named(&checkpoint_name(number)),
            )
        };
        let every = config.keep.checkpoints_every;
        // A link to the last checkpoint follows the curve, and a long link stops errors adding up.
        // `every` may have been larger when the early checkpoints were pruned.
        let is_kept = |&number: &u64| checkpoint_path(&self.folder, number).exists();
        let halfway = (0..=generation / 2 / every).rev().map(|nth| nth * every).find(is_kept);
        let earlier = [halfway.unwrap_or(0), generation.saturating_sub(1)]
            .into_iter()
            .filter(|&number| number < generation);
        let mut opponents = vec![self.rungs[1].clone(), self.rung_for(generation).clone()];
        opponents.extend(earlier.map(checkpoint).collect::<Result<Vec<_>>>()?);
        opponents.dedup_by(|a, b| a.name() == b.name());
        let player = checkpoint(generation)?;
        let pairs = ((config.rating.games * games as f64 / 2.0 / opponents.len() as f64).round()
            as usize)
            .max(LEAST_PAIRS);
        let first = generation as usize * pairs;
        let all = (first..first + pairs)
            .flat_map(|number| opponents.iter().map(move |opponent| (opponent, number)));
        let fixtures = all.map(|(opponent, number)| Fixture::new(&player, opponent, number));
        let fixtures: Vec<_> = fixtures.filter(|fixture| !self.ledger.has(fixture)).collect();
        Match::new(config.game, &self.openings, &Controls::default(), config.seed).play(
            &fixtures,
            |pair| {
                self.ledger.add(pair)?;
                Ok(if has_time() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
            },
        )
    }
}
