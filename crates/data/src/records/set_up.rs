//! From the stones of a diagram to an order of moves that reaches it.

use inarow_game::{Cell, Player, Position, Rules};

const MOST_ORDERS_TRIED: usize = 500;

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

/// The same position, reached by moves. In a bad order, one of them would be a foul or end the game.
pub(super) fn as_moves(diagram: &Position) -> Result<Position, String> {
    let rules = diagram.rules();
    let of = |side| diagram.placed().filter(|stone| stone.1 == side).map(|stone| stone.0).collect();
    let mut stones: [Vec<Cell>; 2] = Player::BOTH.map(of);
    let [black, white] = stones.each_ref().map(Vec::len);
    if black != white + diagram.mover().index() {
        return Err(format!(
            "the set-up has {black} black and {white} white stones with {} to move, which no game reaches",
            diagram.mover().colour()
        ));
    }
    for _ in 0..MOST_ORDERS_TRIED {
        let (side, stuck) = match try_order(rules, &stones) {
            Ok(position) => return Ok(position),
            Err(stuck) => stuck,
        };
        stones[side.index()].sort_by_key(|&cell| cell != stuck);
    }
    Err(format!("no game of {rules} reaches the set-up"))
}
