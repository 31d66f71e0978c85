//! Four in a row under gravity, on bitboards: one bit a cell, by column, with a spare on top.

use inarow_game::{Position, Rules, WinRule};

use super::bounds::{BoundTable, Budget, OutOfTime, narrow};

const WIDEST: usize = 10;
/// With at most this many empty cells, positions go to a table that fits the processor's cache.
const ENDGAME: i32 = 18;

pub(super) fn fits(rules: Rules) -> bool {
    (rules.k(), rules.gravity(), rules.win_rule()) == (4, true, WinRule::Freestyle)
        && rules.width() <= WIDEST
        && rules.height() <= 15
        && rules.width() * (rules.height() + 1) < 64
}

pub(super) struct FourSolver {
    height: u32,
    width: usize,
    bottom: u64,
    board: u64,
    /// The top row and every second row below it.
    reply_rows: u64,
    /// Column masks from the centre outwards.
    columns: [u64; WIDEST],
    early: BoundTable,
    late: BoundTable,
}

#[derive(Clone, Copy)]
struct Node {
    own: u64,
    filled: u64,
    /// Where the opponent would complete four.
    threats: u64,
    empty: i32,
}

impl FourSolver {
    pub fn new(rules: Rules) -> FourSolver {
        let (width, height) = (rules.width(), rules.height() as u32);
        let foot = |x: usize| 1u64 << (x as u32 * (height + 1));
        let bottom: u64 = (0..width).map(foot).sum();
        let mut order: Vec<_> = (0..width).collect();
        order.sort_by_key(|&x| (2 * x + 1).abs_diff(width));
        let mut columns = [0; WIDEST];
        columns.iter_mut().zip(order).for_each(|(mask, x)| *mask = foot(x) * ((1 << height) - 1));
        FourSolver {
            height,
            width,
            bottom,
            board: columns.iter().sum(),
            reply_rows: (0..height).rev().step_by(2).map(|y| bottom << y).sum(),
            columns,
            early: BoundTable::new(23),
            late: BoundTable::new(16),
        }
    }

    /// The exact score of a position in which the side to move cannot win at once.
    pub fn score(&mut self, position: &Position, budget: &mut Budget) -> Result<i32, OutOfTime> {
        let node = self.node(position);
        narrow(-node.empty / 2, (node.empty + 1) / 2, |threshold| {
            self.test_root(node, threshold, budget)
        })
    }

    /// Whether such a position's score is at most `threshold`.
    pub fn at_most(
        &mut self,
        position: &Position,
        threshold: i32,
        budget: &mut Budget,
    ) -> Result<bool, OutOfTime> {
        Ok(self.test_root(self.node(position), threshold, budget)? <= threshold)
    }

    fn node(&self, position: &Position) -> Node {
        let mut own = 0;
        let mut filled = 0;
        for (cell, player) in position.placed() {
            let (x, y) = position.rules().xy(cell);
            let bit = 1 << (x as u32 * (self.height + 1) + y as u32);
            filled |= bit;
            if player == position.mover() {
                own |= bit;
            }
        }
        let empty = (position.rules().cell_count() - position.ply()) as i32;
        Node { own, filled, threats: self.completions::<0>(own ^ filled), empty }
    }

    /// The standard height gets a copy of the search whose shifts are constants.
    fn test_root(
        &mut self,
        node: Node,
        threshold: i32,
        budget: &mut Budget,
    ) -> Result<i32, OutOfTime> {
        match self.height {
            6 => self.test::<6>(node, threshold, budget),
            _ => self.test::<0>(node, threshold, budget),
        }
    }

    #[inline(always)]
    fn steps<const HEIGHT: u32>(&self) -> [u32; 3] {
        let height = if HEIGHT > 0 { HEIGHT } else { self.height };
        [height, height + 1, height + 2]
    }

    /// The cells, taken or not, that would give `stones` four in a row.
    #[inline(always)]
    fn completions<const HEIGHT: u32>(&self, stones: u64) -> u64 {
        let mut cells = stones << 1 & stones << 2 & stones << 3;
        for step in self.steps::<HEIGHT>() {
            let before = stones << step;
            let after = stones >> step;
            cells |= before & stones << (2 * step) & (after | stones << (3 * step));
            cells |= after & stones >> (2 * step) & (before | stones >> (3 * step));
        }
        cells & self.board
    }

    #[inline(always)]
    fn has_four<const HEIGHT: u32>(&self, stones: u64) -> bool {
        let [a, b, c] = self.steps::<HEIGHT>();
        let fours = [1, a, b, c].map(|step| {
            let pairs = stones & stones >> step;
            pairs & pairs >> (2 * step)
        });
        fours[0] | fours[1] | fours[2] | fours[3] != 0
    }

    /// With an even number of empty cells, the opponent can answer on top of every move, and pair
    /// off the odd columns. That caps the score if the mover's share then holds no four.
    #[inline(always)]
    fn cap_by_replies<const HEIGHT: u32>(&self, node: Node, playable: u64) -> Option<i32> {
        let free = self.board & !node.filled;
        let replies = free & self.reply_rows & !playable;
        // Nothing above a reply that wins is ever played.
        let stops = replies & node.threats | self.bottom << self.steps::<HEIGHT>()[0];
        let reachable = (stops - self.bottom) & !stops;
        if self.has_four::<HEIGHT>(node.own | free & !replies & reachable) {
            return None;
        }
        Some(-i32::from(self.has_four::<HEIGHT>(node.own ^ node.filled | replies)))
    }

    #[inline(always)]
    fn table(&mut self, empty: i32) -> &mut BoundTable {
        if empty > ENDGAME { &mut self.early } else { &mut self.late }
    }

    /// Unique for a position. Early on, where mirror images are common, they share one.
    #[inline(always)]
    fn key(&self, own: u64, filled: u64, empty: i32) -> u64 {
        let key = own + filled;
        let stride = self.height + 1;
        if empty + 12 < self.width as i32 * self.height as i32 {
            return key;
        }
        let column = |x: usize| key >> (x as u32 * stride) & ((1 << stride) - 1);
        key.min((0..self.width).fold(0, |mirrored, x| mirrored << stride | column(x)))
    }

    /// A lower bound above `threshold`, or an upper bound at or below it.
    fn test<const HEIGHT: u32>(
        &mut self,
        node: Node,
        threshold: i32,
        budget: &mut Budget,
    ) -> Result<i32, OutOfTime> {
        budget.spend()?;
        let Node { own, filled, threats, empty } = node;
        let playable = (filled + self.bottom) & self.board;
        let blocks = playable & threats;
        let moves = if blocks == 0 { playable } else { blocks } & !((threats & !filled) >> 1);
        if moves == 0 || blocks & blocks.wrapping_sub(1) != 0 {
            return Ok(-empty / 2);
        }
        let (mut lower, mut upper) = (-(empty - 2).max(0) / 2, (empty - 1) / 2);
        if empty <= 2 {
            return Ok(0);
        }
        if empty % 2 == 0 && threshold >= -1 {
            upper = self.cap_by_replies::<HEIGHT>(node, playable).unwrap_or(upper);
        }
        if upper <= threshold {
            return Ok(upper);
        } else if lower > threshold {
            return Ok(lower);
        }
        let child = |cell: u64, threats| Node {
            own: own ^ filled,
            filled: filled | cell,
            threats,
            empty: empty - 1,
        };
        if moves.is_power_of_two() {
            let next = child(moves, self.completions::<HEIGHT>(own | moves));
            return Ok(-self.test::<HEIGHT>(next, -threshold - 1, budget)?);
        }
        let key = self.key(own, filled, empty);
        let slot = self.table(empty).slot(key);
        let known = self.table(empty).get(slot);
        (lower, upper) = (lower.max(known.0), upper.min(known.1));
        if upper <= threshold {
            return Ok(upper);
        } else if lower > threshold {
            return Ok(lower);
        }

        let mut ranked = [(0, 0, 0); WIDEST];
        let mut count = 0;
        for index in 0..self.width {
            let cell = moves & self.columns[index];
            if cell == 0 {
                continue;
            }
            // A child that the table already refutes saves searching the others.
            let key = self.key(own ^ filled, filled | cell, empty - 1);
            let table = self.table(empty - 1);
            let assured = -table.get(table.slot(key)).1;
            if assured > threshold {
                self.table(empty).set(slot, assured, upper);
                return Ok(assured);
            }
            let made = self.completions::<HEIGHT>(own | cell);
            let entry =
                (self.promise(made & !(filled | cell), threats & !filled, cell), cell, made);
            let mut place = count;
            while place > 0 && ranked[place - 1].0 < entry.0 {
                ranked[place] = ranked[place - 1];
                place -= 1;
            }
            ranked[place] = entry;
            count += 1;
        }
        let mut best = lower;
        for &(_, cell, made) in &ranked[..count] {
            best = best.max(-self.test::<HEIGHT>(child(cell, made), -threshold - 1, budget)?);
            if best > threshold {
                self.table(empty).set(slot, best, upper);
                return Ok(best);
            }
        }
        self.table(empty).set(slot, lower, best);
        Ok(best)
    }

    /// Ranks a move by the winning cells that it leaves its maker.
    #[inline(always)]
    fn promise(&self, own_threats: u64, other_threats: u64, cell: u64) -> i32 {
        let useful = own_threats & !(other_threats << 1);
        let stacked = useful & useful << 1 != 0;
        let wasted = own_threats & cell << 1 != 0;
        2 * useful.count_ones() as i32 + 4 * i32::from(stacked) - 3 * i32::from(wasted && !stacked)
    }
}
