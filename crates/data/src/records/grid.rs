//! A position as the content of every cell: in JSON, as Kaggle's ConnectX has it, or as `x`, `o`
//! and `b` between commas, as the UCI sets have it, or as a plain run of `0`, `1` and `2`.

use inarow_base::text::excerpt;
use inarow_game::{Cell, Player, Position, Rules};
use serde_json::Value as Json;

use super::set_up;
use super::to_move::{TO_MOVE, may_gainsay};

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

/// A mark for each cell, with or without gaps. Only their number tells them from moves.
fn marked(text: &str, rules: Rules) -> Option<Contents> {
    let marks = text.replace("-1", "2").replace([' ', ',', ';', '\t', '/'], "");
    let cells = marks.chars().map(|mark| content(&mark.to_string()));
    (marks.len() == rules.cell_count()).then(|| cells.collect())?
}

/// The same for a known game, where a grid may be plain marks too.
pub(super) fn is_grid_of(text: &str, rules: Rules) -> bool {
    is_grid(text) || marked(text, rules).is_some()
}

/// A colour, or the mark of its stones.
pub(super) fn side(text: &str) -> Option<Player> {
    Player::parse(text.trim_matches('"')).or_else(|| content(text)?)
}

fn side_to_move(object: &Json) -> Result<Option<Player>, String> {
    let Some(key) = TO_MOVE.into_iter().find(|&key| !object[key].is_null()) else {
        return Ok(None);
    };
    let text = object[key].to_string();
    side(&text).map(Some).ok_or_else(|| format!("{key} is 1 or 2, not {}", excerpt(&text, 20)))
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

/// For a `text` that `is_grid_of` the game. It comes as moves if some order of them reaches it.
pub(super) fn position(
    text: &str,
    rules: Rules,
    mut to_move: Option<Player>,
) -> Result<Position, String> {
    let mut other_keys = serde_json::Map::new();
    let (contents, order) = match (lettered(text), marked(text, rules)) {
        (Some(contents), _) if rules.gravity() => (contents, by_columns_from_the_bottom(rules)),
        (Some(contents), _) | (_, Some(contents)) => (contents, by_rows_from_the_top(rules)),
        _ => {
            let json: Json = serde_json::from_str(text).map_err(|cause| cause.to_string())?;
            let object = board_in(&json);
            to_move = object.map_or(Ok(None), side_to_move)?.or(to_move);
            if to_move.is_none() {
                other_keys = object.and_then(Json::as_object).cloned().unwrap_or_default();
            }
            let board = object.map_or(&json, |object| &object["board"]);
            (listed(board, rules)?, by_rows_from_the_top(rules))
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
    let gainsays =
        |(key, value): &(&String, &Json)| may_gainsay(key, &value.to_string(), diagram.mover());
    if let Some((key, _)) = other_keys.iter().find(gainsays) {
        let key = excerpt(key, 40);
        return Err(format!("the key {key:?} may say whose turn it is; add to_move, with 1 or 2"));
    }
    Ok(set_up::as_moves(&diagram).unwrap_or(diagram))
}
