//! What a stone makes along one line.

use std::sync::OnceLock;

use crate::line_bits::{CENTRE, Goal, NEIGHBOURHOODS, REACH, Segment, flanks_of, neighbourhood};

/// The best thing that a stone is part of along one line, gaps included.
///
/// The names are Gomoku's. For another k, a "four" lacks one stone, a "three" two and a "two"
/// three. A shape is open when its stones fit two neighbouring windows, so that it can grow into
/// an open four.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shape {
    None,
    ClosedTwo,
    OpenTwo,
    ClosedThree,
    OpenThree,
    Four,
    /// Two different cells would complete it, and no one stone stops both.
    OpenFour,
    Five,
    /// More than k in a row, where that wins.
    Overline,
}

impl Shape {
    pub const COUNT: usize = 9;
}

/// Whether one opposing stone would leave no window through the centre that lacks one stone.
fn can_be_stopped(segment: Segment, goal: Goal) -> bool {
    let stoppers = segment.nearly_full_windows(goal).map(|window| {
        let flanks = flanks_of(window);
        let encloses = goal.is_caro && flanks & segment.opposing() != 0;
        let cells = if encloses { window | flanks } else { window };
        cells & !segment.own & !segment.blocked
    });
    stoppers.fold(u64::MAX, |common, cells| common & cells) != 0
}

fn classify(segment: Segment, goal: Goal) -> Shape {
    match segment.run_length() {
        run if run < goal.k => {}
        run if run > goal.k => return if goal.is_exact { Shape::None } else { Shape::Overline },
        _ if segment.live_windows(goal).any(|window| window & !segment.own == 0) => {
            return Shape::Five;
        }
        _ => return Shape::None,
    }
    if segment.completions(goal) != 0 {
        return if can_be_stopped(segment, goal) { Shape::Four } else { Shape::OpenFour };
    }
    let mut best = Shape::None;
    let mut previous = 0;
    for window in segment.live_windows(goal) {
        let open = window == previous << 1 && window & segment.own == previous & segment.own;
        best = best.max(match ((window & !segment.own).count_ones(), open) {
            (2, true) => Shape::OpenThree,
            (2, false) => Shape::ClosedThree,
            (3, true) => Shape::OpenTwo,
            (3, false) => Shape::ClosedTwo,
            _ => Shape::None,
        });
        previous = window;
    }
    best
}

/// For k up to `REACH`, the shape that a stone makes in each neighbourhood. Each neighbour is a digit
/// of the index: 0 if it is empty, 1 for an own stone, and 2 if it is blocked.
pub(crate) type ShapeTable = [Shape; 1 << 16];

/// A neighbourhood's bits read as base-3 digits, without the one in the middle.
static TERNARY: [u16; NEIGHBOURHOODS] = {
    let mut table = [0; NEIGHBOURHOODS];
    let mut bits = 1;
    while bits < NEIGHBOURHOODS {
        let lowest = bits.trailing_zeros();
        let place = if lowest > REACH as u32 { lowest - 1 } else { lowest };
        let digit = if lowest == REACH as u32 { 0 } else { 3u16.pow(place) };
        table[bits] = table[bits & (bits - 1)] + digit;
        bits += 1;
    }
    table
};

/// What these cells of a line add to an index of a `ShapeTable`, as own stones.
#[inline(always)]
pub(crate) fn digits(bits: u64) -> u16 {
    TERNARY[neighbourhood(bits)]
}

#[inline]
fn table_index(segment: Segment) -> usize {
    usize::from(digits(segment.own) + 2 * digits(segment.blocked))
}

/// It takes whatever blocks for an opposing stone.
fn build_table(goal: Goal) -> Box<ShapeTable> {
    let lines = (0..NEIGHBOURHOODS as u64).map(|bits| bits << (CENTRE - REACH));
    let mut table = vec![Shape::None; size_of::<ShapeTable>()];
    for own in lines.clone().filter(|own| own & 1 << CENTRE != 0) {
        for blocked in lines.clone().filter(|blocked| blocked & own == 0) {
            let segment = Segment { own, blocked, off_board: 0 };
            table[table_index(segment)] = classify(segment, goal);
        }
    }
    table.try_into().expect("it has a table's length")
}

/// Whether the edge is near enough to matter. In Caro it does not block as a stone does, which
/// tells only on a window that is blocked at both ends, or lacks one stone.
#[inline]
fn edge_matters(segment: Segment, k: usize) -> bool {
    let near = ((1 << (2 * k + 1)) - 1) << (CENTRE - k);
    let blocked = segment.blocked & near;
    let may_be_enclosed = blocked & blocked >> (k + 1) != 0;
    let may_be_a_four = (segment.own & near).count_ones() as usize >= k - 1;
    segment.off_board & near != 0 && (may_be_enclosed || may_be_a_four)
}

/// Reads shapes for one k and win rule.
pub(crate) struct Shaper {
    table: Option<&'static ShapeTable>,
    goal: Goal,
}

impl Shaper {
    pub fn new(goal: Goal) -> Shaper {
        static TABLES: [[OnceLock<Box<ShapeTable>>; 4]; REACH + 1] =
            [const { [const { OnceLock::new() }; 4] }; REACH + 1];
        let rule = usize::from(goal.is_exact) + 2 * usize::from(goal.is_caro);
        let table = TABLES.get(goal.k).map(|of_k| &**of_k[rule].get_or_init(|| build_table(goal)));
        Shaper { table, goal }
    }

    /// If it holds beside the edge too.
    pub fn table(&self) -> Option<&'static ShapeTable> {
        self.table.filter(|_| !self.goal.is_caro)
    }

    #[inline(always)]
    pub fn of(&self, segment: Segment) -> Shape {
        match self.table {
            Some(table) if !(self.goal.is_caro && edge_matters(segment, self.goal.k)) => {
                table[table_index(segment)]
            }
            _ => classify(segment, self.goal),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `*` is the new stone, `x` an own one and `o` an opposing one. The board ends with the picture.
    fn shape_for(picture: &str, goal: Goal) -> Shape {
        let first = CENTRE - picture.find('*').unwrap();
        let bits = |of: &str| {
            let places = picture.char_indices().filter(|(_, c)| of.contains(*c));
            places.fold(0u64, |bits, (i, _)| bits | 1 << (first + i))
        };
        let segment = Segment { own: bits("x*"), blocked: !bits("x*."), off_board: !bits("x*.o") };
        assert_eq!(Shaper::new(goal).of(segment), classify(segment, goal), "{picture}");
        Shaper::new(goal).of(segment)
    }

    fn shape(picture: &str, k: usize, is_exact: bool) -> Shape {
        shape_for(picture, Goal { k, is_exact, is_caro: false })
    }

    #[test]
    fn in_caro_stones_enclose_and_the_edge_does_not() {
        let goal = Goal { k: 5, is_exact: true, is_caro: true };
        for (picture, expected) in [
            ("oxx*xxo", Shape::None),
            ("xx*xxo", Shape::Five),
            ("..xx*x..", Shape::OpenFour),
            ("..xx*x.o", Shape::Four),
            (".xx*x.", Shape::OpenFour),
            ("oxx*x.o", Shape::None),
        ] {
            assert_eq!(shape_for(picture, goal), expected, "{picture}");
        }
        // Every line of nine cells, for the table against `classify`.
        for (centre, code) in (0..9).flat_map(|centre| (0..6561).map(move |code| (centre, code))) {
            let mut picture: String =
                (0..8).map(|place| ['.', 'x', 'o'][code / 3usize.pow(place) % 3]).collect();
            picture.insert(centre, '*');
            shape_for(&picture, Goal { is_exact: code % 2 == 0, ..goal });
        }
    }

    #[test]
    fn reads_both_ways_and_across_gaps() {
        for (picture, expected) in [
            ("xx*xxx", Shape::Overline),
            ("oxx*xxo", Shape::Five),
            (".xx*x.", Shape::OpenFour),
            ("x.x*x.x", Shape::OpenFour),
            ("oxx*x.", Shape::Four),
            (".xx.*x.", Shape::Four),
            (".x*x..", Shape::OpenThree),
            (".x.*x.", Shape::OpenThree),
            ("o.x*x.o", Shape::ClosedThree),
            (".x.*.x.", Shape::ClosedThree),
            (".x..*.", Shape::OpenTwo),
            ("ox*...", Shape::ClosedTwo),
            ("oxx*xo", Shape::None),
        ] {
            assert_eq!(shape(picture, 5, false), expected, "{picture}");
            assert_eq!(shape(&picture.chars().rev().collect::<String>(), 5, false), expected);
        }
    }

    #[test]
    fn follows_k_and_the_win_rule() {
        assert_eq!(shape("xx*xxx", 5, true), Shape::None);
        assert_eq!(shape("x.x*xx.", 5, true), Shape::Four);
        assert_eq!(shape(".x*x.", 4, false), Shape::OpenFour);
        assert_eq!(shape("oxx*xx..", 7, false), Shape::ClosedThree);
        assert_eq!(shape("..xx*xx..", 7, false), Shape::OpenThree);
    }
}
