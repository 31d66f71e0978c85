//! The C5 record of China's computer games championship:
//! `{[C5][first][second][result][date][event];B(H,8);W(H,9)}`.

use inarow_base::text::{Document, excerpt};
use inarow_base::{Error, Result};
use inarow_game::{Outcome, Player, Position, Rules};

use super::game::{ForeignGame, Visit};
use super::rules::settle_rules;

pub(super) const SIGNATURE: &str = "{[C5]";
/// What such a file is in, unless it is UTF-8.
pub(super) const ENCODING: &[u8] = b"gbk";
const LONGEST_GAME: usize = 1 << 20;

fn outcome(text: &str) -> Option<Outcome> {
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    match text {
        _ if has(&["先手胜", "先手勝", "黑胜"]) => Some(Outcome::Win(Player::First)),
        _ if has(&["后手胜", "後手勝", "白胜"]) => Some(Outcome::Win(Player::Second)),
        _ if has(&["平局", "和棋", "和局"]) => Some(Outcome::Draw),
        _ => None,
    }
}

/// `B(H,8`, which the last move's mark and a semicolon may go before.
fn play(position: &mut Position, text: &str) -> Result<(), String> {
    let place = position.ply() + 1;
    let not_a_move = || format!("move {place} ({:?}) is not like B(H,8)", excerpt(text, 20));
    let (before, point) = text.split_once('(').ok_or_else(not_a_move)?;
    let side = before.rsplit([';', ']']).next().unwrap_or_default();
    if Player::parse(side) != Some(position.mover()) {
        return Err(format!("move {place} is out of turn: colours must alternate, Black first"));
    }
    position.play_notation(&point.replace([',', ' '], "")).map_err(|cause| cause.to_string())
}

/// What may follow the last move, such as `MARK[1];`.
fn is_only_a_mark(text: &str) -> bool {
    let text = text.trim_matches([';', ' ']);
    text.is_empty() || (text.starts_with("MARK[") && text.ends_with(']'))
}

/// `record` is without its closing brace.
fn game_of(record: &str, asked: Option<Rules>) -> Result<ForeignGame, String> {
    let record = record.replace('（', "(").replace('）', ")").replace('，', ",").replace('；', ";");
    let body = record.trim_start_matches([';', ' ']).strip_prefix(SIGNATURE);
    let body = body.ok_or("a game must begin with {[C5]")?;
    let mut moves = body.trim_start();
    while let Some((_, rest)) = moves.strip_prefix('[').and_then(|field| field.split_once(']')) {
        moves = rest.trim_start();
    }
    let head = &body[..body.len() - moves.len()];
    let mut fields = head.split(']').map(|field| field.trim().trim_start_matches('['));
    let [first, second, result] = std::array::from_fn(|_| fields.next().unwrap_or_default());
    // The championship forbids Black what Renju does.
    let mut end = Position::new(settle_rules((15, 15), None, asked.or(Some(Rules::RENJU)))?);
    for text in moves.split(')').filter(|text| !is_only_a_mark(text)) {
        play(&mut end, text)?;
    }
    ForeignGame::checked(&end, outcome(result), [first, second].map(String::from))
}

pub(super) fn read(document: Document, asked: Option<Rules>, visit: Visit) -> Result<()> {
    let path = &document.path.clone();
    let mut record = String::new();
    let mut line = 1;
    for numbered in document.into_lines() {
        let (number, text) = numbered?;
        for piece in text.split_inclusive('}') {
            if record.is_empty() {
                line = number;
            }
            record += piece;
            if let Some(whole) = record.strip_suffix('}') {
                let game = game_of(whole, asked).map(|game| ForeignGame { line, ..game });
                visit(game.map_err(|cause| Error::at_line(path, line, cause)))?;
                record.clear();
            } else if record.len() > LONGEST_GAME {
                return Err(Error::at_line(path, line, "a game is longer than the limit of 1 MB"));
            }
        }
    }
    match record.trim_matches(';').is_empty() {
        true => Ok(()),
        false => Err(Error::at_line(path, line, "the file ends inside a game: a } is missing")),
    }
}
