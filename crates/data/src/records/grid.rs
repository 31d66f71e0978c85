//! A position as the content of every cell: in JSON, as Kaggle's ConnectX has it, or as `x`, `o`
//! and `b` between commas, as the UCI sets have it.

use inarow_base::text::excerpt;
use inarow_game::{Cell, Player, Position, Rules};
use serde_json::Value as Json;

use super::set_up;

const FEWEST_CELLS: usize = 9;

/// The stone on each cell, if any.
type Contents = Vec<Option<Player>>;

fn content(text: &str) -> Option<Option<Player>> {
    match text.trim().trim_matches('"').to_lowercase().as_str() {
        "0" | "0.0" | "" | "." => Some(None),
        "1" | "1.0" | "x" => Some(Some(Player::First)),
        "2" | "2.0" | "-1" | "-1.0" | "o" => Some(Some(Player::Second)),
        _ => None,
    }
}

/// The cells of a UCI row, where `b` is blank. The row may end with its class.
fn lettered(text: &str) -> Option<Contents> {
    let letter = |field: &str| match field.trim().to_lowercase().as_str() {
        "b" => Some(None),
        stone @ ("x" | "o") => content(stone),
        _ => None,
    };
    let fields = || text.split([',', ';', '\t']);
    let cells: Contents = fields().map_while(letter).collect();
    (cells.len() >= FEWEST_CELLS && fields().count() <= cells.len() + 1).then_some(cells)
}

pub(super) fn is_grid(text: &str) -> bool {
    let is_json = |json: Json| json.is_array() || board_in(&json).is_some();
    lettered(text).is_some() || serde_json::from_str(text).is_ok_and(is_json)
}

/// The object that has a `board`, which Kaggle may wrap in an `observation`.
fn board_in(json: &Json) -> Option<&Json> {
    [json, &json["observation"]].into_iter().find(|object| object["board"].is_array())
}

/// A list of cells, or a list of rows.
fn listed(board: &Json, rules: Rules) -> Result<Contents, String> {
    let mut cells = Vec::new();
    for item in board.as_array().into_iter().flatten() {
        match item.as_array() {
            Some(row) if row.len() == rules.width() => cells.extend(row),
            Some(row) => {
                return Err(format!("a row has {} cells, which is not {rules}", row.len()));
            }
            None => cells.push(item),
        }
    }
    let read = |cell: &Json| {
        let text = cell.to_string();
        content(&text).ok_or_else(|| format!("a cell is 0, 1 or 2, not {}", excerpt(&text, 20)))
    };
    cells.into_iter().map(read).collect()
}

fn by_rows_from_the_top(rules: Rules) -> Vec<Cell> {
    let mut cells: Vec<_> = rules.cells().collect();
    cells.sort_by_key(|&cell| -rules.xy(cell).1);
    cells
}

fn by_columns_from_the_bottom(rules: Rules) -> Vec<Cell> {
    let mut cells: Vec<_> = rules.cells().collect();
    cells.sort_by_key(|&cell| rules.xy(cell).0);
    cells
}

/// For a `text` that `is_grid`. It comes as moves if some order of them reaches it.
pub(super) fn position(text: &str, rules: Rules) -> Result<Position, String> {
    let (contents, order, to_move) = match lettered(text) {
        Some(contents) if rules.gravity() => (contents, by_columns_from_the_bottom(rules), None),
        Some(contents) => (contents, by_rows_from_the_top(rules), None),
        None => {
            let json: Json = serde_json::from_str(text).map_err(|cause| cause.to_string())?;
            let object = board_in(&json);
            let to_move = object.and_then(|object| content(&object["mark"].to_string())?);
            let board = object.map_or(&json, |object| &object["board"]);
            (listed(board, rules)?, by_rows_from_the_top(rules), to_move)
        }
    };
    if contents.len() != order.len() {
        return Err(format!("the grid has {} cells, and {rules} {}", contents.len(), order.len()));
    }
    let [black, white] = Player::BOTH.map(|side| -> String {
        let own = order.iter().zip(&contents).filter(|(_, stone)| **stone == Some(side));
        own.map(|(&cell, _)| rules.cell_name(cell)).collect()
    });
    let diagram = Position::from_stones(rules, &black, &white, to_move);
    let diagram = diagram.map_err(|cause| cause.to_string())?;
    Ok(set_up::as_moves(&diagram).unwrap_or(diagram))
}
