//! The one encoder behind inference, training and export.

use inarow_game::{Cell, Player, Position, WinRule};

/// Planes for each cell.
pub const COUNT: usize = 32;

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
    "own_closed_twos",
    "own_open_twos",
    "own_closed_threes",
    "own_open_threes",
    "own_fours",
    "own_open_fours",
    "other_closed_twos",
    "other_open_twos",
    "other_closed_threes",
    "other_open_threes",
    "other_fours",
    "other_open_fours",
    "empty_windows",
    "focus",
    "first_to_move",
    "odd_row",
    "own_row",
    "depth",
    "odd_depth",
    "forbidden",
];

/// The planes that count windows and shapes. A model without threat planes gives them no weight.
pub const THREATS: std::ops::Range<usize> = 4..25;

/// The planes that are zero throughout some games.
pub(crate) const OPTIONAL: std::ops::Range<usize> = 26..32;

pub(crate) const OWN_STONES: usize = 1;
pub(crate) const OTHER_STONES: usize = 2;
const OPEN: usize = 3;
/// The first plane of the mover's, and of the opponent's.
const LACKS: [usize; 2] = [4, 8];
const SHAPES: [usize; 2] = [12, 18];
const EMPTY_WINDOWS: usize = 24;
pub(crate) const FOCUS: usize = 25;
const FIRST_TO_MOVE: usize = 26;
const ODD_ROW: usize = 27;
const OWN_ROW: usize = 28;
const DEPTH: usize = 29;
const ODD_DEPTH: usize = 30;
const FORBIDDEN: usize = 31;

/// With fewer busy cells than this, the focus takes in everything near a stone.
const LEAST_BUSY_CELLS: usize = 24;
const NEAR: i32 = 2;

/// Lists the empty cells that matter, in cell order: at least one, unless the board is full.
#[inline(always)]
pub(crate) fn focus(position: &Position, cells: &mut Vec<Cell>) {
    let rules = position.rules();
    let empty = || rules.cells().filter(|&cell| position.stone(cell).is_none());
    cells.clear();
    if rules.gravity() {
        return cells.extend(empty());
    }
    // The top byte counts the windows that lack four stones. It takes three of those, or one fuller.
    position.list_empty_cells(cells, |[first, second]| {
        (u32::from_le_bytes(first) + u32::from_le_bytes(second)).rotate_left(8) >= 3
    });
    if cells.len() < LEAST_BUSY_CELLS {
        // Coordinates are doubled, as the centre may lie between cells.
        let doubled = |cell| (2 * rules.xy(cell).0, 2 * rules.xy(cell).1);
        let centre = (rules.width() as i32 - 1, rules.height() as i32 - 1);
        // A line net cannot tell the middle cells of an empty board apart, so it gets only the centre.
        let reach = if position.ply() == 0 { 1 } else { 2 * NEAR };
        let is_near = |cell| {
            let (x, y) = doubled(cell);
            let stones = position.moves().iter().map(|&stone| doubled(stone));
            let mut anchors = stones.chain((position.ply() < 2).then_some(centre));
            anchors.any(|at| (at.0 - x).abs().max((at.1 - y).abs()) <= reach)
        };
        cells.clear();
        let is_live =
            |cell| Player::BOTH.map(|side| position.live_windows(cell, side)) != [[0; 4]; 2];
        cells.extend(empty().filter(|&cell| is_live(cell) || is_near(cell)));
    }
}

/// Writes one cell's planes, all but `FOCUS`.
#[inline(always)]
pub(crate) fn describe(position: &Position, cell: Cell, planes: &mut [u8; COUNT]) {
    let rules = position.rules();
    let mover = position.mover();
    let gravity = rules.gravity();
    let renju = rules.win_rule() == WinRule::Renju;
    *planes = [0; COUNT];
    planes[0] = 1;
    planes[FIRST_TO_MOVE] = u8::from(mover == Player::First && (gravity || renju));
    if gravity {
        // Rows count from 1. Threats on odd rows serve the first player, on even rows the second.
        let (x, y) = rules.xy(cell);
        planes[ODD_ROW] = u8::from(y % 2 == 0);
        planes[OWN_ROW] = u8::from((y % 2 == 0) == (mover == Player::First));
        let floor = position.landing(x as usize).map_or(y, |landing| rules.xy(landing).1);
        planes[DEPTH] = (y - floor).max(0) as u8;
        planes[ODD_DEPTH] = planes[DEPTH] % 2;
    }
    if let Some(player) = position.stone(cell) {
        planes[if player == mover { OWN_STONES } else { OTHER_STONES }] = 1;
        return;
    }
    planes[OPEN] = u8::from(planes[DEPTH] == 0);
    let prospects = position.prospects(cell);
    for (side, player) in [mover, !mover].into_iter().enumerate() {
        planes[LACKS[side]..][..4].copy_from_slice(&position.live_windows(cell, player));
        // The first count is of no shape, and the last of a win.
        planes[SHAPES[side]..][..6].copy_from_slice(&prospects.shape_counts(player)[1..7]);
    }
    planes[EMPTY_WINDOWS] = prospects.empty_windows;
    planes[FORBIDDEN] = u8::from(renju && position.is_foul(cell, Player::First));
}

/// Writes the planes of every cell, in cell order. No value exceeds 127.
pub fn encode(position: &Position, cells: &mut [[u8; COUNT]]) {
    for (planes, cell) in cells.iter_mut().zip(position.rules().cells()) {
        describe(position, cell, planes);
    }
    let mut in_focus = Vec::with_capacity(cells.len());
    focus(position, &mut in_focus);
    in_focus.into_iter().for_each(|cell| cells[cell.index()][FOCUS] = 1);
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
