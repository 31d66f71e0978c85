//! Results in PGN. As in chess, `1-0` is a win for White, whoever has moved first.

use inarow_base::text::{Document, excerpt};
use inarow_base::{Error, Result};
use inarow_game::Rules;

use super::{GameResult, NO_RESULT, Pairing, Reading};
use crate::records::tagged::{self, Tagged};

/// How the names begin of the variants of Cute Chess and Fairy-Stockfish.
const WHITE_BEGINS: [&str; 5] = ["gomoku", "cfour", "connect4", "connectfour", "tictactoe"];

fn white_begins(game: &Tagged, asked: Option<Rules>) -> Result<bool, String> {
    let variant = game.get("Variant").to_lowercase().replace([' ', '-'], "");
    match variant.as_str() {
        _ if WHITE_BEGINS.iter().any(|name| variant.starts_with(name)) => Ok(true),
        "" | "renju" => Ok(false),
        _ if asked.is_some() => Ok(false),
        _ => Err(format!(
            "the variant {:?} is not known; if Black begins in it, give --game",
            excerpt(&variant, 40)
        )),
    }
}

/// fastchess gives both games of a pair one round. c-gomoku-cli numbers them `1.1` and `1.2`.
fn pairing(game: &Tagged) -> Pairing {
    let round = game.get("Round");
    match round.split_once('.').map(|(round, number)| (round, number.parse::<u64>())) {
        _ if ["", "?", "-"].contains(&round) => Pairing::Unknown,
        Some((round, Ok(number))) => Pairing::Round(format!("{round}\n{}", number.div_ceil(2))),
        _ => Pairing::Round(round.to_owned()),
    }
}

/// Without their numbers, their comments and the result.
fn moves(game: &Tagged) -> String {
    let outside_comments: Vec<_> = game.moves.split(['{', '}']).step_by(2).collect();
    let words = outside_comments.iter().flat_map(|text| text.split([' ', '.']));
    words.filter(|word| word.contains(char::is_alphabetic)).collect()
}

pub(super) fn read(document: Document, reading: &mut Reading) -> Result<()> {
    let path = reading.path;
    tagged::for_each(document, |game| {
        let fault = |cause: String| Error::at_line(path, game.line, cause);
        let white_begins = white_begins(&game, reading.asked).map_err(fault)?;
        let sides = if white_begins { ["White", "Black"] } else { ["Black", "White"] };
        let names = sides.map(|side| game.get(side));
        let text = game.get("Result");
        let has_no_result = !text.is_empty() && NO_RESULT.contains(&text);
        let for_white = if has_no_result { None } else { game.result().map_err(fault)? };
        let Some(for_white) = for_white else {
            reading.leave_out(names, game.line, &format!("its result is {text:?}"));
            return Ok(());
        };
        let reason = game.get("Termination");
        if reason.eq_ignore_ascii_case("bye") {
            reading.leave_out(names, game.line, "it is a bye");
            return Ok(());
        }
        let outcome = if white_begins { for_white } else { tagged::reversed(for_white) };
        reading.add(GameResult {
            pairing: pairing(&game),
            set_up: game.get("FEN").to_owned(),
            // c-gomoku-cli may write the same moves of chess for every game.
            moves: if white_begins { moves(&game) } else { String::new() },
            ..GameResult::new(names, outcome, reason, game.line)
        })
    })
}
