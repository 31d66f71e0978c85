//! The one encoder behind inference, training and export.

use inarow_game::{Player, Position, WinRule};

/// Planes for each cell.
pub const COUNT: usize = 16;

/// The version of what the planes mean; models record it.
pub const VERSION: u64 = 1;

/// "Own" is the side to move.
pub const NAMES: [&str; COUNT] = [
    "ones",
    "own_stones",
    "other_stones",
    "open",
    "own_lack_1",
    "own_lack_2",
    "own_lack_3",
    "own_lack_4",
    "other_lack_1",
    "other_lack_2",
    "other_lack_3",
    "other_lack_4",
    "first_to_move",
    "odd_row",
    "own_row",
    "forbidden",
];

/// The planes that count live windows. A model without threat planes gives them no weight.
pub const THREATS: std::ops::Range<usize> = 4..12;

/// The planes that are zero throughout some games.
pub const OPTIONAL: std::ops::Range<usize> = 12..16;

const OPEN: usize = 3;
const FORBIDDEN: usize = 15;

/// Writes the planes of every cell, in cell order. No value exceeds 127.
pub fn encode(position: &Position, cells: &mut [[u8; COUNT]]) {
    let (rules, mover) = (position.rules(), position.mover());
    let (gravity, renju) = (rules.gravity(), rules.win_rule() == WinRule::Renju);
    let first_to_move = mover == Player::First;
    let mut board = rules.cells();
    for (y, row) in cells.chunks_mut(rules.width()).enumerate() {
        // Rows count from 1. Threats on odd rows serve the first player, on even rows the second.
        let odd_row = y % 2 == 0;
        let mut blank = [0; COUNT];
        blank[0] = 1;
        blank[12] = u8::from(first_to_move && (gravity || renju));
        blank[13] = u8::from(gravity && odd_row);
        blank[14] = u8::from(gravity && odd_row == first_to_move);
        for (planes, cell) in row.iter_mut().zip(&mut board) {
            *planes = blank;
            match position.stone(cell) {
                Some(player) => planes[if player == mover { 1 } else { 2 }] = 1,
                None => {
                    planes[OPEN] = u8::from(!gravity);
                    planes[4..8].copy_from_slice(&position.live_windows(cell, mover));
                    planes[8..12].copy_from_slice(&position.live_windows(cell, !mover));
                }
            }
        }
    }
    if gravity {
        position.open_cells().for_each(|cell| cells[cell.index()][OPEN] = 1);
    }
    if renju {
        position.forbidden_points().for_each(|cell| cells[cell.index()][FORBIDDEN] = 1);
    }
}

/// The planes one after another, each in cell order: the layout of exports and of PyTorch.
pub fn encode_planar(position: &Position) -> Vec<u8> {
    let mut cells = vec![[0; COUNT]; position.rules().cell_count()];
    encode(position, &mut cells);
    let mut planar = vec![0; cells.len() * COUNT];
    for (index, plane) in planar.chunks_mut(cells.len()).enumerate() {
        plane.iter_mut().zip(&cells).for_each(|(value, cell)| *value = cell[index]);
    }
    planar
}
