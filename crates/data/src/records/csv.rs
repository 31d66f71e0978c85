//! Move lists: a `moves` column, and optionally `game`, `result`, `reason`, `start`, `first`, `second`.
//! The columns `black`, `white` and `to_move` set up stones, in place of the moves or before them.

use inarow_base::Result;
use inarow_game::{Outcome, Player, Position, Rules};
use inarow_text::table::{Row, TableReader};
use inarow_text::{Document, excerpt};

use super::kind::Visit;
use super::{ForeignGame, list};

const STONES: [&str; 2] = ["black", "white"];
const TO_MOVE: [&str; 7] =
    ["to_move", "to move", "to-move", "tomove", "side_to_move", "side to move", "turn"];
/// The word that the result files of a tournament have beside an `opening` of choices.
const OPENER: &str = "opener";

pub(super) fn has_header(document: &Document) -> bool {
    TableReader::has_header(document, &["moves"]) || TableReader::has_header(document, &STONES)
}

/// Where a row's position is.
#[derive(Clone, Copy)]
struct PositionColumns {
    moves: usize,
    /// Black's stones, White's, and the side to move.
    set_up: Option<[usize; 3]>,
}

impl PositionColumns {
    fn open(document: Document) -> Result<(TableReader, PositionColumns)> {
        let has_moves = TableReader::has_header(&document, &["moves"]);
        let table =
            TableReader::of_document(document, if has_moves { &["moves"] } else { &STONES })?;
        let to_move = TO_MOVE.iter().find_map(|name| table.column(name));
        let [moves, black, white] = table.columns(["moves", STONES[0], STONES[1]]);
        // Beside moves, `black` and `white` are more often the players' names.
        let sets_up = !has_moves || (to_move.is_some() && black.max(white) != usize::MAX);
        let set_up = sets_up.then_some([black, white, to_move.unwrap_or(usize::MAX)]);
        Ok((table, PositionColumns { moves, set_up }))
    }

    fn position(self, row: &Row, rules: Rules) -> Result<Position> {
        let moves = row.moves(self.moves)?;
        let Some([black, white, side]) = self.set_up.map(|columns| columns.map(|at| row.get(at)))
        else {
            return list::position(moves, rules).map_err(|cause| row.error(cause));
        };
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
        let game = ForeignGame::new(&columns.position(row, rules)?, None, Default::default());
        Ok(ForeignGame { line: row.line(), ..game })
    })
}
