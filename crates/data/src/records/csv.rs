//! Move lists: a `moves` column, and optionally `game`, `result`, `reason`, `start`, `first`, `second`.

use inarow_base::Result;
use inarow_game::{Outcome, Rules};
use inarow_text::Document;
use inarow_text::table::{Row, TableReader};

use super::kind::Visit;
use super::{ForeignGame, list};

pub(super) fn read(document: Document, asked: Option<Rules>, visit: Visit) -> Result<()> {
    let mut table = TableReader::of_document(document, &["moves"])?;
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
    let end = list::position(row.moves(moves)?, rules).map_err(|error| row.error(error))?;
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
    if start.fract() != 0.0 || !(0.0..=end.ply() as f64).contains(&start) {
        return Err(row.error(format!("start must be a count of moves from 0 to {}", end.ply())));
    }
    Ok(ForeignGame {
        start: start as usize,
        line: row.line(),
        ..game.ended_by(row.get(reason), &end)
    })
}

/// The `moves` column alone, whatever the others hold.
pub(super) fn read_positions(document: Document, rules: Rules, visit: Visit) -> Result<()> {
    let mut table = TableReader::of_document(document, &["moves"])?;
    let [moves] = table.columns(["moves"]);
    while let Some(row) = table.next_row()? {
        let end = list::position(row.moves(moves)?, rules).map_err(|cause| row.error(cause))?;
        let game = ForeignGame::new(&end, None, Default::default());
        visit(Ok(ForeignGame { line: row.line(), ..game }))?;
    }
    Ok(())
}
