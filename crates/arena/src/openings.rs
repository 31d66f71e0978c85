//! Varied, roughly even openings.

use std::collections::HashSet;
use std::ops::{ControlFlow, RangeInclusive};

use inarow_base::{Cancel, Error, Result, seed};
use inarow_data::parallel;
use inarow_engines::{Blueprint, Engine, Limits, Registry, opening_judge, starts};
use inarow_game::{Cell, Position, Rules};
use rand::Rng;

/// After this many known openings in a row, the game is taken to have no more.
const PATIENCE: usize = 300;

/// Draws openings that differ up to symmetry. A longer list begins with the shorter one.
#[non_exhaustive]
pub struct Generator {
    rules: Rules,
    seed: u64,
    judge: Blueprint,
    /// Whether the judge searches each position, or gives its static evaluation.
    searches: bool,
    cancel: Cancel,
    pub plies: RangeInclusive<usize>,
    /// Each opening is the most even of this many random ones.
    pub tries: usize,
}

impl Generator {
    /// Judges by a frozen net's value, or by `alphabeta`'s shape score where there is no such net.
    /// So a seed gives the same list in every release.
    pub fn new(rules: Rules, seed: u64) -> Result<Generator> {
        let judge = match opening_judge(rules)? {
            Some(net) => net,
            None => Registry::standard().prepare("alphabeta", rules)?,
        };
        let (plies, tries) = match rules.cell_count() {
            cells @ ..25 => (1..=cells / 3, 2),
            _ if rules.gravity() => (2..=8, 8),
            _ => (3..=6, 16),
        };
        Ok(Generator { rules, seed, judge, searches: false, cancel: Cancel::new(), plies, tries })
    }

    /// Judges by the value that this engine's search gives.
    pub fn judged_by(self, judge: Blueprint) -> Generator {
        Generator { judge, searches: true, ..self }
    }

    pub fn cancelled_by(self, cancel: &Cancel) -> Generator {
        Generator { cancel: cancel.clone(), ..self }
    }

    fn draw(&self, judge: &mut dyn Engine, number: usize) -> Result<Position> {
        self.cancel.check()?;
        let rng = &mut seed::stream("opening", &[self.seed, number as u64]);
        let (least, most) = (*self.plies.start() as u64, *self.plies.end() as u64);
        let plies = rng.random_range(least..=most.max(least)) as usize;
        starts::balanced(self.rules, plies, self.tries, rng, |position| {
            if !self.searches {
                return Ok(judge.static_evaluation(position));
            }
            judge.new_game()?;
            let mut limits = Limits::cancelled_by(&self.cancel);
            limits.wants_value = true;
            let analysis =
                judge.think(position, &limits, &mut seed::stream("judge", &[self.seed]))?;
            let no_value = || {
                Error::usage(format!(
                    "{} gives positions no value, so it cannot balance openings; try net, alphabeta or uct",
                    self.judge.name()
                ))
            };
            analysis.value.map(Some).ok_or_else(no_value)
        })
    }

    /// `count` openings, or all that a small game has.
    pub fn generate(&self, count: usize) -> Result<Vec<Vec<Cell>>> {
        let mut openings = Vec::new();
        self.extend(&mut openings, count, || ()).map(|()| openings)
    }

    /// Brings `openings` up to `count`, and calls `on_new` for each that it adds.
    pub fn extend(
        &self,
        openings: &mut Vec<Vec<Cell>>,
        count: usize,
        mut on_new: impl FnMut() + Send,
    ) -> Result<()> {
        if openings.len() >= count {
            return Ok(());
        }
        let key = |moves: &Vec<Cell>| {
            Position::from_moves(self.rules, moves).map(|p| p.canonical_hash().0)
        };
        let given: HashSet<_> =
            openings.iter().map(key).collect::<Result<_, _>>().map_err(Error::failed)?;
        let mut drawn = HashSet::new();
        let mut stale = 0;
        parallel::in_order(
            usize::MAX / 2,
            || self.judge.build(),
            |judge, number| self.draw(judge.as_mut(), number),
            |_, position| {
                let key = position.canonical_hash().0;
                stale = if drawn.insert(key) { 0 } else { stale + 1 };
                if stale == 0 && !given.contains(&key) {
                    openings.push(position.moves().to_vec());
                    on_new();
                }
                Ok(if openings.len() >= count || stale >= PATIENCE {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                })
            },
        )
    }
}
