//! Which replies can disturb a threat to win by fours.

use inarow_game::{Cell, Position, Shape};

use super::effort::Effort;
use super::fours::still_wins;
use super::win::Win;

/// The legal moves after which `threat` no longer wins as it stands.
pub(super) fn against(threat: &Win, position: &mut Position, effort: &mut Effort) -> Vec<Cell> {
    let rules = position.rules();
    // Where a stone acts beyond its own windows, every move is tried.
    let mut cells = match rules.gravity() || rules.is_caro() {
        true => position.open_cells().collect(),
        false => cells_that_matter(threat, position, effort),
    };
    cells.retain(|&cell| {
        if !position.is_legal(cell) {
            return false;
        }
        position.play_unchecked(cell);
        let disturbs = !still_wins(threat, position, effort);
        position.undo();
        disturbs
    });
    cells
}

/// A stone disturbs a line of fours only by standing on it, by making a four of its own on the
/// way, or by changing whether a point is a foul.
fn cells_that_matter(threat: &Win, position: &mut Position, effort: &mut Effort) -> Vec<Cell> {
    let defender = position.mover();
    let attacker = !defender;
    let rules = position.rules();
    let start = position.ply();
    let mut cells = Vec::new();
    let mut rest = threat;
    position.pass();
    loop {
        cells.extend(position.open_cells_lacking(defender, 2));
        cells.push(rest.cell());
        let shapes = position.shapes(rest.cell(), attacker);
        let threes = shapes.iter().filter(|&&shape| shape == Shape::OpenThree).count();
        if rules.has_fouls(attacker) && threes >= 2 {
            // One of them is a false three, which a stone far away may make real.
            position.pass();
            add_cells_that_change_a_foul(rest.cell(), position, &mut cells, effort);
            position.pass();
        }
        position.play_unchecked(rest.cell());
        let gaps: Vec<_> = position.winning_moves(attacker).collect();
        cells.extend(&gaps);
        match (rest.defences(), &gaps[..]) {
            ([(block, next), ..], _) => {
                position.play_unchecked(*block);
                rest = next;
                continue;
            }
            (_, &[foul]) => add_cells_that_change_a_foul(foul, position, &mut cells, effort),
            // Black was left with fouls alone, and any stone could change that.
            (_, []) => cells.extend(position.open_cells()),
            _ => {}
        }
        break;
    }
    position.rewind(start);
    position.pass();
    cells.sort_unstable();
    cells.dedup();
    cells
}

/// Those where a stone of the side to move changes whether `point` is forbidden to Black.
fn add_cells_that_change_a_foul(
    point: Cell,
    position: &mut Position,
    cells: &mut Vec<Cell>,
    effort: &mut Effort,
) {
    let is_foul = |position: &Position| position.is_foul(point, inarow_game::Player::First);
    let before = is_foul(position);
    let others: Vec<_> = position.open_cells().filter(|&cell| cell != point).collect();
    effort.spend(others.len() as u64 / 2);
    for cell in others {
        position.play_unchecked(cell);
        if is_foul(position) != before {
            cells.push(cell);
        }
        position.undo();
    }
}
