//! The rules once more, by walking over a grid. It shares nothing with `Position`.

use inarow_game::{Position, WinRule};

pub type Point = (i32, i32);

pub const BLACK: u8 = 1;
const EMPTY: u8 = 0;
const OUTSIDE: u8 = 3;
const STEPS: [Point; 4] = [(1, 0), (0, 1), (1, 1), (1, -1)];

pub fn other(side: u8) -> u8 {
    3 - side
}

fn along((x, y): Point, (dx, dy): Point, distance: i32) -> Point {
    (x + distance * dx, y + distance * dy)
}

#[derive(Clone)]
pub struct Board {
    pub cells: Vec<u8>,
    width: i32,
    height: i32,
    k: i32,
    pub gravity: bool,
    pub rule: WinRule,
}

impl Board {
    pub fn of(position: &Position) -> Board {
        let rules = position.rules();
        let stone = |cell| position.stone(cell).map_or(EMPTY, |side| side.index() as u8 + 1);
        Board {
            cells: rules.cells().map(stone).collect(),
            width: rules.width() as i32,
            height: rules.height() as i32,
            k: rules.k() as i32,
            gravity: rules.gravity(),
            rule: rules.win_rule(),
        }
    }

    fn at(&self, (x, y): Point) -> u8 {
        let is_inside = (0..self.width).contains(&x) && (0..self.height).contains(&y);
        if is_inside { self.cells[(y * self.width + x) as usize] } else { OUTSIDE }
    }

    /// Looks at the board with one more stone.
    pub fn with<T>(&mut self, point: Point, side: u8, look: impl FnOnce(&mut Board) -> T) -> T {
        let index = (point.1 * self.width + point.0) as usize;
        assert_eq!(self.cells[index], EMPTY);
        self.cells[index] = side;
        let seen = look(self);
        self.cells[index] = EMPTY;
        seen
    }

    pub fn is_open(&self, (x, y): Point) -> bool {
        self.at((x, y)) == EMPTY && !(self.gravity && self.at((x, y - 1)) == EMPTY)
    }

    pub fn open_points(&self) -> Vec<Point> {
        let points = (0..self.height).flat_map(|y| (0..self.width).map(move |x| (x, y)));
        points.filter(|&point| self.is_open(point)).collect()
    }

    /// The open points within k of `point` on its four lines.
    pub fn open_points_around(&self, point: Point) -> impl Iterator<Item = Point> + '_ {
        let line = move |step| (-self.k..=self.k).map(move |distance| along(point, step, distance));
        STEPS.into_iter().flat_map(line).filter(|&near| self.is_open(near))
    }

    /// The length of the row that a stone on `point` is part of, and the points past its ends.
    fn row(&self, point: Point, step: Point, side: u8) -> (i32, [Point; 2]) {
        let reach =
            |sign: i32| (1..).find(|i| self.at(along(point, step, sign * i)) != side).unwrap();
        let [back, ahead] = [-1, 1].map(reach);
        (back + ahead - 1, [along(point, step, -back), along(point, step, ahead)])
    }

    fn wins_along(&self, point: Point, step: Point, side: u8) -> bool {
        let (length, ends) = self.row(point, step, side);
        let is_closed = || ends.iter().all(|&end| self.at(end) == other(side));
        match self.rule {
            _ if length < self.k => false,
            WinRule::Standard => length == self.k,
            WinRule::Renju => length == self.k || side != BLACK,
            WinRule::Caro => length == self.k && !is_closed(),
            WinRule::Caro6 => length > self.k || !is_closed(),
            _ => true,
        }
    }

    pub fn wins(&self, point: Point, side: u8) -> bool {
        self.is_open(point) && STEPS.iter().any(|&step| self.wins_along(point, step, side))
    }

    /// With Black on `point`: whether its row is four long, and either end makes exactly five.
    fn is_straight_four(&self, point: Point, step: Point) -> bool {
        let (length, ends) = self.row(point, step, BLACK);
        length == 4
            && ends.iter().all(|&end| self.is_open(end) && self.wins_along(end, step, BLACK))
    }

    fn fours_along(&self, point: Point, step: Point) -> usize {
        let ends = self.row(point, step, BLACK).1;
        let fives =
            ends.iter().filter(|&&end| self.is_open(end) && self.wins_along(end, step, BLACK));
        if self.is_straight_four(point, step) { 1 } else { fives.count() }
    }

    fn is_three_along(&mut self, point: Point, step: Point) -> bool {
        self.row(point, step, BLACK).1.into_iter().any(|end| {
            self.is_open(end)
                && self.with(end, BLACK, |board| board.is_straight_four(point, step))
                && !self.wins(end, BLACK)
                && self.is_legal(end, BLACK)
        })
    }

    pub fn is_legal(&mut self, point: Point, side: u8) -> bool {
        if !self.is_open(point)
            || self.rule != WinRule::Renju
            || side != BLACK
            || self.wins(point, side)
        {
            return self.is_open(point);
        }
        self.with(point, BLACK, |board| {
            let is_overline = STEPS.iter().any(|&step| board.row(point, step, BLACK).0 > 5);
            let fours = STEPS.map(|step| board.fours_along(point, step));
            let threes =
                (0..4).filter(|&line| fours[line] == 0 && board.is_three_along(point, STEPS[line]));
            !is_overline && fours.iter().sum::<usize>() < 2 && threes.count() < 2
        })
    }
}
