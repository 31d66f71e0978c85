//! Playing through the points of a file that may not name its rule.

use std::path::Path;

use inarow_base::{Error, Result};
use inarow_game::{Ending, Position, Rules, WinRule};

use super::{gomoku, play_point, settle_rules};

/// Counted from 0 at the top left.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub line: u64,
    pub x: i32,
    pub y: i32,
}

/// What the file and the user say of the game.
pub(super) struct Rule {
    pub size: (usize, usize),
    pub stated: Option<Rules>,
    pub asked: Option<Rules>,
}

pub(super) struct Replay<'a> {
    path: &'a Path,
    points: &'a [Point],
    /// Piskvork can append moves that were taken back.
    pub may_end_early: bool,
}

impl<'a> Replay<'a> {
    pub fn new(path: &'a Path, points: &'a [Point]) -> Replay<'a> {
        Replay { path, points, may_end_early: false }
    }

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

    pub fn to_the_end(&self, Rule { size, stated, asked }: Rule) -> Result<Position> {
        let in_file = |cause| Error::in_file(self.path, cause);
        let rules = settle_rules(size, stated, asked).map_err(in_file)?;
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
            let exactly_five = gomoku(size, WinRule::Standard).map_err(in_file)?;
            return self.to_the_end(Rule { size, stated: Some(exactly_five), asked });
        }
        let cause = format!(
            "as {rules} the game ends with move {}, but play goes on; is --game right?",
            end.ply()
        );
        Err(Error::at_line(self.path, next.line, cause))
    }
}
