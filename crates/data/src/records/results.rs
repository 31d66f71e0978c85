//! Who beat whom, from any file that says so.

use std::path::Path;

use inarow_base::text::table::TableReader;
use inarow_base::text::{counted, excerpt, plain_name};
use inarow_base::{Error, Result};
use inarow_game::Outcome;

use super::kind::{Kind, Source};
use super::tagged;

const COLUMNS: [&str; 3] = ["first", "second", "result"];
const KINDS: &str = "a CSV with the columns first, second and result; PGN; and games with their players' names in SGF, .psq, PlayOK's text or RenjuNet's XML";
/// Words by which programs note a loss off the board, or that the board had no part in.
const FORFEIT_WORDS: [&str; 10] = [
    "forfeit",
    "timeout",
    "on time",
    "crash",
    "illegal",
    "refusal",
    "disconnect",
    "stalled",
    "abandoned",
    "infraction",
];

#[derive(Debug, Clone, PartialEq)]
pub struct GameResult {
    /// Of the first and the second player.
    pub names: [String; 2],
    pub outcome: Outcome,
    pub is_forfeit: bool,
    /// Two games with swapped colours and the same text here were played from one opening.
    pub pair: String,
    pub is_repeat: bool,
    /// As they are typed, where the file has them. The first `start` were given as the opening.
    pub moves: String,
    pub start: usize,
    pub line: u64,
}

impl GameResult {
    fn new(names: [&str; 2], outcome: Outcome, reason: &str, line: u64) -> GameResult {
        let reason = reason.to_lowercase();
        // A foul is an illegal move to some programs, but it is part of the game.
        let is_foul = reason.contains("forbidden");
        let is_forfeit = FORFEIT_WORDS.iter().any(|word| reason.contains(word)) && !is_foul;
        GameResult {
            names: names.map(plain_name),
            outcome,
            is_forfeit: is_forfeit && outcome != Outcome::Draw,
            pair: String::new(),
            is_repeat: false,
            moves: String::new(),
            start: 0,
            line,
        }
    }
}

fn read_table(source: Source, visit: &mut dyn FnMut(GameResult) -> Result<()>) -> Result<()> {
    let mut table = TableReader::of_document(source.into_document()?, &COLUMNS)?;
    let [first, second, result, reason, pair, repeat] =
        table.columns(["first", "second", "result", "reason", "pair", "repeat"]);
    let [moves, start] = table.columns(["moves", "start"]);
    while let Some(row) = table.next_row()? {
        let outcome = Outcome::parse(row.get(result)).ok_or_else(|| {
            let result = excerpt(row.get(result), 40);
            row.error(format!("unknown result {result:?}; write 1-0, 0-1 or 1/2-1/2"))
        })?;
        let names = [first, second].map(|side| row.get(side));
        let start = row.number(start)?.unwrap_or(0.0);
        if start < 0.0 || start.fract() != 0.0 {
            return Err(row.error("start must be a count of moves"));
        }
        visit(GameResult {
            moves: row.get(moves).to_owned(),
            start: start as usize,
            pair: row.get(pair).to_owned(),
            is_repeat: ["1", "1.0", "true"]
                .iter()
                .any(|word| row.get(repeat).eq_ignore_ascii_case(word)),
            ..GameResult::new(names, outcome, row.get(reason), row.line())
        })?;
    }
    Ok(())
}

pub fn read_results(path: &Path, mut visit: impl FnMut(GameResult) -> Result<()>) -> Result<()> {
    let source = Source::open(path)?;
    let mut unfinished = 0;
    let mut add = |result: Option<GameResult>| {
        unfinished += u64::from(result.is_none());
        result.map_or(Ok(()), &mut visit)
    };
    match source.kind() {
        // As in chess, `1-0` is a win for White, who here moves second.
        Kind::Pgn => tagged::for_each(source.into_document()?, |game| {
            let result = game.result().map_err(|cause| Error::at_line(path, game.line, cause))?;
            let names = ["Black", "White"].map(|side| game.get(side));
            let outcome = result.map(tagged::reversed);
            add(outcome
                .map(|outcome| GameResult::new(names, outcome, game.get("Termination"), game.line)))
        })?,
        Kind::Sgf | Kind::Psq | Kind::Rec | Kind::PlayOk | Kind::RenjuNet => {
            source.read(None, |game| {
                let game = game?;
                let names = game.names.each_ref().map(String::as_str);
                add(game.outcome.map(|outcome| GameResult {
                    moves: game.rules.notation(&game.moves),
                    start: game.start,
                    ..GameResult::new(names, outcome, &game.reason, game.line)
                }))
            })?;
        }
        _ if source.has_columns(&COLUMNS) => return read_table(source, &mut visit),
        _ => return Err(source.refusal(KINDS)),
    }
    if unfinished > 0 {
        log::warn!("{}: left out {}", path.display(), counted(unfinished, "unfinished game"));
    }
    Ok(())
}
