//! What a stone makes along one line.

use std::sync::OnceLock;

use crate::lines::{CENTRE, Segment};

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
    /// Two different cells would complete it.
    OpenFour,
    Five,
    /// More than k in a row, where that wins.
    Overline,
}

impl Shape {
    pub const COUNT: usize = 9;
}

fn classify(segment: Segment, k: usize, exact: bool) -> Shape {
    match segment.run_length() {
        run if run == k => return Shape::Five,
        run if run > k => return if exact { Shape::None } else { Shape::Overline },
        _ => {}
    }
    match segment.completions(k, exact).count_ones() {
        0 => {}
        1 => return Shape::Four,
        _ => return Shape::OpenFour,
    }
    let mut best = Shape::None;
    let mut previous = 0;
    for window in segment.live_windows(k, exact) {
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

/// Up to this k, shapes come from a table of the `REACH` cells on either side: 3^10 bytes.
const REACH: usize = 5;
const NEIGHBOURS: usize = 1 << (2 * REACH);
const SIDE_MASK: u64 = (1 << REACH) - 1;

/// Neighbour bits read as base-3 digits.
static TERNARY: [u16; NEIGHBOURS] = {
    let mut table = [0; NEIGHBOURS];
    let mut bits = 1;
    while bits < NEIGHBOURS {
        table[bits] = 3 * table[bits >> 1] + (bits & 1) as u16;
        bits += 1;
    }
    table
};

#[inline]
fn table_index(segment: Segment) -> usize {
    let digits = |line: u64| {
        let bits =
            (line >> (CENTRE - REACH)) & SIDE_MASK | ((line >> (CENTRE + 1)) & SIDE_MASK) << REACH;
        usize::from(TERNARY[bits as usize])
    };
    digits(segment.own) + 2 * digits(segment.blocked)
}

fn build_table(k: usize, exact: bool) -> Vec<Shape> {
    let spread =
        |bits: u64| (bits & SIDE_MASK) << (CENTRE - REACH) | (bits >> REACH) << (CENTRE + 1);
    let mut table = vec![Shape::None; 3usize.pow(2 * REACH as u32)];
    for own in 0..NEIGHBOURS as u64 {
        for blocked in (0..NEIGHBOURS as u64).filter(|blocked| blocked & own == 0) {
            let segment = Segment { own: spread(own) | 1 << CENTRE, blocked: spread(blocked) };
            table[table_index(segment)] = classify(segment, k, exact);
        }
    }
    table
}

/// Reads shapes for one k and win rule.
pub(crate) struct Shaper {
    table: Option<&'static [Shape]>,
    k: usize,
    exact: bool,
}

impl Shaper {
    pub fn new(k: usize, exact: bool) -> Shaper {
        static TABLES: [[OnceLock<Vec<Shape>>; 2]; REACH + 1] =
            [const { [const { OnceLock::new() }; 2] }; REACH + 1];
        let table = TABLES
            .get(k)
            .map(|tables| &tables[usize::from(exact)].get_or_init(|| build_table(k, exact))[..]);
        Shaper { table, k, exact }
    }

    #[inline(always)]
    pub fn of(&self, segment: Segment) -> Shape {
        match self.table {
            Some(table) => table[table_index(segment)],
            None => classify(segment, self.k, self.exact),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `*` is the new stone, `x` an own one and `o` a blocked cell.
    fn shape(picture: &str, k: usize, exact: bool) -> Shape {
        let first = CENTRE - picture.find('*').unwrap();
        let bits = |of: &str| {
            let places = picture.char_indices().filter(|(_, c)| of.contains(*c));
            places.fold(0u64, |bits, (i, _)| bits | 1 << (first + i))
        };
        let segment = Segment { own: bits("x*"), blocked: !bits("x*.") };
        assert_eq!(Shaper::new(k, exact).of(segment), classify(segment, k, exact), "{picture}");
        Shaper::new(k, exact).of(segment)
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
