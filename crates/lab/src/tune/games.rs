//! The games of a tuning: those of its steps, and its final match.

use std::collections::HashMap;
use std::ops::ControlFlow;

use inarow_arena::openings::Generator;
use inarow_arena::tournament::{self, Tournament};
use inarow_arena::{Fixture, Ledger, Match, Pair, Ratings};
use inarow_base::{Cancel, Result};
use inarow_data::store::{Folder, files};
use inarow_data::{openings as lists, parallel};
use inarow_engines::Blueprint;
use inarow_game::Cell;

use super::manifest::{Manifest, Terms};
use super::parameter::Parameter;
use super::spsa::{STEPS_OF_A_ROUND, Spsa};
use super::subject::Subject;
use crate::report::TournamentReport;

/// A step has this many games, as its two engines take a moment to prepare.
pub const GAMES_OF_A_STEP: usize = 16;
const SHARE_OF_THE_MATCH: f64 = 0.1;
/// The steps go round and round so many openings. The match gets others.
const OPENINGS: usize = 2000;

/// The names in the match.
pub const TUNED: &str = "tuned";
pub const START: &str = "start";
pub const OPPONENT: &str = "opponent";

/// A claim on a tuning's folder.
pub struct Tuning {
    pub(super) folder: Folder<Manifest>,
    pub(super) manifest: Manifest,
    pub(super) subject: Subject,
    /// As it was given.
    pub(super) start: Blueprint,
    pub(super) opponent: Option<Blueprint>,
    pub(super) ledger: Ledger,
    /// By the name of a step's player.
    pub(super) half_points: HashMap<String, usize>,
    pub(super) spsa: Spsa,
}

/// The upper player of a `step`, and the lower one.
fn names_in(step: usize) -> [String; 2] {
    ["up", "down"].map(|side| format!("step {} {side}", step + 1))
}

pub fn count_points(half_points: &mut HashMap<String, usize>, pair: &Pair) {
    for name in &pair.games[0].names {
        *half_points.entry(name.clone()).or_default() += pair.half_points(name);
    }
}

impl Tuning {
    pub fn games(&self) -> usize {
        self.manifest.games
    }

    pub(super) fn steps(&self) -> usize {
        ((1.0 - SHARE_OF_THE_MATCH) * self.games() as f64) as usize / GAMES_OF_A_STEP
    }

    /// For each pairing of the match.
    pub(super) fn pairs_of_the_match(&self) -> usize {
        let pairings = if self.opponent.is_some() { 3 } else { 1 };
        ((self.games() - self.steps() * GAMES_OF_A_STEP) / pairings / 2).max(1)
    }

    /// Those of the steps, and those of the match.
    pub(super) fn openings(&self, cancel: &Cancel) -> Result<[Vec<Vec<Cell>>; 2]> {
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

    pub(super) fn play_round(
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

    pub(super) fn best_values(&self) -> Vec<f64> {
        self.subject.values_at(&self.spsa.best())
    }

    /// More games give other values, and so another match.
    pub(super) fn folder_of_the_match(&self) -> String {
        format!("match-{}", self.games())
    }

    pub(super) fn play_match(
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
