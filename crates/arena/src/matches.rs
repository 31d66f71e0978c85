//! Pairs of games in parallel, reported in their scheduled order.

use std::collections::HashMap;
use std::ops::ControlFlow;

use inarow_base::{Cancel, Error, Result, seed};
use inarow_engines::{Blueprint, Engine};
use inarow_game::{Cell, Position, Rules};
use inarow_parallel as parallel;

use crate::{Controls, Pair, game};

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
}

/// The conditions of play. Pair `n` starts from opening `n`, round and round.
pub struct Match<'a> {
    rules: Rules,
    openings: &'a [Vec<Cell>],
    controls: &'a Controls,
    seed: u64,
    cancel: Cancel,
}

impl<'a> Match<'a> {
    /// With no openings, games start from the empty board.
    pub fn new(
        rules: Rules,
        openings: &'a [Vec<Cell>],
        controls: &'a Controls,
        seed: u64,
    ) -> Match<'a> {
        Match { rules, openings, controls, seed, cancel: Cancel::new() }
    }

    /// Games under way are then dropped, and `play` ends with [`Error::Interrupted`].
    pub fn cancelled_by(self, cancel: &Cancel) -> Match<'a> {
        Match { cancel: cancel.clone(), ..self }
    }

    /// Plays on the current rayon pool, until `sink` breaks. A game depends on the seed, its
    /// engines and its number, and not on what else is played.
    pub fn play(
        &self,
        fixtures: &[Fixture],
        mut sink: impl FnMut(Pair) -> Result<ControlFlow<()>> + Send,
    ) -> Result<()> {
        let mut first_game = None;
        parallel::in_order(
            2 * fixtures.len(),
            HashMap::<&str, Box<dyn Engine>>::new,
            |built, item| {
                let Fixture { mut engines, number } = fixtures[item / 2];
                engines.rotate_left(item % 2);
                let names = engines.map(Blueprint::name);
                for engine in engines {
                    built.entry(engine.name()).or_insert_with(|| engine.build());
                }
                let seated =
                    (names[0] != names[1]).then(|| built.get_disjoint_mut([names[0], names[1]]));
                let Some([Some(first), Some(second)]) = seated else {
                    return Err(Error::usage(format!("two engines are named {:?}", names[0])));
                };
                let opening = self.openings.get(number % self.openings.len().max(1));
                let start = Position::from_moves(self.rules, opening.map_or(&[], Vec::as_slice))
                    .map_err(Error::failed)?;
                let rng = &mut seed::stream(
                    &format!("game\n{}\n{}", names[0], names[1]),
                    &[self.seed, number as u64],
                );
                game::play(
                    [first.as_mut(), second.as_mut()],
                    names.map(String::from),
                    start,
                    self.controls,
                    &self.cancel,
                    rng,
                )
            },
            |item, game| match first_game.take() {
                Some(first) => sink(Pair {
                    number: fixtures[item / 2].number,
                    games: [first, game],
                    repeat: false,
                }),
                None => {
                    first_game = Some(game);
                    Ok(ControlFlow::Continue(()))
                }
            },
        )
    }
}
