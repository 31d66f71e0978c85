//! A round robin or gauntlet in a folder, which goes on where it stopped and can be added to.

mod config;
mod field;
mod manifest;

use std::ops::ControlFlow;
use std::path::Path;

use inarow_base::spec::{Spec, SpecError};
use inarow_base::{Cancel, Error, Result, fingerprint};
use inarow_data::openings as lists;
use inarow_data::store::{Folder, Record, VersionedFile, files};
use inarow_engines::{Blueprint, Entrant, Registry};
use inarow_game::Cell;

use crate::openings::Generator;
use crate::{Fixture, Ledger, Match, Ratings, SprtState, Verdict, games_file};
use field::Field;
use manifest::{Conditions, GENERATED, Manifest, OPENINGS_FILE, Schedule};

pub use config::Config;

/// A test is scheduled in stages that start at this many pairs and double, as it may end early.
const FIRST_SPRT_STAGE: usize = 128;
/// A test gives up after this many repeats in a row: its engines have nothing new to show.
const MOST_REPEATS: usize = 200;

/// A claim on a tournament's folder.
pub struct Tournament {
    config: Config,
    folder: Folder<Manifest>,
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

/// `known` are those that have been entered before.
fn check_field(config: &Config, engines: &[Blueprint], known: &[Entrant]) -> Result<()> {
    field::check_names_differ(engines)?;
    let mut names: Vec<_> = engines.iter().map(Blueprint::name).collect();
    names.extend(known.iter().map(|entrant| entrant.name.as_str()));
    if engines.len() < 2 {
        Err(Error::usage("a tournament needs at least two engines"))
    } else if engines.len() > 2 && !config.sprt.is_empty() {
        Err(Error::usage("SPRT compares exactly two engines"))
    } else if !(config.anchor.is_empty() || names.contains(&config.anchor.as_str())) {
        Err(SpecError::unknown("anchor", &config.anchor, &names).into())
    } else {
        Ok(())
    }
}

fn entrants_of(folder: &Path) -> Result<Vec<Entrant>> {
    Ok(Manifest::peek(folder)?.map(|manifest| manifest.engines).unwrap_or_default())
}

impl Tournament {
    /// Checks everything that can be checked before a game is played.
    pub fn open(config: &Config, registry: &Registry, folder: &Path) -> Result<Tournament> {
        config.check().map_err(Error::Usage)?;
        let known = entrants_of(folder)?;
        let prepare = |text: &String| {
            // A text that the folder took once still stands for its engine, though it is refused today.
            registry.prepare(text, config.game).or_else(|refusal| {
                let old = known.iter().find(|old| old.engine == *text).ok_or(refusal)?;
                registry.prepare_with(&old.resolved, &[("name", &old.name)], config.game)
            })
        };
        let engines = config.engines.iter().map(prepare).collect::<Result<_>>()?;
        Tournament::open_with(config, engines, folder)
    }

    /// The same with `engines` in place of those that the config, which has been checked, names.
    pub fn open_with(
        config: &Config,
        engines: Vec<Blueprint>,
        folder: &Path,
    ) -> Result<Tournament> {
        check_field(config, &engines, &entrants_of(folder)?)?;
        let rule = config.rule().map_err(Error::Usage)?;
        if let Some(rule) = rule {
            rule.check(config.game)?;
            engines.iter().try_for_each(|engine| engine.check_negotiates(rule))?;
        }
        config.controls.threads_for(&Vec::from_iter(&engines))?;
        let given = (!config.openings.is_empty())
            .then(|| lists::read(Path::new(&config.openings), config.game))
            .transpose()?;
        let listed = given.as_ref().map(|openings| lists::format(openings, config.game));
        let conditions = Conditions {
            game: config.game,
            seed: config.seed,
            openings: match &listed {
                Some(text) => fingerprint(text.as_bytes()),
                None => rule.map_or(GENERATED, |rule| rule.name()).to_owned(),
            },
            controls: config.controls.clone(),
        };

        let folder = Folder::claim(folder)?;
        let mut ledger = Ledger::open(folder.path())?;
        let is_begun = !ledger.pairs().is_empty();
        let mut manifest = Manifest::new(conditions);
        // Until a game has been played, the conditions are free to change.
        if is_begun {
            manifest = folder.resume_or_begin(manifest)?;
        }
        manifest.schedule = Some(Schedule::of(config));
        let mut config = config.clone();
        let anchor = engines.iter().position(|engine| engine.name() == config.anchor);
        let field = field::enter(&folder, manifest, &mut ledger, &engines)?;
        if let Some(place) = anchor {
            config.anchor = field.engines[place].name().to_owned();
        }
        for ((text, asked), entered) in config.engines.iter_mut().zip(&engines).zip(&field.engines)
        {
            // If the record has filled it in, this text would give another player elsewhere.
            let typed = (text.trim(), asked.name(), asked.resolved());
            if typed != (entered.description(), entered.name(), entered.resolved()) {
                let mut spec: Spec = entered.resolved().parse()?;
                spec.set("name", entered.name());
                *text = spec.to_string();
            }
        }

        let stored = folder.path().join(OPENINGS_FILE);
        listed.map_or(Ok(()), |text| files::publish(&stored, text))?;
        let openings = match given {
            Some(openings) => openings,
            None if stored.exists() && is_begun => lists::read(&stored, config.game)?,
            None => Vec::new(),
        };
        let mut sprt = config.test().map_err(Error::Usage)?.map(|test| test.start());
        if let Some(state) = &mut sprt {
            let [one, other] = [0, 1].map(|at| field.engines[at].name());
            let earlier = ledger.pairs().iter().filter(|pair| pair.is_between(one, other));
            earlier.for_each(|pair| state.add_pair(pair, one));
        }
        Ok(Tournament { config, folder, field, openings, ledger, sprt })
    }

    /// It gives the same tournament in any other folder.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Every engine of the folder, those of earlier commands included.
    pub fn entrants(&self) -> &[Entrant] {
        &self.field.entrants
    }

    /// A sentence for each engine whose earlier games were set apart, as it has changed.
    pub fn retirements(&self) -> Vec<String> {
        self.field.retirements.clone()
    }

    /// The names of the engines that this command entered, in its order.
    pub fn names(&self) -> Vec<&str> {
        self.field.engines.iter().map(Blueprint::name).collect()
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
        let left = schedule(&self.config, &self.field.engines, self.config.pairs())
            .filter(|fixture| !self.ledger.has(fixture));
        if is_settled(self.sprt(), &self.ledger) { 0 } else { 2 * left.count() }
    }

    /// Plays what is left on the current rayon pool, and calls `after_pair` for each pair.
    pub fn play(
        &mut self,
        cancel: &Cancel,
        mut after_pair: impl FnMut(Option<&SprtState>) + Send,
    ) -> Result<()> {
        let Tournament { config, folder, field, openings, ledger, sprt } = self;
        let rule = config.rule().map_err(Error::Usage)?;
        let total = config.pairs();
        let mut pairs = 0;
        while pairs < total && !is_settled(sprt.as_ref(), ledger) {
            let stage = if sprt.is_some() { FIRST_SPRT_STAGE.max(2 * pairs) } else { total };
            pairs = stage.min(total);
            if config.openings.is_empty() && rule.is_none() && openings.len() < pairs {
                let generator = Generator::new(config.game, config.seed)?.cancelled_by(cancel);
                generator.extend(openings, pairs, || ())?;
                folder.publish(OPENINGS_FILE, lists::format(openings, config.game))?;
            }
            let fixtures = schedule(config, &field.engines, pairs);
            let missing: Vec<_> = fixtures.filter(|fixture| !ledger.has(fixture)).collect();
            let conditions = Match::new(config.game, openings, &config.controls, config.seed);
            conditions.under(rule).cancelled_by(cancel).play(&missing, |pair| {
                let pair = ledger.add(pair)?;
                if let Some(state) = sprt.as_mut() {
                    state.add_pair(pair, field.engines[0].name());
                }
                after_pair(sprt.as_ref());
                Ok(match is_settled(sprt.as_ref(), ledger) {
                    true => ControlFlow::Break(()),
                    false => ControlFlow::Continue(()),
                })
            })?;
        }
        Ok(())
    }

    /// Rates every game of the folder, and writes `games.csv`, `ratings.csv` and `sprt.json`.
    pub fn publish(&self) -> Result<Ratings> {
        let results = self.ledger.results()?;
        let anchor = results.names().find(|&name| name == self.config.anchor);
        self.folder.publish(games_file::NAME, self.ledger.games_table(self.config.game).csv())?;
        let ratings = Ratings::fit(&results, anchor, self.config.advantage)?;
        self.folder.publish("ratings.csv", ratings.data_table().csv())?;
        let verdict = VersionedFile {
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
    sprt.is_some_and(|state| {
        let has_nothing_new = repeats() >= MOST_REPEATS || state.has_worn_out_its_openings();
        state.verdict != Verdict::Undecided || has_nothing_new
    })
}
