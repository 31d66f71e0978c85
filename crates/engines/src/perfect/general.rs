//! A solver for any rules, on `Position` itself. Slower than the bitboards.

use inarow_game::{Outcome, Player, Position, Tactic};

use super::bounds::{BoundTable, Budget, OutOfTime, narrow};

/// Positions with fewer stones share a table entry with their mirror images.
const SYMMETRIC_PLIES: usize = 7;

pub(super) struct GeneralSolver(BoundTable);

impl GeneralSolver {
    pub fn new(cells: usize) -> GeneralSolver {
        GeneralSolver(BoundTable::new((cells as u32 + 4).clamp(14, 23)))
    }

    pub fn score(
        &mut self,
        position: &mut Position,
        budget: &mut Budget,
    ) -> Result<i32, OutOfTime> {
        let empty = (position.rules().cell_count() - position.ply()) as i32;
        narrow(-(empty + 2) / 2, (empty + 1) / 2, |threshold| {
            self.test(position, threshold, budget)
        })
    }

    /// A lower bound above `threshold`, or an upper bound at or below it.
    fn test(
        &mut self,
        position: &mut Position,
        threshold: i32,
        budget: &mut Budget,
    ) -> Result<i32, OutOfTime> {
        budget.spend()?;
        let rules = position.rules();
        let mover = position.mover();
        let empty = (rules.cell_count() - position.ply()) as i32;
        let mut moves = Vec::new();
        match (position.outcome(), position.tactics(&mut moves)) {
            (Some(Outcome::Draw), _) => return Ok(0),
            (Some(_), _) => return Ok(-(empty + 2) / 2),
            (_, Tactic::Win) => return Ok((empty + 1) / 2),
            (_, Tactic::Lost) => return Ok(-empty / 2),
            _ => {}
        }
        let key = if position.ply() < SYMMETRIC_PLIES {
            position.canonical_hash().0
        } else {
            position.hash()
        };
        let slot = self.0.slot(key);
        let (mut lower, mut upper) = self.0.get(slot);
        // Without fouls a win needs a live window, and time to fill it.
        if !rules.has_fouls(Player::First) {
            upper = upper.min(((empty + 3) / 2 - stones_needed(position, mover).max(2)).max(0));
            lower = lower.max((stones_needed(position, !mover).max(2) - (empty + 2) / 2).min(0));
        }
        if upper <= threshold {
            return Ok(upper);
        } else if lower > threshold {
            return Ok(lower);
        }
        moves.sort_by_cached_key(|&cell| {
            let weigh = |side| {
                position.live_windows(cell, side).iter().fold(0, |sum, &n| 3 * sum + i32::from(n))
            };
            -weigh(mover) - weigh(!mover)
        });
        let mut best = lower;
        for cell in moves {
            position.play_unchecked(cell);
            let reply = self.test(position, -threshold - 1, budget);
            position.undo();
            best = best.max(-reply?);
            if best > threshold {
                self.0.set(slot, best, upper);
                return Ok(best);
            }
        }
        self.0.set(slot, lower, best);
        Ok(best)
    }
}

/// At least this many more stones are needed for `player` to win.
fn stones_needed(position: &Position, player: Player) -> i32 {
    let rules = position.rules();
    let empty = rules.cells().filter(|&cell| position.stone(cell).is_none());
    let lacks =
        empty.filter_map(|cell| position.live_windows(cell, player).iter().position(|&n| n > 0));
    // Windows that lack more than four stones are not counted.
    lacks.min().map_or(if rules.k() > 4 { 5 } else { 100 }, |index| index as i32 + 1)
}
