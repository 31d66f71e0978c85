//! What an unfinished opening is worth, if both sides go on well.

use inarow_game::{Cell, Choice, Opening, Player, Position, Task};

use super::judge::{Adviser, Judge};
use crate::EngineError;

/// What it costs to place a stone before the other chooses a colour, as no balance is exact.
const COST_OF_BALANCING: f32 = 0.05;
/// How many moves are looked at where a later stone is free.
const FREE_STONES: usize = 4;
/// The best offers are sought among this many more of the likeliest moves.
pub(super) const SPARE_OFFERS: usize = 4;

pub(super) fn sign(colour: Player) -> f32 {
    if colour == Player::First { 1.0 } else { -1.0 }
}

pub(super) fn after(opening: &Opening, choices: &[Choice]) -> Result<Opening, EngineError> {
    let mut next = opening.clone();
    for &choice in choices {
        next.choose(choice).map_err(inarow_base::Error::failed)?;
    }
    Ok(next)
}

impl<E: Adviser + ?Sized> Judge<'_, E> {
    /// For whoever holds Black now. Each position at the end gets so many `simulations`.
    pub(super) fn worth(
        &mut self,
        opening: &Opening,
        simulations: u32,
    ) -> Result<f32, EngineError> {
        let position = opening.position();
        let colour = opening.colour_of(opening.seat_to_act());
        let worth_after =
            |judge: &mut Self, choice| judge.worth(&after(opening, &[choice])?, simulations);
        let for_the_decider = match opening.task() {
            None => return self.value_for_black(position, simulations),
            Some(Task::Offer | Task::Pick) => {
                // White picks the worst of Black's best.
                let values =
                    self.values_of_fifth_moves(position, opening.offers_due(), simulations)?;
                return Ok(values.get(opening.offers_due() - 1).map_or(0.0, |entry| entry.1));
            }
            Some(Task::Place(_) | Task::Declare(_)) if opening.has_a_swap_ahead() => {
                -COST_OF_BALANCING
            }
            Some(Task::Place(_)) => {
                let mut best = -1f32;
                for cell in self.likely_moves(position, FREE_STONES)? {
                    best = best.max(sign(colour) * worth_after(self, Choice::Stone(cell))?);
                }
                best
            }
            Some(task) => {
                // What one colour loses the other wins, and the decider can have either.
                let better_colour = worth_after(self, Choice::Take(colour))?.abs();
                match task {
                    Task::ColourOrOfferTen => {
                        better_colour.max(worth_after(self, Choice::OfferTen)?)
                    }
                    _ => better_colour,
                }
            }
        };
        Ok(sign(colour) * for_the_decider)
    }

    /// Those among which Black's `count` best are sought, with their values, best first.
    pub(super) fn values_of_fifth_moves(
        &mut self,
        position: &Position,
        count: usize,
        simulations: u32,
    ) -> Result<Vec<(Cell, f32)>, EngineError> {
        let mut values = Vec::new();
        let mut next = position.clone();
        for cell in self.likely_moves(position, count + SPARE_OFFERS)? {
            next.play_unchecked(cell);
            values.push((cell, self.value_for_black(&next, simulations)?));
            next.undo();
        }
        values.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(values)
    }
}
