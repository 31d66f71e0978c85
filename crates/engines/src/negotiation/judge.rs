//! Asking an engine about the many positions that an opening could lead to.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use inarow_base::seed::Stream;
use inarow_game::{Cell, Player, Position};

use crate::limits::Deadline;
use crate::ranking::Table;
use crate::shape_board::{ShapeBoard, value_of};
use crate::weights::Weights;
use crate::{Analysis, EngineError, Limits};

/// For an engine that searches little or not at all.
const LEAST_SIMULATIONS: u64 = 1500;
/// No decision looks at more of a position's moves.
const MOST_LIKELY_MOVES: usize = 20;

/// What a negotiation asks of an engine.
pub(crate) trait Adviser {
    fn search(
        &mut self,
        position: &Position,
        limits: &Limits,
        rng: &mut Stream,
    ) -> Result<Analysis, EngineError>;

    /// For the side to move, without a search.
    fn value(&mut self, position: &Position) -> Option<f32>;
}

/// How an engine can judge a position, and what it spends on a move.
#[derive(Clone, Copy)]
pub(crate) struct Insight {
    /// 0 for an engine that is asked only for static evaluations.
    pub simulations: u32,
    pub time: Option<Duration>,
    /// Whether it lists every move with a prior when it is allowed no simulations.
    pub has_policy: bool,
}

impl Insight {
    pub const STATIC: Insight = Insight { simulations: 0, time: None, has_policy: false };
}

pub(super) struct Judge<'a, E: ?Sized> {
    engine: &'a mut E,
    pub insight: Insight,
    limits: &'a Limits,
    pub deadline: Deadline,
    pub rng: &'a mut Stream,
    table: Table,
    shape_weights: Arc<Weights>,
    /// By a position's canonical hash and the simulations.
    values: HashMap<(u64, u32), f32>,
    likely: HashMap<u64, Vec<Cell>>,
    /// In simulations.
    allowed: u64,
    spent: u64,
    /// The canonical hash of each position whose value has been wanted.
    pub asked: Vec<u64>,
}

impl<'a, E: Adviser + ?Sized> Judge<'a, E> {
    /// It may spend the simulations of so many `moves`, or the time of one.
    pub fn new(
        engine: &'a mut E,
        insight: Insight,
        moves: u64,
        position: &Position,
        limits: &'a Limits,
        rng: &'a mut Stream,
    ) -> Result<Self, EngineError> {
        Ok(Judge {
            engine,
            insight,
            limits,
            deadline: limits.deadline(limits.allowance(insight.time, position)),
            rng,
            table: Table::new(position.rules(), None)?,
            shape_weights: Weights::evaluation(None)?,
            values: HashMap::new(),
            likely: HashMap::new(),
            allowed: (moves * u64::from(insight.simulations)).max(LEAST_SIMULATIONS),
            spent: 0,
            asked: Vec::new(),
        })
    }

    /// Of the simulations or of the time, whichever is more.
    pub fn share_spent(&self) -> f64 {
        (self.spent as f64 / self.allowed as f64).max(self.deadline.share_passed())
    }

    /// At the rate so far.
    pub fn simulations_left(&self) -> u64 {
        let share = self.share_spent().max(1e-9);
        (self.spent as f64 * (1.0 - share) / share) as u64
    }

    fn quick_look(&self, simulations: u32) -> Limits {
        Limits {
            ceiling: Some(simulations),
            wants_value: true,
            longest_time: self.deadline.time_left(),
            hurry: self.limits.hurry.clone(),
            clock: self.limits.clock.clone(),
            ..Limits::cancelled_by(&self.limits.cancel)
        }
    }

    pub fn value_for_black(
        &mut self,
        position: &Position,
        simulations: u32,
    ) -> Result<f32, EngineError> {
        self.limits.cancel.check()?;
        let key = position.canonical_hash().0;
        self.asked.push(key);
        if let Some(&known) = self.values.get(&(key, simulations)) {
            return Ok(known);
        }
        self.spent += u64::from(simulations) + 1;
        let own = match simulations {
            0 => self.engine.value(position),
            _ => self.engine.search(position, &self.quick_look(simulations), self.rng)?.value,
        };
        let by_shapes =
            || value_of(ShapeBoard::new(position, self.shape_weights.clone()).evaluate());
        let value = own.unwrap_or_else(by_shapes);
        let value = if position.mover() == Player::First { value } else { -value };
        self.values.insert((key, simulations), value);
        Ok(value)
    }

    /// Best first, and no two alike by shape.
    pub fn likely_moves(
        &mut self,
        position: &Position,
        count: usize,
    ) -> Result<Vec<Cell>, EngineError> {
        if !self.likely.contains_key(&position.hash()) {
            self.spent += 1;
            let ranked: Vec<_> = if self.insight.has_policy {
                let analysis = self.engine.search(position, &self.quick_look(0), self.rng)?;
                analysis.candidates.iter().map(|candidate| candidate.cell).collect()
            } else {
                self.table.rank(position, usize::MAX, 0).1.iter().map(|entry| entry.0).collect()
            };
            let mut distinct = Vec::new();
            for cell in ranked {
                if distinct.len() < MOST_LIKELY_MOVES
                    && !distinct.iter().any(|&known| position.are_twins_by_shape(known, cell))
                {
                    distinct.push(cell);
                }
            }
            self.likely.insert(position.hash(), distinct);
        }
        Ok(self.likely[&position.hash()].iter().copied().take(count).collect())
    }
}
