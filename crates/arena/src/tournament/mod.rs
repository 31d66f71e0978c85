//! A round robin or gauntlet in a folder, which goes on where it stopped and can be added to.

mod config;
mod manifest;

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::Path;

use inarow_base::spec::SpecError;
use inarow_base::{Cancel, Error, Result};
use inarow_data::openings as lists;
use inarow_data::store::{Folder, files};
use inarow_engines::{Blueprint, Registry};
use inarow_game::Cell;

use crate::openings::Generator;
use crate::{Fixture, Ledger, Match, Ratings, SprtState, Verdict};
use manifest::{Field, Manifest};

pub use config::Config;
pub use manifest::Entrant;

const OPENINGS_FILE: &str = "openings.txt";
/// A test is scheduled in stages that start at this many pairs and double, as it may end early.
const FIRST_SPRT_STAGE: usize = 128;
/// A test gives up after this many repeats in a row: its engines have nothing new to show.
const MOST_REPEATS: usize = 200;

/// A claim on a tournament's folder.
pub struct Tournament {
    config: Config,
    folder: Folder<Manifest>,
    engines: Vec<Blueprint>,
    field: Field,
    openings: Vec<Vec<Cell>>,
    ledger: Ledger,
    sprt: Option<SprtState>,
}

/// Pair by pair across the pairings, so that a tournament cut short is still balanced.
fn schedule<'a>(
    config: &Config,
    engines: &'a [Blueprint],
    pairs: usize,
) -> impl Iterator<Item = Fixture<'a>> + use<'a> {
    let hosts = if config.gauntlet { 1 } else { engines.len() };
    let round = move |number| {
        (0..hosts).flat_map(move |a| {
            engines[a + 1..].iter().map(move |b| Fixture::new(&engines[a], b, number))
        })
    };
    (0..pairs).flat_map(round)
}

fn check_field(config: &Config, engines: &[Blueprint]) -> Result<()> {
    let names: Vec<_> = engines.iter().map(Blueprint::name).collect();
    if let Some(at) = (0..names.len()).find(|&at| names[..at].contains(&names[at])) {
        Err(Error::usage(format!(
            "two engines are named {:?}; tell them apart with name=",
            names[at]
        )))
    } else if names.len() < 2 {
        Err(Error::usage("a tournament needs at least two engines"))
    } else if names.len() > 2 && !config.sprt.is_empty() {
        Err(Error::usage("SPRT compares exactly two engines"))
    } else if !(config.anchor.is_empty() || names.contains(&config.anchor.as_str())) {
        Err(SpecError::unknown("anchor", &config.anchor, &names).into())
    } else {
        Ok(())
    }
}

impl Tournament {
    /// Checks everything that can be checked before a game is played.
    pub fn open(config: &Config, registry: &Registry, folder: &Path) -> Result<Tournament> {
        config.check().map_err(Error::Usage)?;
        let engines = config.engines.iter().map(|text| registry.prepare(text, config.game));
        Tournament::open_with(config, engines.collect::<Result<_>>()?, folder)
    }

    /// The same with `engines` in place of those that the config, which has been checked, names.
    pub fn open_with(
        config: &Config,
        engines: Vec<Blueprint>,
        folder: &Path,
    ) -> Result<Tournament> {
        check_field(config, &engines)?;
        let rule = config.rule().map_err(Error::Usage)?;
        if let Some(rule) = rule {
            rule.check(config.game)?;
            engines.iter().try_for_each(|engine| engine.check_negotiates(rule))?;
        }
        let given = (!config.openings.is_empty())
            .then(|| lists::read(Path::new(&config.openings), config.game))
            .transpose()?;
        let folder = Folder::claim(folder)?;
        let ledger = Ledger::open(folder.path())?;
        let listed = given.as_ref().map(|openings| lists::format(openings, config.game));
        let conditions = manifest::Conditions {
            game: config.game,
            seed: config.seed,
            openings: match &listed {
                Some(text) => inarow_base::fingerprint(text.as_bytes()),
                None => rule.map_or("generated", |rule| rule.name()).to_owned(),
            },
            controls: config.controls.clone(),
        };
        let played: HashSet<_> = ledger
            .pairs()
            .iter()
            .flat_map(|pair| &pair.games[0].names)
            .map(String::as_str)
            .collect();
        let field = manifest::enter(&folder, conditions, &engines, &played)?;
        let stored = folder.path().join(OPENINGS_FILE);
        listed.map_or(Ok(()), |text| files::publish(&stored, text))?;
        let openings = match given {
            Some(openings) => openings,
            None if stored.exists() && !played.is_empty() => lists::read(&stored, config.game)?,
            None => Vec::new(),
        };
        let mut sprt = config.test().map_err(Error::Usage)?.map(|test| test.start());
        if let Some(state) = &mut sprt {
            let [one, other] = [0, 1].map(|at| engines[at].name());
            let earlier =
                ledger.pairs().iter().filter(|pair| !pair.repeat && pair.is_between(one, other));
            earlier.for_each(|pair| state.add(pair.half_points(one)));
        }
        Ok(Tournament { config: config.clone(), folder, engines, field, openings, ledger, sprt })
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Every engine of the folder, those of earlier commands included.
    pub fn entrants(&self) -> &[Entrant] {
        &self.field.entrants
    }

    /// A sentence for each engine that cannot go on, as its shipped model has been replaced.
    pub fn retirements(&self) -> Vec<String> {
        self.field.retired.iter().map(Entrant::retirement_notice).collect()
    }

    /// The names of the engines that this command entered, in its order.
    pub fn names(&self) -> Vec<&str> {
        self.engines.iter().map(Blueprint::name).collect()
    }

    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// The test, from the view of the first engine.
    pub fn sprt(&self) -> Option<&SprtState> {
        self.sprt.as_ref()
    }

    /// At most this many games remain.
    pub fn games_left(&self) -> usize {
        let left = schedule(&self.config, &self.engines, self.config.pairs())
            .filter(|fixture| !self.ledger.has(fixture));
        if is_settled(self.sprt(), &self.ledger) { 0 } else { 2 * left.count() }
    }

    /// Plays what is left on the current rayon pool, and calls `after_pair` for each pair.
    pub fn play(
        &mut self,
        cancel: &Cancel,
        after_pair: impl FnMut(Option<&SprtState>) + Send,
    ) -> Result<()> {
        let can_meet = self.engines.len() - self.field.retired.len() >= 2;
        if can_meet {
            self.play_fixtures(cancel, after_pair)?;
        }
        match self.field.retired.first() {
            Some(retired) if self.games_left() > 0 => {
                Err(Error::failed(retired.retirement_notice()))
            }
            _ => Ok(()),
        }
    }

    fn play_fixtures(
        &mut self,
        cancel: &Cancel,
        mut after_pair: impl FnMut(Option<&SprtState>) + Send,
    ) -> Result<()> {
        let config = &self.config;
        let is_retired =
            |engine: &&Blueprint| self.field.retired.iter().any(|old| old.name == engine.name());
        let rule = config.rule().map_err(Error::Usage)?;
        let total = self.config.pairs();
        let mut pairs = 0;
        while pairs < total && !is_settled(self.sprt.as_ref(), &self.ledger) {
            pairs = if self.sprt.is_some() {
                (2 * pairs).max(FIRST_SPRT_STAGE).min(total)
            } else {
                total
            };
            if config.openings.is_empty() && rule.is_none() && self.openings.len() < pairs {
                Generator::new(config.game, config.seed)?.cancelled_by(cancel).extend(
                    &mut self.openings,
                    pairs,
                    || (),
                )?;
                self.folder.publish(OPENINGS_FILE, lists::format(&self.openings, config.game))?;
            }
            let fixtures: Vec<_> = schedule(config, &self.engines, pairs)
                .filter(|fixture| !self.ledger.has(fixture))
                .filter(|fixture| !fixture.engines.iter().any(is_retired))
                .collect();
            Match::new(config.game, &self.openings, &config.controls, config.seed)
                .under(rule)
                .cancelled_by(cancel)
                .play(&fixtures, |pair| {
                    let pair = self.ledger.add(pair)?;
                    if let Some(state) = self.sprt.as_mut().filter(|_| !pair.repeat) {
                        state.add(pair.half_points(self.engines[0].name()));
                    }
                    after_pair(self.sprt.as_ref());
                    Ok(if is_settled(self.sprt.as_ref(), &self.ledger) {
                        ControlFlow::Break(())
                    } else {
                        ControlFlow::Continue(())
                    })
                })?;
        }
        Ok(())
    }

    /// Rates every game of the folder, and writes `games.csv`, `ratings.csv` and `sprt.json`.
    pub fn publish(&self) -> Result<Ratings> {
        let results = self.ledger.results()?;
        let anchor = results.names().find(|&name| name == self.config.anchor);
        self.folder.publish("games.csv", self.ledger.games_table(self.config.game).csv())?;
        let ratings = Ratings::fit(&results, anchor, self.config.advantage)?;
        self.folder.publish("ratings.csv", ratings.data_table().csv())?;
        let verdict = inarow_data::store::VersionedFile {
            path: self.folder.path().join("sprt.json"),
            format: "inarow-sprt",
            version: 1,
        };
        match &self.sprt {
            Some(state) => verdict.store(state)?,
            None => files::remove(&verdict.path)?,
        }
        Ok(ratings)
    }
}

fn is_settled(sprt: Option<&SprtState>, ledger: &Ledger) -> bool {
    let repeats = || ledger.pairs().iter().rev().take_while(|pair| pair.repeat).count();
    sprt.is_some_and(|state| state.verdict != Verdict::Undecided || repeats() >= MOST_REPEATS)
}
