//! Moves as points, counted from 0 at the top left, in files that may not name their rule.

use std::path::Path;

use inarow_base::{Error, Result};
use inarow_game::{Cell, Ending, Position, Rules, WinRule};

use super::rules::{gomoku, settle_rules};

pub(super) struct Point {
    pub line: u64,
    pub x: i32,
    pub y: i32,
}

pub(super) fn play_point(position: &mut Position, x: i32, y: i32) -> Result<(), String> {
    let rules = position.rules();
    let place = position.ply() + 1;
    let cell = rules.cell(x, rules.height() as i32 - 1 - y);
    let cell = cell.ok_or_else(|| {
        format!("move {place} is off the {}x{} board", rules.width(), rules.height())
    })?;
    position.play(cell).map_err(|cause| {
        format!("move {place} ({}) is illegal in {rules}: {cause}", rules.move_name(cell))
    })
}

/// The column, and the row from the top.
pub fn point_of(rules: Rules, cell: Cell) -> (i32, i32) {
    let (x, y) = rules.xy(cell);
    (x, rules.height() as i32 - 1 - y)
}

pub(super) struct Replay<'a> {
    pub path: &'a Path,
    pub points: &'a [Point],
    pub size: (usize, usize),
    /// Piskvork can append moves that were taken back.
    pub may_end_early: bool,
}

impl Replay<'_> {
    /// Up to the end of the points or of the game.
    fn under(&self, rules: Rules) -> Result<Position> {
        let mut position = Position::new(rules);
        for &Point { line, x, y } in self.points {
            if position.is_over() {
                break;
            }
            play_point(&mut position, x, y)
                .map_err(|cause| Error::at_line(self.path, line, cause))?;
        }
        Ok(position)
    }

    /// Under the rules that the file has `stated` or the user has `asked` for.
    pub fn to_the_end(&self, stated: Option<Rules>, asked: Option<Rules>) -> Result<Position> {
        let in_file = |cause| Error::in_file(self.path, cause);
        let rules = settle_rules(self.size, stated, asked).map_err(in_file)?;
        let end = self.under(rules)?;
        let Some(next) = self.points.get(end.ply()) else { return Ok(end) };
        // Every rule ends a game at a line of exactly five, so later moves tell nothing then.
        let is_exact_line =
            matches!(end.ending(), Some(Ending::Line(_))) && end.winning_line().len() == rules.k();
        if self.may_end_early && is_exact_line {
            return Ok(end);
        }
        if stated.or(asked).is_none() && !is_exact_line {
            // Play went on after an overline, which only one rule allows.
            let exactly_five = gomoku(self.size, WinRule::Standard).map_err(in_file)?;
            return self.to_the_end(Some(exactly_five), asked);
        }
        let cause = format!(
            "as {rules} the game ends with move {}, but play goes on; is --game right?",
            end.ply()
        );
        Err(Error::at_line(self.path, next.line, cause))
    }
}
