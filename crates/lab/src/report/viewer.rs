//! The games of a report, packed for `viewer.js`.

use std::collections::HashMap;

use inarow_arena::Game;
use inarow_data::records::point_of;
use inarow_game::{Position, Rules};
use maud::{Markup, PreEscaped, html};
use serde_json::json;

use crate::report::board;

pub(crate) fn viewer<'a>(rules: Rules, games: impl Iterator<Item = &'a Game>) -> Markup {
    let mut words = Vec::new();
    let mut places = HashMap::new();
    let mut word = |text: &str| {
        *places.entry(text.to_owned()).or_insert_with(|| {
            words.push(text.to_owned());
            words.len() - 1
        })
    };
    let packed = games.filter_map(|game| {
        let position = Position::from_notation(rules, &game.moves).ok()?;
        let points = position.moves().iter().map(|&cell| point_of(rules, cell));
        let moves: String =
            points.flat_map(|(x, y)| [x, y]).map(|at| char::from(b'a' + at as u8)).collect();
        Some(json!([
            word(&game.names[0]),
            word(&game.names[1]),
            word(&game.outcome.to_string()),
            word(&game.reason),
            game.start,
            moves,
            game.opener
                .as_ref()
                .map_or(String::new(), |opener| format!("{opener} began: {}", game.opening))
        ]))
    });
    let packed: Vec<_> = packed.collect();
    if packed.is_empty() {
        return html! { p.note { "No games yet." } };
    }
    let columns: String = (0..rules.width()).map(|x| rules.column_name(x)).collect();
    let data = json!({
        "width": rules.width(), "height": rules.height(), "gravity": rules.gravity(),
        "columns": columns, "sides": rules.side_names(), "words": words, "games": packed,
    });
    html! {
        #viewer {
            (empty_board(rules))
            div {
                select #filter aria-label="Pairing" { option { "All pairings" } }
                select #game aria-label="Game" {}
                input #ply type="range" min="0" aria-label="Move";
                (step_buttons())
                p #about {}
                p { b #result {} }
                p #choices {}
                p #moves .note {}
                p.note { "Moves without a number are the opening." }
            }
        }
        (scripts(&data, include_str!("../../assets/viewer.js")))
    }
}

pub(crate) fn empty_board(rules: Rules) -> Markup {
    board::frame(
        rules,
        "the board",
        html! { g #stones data-colours=(json!(board::stone_colours(rules))) data-marks[board::has_marks(rules)] {} },
    )
}

pub(crate) fn step_buttons() -> Markup {
    let steps = [(-999, "«", "Start"), (-1, "‹", "Back"), (1, "›", "Forward"), (999, "»", "End")];
    html! { span #steps { @for (plies, sign, name) in steps { button value=(plies) aria-label=(name) { (sign) } } } }
}

/// `data` for `script`, which can use what `stones.js` defines.
pub(crate) fn scripts(data: &serde_json::Value, script: &str) -> Markup {
    html! {
        // Without a "<", no name can end the script element.
        script #games type="application/json" { (PreEscaped(data.to_string().replace('<', "\\u003c"))) }
        script { (PreEscaped(include_str!("../../assets/stones.js"))) (PreEscaped(script)) }
    }
}
