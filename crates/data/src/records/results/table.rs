//! Results in a CSV, a game to a row.

use inarow_base::Result;
use inarow_base::text::excerpt;
use inarow_base::text::table::{Row, TableReader};
use inarow_game::{Outcome, Player, Position, Rules};

use super::{GameResult, NO_RESULT, Pairing, Reading};
use crate::records::csv::{REMARKS, WHOSE_WIN};
use crate::records::game::ForeignGame;
use crate::records::kind::Source;

/// The columns of who moves first and who second.
const PLAYERS: [[&str; 2]; 5] = [
    ["first", "second"],
    ["black", "white"],
    ["red", "yellow"],
    ["player1", "player2"],
    ["player_1", "player_2"],
];
const WINNER: &str = "winner";
const RESULTS: [&str; 3] = ["result", WINNER, "score"];
const OPTIONAL: [&str; 6] = ["reason", "pair", "repeat", "moves", "start", "game"];

/// The names of the two players' columns and of the result's.
pub(super) fn header(source: &Source) -> Option<[&'static str; 3]> {
    let with_results = |[first, second]: [_; 2]| RESULTS.map(|result| [first, second, result]);
    PLAYERS.into_iter().flat_map(with_results).find(|names| source.has_columns(names))
}

/// `1-0` or `1`, as a win for the first.
fn score(text: &str) -> Option<Outcome> {
    Outcome::parse(text).or_else(|| match text.replace(',', ".").parse() {
        Ok(1.0) => Some(Outcome::Win(Player::First)),
        Ok(0.0) => Some(Outcome::Win(Player::Second)),
        Ok(0.5) => Some(Outcome::Draw),
        _ => None,
    })
}

/// By name, or by side.
fn winner(text: &str, names: [&str; 2]) -> Option<Outcome> {
    let named = Player::BOTH.into_iter().find(|side| names[side.index()] == text);
    let is_draw = ["draw", "tie"].iter().any(|word| text.eq_ignore_ascii_case(word));
    named.or(Player::parse(text)).map(Outcome::Win).or(is_draw.then_some(Outcome::Draw))
}

fn start_of(row: &Row, column: usize) -> Result<usize> {
    match row.number(column)?.unwrap_or(0.0) {
        start if start >= 0.0 && start.fract() == 0.0 => Ok(start as usize),
        _ => Err(row.error("start must be a count of moves")),
    }
}

pub(super) fn read(source: Source, reading: &mut Reading) -> Result<()> {
    let required = header(&source).unwrap_or_default();
    let mut table = TableReader::of_document(source.into_document()?, &required)?;
    let [first, second, result] = table.columns(required);
    let optional = table.columns(OPTIONAL);
    let [reason, pair, repeat, moves, start, game] = optional;
    let used = [&[first, second, result][..], &optional, &table.columns(REMARKS)].concat();
    table.warn_of_other_columns(&used);

    // A number under `winner` may count the players from 0 or from 1.
    let has_scores = required[2] != WINNER;
    // In chess, `1-0` is a win for whoever is listed first.
    let is_ambiguous =
        second < first && Player::parse(required[0]).is_some() && required[0] != "first";

    while let Some(row) = table.next_row()? {
        // A `game` column may just as well hold numbers.
        if let Ok(stated) = row.get(game).parse::<Rules>() {
            if let Some(asked) = reading.asked.filter(|&asked| asked != stated) {
                return Err(row.error(format!("the row says {stated}, not {asked}")));
            }
            reading.rules.insert(stated.to_string());
        }
        let names = [first, second].map(|side| row.get(side));
        let text = row.get(result);
        if NO_RESULT.contains(&text) {
            reading.leave_out(names, row.line(), &format!("its result is {text:?}"));
            continue;
        }
        let by_score = score(text).filter(|_| has_scores);
        if is_ambiguous && matches!(by_score, Some(Outcome::Win(_))) {
            return Err(row.error(WHOSE_WIN));
        }
        let outcome = by_score.or_else(|| winner(text, names)).ok_or_else(|| {
            let expected = if has_scores { "1-0, 0-1 or 1/2-1/2" } else { "a name, or draw" };
            row.error(format!("unknown result {:?}; write {expected}", excerpt(text, 40)))
        })?;
        // A small number there is the game's length.
        let moves = Some(row.get(moves)).filter(|cell| !matches!(cell.parse(), Ok(0..1000)));
        if let Some(Ok(end)) =
            reading.asked.zip(moves).map(|(rules, moves)| Position::from_pasted(rules, moves))
        {
            ForeignGame::checked(&end, Some(outcome), Default::default())
                .map_err(|cause| row.error(cause))?;
        }
        reading.add(GameResult {
            moves: moves.unwrap_or_default().to_owned(),
            start: start_of(&row, start)?,
            pairing: match row.get(pair) {
                "" => Pairing::Unknown,
                name => Pairing::Named(name.to_owned()),
            },
            is_repeat: ["1", "1.0", "true"]
                .iter()
                .any(|word| row.get(repeat).eq_ignore_ascii_case(word)),
            ..GameResult::new(names, outcome, row.get(reason), row.line())
        })?;
    }
    Ok(())
}
