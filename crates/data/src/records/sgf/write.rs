//! Games and trees of variations as SGF.

use inarow_game::{Cell, Outcome, Player, Position, Rules};

use crate::records::game::ForeignGame;
use crate::records::points::point_of;
use crate::records::rules::name_of_rules;

/// A move, and the ways to go on from it. The first is the main line.
#[derive(Debug, Clone, Default)]
pub struct Variation {
    /// `None` for a pass.
    pub cell: Option<Cell>,
    pub comment: &'static str,
    pub next: Vec<Variation>,
}

fn property(name: &str, text: &str) -> String {
    format!("{name}[{}]", text.replace('\\', "\\\\").replace(']', "\\]"))
}

fn point(rules: Rules, cell: Cell) -> String {
    let (x, y) = point_of(rules, cell);
    [x, y].map(|at| char::from(b'a' + at as u8)).iter().collect()
}

fn letter(player: Player) -> &'static str {
    ["B", "W"][player.index()]
}

/// The root node's beginning.
fn head(rules: Rules) -> String {
    let (width, height) = (rules.width(), rules.height());
    let size = if width == height { width.to_string() } else { format!("{width}:{height}") };
    format!("(;FF[4]GM[4]CA[UTF-8]SZ[{size}]{}", property("RU", &name_of_rules(rules)))
}

fn diagram(position: &Position) -> String {
    let mut text = String::new();
    for side in Player::BOTH {
        let stones = position.placed().filter(|stone| stone.1 == side);
        let points: String =
            stones.map(|stone| format!("[{}]", point(position.rules(), stone.0))).collect();
        text.extend((!points.is_empty()).then(|| format!("A{}{points}", letter(side))));
    }
    text + &property("PL", letter(position.mover()))
}

fn node(rules: Rules, player: Player, cell: Option<Cell>, comment: &str) -> String {
    let point = cell.map(|cell| point(rules, cell)).unwrap_or_default();
    let comment = if comment.is_empty() { String::new() } else { property("C", comment) };
    format!(";{}[{point}]{comment}", letter(player))
}

/// One game, ending in a line break. Several in a row make a collection.
pub fn to_sgf(game: &ForeignGame) -> String {
    let result = match game.outcome {
        Some(Outcome::Win(Player::First)) => "B+",
        Some(Outcome::Win(Player::Second)) => "W+",
        Some(Outcome::Draw) => "0",
        None => "?",
    };
    let mut sgf = head(game.rules);
    let [black, white] = &game.names;
    for (name, text) in
        [("PB", black.as_str()), ("PW", white), ("RE", result), ("TE", &game.reason)]
    {
        sgf += &property(name, text);
    }
    sgf.extend((!game.opening.is_empty()).then(|| property("ON", &game.opening)));
    let start = Position::from_notation(game.rules, &game.set_up).ok().filter(Position::is_set_up);
    sgf.extend(start.as_ref().map(diagram));
    sgf.push('\n');
    let mut player = start.map_or(Player::First, |start| start.mover());
    for (ply, &cell) in game.moves.iter().enumerate() {
        let comment = if ply < game.start { "opening move" } else { "" };
        sgf += &node(game.rules, player, Some(cell), comment);
        player = !player;
    }
    sgf + ")\n"
}

fn add_variations(sgf: &mut String, rules: Rules, player: Player, variations: &[Variation]) {
    let [open, close] = if variations.len() > 1 { ["\n(", ")"] } else { ["", ""] };
    for Variation { cell, comment, next } in variations {
        *sgf += open;
        *sgf += &node(rules, player, *cell, comment);
        add_variations(sgf, rules, !player, next);
        *sgf += close;
    }
}

/// `position` as a diagram, with `variations` from it.
pub fn tree_to_sgf(position: &Position, comment: &str, variations: &[Variation]) -> String {
    let mut sgf = head(position.rules()) + &diagram(position) + &property("C", comment) + "\n";
    add_variations(&mut sgf, position.rules(), position.mover(), variations);
    sgf + ")\n"
}
