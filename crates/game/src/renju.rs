//! Black's forbidden points.

use crate::geometry::Geometry;
use crate::line_bits::{CENTRE, Goal, Lines, Segment};
use crate::{Cell, DIRECTIONS, Player, Shape};

const K: usize = 5;
const EXACTLY_FIVE: Goal = Goal { k: K, is_exact: true, is_caro: false };
const BLACK: Player = Player::First;

#[derive(PartialEq)]
enum Verdict {
    Five,
    Foul,
    Ordinary,
}

pub(crate) fn is_foul(geometry: &Geometry, lines: &Lines, cell: Cell) -> bool {
    judge(geometry, lines, cell) == Verdict::Foul
}

fn judge(geometry: &Geometry, lines: &Lines, cell: Cell) -> Verdict {
    let slots = &geometry.slots[cell.index()];
    let segments = slots.map(|slot| lines.with_stone(slot, BLACK));
    let shapes = segments.map(|segment| geometry.shapers[BLACK.index()].of(segment));
    if shapes.contains(&Shape::Five) {
        return Verdict::Five;
    }
    let with_four = (0..4).filter(|&direction| shapes[direction] >= Shape::Four);
    let fours: u32 = with_four.map(|direction| count_fours(segments[direction])).sum();
    if fours >= 2 || segments.iter().any(|segment| segment.run_length() > K) {
        return Verdict::Foul;
    }
    let threes = (0..4).filter(|&direction| shapes[direction] == Shape::OpenThree);
    if threes.clone().count() >= 2 {
        let mut after = lines.clone();
        after.toggle(slots, BLACK);
        let mut real = threes.filter(|&d| is_real_three(geometry, &after, cell, d, segments[d]));
        if real.nth(1).is_some() {
            return Verdict::Foul;
        }
    }
    Verdict::Ordinary
}

/// Four stones in a row that either end completes.
fn is_straight_four(segment: Segment) -> bool {
    let ends = segment.completions(EXACTLY_FIVE);
    ends & ends >> K != 0
}

/// A straight four counts once; `X.XXX.X` is two fours on one line.
fn count_fours(segment: Segment) -> u32 {
    if is_straight_four(segment) { 1 } else { segment.completions(EXACTLY_FIVE).count_ones() }
}

/// Whether some allowed stone, itself no five, turns the three into a straight four.
fn is_real_three(
    geometry: &Geometry,
    lines: &Lines,
    cell: Cell,
    direction: usize,
    three: Segment,
) -> bool {
    let ((x, y), (dx, dy)) = (geometry.rules.xy(cell), DIRECTIONS[direction]);
    (-3..=3).any(|offset: i32| {
        let bit = 1 << (CENTRE as i32 + offset);
        (three.own | three.blocked) & bit == 0
            && is_straight_four(Segment { own: three.own | bit, ..three })
            && (geometry.rules.cell(x + offset * dx, y + offset * dy))
                .is_some_and(|next| judge(geometry, lines, next) == Verdict::Ordinary)
    })
}
