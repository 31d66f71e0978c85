//! What every reader makes of a game.

use std::path::Path;

use inarow_base::text::excerpt;
use inarow_base::{Error, Result};
use inarow_game::{Cell, Outcome, Player, Position, Rules};

use super::set_up;
use crate::game_record::GameRecord;

/// Gets each game of a file, or what is wrong with that game. An error ends the reading.
pub(super) type Visit<'a> = &'a mut dyn FnMut(Result<ForeignGame>) -> Result<()>;

/// A game as such a file tells it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ForeignGame {
    pub rules: Rules,
    pub moves: Vec<Cell>,
    /// `BLACK/WHITE/SIDE/` for a diagram that no order of moves reaches, and that `moves` go on from.
    pub set_up: String,
    /// The opening rule and the choices under it, if there was one.
    pub opening: String,
    /// How many moves were given as the opening, where the file says.
    pub start: usize,
    /// `None` when neither the board nor the file has a result.
    pub outcome: Option<Outcome>,
    pub reason: String,
    /// Of the first and second player; empty when unknown.
    pub names: [String; 2],
    /// The last position's exact score for the side to move, where a test set gives it.
    pub score: Option<i32>,
    /// Whether it is one of the lines of a tree of analysis.
    pub is_in_a_tree: bool,
    /// Whether neither the file nor the user has named its rule.
    pub is_rule_assumed: bool,
    /// Where it begins in its file.
    pub line: u64,
}

impl ForeignGame {
    /// The board's result wins over `stated`.
    pub fn new(end: &Position, stated: Option<Outcome>, names: [String; 2]) -> ForeignGame {
        ForeignGame {
            rules: end.rules(),
            moves: end.moves()[end.stones_set_up()..].to_vec(),
            set_up: end.set_up_notation(),
            opening: String::new(),
            start: 0,
            outcome: end.outcome().or(stated),
            reason: end.ending().map_or("recorded", |ending| ending.name()).to_owned(),
            names,
            score: None,
            is_in_a_tree: false,
            is_rule_assumed: false,
            line: 1,
        }
    }

    /// With no names, and no result but the board's.
    pub fn of_moves(end: &Position) -> ForeignGame {
        ForeignGame::new(end, None, Default::default())
    }

    /// Its set-up and its moves, as they are typed.
    pub fn notation(&self) -> String {
        self.set_up.clone() + &self.rules.notation(&self.moves)
    }

    /// Who had which colour and who won, in a sentence or two.
    pub fn summary(&self) -> String {
        let sides = self.rules.side_names();
        let [first, second] =
            Player::BOTH.map(|side| match excerpt(&self.names[side.index()], 60) {
                name if name.is_empty() => sides[side.index()].to_owned(),
                name => format!("{name} ({})", sides[side.index()]),
            });
        let result = match self.outcome {
            Some(Outcome::Win(Player::First)) => format!("{first} wins."),
            Some(Outcome::Win(Player::Second)) => format!("{second} wins."),
            Some(Outcome::Draw) => "A draw.".to_owned(),
            None => "The game is unfinished.".to_owned(),
        };
        match self.names.iter().all(String::is_empty) {
            true => result,
            false => format!("{first} against {second}. {result}"),
        }
    }

    /// The position after the last move.
    pub fn end(&self) -> Result<Position> {
        Position::from_notation(self.rules, &self.notation()).map_err(Error::failed)
    }

    /// For a use that needs a game from the empty board. A diagram becomes one if it can.
    pub fn from_the_empty_board(self, path: &Path) -> Result<ForeignGame> {
        if self.set_up.is_empty() {
            return Ok(self);
        }
        let diagram = Position::from_notation(self.rules, &self.set_up).map_err(Error::failed)?;
        let start =
            set_up::as_moves(&diagram).map_err(|cause| Error::at_line(path, self.line, cause))?;
        let moves = [start.moves(), &self.moves].concat();
        Ok(ForeignGame { moves, set_up: String::new(), start: start.ply() + self.start, ..self })
    }

    /// With the file's own `reason`, if it gives one and the board has not ended the game.
    pub(super) fn ended_by(self, reason: &str, end: &Position) -> ForeignGame {
        match end.is_over() || reason.is_empty() {
            true => self,
            false => ForeignGame { reason: excerpt(reason, 100), ..self },
        }
    }

    /// Like `new`, but a result that the board contradicts is an error.
    pub(super) fn checked(
        end: &Position,
        stated: Option<Outcome>,
        names: [String; 2],
    ) -> Result<ForeignGame, String> {
        match (end.ending(), stated) {
            (Some(ending), Some(stated)) if ending.outcome() != stated => Err(format!(
                "the file says {stated}, but as {} the moves end {} ({}); is --game right?",
                end.rules(),
                ending.outcome(),
                ending.name()
            )),
            _ => Ok(ForeignGame::new(end, stated, names)),
        }
    }
}

impl From<&GameRecord> for ForeignGame {
    fn from(record: &GameRecord) -> ForeignGame {
        ForeignGame {
            rules: record.rules,
            moves: record.moves.clone(),
            set_up: String::new(),
            opening: String::new(),
            start: record.start(),
            outcome: Some(record.outcome),
            reason: record.reason.clone(),
            names: [record.engine.clone(), record.engine.clone()],
            score: None,
            is_in_a_tree: false,
            is_rule_assumed: false,
            line: 1,
        }
    }
}
