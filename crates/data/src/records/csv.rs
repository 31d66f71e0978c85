//! Move lists: a `moves` column, and optionally `game`, `result`, `reason`, `start`, `first`, `second`.
//! The columns `black`, `white` and `to_move` set up stones, in place of the moves or before them.

use inarow_base::text::table::{Row, TableReader};
use inarow_base::text::{Document, excerpt};
use inarow_base::{Error, Result};
use inarow_game::{Outcome, Player, Position, Rules};

use super::game::{ForeignGame, Visit};
use super::list;

const STONES: [&str; 2] = ["black", "white"];
const TO_MOVE: [&str; 7] =
    ["to_move", "to move", "to-move", "tomove", "side_to_move", "side to move", "turn"];
/// These may mean something else in a table of games, so they count only where there are no moves.
const LOOSELY_TO_MOVE: [&str; 5] = ["side", "player", "mover", "colour", "color"];
/// A player may be called `a1`, but hardly by so many cells.
const STONES_THAT_ARE_NO_NAMES: usize = 3;
/// The word that the result files of a tournament have beside an `opening` of choices.
const OPENER: &str = "opener";

pub(super) fn has_header(document: &Document) -> bool {
    let headers: [&[&str]; 3] = [&["moves"], &STONES, &TO_MOVE[..1]];
    headers.iter().any(|columns| TableReader::has_header(document, columns))
}

/// Where a row's position is.
#[derive(Clone, Copy)]
struct PositionColumns {
    moves: usize,
    stones: [usize; 2],
    to_move: usize,
    /// Beside moves, `black` and `white` are more often the players' names.
    sets_up: bool,
}

impl PositionColumns {
    fn open(document: Document) -> Result<(TableReader, PositionColumns)> {
        let path = document.path.clone();
        let has_moves = TableReader::has_header(&document, &["moves"]);
        let table =
            TableReader::of_document(document, if has_moves { &["moves"] } else { &STONES })?;
        let loose = if has_moves { &[][..] } else { &LOOSELY_TO_MOVE };
        let to_move = TO_MOVE.iter().chain(loose).find_map(|name| table.column(name));
        let missing: Vec<_> =
            STONES.into_iter().filter(|name| table.column(name).is_none()).collect();
        if let (Some(_), [name]) = (to_move, &missing[..]) {
            return Err(Error::in_file(
                &path,
                format!("stones are set up, but the column {name} is missing"),
            ));
        }
        let [moves] = table.columns(["moves"]);
        let columns = PositionColumns {
            moves,
            stones: table.columns(STONES),
            to_move: to_move.unwrap_or(usize::MAX),
            sets_up: missing.is_empty() && (!has_moves || to_move.is_some()),
        };
        Ok((table, columns))
    }

    fn position(self, row: &Row, rules: Rules) -> Result<Position> {
        let moves = row.moves(self.moves)?;
        let [black, white] = self.stones.map(|column| row.get(column));
        if !self.sets_up {
            let as_stones = || Position::from_stones(rules, black, white, Some(Player::First));
            if !black.is_empty()
                && as_stones().is_ok_and(|diagram| diagram.ply() >= STONES_THAT_ARE_NO_NAMES)
            {
                return Err(row.error(
                    "black and white look like stones; to set them up, add a to_move column",
                ));
            }
            return list::position(moves, rules).map_err(|cause| row.error(cause));
        }
        let side = row.get(self.to_move);
        let to_move = Player::parse(side);
        if to_move.is_none() && !side.is_empty() {
            return Err(
                row.error(format!("to_move must be black or white, not {:?}", excerpt(side, 20)))
            );
        }
        let start = Position::from_stones(rules, black, white, to_move);
        let end = start.and_then(|start| Position::from_pasted(rules, &(start.notation() + moves)));
        end.map_err(|cause| row.error(cause))
    }
}

/// Hands over each row or its fault. A row of the wrong length spoils no other.
fn for_each_row(
    mut table: TableReader,
    visit: Visit,
    read: impl Fn(&Row) -> Result<ForeignGame>,
) -> Result<()> {
    while let Some(row) = table.next_row_or_fault()? {
        visit(row.and_then(|row| read(&row)))?;
    }
    Ok(())
}

pub(super) fn read(document: Document, asked: Option<Rules>, visit: Visit) -> Result<()> {
    let (table, position) = PositionColumns::open(document)?;
    let columns = table.columns(["game", "result", "reason", "start", "first", "second", "engine"]);
    let choices = table.column(OPENER).and(table.column("opening"));
    for_each_row(table, visit, |row| {
        let opening = choices.map(|column| excerpt(row.get(column), 1000)).unwrap_or_default();
        Ok(ForeignGame { opening, ..read_row(row, position, columns, asked)? })
    })
}

fn read_row(
    row: &Row,
    position: PositionColumns,
    columns: [usize; 7],
    asked: Option<Rules>,
) -> Result<ForeignGame> {
    let [game, result, reason, start, first, second, engine] = columns;
    // A `game` column may just as well hold numbers.
    let rules = match (asked, row.get(game).parse::<Rules>().ok()) {
        (Some(asked), Some(stated)) if asked != stated => {
            return Err(row.error(format!("the row says {stated}, not {asked}")));
        }
        (Some(rules), _) | (_, Some(rules)) => rules,
        (None, None) => {
            return Err(row.error("the file does not say which game this is; give --game"));
        }
    };
    let end = position.position(row, rules)?;
    let stated = match row.get(result) {
        "" | "*" => None,
        text => Some(Outcome::parse(text).ok_or_else(|| {
            row.error(format!("unknown result {text:?}; write 1-0, 0-1 or 1/2-1/2"))
        })?),
    };
    let names = [first, second].map(|side| {
        Some(row.get(side)).filter(|name| !name.is_empty()).unwrap_or(row.get(engine)).to_owned()
    });
    let game = ForeignGame::checked(&end, stated, names).map_err(|cause| row.error(cause))?;
    let start = row.number(start)?.unwrap_or(0.0);
    if start.fract() != 0.0 || !(0.0..=game.moves.len() as f64).contains(&start) {
        let most = game.moves.len();
        return Err(row.error(format!("start must be a count of moves from 0 to {most}")));
    }
    Ok(ForeignGame {
        start: start as usize,
        line: row.line(),
        ..game.ended_by(row.get(reason), &end)
    })
}

/// The positions alone, whatever the other columns hold.
pub(super) fn read_positions(document: Document, rules: Rules, visit: Visit) -> Result<()> {
    let (table, columns) = PositionColumns::open(document)?;
    for_each_row(table, visit, |row| {
        let game = ForeignGame::of_moves(&columns.position(row, rules)?);
        Ok(ForeignGame { line: row.line(), ..game })
    })
}
