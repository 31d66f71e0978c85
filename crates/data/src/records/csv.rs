//! Move lists: a `moves` column, and optionally `game`, `result`, `reason`, `start`, `first`, `second`.

use std::io::Read;
use std::path::Path;

use inarow_base::Result;
use inarow_game::{Outcome, Position, Rules};
use inarow_text::table::{Row, TableReader};

use super::ForeignGame;

pub(super) fn read(
    source: impl Read + Send + 'static,
    path: &Path,
    asked: Option<Rules>,
    visit: &mut dyn FnMut(Result<ForeignGame>) -> Result<()>,
) -> Result<()> {
    let mut table = TableReader::new(source, path, &["moves"])?;
    let columns =
        table.columns(["moves", "game", "result", "reason", "start", "first", "second", "engine"]);
    while let Some(row) = table.next_row()? {
        visit(read_row(&row, columns, asked))?;
    }
    Ok(())
}

fn read_row(row: &Row, columns: [usize; 8], asked: Option<Rules>) -> Result<ForeignGame> {
    let [moves, game, result, reason, start, first, second, engine] = columns;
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
    let end =
        Position::from_notation(rules, &row.moves(moves)?).map_err(|error| row.error(error))?;
    let stated = match row.get(result).as_ref() {
        "" | "*" => None,
        text => Some(Outcome::parse(text).ok_or_else(|| {
            row.error(format!("unknown result {text:?}; write 1-0, 0-1 or 1/2-1/2"))
        })?),
    };
    let names = [first, second].map(|side| {
        Some(row.get(side)).filter(|name| !name.is_empty()).unwrap_or(row.get(engine)).into_owned()
    });
    let mut game = ForeignGame::checked(&end, stated, names).map_err(|cause| row.error(cause))?;
    let start = row.number(start)?.unwrap_or(0.0);
    if start.fract() != 0.0 || !(0.0..=end.ply() as f64).contains(&start) {
        return Err(row.error(format!("start must be a count of moves from 0 to {}", end.ply())));
    }
    if !end.is_over() && !row.get(reason).is_empty() {
        game.reason = row.get(reason).into_owned();
    }
    Ok(ForeignGame { start: start as usize, line: row.line(), ..game })
}
