//! Games and positions in other programs' formats. docs/formats.md lists them.

mod csv;
#[cfg(not(target_family = "wasm"))]
mod import;
mod kind;
mod list;
mod piskvork;
mod renjunet;
mod renlib;
mod replay;
mod results;
mod set_up;
mod sgf;
mod tagged;
mod yixin;

use std::path::Path;

use inarow_base::text::{Document, excerpt};
use inarow_base::{Error, Result};
use inarow_game::{Cell, Outcome, Position, Rules, WinRule};

#[cfg(not(target_family = "wasm"))]
pub use import::{Imported, import};
pub use kind::{KINDS, Kind, Source};
pub use piskvork::write_psq;
pub use results::{GameResult, read_results};
pub use sgf::{Variation, to_sgf, tree_to_sgf};

use crate::GameRecord;

/// In a file that holds one game.
const MOST_LINES: usize = 10_000;
/// Each of these opening rules is played in Renju alone.
const RENJU_OPENING_RULES: [&str; 10] = [
    "rif",
    "sakata",
    "yamaguchi",
    "tarannikov",
    "jonsson",
    "soosyrv",
    "soosõrv",
    "soosorv",
    "taraguchi",
    "renju",
];

/// [`Source::read`] for a file on disk.
pub fn read_file(
    path: &Path,
    asked: Option<Rules>,
    visit: impl FnMut(Result<ForeignGame>) -> Result<()>,
) -> Result<()> {
    Source::open(path)?.read(asked, visit)
}

fn short_file_lines(document: Document) -> Result<Vec<(u64, String)>> {
    let path = document.path.clone();
    let cut = |(number, text): (u64, String)| (number, excerpt(&text, 1000));
    let lines = document.into_lines().take(MOST_LINES + 1).map(|line| line.map(cut));
    match lines.collect::<Result<Vec<_>>>()? {
        lines if lines.len() <= MOST_LINES => Ok(lines),
        _ => Err(Error::in_file(&path, format!("more lines than the limit of {MOST_LINES}"))),
    }
}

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
            line: 1,
        }
    }

    /// Its set-up and its moves, as they are typed.
    pub fn notation(&self) -> String {
        self.set_up.clone() + &self.rules.notation(&self.moves)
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
    fn ended_by(self, reason: &str, end: &Position) -> ForeignGame {
        match end.is_over() || reason.is_empty() {
            true => self,
            false => ForeignGame { reason: excerpt(reason, 100), ..self },
        }
    }

    /// Like `new`, but a result that the board contradicts is an error.
    fn checked(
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
            line: 1,
        }
    }
}

/// The game of a file that gives its board size and perhaps its rule, where the user may have
/// `asked` for one. Without either, it is freestyle Gomoku.
fn settle_rules(
    size: (usize, usize),
    stated: Option<Rules>,
    asked: Option<Rules>,
) -> Result<Rules, String> {
    match (asked, stated) {
        (Some(asked), _) if (asked.width(), asked.height()) != size => {
            Err(format!("the board is {}x{}, which is not that of {asked}", size.0, size.1))
        }
        (Some(asked), Some(stated)) if asked != stated => {
            Err(format!("the file says {stated}, not {asked}"))
        }
        (Some(rules), _) | (_, Some(rules)) => Ok(rules),
        (None, None) => gomoku(size, WinRule::Freestyle),
    }
}

fn gomoku((width, height): (usize, usize), rule: WinRule) -> Result<Rules, String> {
    Rules::new(width, height, 5, false, rule).map_err(|error| error.to_string())
}

fn names_renju(text: &str) -> bool {
    let text = text.to_lowercase();
    text.split(|c: char| !c.is_alphabetic()).any(|word| RENJU_OPENING_RULES.contains(&word))
}

/// The game that a league's or a rule set's name stands for, on a board of `size`.
fn rules_by_name(name: &str, size: (usize, usize)) -> Result<Option<Rules>, String> {
    let name = name.trim().to_lowercase();
    let names_any = |words: &[&str]| words.iter().any(|word| name.contains(word));
    if let Some(rules) =
        name.parse::<Rules>().ok().filter(|r| (r.width(), r.height()) == size && name != "gomoku")
    {
        return Ok(Some(rules));
    }
    let rule = match name.as_str() {
        "4" => WinRule::Renju,
        "1" => WinRule::Standard,
        "0" => WinRule::Freestyle,
        "8" => WinRule::Caro6,
        "9" => WinRule::Caro,
        _ if names_any(&["caro6", "caro 6"]) => WinRule::Caro6,
        _ if names_any(&["caro"]) => WinRule::Caro,
        _ if names_any(&["renju"]) || names_renju(&name) => WinRule::Renju,
        _ if names_any(&["standard"]) => WinRule::Standard,
        _ if names_any(&["freestyle", "fastgame"]) => WinRule::Freestyle,
        // Tournaments play Swap2 with exactly five.
        _ if names_any(&["swap2", "swap 2", "exact"]) => WinRule::Standard,
        _ => return Ok(None),
    };
    gomoku(size, rule).map(Some)
}

/// A name that `rules_by_name` reads back, and other programs too where they know the game.
fn name_of_rules(rules: Rules) -> String {
    match (rules.k(), rules.gravity(), rules.win_rule()) {
        (5, false, WinRule::Renju) => "Renju".to_owned(),
        (5, false, WinRule::Standard) => "Standard".to_owned(),
        (5, false, WinRule::Caro) => "Caro".to_owned(),
        (5, false, WinRule::Caro6) => "Caro6".to_owned(),
        (5, false, _) => "Freestyle".to_owned(),
        _ => rules.to_string(),
    }
}

/// Plays the point `x`, `y`, counted from 0 at the top left.
fn play_point(position: &mut Position, x: i32, y: i32) -> Result<(), String> {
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

/// The inverse of `play_point`.
fn point_of(rules: Rules, cell: Cell) -> (i32, i32) {
    let (x, y) = rules.xy(cell);
    (x, rules.height() as i32 - 1 - y)
}
