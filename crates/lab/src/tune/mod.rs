//! Finds the best values of an engine's numeric options by games, and then tests them in a match.
//!
//! The path of the values follows from the results in the ledger, so nothing else need be saved.

mod manifest;
mod parameter;
mod report;
mod spsa;
mod subject;

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use inarow_arena::openings::Generator;
use inarow_arena::tournament::{self, Tournament};
use inarow_arena::{Controls, Fixture, Ledger, Match, Pair, Ratings};
use inarow_base::settings::{Layers, within};
use inarow_base::{Cancel, Error, Result};
use inarow_data::store::{Folder, Record, files, read};
use inarow_data::{openings as lists, parallel};
use inarow_engines::{Blueprint, Entrant, Registry};
use inarow_game::{Cell, Rules};

use crate::report::TournamentReport;
use manifest::{Manifest, Terms};
pub use parameter::Parameter;
pub use report::Tuned;
use spsa::{STEPS_OF_A_ROUND, Spsa};
use subject::Subject;

/// A step has this many games, as its two engines take a moment to prepare.
const GAMES_OF_A_STEP: usize = 16;
const SHARE_OF_THE_MATCH: f64 = 0.1;
const GAMES: std::ops::RangeInclusive<usize> = 20..=1_000_000;
const MOST_PARAMETERS: usize = 50;
/// The steps go round and round so many openings. The match gets others.
const OPENINGS: usize = 2000;

/// The names in the match.
const TUNED: &str = "tuned";
const START: &str = "start";
const OPPONENT: &str = "opponent";

/// What a user asks. What is left out is as the folder records it.
pub struct Request {
    pub game: Rules,
    pub engine: String,
    pub parameters: Vec<Parameter>,
    pub against: Option<String>,
    /// In all, with those of the match.
    pub games: Option<usize>,
    pub seed: Option<u64>,
    /// The limits of play, each as `KEY=VALUE`.
    pub controls: Vec<String>,
}

/// A claim on a tuning's folder.
pub struct Tuning {
    folder: Folder<Manifest>,
    manifest: Manifest,
    subject: Subject,
    /// As it was given.
    start: Blueprint,
    opponent: Option<Blueprint>,
    ledger: Ledger,
    /// By the name of a step's player.
    half_points: HashMap<String, usize>,
    spsa: Spsa,
}

/// The upper player of a `step`, and the lower one.
fn names_in(step: usize) -> [String; 2] {
    ["up", "down"].map(|side| format!("step {} {side}", step + 1))
}

fn count_points(half_points: &mut HashMap<String, usize>, pair: &Pair) {
    for name in &pair.games[0].names {
        *half_points.entry(name.clone()).or_default() += pair.half_points(name);
    }
}

/// `engine` with its recorded options. If a release has changed it, the path goes on from where it
/// is: each step has players of its own, so no games are pooled.
fn as_recorded(
    engine: &Blueprint,
    entrant: &mut Entrant,
    game: Rules,
    folder: &Path,
) -> Result<Blueprint> {
    let place = folder.display();
    let (today, has_changed) = entrant.go_on(engine, game).map_err(|cause| {
        Error::failed(format!("{place} was made with another engine ({cause})"))
    })?;
    if has_changed {
        log::warn!(
            "{:?} has changed by a release's new search or model, since the steps so far in {place}",
            entrant.name
        );
        *entrant = Entrant::of(&today);
    }
    Ok(today)
}

impl Tuning {
    /// Checks everything that can be checked before a game is played.
    pub fn open(request: &Request, registry: &Registry, path: &Path) -> Result<Tuning> {
        let Request { game, engine, parameters, against, .. } = request;
        let begun = Manifest::peek(path)?.filter(|_| Ledger::is_begun(path));
        let games = request.games.or(begun.as_ref().map(|begun| begun.games));
        let games = games.ok_or_else(|| Error::usage("a new tuning needs --games"))?;
        within("--games", games, GAMES).map_err(Error::Usage)?;
        within("the number of parameters", parameters.len(), 1..=MOST_PARAMETERS)
            .map_err(Error::Usage)?;
        let recorded = begun.as_ref().map(|begun| begun.terms.controls.clone());
        let mut layers = Layers::new(&recorded.unwrap_or_default(), Controls::check)?;
        let controls = read::settings(&mut layers, None, &request.controls)?;
        controls.check_together().map_err(Error::Usage)?;

        let recorded_opponent =
            begun.as_ref().and_then(|begun| Some(&begun.engines.get(1)?.engine));
        let texts = std::iter::once(engine).chain(against.as_ref().or(recorded_opponent));
        let mut engines: Vec<_> =
            texts.map(|text| registry.prepare(text, *game)).collect::<Result<_>>()?;
        let mut subject = Subject {
            spec: engine.parse()?,
            parameters: parameters.clone(),
            rules: *game,
            registry: registry.clone(),
        };
        subject.check()?;
        let terms = Terms {
            game: *game,
            seed: request.seed.or(begun.as_ref().map(|begun| begun.terms.seed)).unwrap_or(0),
            parameters: subject.parameters.clone(),
            controls,
            has_opponent: engines.len() > 1,
        };
        let start = subject.values_of(&engines[0])?;
        let mut manifest =
            Manifest { terms, games, start, engines: engines.iter().map(Entrant::of).collect() };

        let folder = Folder::claim(path)?;
        // Until a game has been played, everything is free to change.
        if begun.is_some() {
            manifest = Manifest { games, ..folder.resume_or_begin(manifest)? };
            let typed = engines[0].resolved().to_owned();
            for (engine, entrant) in engines.iter_mut().zip(&mut manifest.engines) {
                *engine = as_recorded(engine, entrant, *game, path)?;
            }
            // The defaults have changed since, so the text must spell out the recorded ones.
            if engines[0].resolved() != typed {
                subject.spec = engines[0].resolved().parse()?;
            }
        }
        folder.save(&manifest)?;

        let ledger = Ledger::open(path)?;
        let mut half_points = HashMap::new();
        ledger.pairs().iter().for_each(|pair| count_points(&mut half_points, pair));
        let places = subject.parameters.iter().zip(&manifest.start);
        let places = places.map(|(parameter, &value)| parameter.place_of(value)).collect();
        Ok(Tuning {
            spsa: Spsa::new(places, manifest.terms.seed),
            start: engines[0].clone().named(START),
            opponent: engines.get(1).map(|opponent| opponent.clone().named(OPPONENT)),
            folder,
            manifest,
            subject,
            ledger,
            half_points,
        })
    }

    pub fn games(&self) -> usize {
        self.manifest.games
    }

    pub fn report_path(&self) -> PathBuf {
        self.folder.path().join(report::FILE)
    }

    fn steps(&self) -> usize {
        ((1.0 - SHARE_OF_THE_MATCH) * self.games() as f64) as usize / GAMES_OF_A_STEP
    }

    /// For each pairing of the match.
    fn pairs_of_the_match(&self) -> usize {
        let pairings = if self.opponent.is_some() { 3 } else { 1 };
        ((self.games() - self.steps() * GAMES_OF_A_STEP) / pairings / 2).max(1)
    }

    /// Those of the steps, and those of the match.
    fn openings(&self, cancel: &Cancel) -> Result<[Vec<Vec<Cell>>; 2]> {
        let Terms { game, seed, .. } = self.manifest.terms;
        let path = self.folder.path().join("openings.txt");
        let is_begun = !self.ledger.pairs().is_empty() && path.exists();
        let mut all = if is_begun { lists::read(&path, game)? } else { Vec::new() };
        let of_steps = (self.steps() * GAMES_OF_A_STEP / 2).min(OPENINGS);
        let wanted = 2 * of_steps.max(self.pairs_of_the_match());
        Generator::new(game, seed)?.cancelled_by(cancel).extend(&mut all, wanted, || ())?;
        files::publish(&path, lists::format(&all, game))?;
        // They take turns, so that neither ever gets the other's, however the lists grow.
        let every_other =
            |first, most| all.iter().skip(first).step_by(2).take(most).cloned().collect();
        Ok([every_other(0, OPENINGS), every_other(1, usize::MAX)])
    }

    /// Works on the current rayon pool. `after_games` gets each number of games that are done,
    /// those of earlier sittings too.
    pub fn run(&mut self, cancel: &Cancel, after_games: impl Fn(u64) + Sync) -> Result<Tuned> {
        let [of_steps, of_match] = self.openings(cancel)?;
        let mut climbed = Ok(());
        while climbed.is_ok() && self.spsa.steps() < self.steps() {
            climbed = self.play_round(&of_steps, cancel, &after_games);
        }
        let ratings = climbed.and_then(|()| self.play_match(&of_match, cancel, &after_games));
        // Whatever ends the play, the path so far gets its report.
        let tuned = report::publish(self, ratings.as_ref().ok())?;
        ratings.map(|_| tuned)
    }

    fn players_of(&self, step: usize) -> Result<[Blueprint; 2]> {
        let values = |sign: f64| -> Vec<f64> {
            let moves = self.spsa.middle(step).iter().zip(self.spsa.offsets(step));
            let value = |(parameter, (&place, offset)): (&Parameter, (_, f64))| {
                parameter.value_beside(place, sign * offset)
            };
            self.subject.parameters.iter().zip(moves).map(value).collect()
        };
        let [up, down] = names_in(step);
        Ok([self.subject.prepare(&values(1.0), &up)?, self.subject.prepare(&values(-1.0), &down)?])
    }

    /// The two `players` meet, or each plays the opponent from the same openings.
    fn fixtures<'a>(
        step: usize,
        [up, down]: &'a [Blueprint; 2],
        opponent: Option<&'a Blueprint>,
    ) -> Vec<Fixture<'a>> {
        let pairings = opponent.map_or(vec![[up, down]], |other| vec![[up, other], [down, other]]);
        let openings = GAMES_OF_A_STEP / 2 / pairings.len();
        let from_opening =
            |number| pairings.iter().map(move |[one, other]| Fixture::new(one, other, number));
        (step * openings..(step + 1) * openings).flat_map(from_opening).collect()
    }

    fn play_round(
        &mut self,
        openings: &[Vec<Cell>],
        cancel: &Cancel,
        after_games: &(impl Fn(u64) + Sync),
    ) -> Result<()> {
        let first = self.spsa.steps();
        let steps = first..(first + STEPS_OF_A_ROUND).min(self.steps());
        if self.ledger.pairs().len() < steps.end * GAMES_OF_A_STEP / 2 {
            let players =
                parallel::collect(steps.len(), || (), |(), nth| self.players_of(first + nth))?;
            let of_step = |(step, players)| Tuning::fixtures(step, players, self.opponent.as_ref());
            let mut missing: Vec<_> = steps.clone().zip(&players).flat_map(of_step).collect();
            missing.retain(|fixture| !self.ledger.has(fixture));
            let Terms { game, seed, controls, .. } = &self.manifest.terms;
            Match::new(*game, openings, controls, *seed).cancelled_by(cancel).play(
                &missing,
                |pair| {
                    count_points(&mut self.half_points, self.ledger.add(pair)?);
                    Ok(ControlFlow::Continue(()))
                },
            )?;
        }
        for step in steps {
            let points =
                |name: String| self.half_points.get(&name).map_or(0.0, |&half| half as f64 / 2.0);
            let [up, down] = names_in(step).map(points);
            // Between the two, a point for one is a point less for the other.
            self.spsa.learn(if self.opponent.is_some() { up - down } else { (up - down) / 2.0 });
            after_games(GAMES_OF_A_STEP as u64);
        }
        Ok(())
    }

    fn best_values(&self) -> Vec<f64> {
        self.subject.values_at(&self.spsa.best())
    }

    /// More games give other values, and so another match.
    fn folder_of_the_match(&self) -> String {
        format!("match-{}", self.games())
    }

    fn play_match(
        &self,
        openings: &[Vec<Cell>],
        cancel: &Cancel,
        after_games: &(impl Fn(u64) + Sync),
    ) -> Result<Ratings> {
        let Terms { game, seed, controls, .. } = &self.manifest.terms;
        let listed = self.folder.path().join("match-openings.txt");
        let pairs = self.pairs_of_the_match();
        files::publish(&listed, lists::format(&openings[..pairs.min(openings.len())], *game))?;
        let mut config = tournament::Config::default();
        config.game = *game;
        config.games = 2 * pairs;
        config.seed = *seed;
        config.openings = listed.display().to_string();
        config.anchor = START.to_owned();
        config.advantage = false;
        config.controls = controls.clone();

        let mut engines =
            vec![self.subject.prepare(&self.best_values(), TUNED)?, self.start.clone()];
        engines.extend(self.opponent.clone());
        let folder = self.folder.path().join(self.folder_of_the_match());
        let mut tournament = Tournament::open_with(&config, engines, &folder)?;
        after_games(2 * tournament.ledger().pairs().len() as u64);
        tournament.play(cancel, |_| after_games(2))?;
        let ratings = tournament.publish()?;
        let report = TournamentReport::new(&tournament, &ratings, "inarow tune");
        report.publish(&folder)?;
        report.warnings().iter().for_each(|warning| log::warn!("{warning}"));
        Ok(ratings)
    }
}
