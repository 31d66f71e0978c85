//! Positions with the exact score of every move: a `moves` column, then `c1`, `c2`, ... for each
//! column under gravity, and otherwise for each cell from `a1` along the rows. Or positions that
//! are won, with the moves that win: the columns `moves` and `wins`.

use std::io::Read;
use std::path::Path;

use inarow_base::text::Document;
use inarow_base::text::table::{TableReader, moves_cell};
use inarow_base::{Error, Result};
use inarow_game::{Cell, Position, Rules};

use crate::records::ForeignGame;

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Solved {
    pub moves: Vec<Cell>,
    /// Every legal move's score, for the side that makes it.
    pub scores: Vec<(Cell, i32)>,
}

impl Solved {
    pub fn new(moves: Vec<Cell>, scores: Vec<(Cell, i32)>) -> Solved {
        Solved { moves, scores }
    }

    /// Whether `cell` throws away a win or a draw.
    pub fn is_error(&self, cell: Cell) -> bool {
        let best = self.scores.iter().map(|entry| entry.1.signum()).max();
        self.scores.iter().find(|entry| entry.0 == cell).map(|entry| entry.1.signum()) != best
    }
}

fn score_columns(rules: Rules) -> impl Iterator<Item = String> {
    (1..=if rules.gravity() { rules.width() } else { rules.cell_count() }).map(|n| format!("c{n}"))
}

fn column_of(rules: Rules, cell: Cell) -> usize {
    if rules.gravity() { rules.xy(cell).0 as usize } else { cell.index() }
}

pub fn header(rules: Rules) -> Vec<String> {
    ["moves", "score"].map(String::from).into_iter().chain(score_columns(rules)).collect()
}

pub fn row(position: &Position, scores: &[(Cell, i32)]) -> Vec<String> {
    let rules = position.rules();
    let mut cells = vec![String::new(); header(rules).len()];
    cells[0] = moves_cell(&position.notation());
    cells[1] =
        scores.iter().map(|entry| entry.1).max().map(|best| best.to_string()).unwrap_or_default();
    scores.iter().for_each(|&(cell, score)| cells[2 + column_of(rules, cell)] = score.to_string());
    cells
}

/// `path` names the source in errors.
pub fn read(source: impl Read + Send + 'static, path: &Path, rules: Rules) -> Result<Vec<Solved>> {
    read_document(Document::new(source, path)?, rules)
}

/// A table with these columns holds solved positions.
pub const COLUMNS: [&str; 2] = ["moves", "c1"];

/// And one with these holds won positions.
pub const COLUMNS_OF_WINS: [&str; 2] = ["moves", "wins"];

pub fn row_of_wins(position: &Position, wins: &[Cell]) -> Vec<String> {
    let names: Vec<_> = wins.iter().map(|&cell| position.rules().move_name(cell)).collect();
    vec![moves_cell(&position.notation()), names.join(" ")]
}

/// Each position as it is typed, with the moves that win there.
pub fn read_wins(document: Document, rules: Rules) -> Result<Vec<(String, Vec<Cell>)>> {
    let path = &document.path.clone();
    let mut reader = TableReader::of_document(document, &COLUMNS_OF_WINS)?;
    let [moves, wins] = reader.columns(COLUMNS_OF_WINS);
    let mut positions = Vec::new();
    while let Some(row) = reader.next_row()? {
        let position = Position::from_pasted(rules, row.moves(moves)?).map_err(|e| row.error(e))?;
        let read_move = |name: &str| match position.parse_move(name) {
            Ok(cell) if position.is_legal(cell) => Ok(cell),
            _ => Err(row.error(format!("{name:?} is no legal move there"))),
        };
        let names = row.get(wins).split([' ', ',']).filter(|name| !name.is_empty());
        let wins: Vec<_> = names.map(read_move).collect::<Result<_>>()?;
        if wins.is_empty() {
            return Err(row.error("wins needs at least one move"));
        }
        positions.push((position.notation(), wins));
    }
    match positions.is_empty() {
        true => Err(Error::in_file(path, "holds no positions")),
        false => Ok(positions),
    }
}

pub fn read_document(document: Document, rules: Rules) -> Result<Vec<Solved>> {
    let path = &document.path.clone();
    let mut reader = TableReader::of_document(document, &COLUMNS)?;
    let [moves] = reader.columns(["moves"]);
    let columns: Option<Vec<_>> = score_columns(rules).map(|name| reader.column(&name)).collect();
    let count = score_columns(rules).count();
    let Some(columns) = columns.filter(|_| reader.column(&format!("c{}", count + 1)).is_none())
    else {
        return Err(Error::in_file(
            path,
            format!("{rules} needs the score columns c1 to c{count}; is it another game's file?"),
        ));
    };
    let mut positions = Vec::new();
    while let Some(row) = reader.next_row()? {
        let position = Position::from_pasted(rules, row.moves(moves)?).map_err(|e| row.error(e))?;
        let scores = position.legal_moves().map(|cell| {
            match row.number(columns[column_of(rules, cell)])? {
                Some(score) if score.fract() == 0.0 => Ok((cell, score as i32)),
                _ => Err(row.error(format!("move {} needs a whole score", rules.move_name(cell)))),
            }
        });
        let scores: Vec<_> = scores.collect::<Result<_>>()?;
        if scores.is_empty() {
            return Err(row.error("the game is already over"));
        }
        let game = ForeignGame { line: row.line(), ..ForeignGame::of_moves(&position) };
        positions.push(Solved { moves: game.from_the_empty_board(path)?.moves, scores });
    }
    match positions.is_empty() {
        true => Err(Error::in_file(path, "holds no positions")),
        false => Ok(positions),
    }
}
