//! Choosing under an opening rule, from any engine's values.
//!
//! Many plans are judged without search, and then ever fewer of them with ever more.

mod judge;
mod worth;

use std::collections::HashSet;

use inarow_base::seed::Stream;
use inarow_game::{Choice, Opening, Task};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::error::game_over;
use crate::{Decision, EngineError, Limits, starts};
use judge::Judge;
use worth::{after, sign};

pub(crate) use judge::{Adviser, Insight};

/// Without a clock, a decision may take as many simulations as this many moves.
const MOVES_IN_A_DECISION: u64 = 4;
/// Placing a stone takes more, as there are so many places to compare.
const MOVES_IN_A_PLACEMENT: u64 = 40;
/// How many placements are drawn, where they are to come out even.
const PLACEMENTS: usize = 500;
/// How many moves are tried, where a stone is to be as strong as it can.
const STRONG_STONES: usize = 10;
/// The plans that are left in each round of search.
const FINALISTS: [usize; 3] = [24, 8, 3];
const SHARE_WITHOUT_SEARCH: f64 = 0.3;
/// With fewer, a search tells no more than an evaluation.
const LEAST_SIMULATIONS: u64 = 8;
/// So that openings vary, a stone or an offer that is worth this much less is still chosen 1/e as often.
const VARIETY: f32 = 0.12;
/// With a number to declare there are many even plans, so that less is enough.
const VARIETY_WITH_A_NUMBER: f32 = 0.04;
/// What a plan's earlier worth still counts. A balance that holds at every depth is likelier to be real.
const WEIGHT_OF_THE_LAST_ROUND: f32 = 0.3;
/// Under Swap2, when neither colour is better by more than this, two stones are added.
const TOO_CLOSE_TO_CALL: f32 = 0.02;

/// Some choices in a row, and what they are worth to whoever makes them.
struct Plan {
    choices: Vec<Choice>,
    bonus: f32,
    worth: f32,
}

/// Adding it to scores and taking the highest draws from their softmax.
fn gumbel_noise(rng: &mut Stream) -> f32 {
    -libm::logf(-libm::logf(rng.random_range(f32::MIN_POSITIVE..1.0)))
}

/// Whether stones are to be placed of which the other side can then take either colour.
fn is_balancing(opening: &Opening) -> bool {
    matches!(opening.task(), Some(Task::Place(_))) && opening.has_a_swap_ahead()
}

pub(crate) fn at_random(opening: &Opening, rng: &mut Stream) -> Result<Decision, EngineError> {
    let choice = opening.legal_choices().choose(rng).copied().ok_or_else(game_over)?;
    Ok(Decision::new(vec![choice]))
}

/// Random stones for as long as the same seat places, each near an earlier one where it is free.
fn random_placement(
    opening: &Opening,
    rng: &mut Stream,
) -> Result<(Vec<Choice>, Opening), EngineError> {
    let mut placed = opening.clone();
    let mut choices = Vec::new();
    while let Some(Task::Place(square)) = placed.task()
        && placed.seat_to_act() == opening.seat_to_act()
    {
        let choice = match square {
            None => starts::random_stone(placed.position(), rng).map(Choice::Stone),
            Some(_) => placed.legal_choices().choose(rng).copied(),
        };
        choices.push(choice.ok_or_else(game_over)?);
        placed = after(&placed, &choices[choices.len() - 1..])?;
    }
    Ok((choices, placed))
}

impl<E: Adviser + ?Sized> Judge<'_, E> {
    fn worth_of(
        &mut self,
        opening: &Opening,
        choices: &[Choice],
        simulations: u32,
    ) -> Result<f32, EngineError> {
        let next = after(opening, choices)?;
        Ok(sign(next.colour_of(opening.seat_to_act())) * self.worth(&next, simulations)?)
    }

    fn plan(&mut self, opening: &Opening, choices: Vec<Choice>) -> Result<Plan, EngineError> {
        let needs_variety = match opening.task() {
            // These are drawn from very many, or follow stones that have varied.
            Some(Task::Place(None)) if opening.has_a_swap_ahead() => false,
            Some(Task::Place(Some(_))) => opening.position().ply() < 3,
            task => task == Some(Task::Place(None)),
        };
        let variety = match choices.last() {
            _ if !needs_variety => 0.0,
            Some(Choice::Declare(_)) => VARIETY_WITH_A_NUMBER,
            _ => VARIETY,
        };
        let bonus = variety * gumbel_noise(self.rng);
        Ok(Plan { worth: self.worth_of(opening, &choices, 0)?, bonus, choices })
    }

    /// Different placements, each with every number that could be declared after it.
    fn balancing_plans(&mut self, opening: &Opening) -> Result<Vec<Plan>, EngineError> {
        let mut plans = Vec::new();
        let mut seen = HashSet::new();
        for _ in 0..PLACEMENTS {
            let (stones, placed) = random_placement(opening, self.rng)?;
            if !seen.insert(placed.position().canonical_hash().0) {
                continue;
            }
            if let Some(Task::Declare(_)) = placed.task() {
                for declaration in placed.legal_choices() {
                    plans.push(self.plan(opening, [&stones[..], &[declaration]].concat())?);
                }
            } else {
                plans.push(self.plan(opening, stones)?);
            }
            if self.share_spent() >= SHARE_WITHOUT_SEARCH {
                break;
            }
        }
        Ok(plans)
    }

    fn plans(&mut self, opening: &Opening) -> Result<Vec<Plan>, EngineError> {
        let position = opening.position();
        let choices = match opening.task() {
            _ if is_balancing(opening) => {
                return self.balancing_plans(opening);
            }
            None | Some(Task::Place(_)) => {
                self.likely_moves(position, STRONG_STONES)?.into_iter().map(Choice::Stone).collect()
            }
            _ => opening.legal_choices(),
        };
        let choices = choices.into_iter().filter(|&choice| choice != Choice::AddTwo);
        choices.map(|choice| self.plan(opening, vec![choice])).collect()
    }

    /// What each position that `look` asks about can get of one of so many rounds.
    fn simulations_for(
        &mut self,
        rounds: usize,
        look: impl FnOnce(&mut Self) -> Result<(), EngineError>,
    ) -> Result<Option<u32>, EngineError> {
        self.asked.clear();
        look(self)?;
        let positions = self.asked.iter().collect::<HashSet<_>>().len();
        // A tenth is kept back, as a round that the clock cuts short is of no use.
        let each = self.simulations_left() * 9 / 10 / (rounds * positions).max(1) as u64;
        let is_worth_it =
            self.insight.simulations > 0 && positions > 0 && each >= LEAST_SIMULATIONS;
        Ok(is_worth_it.then(|| u32::try_from(each).unwrap_or(u32::MAX)))
    }

    fn best_plan(&mut self, opening: &Opening) -> Result<Plan, EngineError> {
        let best_first = |a: &Plan, b: &Plan| (b.worth + b.bonus).total_cmp(&(a.worth + a.bonus));
        let mut plans = self.plans(opening)?;
        plans.sort_by(best_first);
        for (round, finalists) in FINALISTS.into_iter().enumerate() {
            plans.truncate(finalists);
            // A round that would drop no plan leaves its simulations to the next.
            if FINALISTS.get(round + 1).is_some_and(|&next| plans.len() <= next) {
                continue;
            }
            let rounds = FINALISTS.len() - round;
            let look = |judge: &mut Self| {
                plans
                    .iter()
                    .try_for_each(|plan| judge.worth_of(opening, &plan.choices, 0).map(drop))
            };
            let Some(simulations) = self.simulations_for(rounds, look)? else { continue };
            let worths =
                plans.iter().map(|plan| self.worth_of(opening, &plan.choices, simulations));
            let worths = worths.collect::<Result<Vec<_>, _>>()?;
            // Of one position, even a search that was cut short tells more than none.
            let is_about_colours =
                matches!(plans[0].choices[0], Choice::Take(_) | Choice::OfferTen);
            if self.deadline.passed() && !is_about_colours {
                break;
            }
            let kept = if is_balancing(opening) { WEIGHT_OF_THE_LAST_ROUND } else { 0.0 };
            for (plan, worth) in plans.iter_mut().zip(worths) {
                plan.worth = kept * plan.worth + (1.0 - kept) * worth;
            }
            plans.sort_by(best_first);
        }
        plans.into_iter().next().ok_or_else(game_over)
    }

    /// The best that are still to be made. They differ by shape from each other and from any before.
    fn offers(&mut self, opening: &Opening) -> Result<Vec<Choice>, EngineError> {
        let position = opening.position();
        let count = opening.offers_due();
        let look = |judge: &mut Self| judge.values_of_fifth_moves(position, count, 0).map(drop);
        let simulations = self.simulations_for(1, look)?.unwrap_or(0);
        let mut best = self.values_of_fifth_moves(position, count, simulations)?;
        best.iter_mut().for_each(|entry| entry.1 += VARIETY * gumbel_noise(self.rng));
        best.sort_by(|a, b| b.1.total_cmp(&a.1));
        let is_new =
            |cell| !opening.offers().iter().any(|&made| position.are_twins_by_shape(made, cell));
        let offers =
            best.into_iter().filter(|entry| is_new(entry.0)).map(|entry| Choice::Offer(entry.0));
        Ok(offers.take(count - opening.offers().len()).collect())
    }
}

pub(crate) fn decide<E: Adviser + ?Sized>(
    engine: &mut E,
    insight: Insight,
    opening: &Opening,
    limits: &Limits,
    rng: &mut Stream,
) -> Result<Decision, EngineError> {
    let moves = match opening.task() {
        Some(Task::Place(_)) => MOVES_IN_A_PLACEMENT,
        _ => MOVES_IN_A_DECISION,
    };
    let mut judge = Judge::new(engine, insight, moves, opening.position(), limits, rng)?;
    if opening.task() == Some(Task::Offer) {
        return judge.offers(opening).map(Decision::new);
    }
    let plan = judge.best_plan(opening)?;
    let adds_two = opening.task() == Some(Task::ColourOrAddTwo) && plan.worth < TOO_CLOSE_TO_CALL;
    Ok(Decision::new(if adds_two { vec![Choice::AddTwo] } else { plan.choices }))
}
