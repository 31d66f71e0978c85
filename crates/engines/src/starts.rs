//! Random positions to start games from.

use inarow_base::seed::Stream;
use inarow_game::{Cell, Position, Rules, Tactic};
use inarow_search::ForcedWins;
use rand::Rng;
use rand::seq::IndexedRandom;

/// Without gravity, a stone lands at most this far from an earlier one.
const CLUSTER_REACH: i32 = 2;
const ATTEMPTS_FOR_A_LENGTH: usize = 20;

/// Whether the game is over, or one move of look-ahead shows that it soon will be.
pub fn is_decided(position: &Position) -> bool {
    position.is_over() || position.tactics(&mut Vec::new()) != Tactic::Open
}

/// An undecided position of `plies` random stones; of fewer, where none that long turns up.
/// Without gravity the stones form a cluster, anywhere on the board.
pub fn random(rules: Rules, plies: usize, rng: &mut Stream) -> Position {
    random_from(rules, None, plies, rng)
}

/// The same for a game without gravity, with the first stone near the centre.
#[doc(hidden)]
pub fn in_the_middle(rules: Rules, plies: usize, rng: &mut Stream) -> Position {
    let mut near_the_centre = |side: usize| {
        let centre = side as i32 / 2;
        (centre + rng.random_range(-CLUSTER_REACH..=CLUSTER_REACH)).clamp(0, side as i32 - 1)
    };
    let first = rules.cell(near_the_centre(rules.width()), near_the_centre(rules.height()));
    random_from(rules, first, plies, rng)
}

fn random_from(rules: Rules, first: Option<Cell>, plies: usize, rng: &mut Stream) -> Position {
    let mut position = Position::new(rules);
    let mut forced_wins = ForcedWins::default();
    for attempt in 0.. {
        let length = plies.min(rules.cell_count()).saturating_sub(attempt / ATTEMPTS_FOR_A_LENGTH);
        position.rewind(0);
        while position.ply() < length
            && let Some(cell) =
                first.filter(|_| position.ply() == 0).or_else(|| random_stone(&position, rng))
        {
            position.play_unchecked(cell);
        }
        if length == 0
            || !(is_decided(&position) || forced_wins.by_fours(&mut position, 50).is_some())
        {
            break;
        }
    }
    position
}

pub(crate) fn random_stone(position: &Position, rng: &mut Stream) -> Option<Cell> {
    let rules = position.rules();
    if let Some(&near) = position.moves().choose(rng).filter(|_| !rules.gravity()) {
        let (x, y) = rules.xy(near);
        let mut step = || rng.random_range(-CLUSTER_REACH..=CLUSTER_REACH);
        let mut tries = (0..30).filter_map(|_| rules.cell(x + step(), y + step()));
        if let Some(cell) = tries.find(|&cell| position.is_legal(cell)) {
            return Some(cell);
        }
    }
    position.legal_moves().collect::<Vec<_>>().choose(rng).copied()
}

/// The most even of `tries` random positions, by the value that `judge` gives each. A judge that
/// has no value leaves the first one standing.
pub fn balanced<E>(
    rules: Rules,
    plies: usize,
    tries: usize,
    rng: &mut Stream,
    judge: impl FnMut(&Position) -> Result<Option<f32>, E>,
) -> Result<Position, E> {
    most_even(tries, || random(rules, plies, rng), judge)
}

/// The same of positions that are `drawn` in any way.
#[doc(hidden)]
pub fn most_even<E>(
    tries: usize,
    mut drawn: impl FnMut() -> Position,
    mut judge: impl FnMut(&Position) -> Result<Option<f32>, E>,
) -> Result<Position, E> {
    let mut best = drawn();
    if tries > 1
        && best.ply() > 0
        && let Some(mut least) = judge(&best)?.map(f32::abs)
    {
        for _ in 1..tries {
            let other = drawn();
            if let Some(lean) = judge(&other)?.map(f32::abs).filter(|&lean| lean < least) {
                best = other;
                least = lean;
            }
        }
    }
    Ok(best)
}
