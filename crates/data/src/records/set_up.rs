//! From the stones of a diagram to an order of moves that reaches it.

use std::collections::HashSet;

use inarow_game::{Cell, Player, Position, Rules};

const MOST_ORDERS_TRIED: usize = 500;
/// More than there are ways to fill a part of Connect Four's columns.
const MOST_DEAD_ENDS: usize = 1_000_000;

/// Under gravity: drops the stones that `position` lacks of `diagram`, and backs out of dead ends.
fn drop_the_rest(
    position: &mut Position,
    diagram: &Position,
    dead_ends: &mut HashSet<u64>,
) -> bool {
    if position.ply() == diagram.ply() {
        return true;
    }
    if dead_ends.len() >= MOST_DEAD_ENDS || dead_ends.contains(&position.hash()) {
        return false;
    }
    let is_due = |&cell: &Cell| diagram.stone(cell) == Some(position.mover());
    for cell in position.legal_moves().filter(is_due).collect::<Vec<_>>() {
        position.play_unchecked(cell);
        if drop_the_rest(position, diagram, dead_ends) {
            return true;
        }
        position.undo();
    }
    dead_ends.insert(position.hash());
    false
}

/// Plays the stones in turn, each side's first that fits. The error is a stone that never does.
fn try_order(rules: Rules, stones: &[Vec<Cell>; 2]) -> Result<Position, (Player, Cell)> {
    let mut position = Position::new(rules);
    let mut left = stones.clone();
    while let Some(&first) = left[position.mover().index()].first() {
        let side = position.mover();
        let is_last = left.iter().map(Vec::len).sum::<usize>() == 1;
        let fits = |&cell: &Cell| {
            let mut next = position.clone();
            let is_played = next.play(cell).is_ok();
            is_played && (!next.is_over() || (is_last && !position.is_foul(cell, side)))
        };
        let place = left[side.index()].iter().position(fits).ok_or((side, first))?;
        position.play_unchecked(left[side.index()].remove(place));
    }
    Ok(position)
}

/// In a bad order, a stone would be a foul or end the game. Such a stone is tried earlier.
fn place_in_some_order(rules: Rules, mut stones: [Vec<Cell>; 2]) -> Option<Position> {
    for _ in 0..MOST_ORDERS_TRIED {
        match try_order(rules, &stones) {
            Ok(position) => return Some(position),
            Err((side, stuck)) => stones[side.index()].sort_by_key(|&cell| cell != stuck),
        }
    }
    None
}

/// The same position, reached by moves.
pub(super) fn as_moves(diagram: &Position) -> Result<Position, String> {
    let rules = diagram.rules();
    let of = |side| diagram.placed().filter(|stone| stone.1 == side).map(|stone| stone.0).collect();
    let stones: [Vec<Cell>; 2] = Player::BOTH.map(of);
    let [black, white] = stones.each_ref().map(Vec::len);
    if black != white + diagram.mover().index() {
        return Err(format!(
            "the set-up has {black} black and {white} white stones with {} to move, which no game reaches",
            diagram.mover().colour()
        ));
    }
    let found = if rules.gravity() {
        let mut position = Position::new(rules);
        drop_the_rest(&mut position, diagram, &mut HashSet::new()).then_some(position)
    } else {
        place_in_some_order(rules, stones)
    };
    found.ok_or_else(|| format!("no game of {rules} was found that reaches the set-up"))
}
