//! Move lists: a `moves` column, and optionally `game`, `result`, `reason`, `start`, `first`, `second`.
//! The columns `black`, `white` and `to_move` set up stones, in place of the moves or before them.

use inarow_base::text::table::{Row, TableReader};
use inarow_base::text::{Document, excerpt};
use inarow_base::{Error, Result};
use inarow_game::{Outcome, Player, Position, Rules};

use super::game::{ForeignGame, Visit};
use super::to_move::{self, LOOSELY_TO_MOVE, TO_MOVE};
use super::{grid, list};

/// The names that a column of whole positions may have.
const MOVES: [&str; 3] = ["moves", "board", "grid"];
const STONES: [&str; 2] = ["black", "white"];
/// A player may be called `a1`, but hardly by so many cells.
const STONES_THAT_ARE_NO_NAMES: usize = 3;
/// The word that the result files of a tournament have beside an `opening` of choices.
const OPENER: &str = "opener";
/// The columns of our own files of games that say nothing of a game's moves or its result.
pub(super) const REMARKS: [&str; 7] =
    [OPENER, "opening", "pair", "repeat", "detail", "seconds", "version"];
pub(super) const WHOSE_WIN: &str = "the second player's column stands first, so 1-0 may be either's win; call the columns first and second, and let 1-0 be a win for who moves first";

fn moves_column(document: &Document) -> Option<&'static str> {
    MOVES.into_iter().find(|name| TableReader::has_header(document, &[name]))
}

pub(super) fn has_header(document: &Document) -> bool {
    let headers: [&[&str]; 2] = [&STONES, &TO_MOVE[..1]];
    moves_column(document).is_some()
        || headers.iter().any(|columns| TableReader::has_header(document, columns))
}

/// Where a row's position is.
struct PositionColumns {
    moves: usize,
    stones: [usize; 2],
    to_move: usize,
    /// Beside moves, a number under `turn` more often counts them.
    may_count_moves: bool,
    /// Beside moves, `black` and `white` are more often the players' names.
    sets_up: bool,
    /// Those that might say who is to move, under a name that is not known.
    unknown: Vec<(usize, String)>,
}

impl PositionColumns {
    fn open(document: Document) -> Result<(TableReader, PositionColumns)> {
        let path = document.path.clone();
        let moves = moves_column(&document);
        let required = if moves.is_some() { moves.as_slice() } else { &STONES };
        let table = TableReader::of_document(document, required)?;
        let loose = if moves.is_some() { &[][..] } else { &LOOSELY_TO_MOVE };
        let to_move = TO_MOVE.iter().chain(loose).find_map(|name| table.column(name));
        let missing: Vec<_> =
            STONES.into_iter().filter(|name| table.column(name).is_none()).collect();
        if let (Some(_), [name]) = (to_move, &missing[..]) {
            return Err(Error::in_file(
                &path,
                format!("stones are set up, but the column {name} is missing"),
            ));
        }
        let columns = PositionColumns {
            moves: moves.and_then(|name| table.column(name)).unwrap_or(usize::MAX),
            stones: table.columns(STONES),
            to_move: to_move.unwrap_or(usize::MAX),
            may_count_moves: to_move == table.column("turn"),
            sets_up: missing.is_empty() && (moves.is_none() || to_move.is_some()),
            unknown: match to_move.is_none() && moves != Some("moves") {
                true => table.other_columns(&[]),
                false => Vec::new(),
            },
        };
        Ok((table, columns))
    }

    fn used(&self) -> Vec<usize> {
        let stones = self.stones.into_iter().filter(|_| self.sets_up);
        stones.chain([self.moves, self.to_move]).collect()
    }

    /// Who is to move, unless the row's cell is empty.
    fn side(&self, row: &Row, parse: fn(&str) -> Option<Player>) -> Result<Option<Player>> {
        let text = row.get(self.to_move);
        match parse(text) {
            None if !text.is_empty() => {
                Err(row
                    .error(format!("to_move must be black or white, not {:?}", excerpt(text, 20))))
            }
            side => Ok(side),
        }
    }

    fn of_moves(&self, row: &Row, rules: Rules) -> Result<Position> {
        let [black, white] = self.stones.map(|column| row.get(column));
        let as_stones = || Position::from_stones(rules, black, white, Some(Player::First));
        if !black.is_empty()
            && as_stones().is_ok_and(|diagram| diagram.ply() >= STONES_THAT_ARE_NO_NAMES)
        {
            return Err(
                row.error("black and white look like stones; to set them up, add a to_move column")
            );
        }
        if grid::is_grid_of(row.get(self.moves), rules) {
            let to_move = self.side(row, grid::side)?;
            return grid::position(row.get(self.moves), rules, to_move).map_err(|e| row.error(e));
        }
        let end = list::position(row.moves(self.moves)?, rules).map_err(|e| row.error(e))?;
        if self.may_count_moves && row.get(self.to_move).parse::<usize>().is_ok() {
            return Ok(end);
        }
        match self.side(row, grid::side)? {
            Some(side) if side != end.mover() => Err(row.error(format!(
                "the row says that {} is to move, but the position says otherwise",
                side.colour()
            ))),
            _ => Ok(end),
        }
    }

    fn of_stones(&self, row: &Row, rules: Rules) -> Result<Position> {
        let moves = row.moves(self.moves)?;
        let [black, white] = self.stones.map(|column| row.get(column));
        let to_move = self.side(row, Player::parse)?;
        let start = Position::from_stones(rules, black, white, to_move);
        let end = start.and_then(|start| Position::from_pasted(rules, &(start.notation() + moves)));
        end.map_err(|cause| row.error(cause))
    }

    fn position(&self, row: &Row, rules: Rules) -> Result<Position> {
        let end =
            if self.sets_up { self.of_stones(row, rules) } else { self.of_moves(row, rules) }?;
        let gainsays = |(column, name): &&(usize, String)| {
            to_move::may_gainsay(name, row.get(*column), end.mover())
        };
        match self.unknown.iter().find(gainsays) {
            Some((_, name)) => Err(row.error(format!(
                "the column {name:?} may say whose turn it is; add a column to_move, with black or white"
            ))),
            None => Ok(end),
        }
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
    let others = table.columns(REMARKS);
    let used = [&position.used()[..], &position.stones, &columns, &others].concat();
    table.warn_of_other_columns(&used);
    for_each_row(table, visit, |row| {
        let opening = choices.map(|column| excerpt(row.get(column), 1000)).unwrap_or_default();
        Ok(ForeignGame { opening, ..read_row(row, &position, columns, asked)? })
    })
}

fn read_row(
    row: &Row,
    position: &PositionColumns,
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
    let [black, white] = if position.sets_up { [usize::MAX; 2] } else { position.stones };
    let names = [[first, black, engine], [second, white, engine]].map(|columns| {
        let mut names = columns.into_iter().map(|column| row.get(column));
        names.find(|name| !name.is_empty()).unwrap_or_default().to_owned()
    });
    if white < black && !end.is_over() && matches!(stated, Some(Outcome::Win(_))) {
        return Err(row.error(WHOSE_WIN));
    }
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
    table.warn_of_other_columns(&columns.used());
    for_each_row(table, visit, |row| {
        let game = ForeignGame::of_moves(&columns.position(row, rules)?);
        Ok(ForeignGame { line: row.line(), ..game })
    })
}
