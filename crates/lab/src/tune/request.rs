//! From what a user asks to a tuning that is ready to go on.

use std::collections::HashMap;
use std::path::Path;

use inarow_arena::{Controls, Ledger};
use inarow_base::settings::{Layers, within};
use inarow_base::{Error, Result};
use inarow_data::store::{Folder, Record, read};
use inarow_engines::{Blueprint, Entrant, Registry};
use inarow_game::Rules;

use super::games::{OPPONENT, START, Tuning, count_points};
use super::manifest::{Manifest, Terms};
use super::parameter::Parameter;
use super::spsa::Spsa;
use super::subject::Subject;

const GAMES: std::ops::RangeInclusive<usize> = 20..=1_000_000;
const MOST_PARAMETERS: usize = 50;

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
}
