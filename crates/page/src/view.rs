//! Positions as the page draws them. Cells are numbered along the rows from the bottom left.

use inarow_game::{Cell, Choice, Opening, OpeningRule, Player, Rules, Task, WinRule};
use serde_json::{Value as Json, json};

fn rules_text(rules: Rules) -> Vec<String> {
    let ([first, second], k) = (rules.side_names(), rules.k());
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
        WinRule::Caro => format!("Exactly five {line}, win, unless the other side's stones stand at both ends. The edge does not block."),
        WinRule::Caro6 => format!("Five {line}, win, unless the other side's stones stand at both ends. The edge does not block, and six or more always win."),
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

fn opening_rule_text(rule: OpeningRule) -> String {
    let steps = match rule {
        OpeningRule::Swap => {
            "The opener places three stones anywhere, and the responder chooses a colour."
        }
        OpeningRule::Swap2 => {
            "The opener places three stones anywhere. The responder chooses a colour, or adds two stones and lets the opener choose."
        }
        OpeningRule::Rif => {
            "The opener places three stones near the centre, and the responder chooses a colour. White places the fourth. Black offers two fifth moves, and White picks one."
        }
        OpeningRule::Yamaguchi => {
            "The opener places three stones near the centre and declares a number, and the responder chooses a colour. White places the fourth. Black offers that many fifth moves, and White picks one."
        }
        OpeningRule::Soosyrv8 => {
            "The opener places three stones near the centre, and the responder chooses a colour. White places the fourth and declares a number up to 8, and Black may swap. Black offers that many fifth moves, and White picks one."
        }
        _ => {
            "The first five stones go into ever larger central squares, and after each the other player may swap. After the fourth, Black may offer ten fifth moves instead, and White picks one."
        }
    };
    format!("{}: {steps}", rule.title())
}

/// A choice that is made with a button, and not on the board.
fn button(game: &Opening, choice: Choice) -> Option<Json> {
    let rules = game.position().rules();
    let label = match choice {
        Choice::Take(colour) => format!("Play {}", rules.side_names()[colour.index()]),
        Choice::AddTwo => "Add two stones".to_owned(),
        Choice::OfferTen => "Offer ten fifth moves".to_owned(),
        Choice::Declare(count) => count.to_string(),
        _ => return None,
    };
    Some(json!({ "word": choice.word(rules), "label": label }))
}

fn cell_of(choice: Choice) -> Option<usize> {
    match choice {
        Choice::Stone(cell) | Choice::Offer(cell) => Some(cell.index()),
        _ => None,
    }
}

pub fn of(game: &Opening) -> Json {
    let position = game.position();
    let rules = position.rules();
    let stones =
        position.placed().map(|(cell, side)| json!({ "cell": cell.index(), "side": side.index() }));
    let history = game
        .history()
        .iter()
        .map(|&(seat, choice)| json!({ "word": choice.word(rules), "seat": seat.index() }));
    let choices = game.legal_choices();
    let opening_rules = OpeningRule::ALL.iter().filter(|rule| rule.check(rules).is_ok());
    json!({
        "game": rules,
        "width": rules.width(),
        "height": rules.height(),
        "look": if rules.gravity() { "drop" } else if rules.k() == 3 { "marks" } else { "stones" },
        "columns": (0..rules.width()).map(|x| rules.column_name(x)).collect::<String>(),
        "sides": rules.side_names(),
        "rules": Json::from_iter(rules_text(rules).into_iter().chain(game.rule().map(opening_rule_text))),
        "moves": Json::from_iter(position.moves()[position.stones_set_up()..].iter().map(|&cell| named(rules, cell))),
        "stones": Json::from_iter(stones),
        "set_up": position.set_up_notation(),
        "mover": position.mover().index(),
        "legal": Json::from_iter(choices.iter().filter_map(|&choice| cell_of(choice))),
        "forbidden": position.forbidden_points().map(Cell::index).collect::<Vec<_>>(),
        "result": position.outcome(),
        "reason": position.ending().map(|ending| ending.name()),
        "line": position.winning_line().into_iter().map(Cell::index).collect::<Vec<_>>(),
        "opening_rules": Json::from_iter(opening_rules.map(|rule| json!([rule.name(), rule.title()]))),
        "opening_rule": game.rule(),
        "history": Json::from_iter(history),
        "seat": game.seat_to_act().index(),
        "black": game.seat_of(Player::First).index(),
        "request": game.task().map(|_| game.request()),
        "buttons": Json::from_iter(choices.iter().filter_map(|&choice| button(game, choice))),
        "offers": Json::from_iter(game.offers().iter().map(|cell| cell.index())),
        "is_offering": game.task() == Some(Task::Offer),
    })
}
