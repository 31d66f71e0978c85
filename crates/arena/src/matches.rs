//! Pairs of games in parallel, reported in their scheduled order.

use std::ops::ControlFlow;

use inarow_base::{Cancel, Error, Result, seed};
use inarow_data::parallel;
use inarow_engines::{Blueprint, Engine};
use inarow_game::{Cell, Opening, OpeningRule, Position, Rules};

use crate::bench::Bench;
use crate::{Controls, Game, Pair, game};

/// Two engines, to play one opening with both colours.
#[derive(Clone, Copy)]
pub struct Fixture<'a> {
    pub(crate) engines: [&'a Blueprint; 2],
    pub(crate) number: usize,
}

impl<'a> Fixture<'a> {
    /// Pair `number`, from 0, of two engines with different names.
    pub fn new(one: &'a Blueprint, other: &'a Blueprint, number: usize) -> Fixture<'a> {
        Fixture { engines: [one, other], number }
    }

    #[doc(hidden)]
    pub fn names(&self) -> [&'a str; 2] {
        self.engines.map(Blueprint::name)
    }
}

/// The conditions of play. Pair `n` starts from opening `n`, round and round.
pub struct Match<'a> {
    rules: Rules,
    openings: &'a [Vec<Cell>],
    controls: &'a Controls,
    seed: u64,
    cancel: Cancel,
    opening_rule: Option<OpeningRule>,
}

impl<'a> Match<'a> {
    /// With no openings, games start from the empty board.
    pub fn new(
        rules: Rules,
        openings: &'a [Vec<Cell>],
        controls: &'a Controls,
        seed: u64,
    ) -> Match<'a> {
        Match { rules, openings, controls, seed, cancel: Cancel::new(), opening_rule: None }
    }

    /// The engines then make each game's opening themselves, and take turns to begin.
    pub fn under(self, opening_rule: impl Into<Option<OpeningRule>>) -> Match<'a> {
        Match { opening_rule: opening_rule.into(), ..self }
    }

    fn start(&self, number: usize) -> Result<Opening> {
        if let Some(rule) = self.opening_rule {
            return Ok(Opening::new(self.rules, rule)?);
        }
        let opening = self.openings.get(number % self.openings.len().max(1));
        let position = Position::from_moves(self.rules, opening.map_or(&[], Vec::as_slice));
        position.map(Opening::settled).map_err(Error::failed)
    }

    /// Games under way are then dropped, and `play` ends with [`Error::Interrupted`].
    pub fn cancelled_by(self, cancel: &Cancel) -> Match<'a> {
        Match { cancel: cancel.clone(), ..self }
    }

    fn play_game<'b>(
        &self,
        players: [&'b Blueprint; 2],
        number: usize,
        bench: &Bench<'b>,
    ) -> Result<Game> {
        let names = players.map(Blueprint::name);
        if names[0] == names[1] {
            return Err(Error::usage(format!("two engines are named {:?}", names[0])));
        }
        let start = self.start(number)?;
        let label = format!("game\n{}\n{}", names[0], names[1]);
        let rng = &mut seed::stream(&label, &[self.seed, number as u64]);

        let [mut first, mut second] = players.map(|player| bench.take_or_build(player));
        let engines: [&mut dyn Engine; 2] = [first.as_mut(), second.as_mut()];
        let game =
            game::play(engines, names.map(String::from), start, self.controls, &self.cancel, rng);
        bench.put_back(players[0], first);
        bench.put_back(players[1], second);
        game
    }

    /// How many games are played at once, if that is to fill a net's batches. Under a clock each
    /// game needs a core.
    #[doc(hidden)]
    pub fn games_at_once(&self, fixtures: &[Fixture]) -> Option<usize> {
        let engines = fixtures.iter().flat_map(|fixture| fixture.engines);
        let wanted = Blueprint::games_at_once(engines).filter(|_| !self.controls.has_clock())?;
        Some(wanted.min(2 * fixtures.len()))
    }

    /// Plays on the current rayon pool, until `sink` breaks. A game depends on the seed, its
    /// engines and its number, and not on what else is played. Under a clock, no more threads
    /// search than there are cores.
    pub fn play(
        &self,
        fixtures: &[Fixture],
        mut sink: impl FnMut(Pair) -> Result<ControlFlow<()>> + Send,
    ) -> Result<()> {
        let engines: Vec<_> = fixtures.iter().flat_map(|fixture| fixture.engines).collect();
        if let Some(rule) = self.opening_rule {
            engines.iter().try_for_each(|engine| engine.check_negotiates(rule))?;
        }
        let games_at_once = self.games_at_once(fixtures);
        let bench = Bench::new(games_at_once.is_some());
        let threads = games_at_once.or(self.controls.threads_for(&engines)?);
        let mut first_game = None;
        let play = |(): &mut (), item: usize| {
            let Fixture { mut engines, number } = fixtures[item / 2];
            engines.rotate_left(item % 2);
            self.play_game(engines, number, &bench)
        };
        let pair_up = |item: usize, game| {
            let Some(first) = first_game.take() else {
                first_game = Some(game);
                return Ok(ControlFlow::Continue(()));
            };
            sink(Pair { number: fixtures[item / 2].number, games: [first, game], repeat: false })
        };
        parallel::on_threads(threads, || {
            parallel::in_order(2 * fixtures.len(), || (), play, pair_up)
        })
    }
}
