//! Positions as the page draws them. Cells are numbered along the rows from the bottom left.

use inarow_game::{Cell, Position, Rules, WinRule};
use serde_json::{Value as Json, json};

pub fn sides(rules: Rules) -> [&'static str; 2] {
    match rules.gravity() {
        true => ["Red", "Yellow"],
        false if rules.k() == 3 => ["X", "O"],
        false => ["Black", "White"],
    }
}

fn rules_text(rules: Rules) -> Vec<String> {
    let ([first, second], k) = (sides(rules), rules.k());
    let turn = if rules.gravity() {
        "drop a stone into a column, where it falls to the lowest free cell"
    } else {
        "take any empty point"
    };
    let mut lines = vec![format!("{first} and {second} in turn {turn}. {first} starts.")];
    let line = "in a row, across, down or diagonally";
    lines.push(match rules.win_rule() {
        WinRule::Standard => format!("Exactly {k} {line}, win. A longer row does not count."),
        WinRule::Renju => {
            format!("Five {line}, win: exactly five for Black, and five or more for White.")
        }
        _ => format!("The first with {k} or more {line}, wins."),
    });
    if rules.win_rule() == WinRule::Renju {
        lines.push("Unless it makes five, Black may not make six in a row, two fours, or two open threes with one stone. Those points are marked with a cross.".to_owned());
    }
    lines.push("A full board is a draw.".to_owned());
    lines
}

pub fn named(rules: Rules, cell: Cell) -> Json {
    json!({ "cell": cell.index(), "name": rules.move_name(cell) })
}

pub fn of(position: &Position) -> Json {
    let rules = position.rules();
    json!({
        "game": rules,
        "width": rules.width(),
        "height": rules.height(),
        "look": if rules.gravity() { "drop" } else if rules.k() == 3 { "marks" } else { "stones" },
        "columns": (0..rules.width()).map(|x| rules.column_name(x)).collect::<String>(),
        "sides": sides(rules),
        "rules": rules_text(rules),
        "moves": position.moves().iter().map(|&cell| named(rules, cell)).collect::<Vec<_>>(),
        "legal": position.legal_moves().map(Cell::index).collect::<Vec<_>>(),
        "forbidden": position.forbidden_points().map(Cell::index).collect::<Vec<_>>(),
        "result": position.outcome(),
        "reason": position.ending().map(|ending| ending.name()),
        "line": position.winning_line().into_iter().map(Cell::index).collect::<Vec<_>>(),
    })
}
