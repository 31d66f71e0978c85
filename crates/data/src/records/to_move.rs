//! The names under which a column or a JSON key says whose turn it is.

use inarow_game::Player;

use super::grid;

pub(super) const TO_MOVE: [&str; 12] = [
    "to_move",
    "tomove",
    "to_play",
    "toplay",
    "side_to_move",
    "side_to_play",
    "player_to_move",
    "next_player",
    "current_player",
    "stm",
    "mark",
    "turn",
];
/// These may mean something else in a table of games, so they count only where there are no moves.
pub(super) const LOOSELY_TO_MOVE: [&str; 6] =
    ["side", "player", "mover", "next", "colour", "color"];
/// These hold a side that is not the one to move.
const WINNER: [&str; 2] = ["winner", "result"];

/// Whether a `value`, under a `name` that is not read, may say that it is not `mover`'s turn: as
/// `White` does under `am Zug`, `2` under `currentPlayer`, or anything under `white_to_move`.
pub(super) fn may_gainsay(name: &str, value: &str, mover: Player) -> bool {
    let name = name.to_lowercase();
    let first_word = value.trim_matches('"').split(' ').next().unwrap_or_default();
    let is_about_a_side =
        TO_MOVE.contains(&name.as_str()) || LOOSELY_TO_MOVE.iter().any(|word| name.contains(word));
    let side = if is_about_a_side { grid::side(first_word) } else { Player::parse(first_word) };
    !WINNER.contains(&name.as_str()) && (side == Some(!mover) || name.contains("_to_"))
}
