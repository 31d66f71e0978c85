//! `games.csv`: the pairs of a ledger, a game to a row.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use inarow_base::text::table::{Table, moves_cell, text_cell};
use inarow_base::{Error, Result};
use inarow_data::store::read;
use inarow_game::{Position, Rules};

use crate::game::Game;
use crate::pair::Pair;

pub(crate) const NAME: &str = "games.csv";
const COLUMNS: [&str; 10] =
    ["first", "second", "result", "reason", "moves", "start", "pair", "repeat", "game", "detail"];
const UNDER_AN_OPENING_RULE: [&str; 2] = ["opener", "opening"];

pub(crate) fn table(pairs: &[Pair], rules: Rules) -> Table {
    let is_negotiated = pairs.iter().any(|pair| pair.games[0].opener.is_some());
    let further = UNDER_AN_OPENING_RULE.into_iter().filter(|_| is_negotiated);
    let mut table = Table::new(COLUMNS.into_iter().chain(further));
    for pair in pairs {
        for game in &pair.games {
            let choices =
                game.opener.iter().flat_map(|opener| [text_cell(opener), game.opening.clone()]);
            let usual = [
                text_cell(&game.names[0]),
                text_cell(&game.names[1]),
                game.outcome.to_string(),
                text_cell(&game.reason),
                moves_cell(&game.moves),
                game.start.to_string(),
                pair.number.to_string(),
                u8::from(pair.repeat).to_string(),
                rules.to_string(),
                text_cell(&game.detail),
            ];
            table.push(usual.into_iter().chain(choices));
        }
    }
    table
}

/// The lines below the header of the file in `folder`, whatever they hold.
pub(crate) fn rows(folder: &Path) -> usize {
    let lines = |file| BufReader::new(file).split(b'\n').map_while(Result::ok).count();
    File::open(folder.join(NAME)).map_or(0, lines).saturating_sub(1)
}

/// The pairs of the file in `folder`, without their times.
pub(crate) fn read(folder: &Path) -> Result<Vec<Pair>> {
    let path = &folder.join(NAME);
    let mut reader = read::table(path, &COLUMNS)?;
    let [first, second, result, reason, moves, start, pair, _, game, detail] =
        reader.columns(COLUMNS);
    let [opener, choices] = UNDER_AN_OPENING_RULE.map(|name| reader.column(name));
    let mut pairs = Vec::new();
    let mut waiting = None;
    while let Some(row) = reader.next_row()? {
        let text = |column| row.get(column).to_owned();
        let whole = |column| row.get(column).parse::<usize>().map_err(|cause| row.error(cause));
        let rules: Rules = row.get(game).parse().map_err(|cause| row.error(cause))?;
        let end = Position::from_notation(rules, row.get(moves)).map_err(|e| row.error(e))?;
        let start = whole(start)?.min(end.ply());
        let played = Game {
            names: [text(first), text(second)],
            outcome: text(result).try_into().map_err(|cause| row.error(cause))?,
            reason: text(reason),
            detail: text(detail),
            moves: end.notation(),
            opening: choices.map_or_else(|| rules.notation(&end.moves()[..start]), text),
            opener: opener.map(text),
            start,
            length: end.ply(),
            microseconds: [0; 2],
        };
        let number = whole(pair)?;
        match waiting.take() {
            None => waiting = Some((number, played)),
            Some((earlier, _)) if earlier != number => {
                return Err(row.error(format!("pair {earlier} lacks a game")));
            }
            Some((_, other)) => pairs.push(Pair { number, games: [other, played], repeat: false }),
        }
    }
    match waiting {
        Some((number, _)) => Err(Error::in_file(path, format!("pair {number} lacks a game"))),
        None => Ok(pairs),
    }
}
