//! Who beat whom, from any files that say so.

mod counts;
mod pgn;
mod table;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use inarow_base::text::{counted, excerpt, plain_name};
use inarow_base::{Error, Result};
use inarow_game::{Outcome, Rules};

use super::folders;
use super::game::ForeignGame;
use super::kind::{Kind, Source};

const KINDS: &str = "a CSV with the columns first, second and result; PGN; lines such as \"north - south: 7 : 3\"; and games with their players' names in SGF, .psq, PlayOK's text, C5 records or RenjuNet's XML";
const RECORDS_WITH_NAMES: [Kind; 6] =
    [Kind::Sgf, Kind::Psq, Kind::Rec, Kind::PlayOk, Kind::RenjuNet, Kind::Championship];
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
/// What stands where a player had no opponent.
const NOBODY: [&str; 5] = ["", "?", "-", "bye", "(bye)"];
/// What stands for the result of a game that was not finished, or that both players forfeited.
const NO_RESULT: [&str; 9] = ["", "*", "?", "-", "0-0", "0:0", "-:-", "--", "-/-"];
const MOST_GAMES_NAMED: u64 = 20;

/// What a file says of the games that belong together.
#[derive(Debug, Clone, PartialEq)]
pub enum Pairing {
    /// Nothing. Games with moves may still show it.
    Unknown,
    /// All games of two players with this name are from one opening.
    Named(String),
    /// Two games in this round, with swapped colours, are a pair.
    Round(String),
}

#[derive(Debug, Clone, PartialEq)]
pub struct GameResult {
    /// Of the first and the second player.
    pub names: [String; 2],
    /// Counts of wins and losses do not say who moved first.
    pub has_colours: bool,
    pub outcome: Outcome,
    pub is_forfeit: bool,
    pub pairing: Pairing,
    pub is_repeat: bool,
    /// The position before the moves, if it is not the empty board.
    pub set_up: String,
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
            has_colours: true,
            outcome,
            is_forfeit: is_forfeit && outcome != Outcome::Draw,
            pairing: Pairing::Unknown,
            is_repeat: false,
            set_up: String::new(),
            moves: String::new(),
            start: 0,
            line,
        }
    }
}

/// Hands on the games that can be rated, and names the others.
struct Reading<'a> {
    path: &'a Path,
    asked: Option<Rules>,
    visit: &'a mut dyn FnMut(&Path, GameResult) -> Result<()>,
    left_out: u64,
    /// The games that the files are of, as far as they say.
    rules: BTreeSet<String>,
    with_assumed_rules: u64,
}

impl Reading<'_> {
    fn leave_out(&mut self, names: [&str; 2], line: u64, reason: &str) {
        self.left_out += 1;
        if self.left_out <= MOST_GAMES_NAMED {
            let [first, second] = names.map(|name| excerpt(name, 60));
            let cause = format!("left out {first:?} against {second:?}, as {reason}");
            log::warn!("{}", Error::at_line(self.path, line, cause));
        }
    }

    fn add(&mut self, game: GameResult) -> Result<()> {
        let names = game.names.each_ref().map(String::as_str);
        if names.iter().any(|name| NOBODY.contains(&name.to_lowercase().as_str())) {
            self.leave_out(names, game.line, "it is a bye, or a player has no name");
        } else if names[0] == names[1] {
            self.leave_out(names, game.line, "nobody is rated by playing itself");
        } else {
            (self.visit)(self.path, game)?;
        }
        Ok(())
    }

    fn add_record(&mut self, game: &ForeignGame) -> Result<()> {
        let names = game.names.each_ref().map(String::as_str);
        self.rules.insert(game.rules.to_string());
        self.with_assumed_rules += u64::from(game.is_rule_assumed);
        let Some(outcome) = game.outcome else {
            self.leave_out(names, game.line, &format!("in {} it is unfinished", game.rules));
            return Ok(());
        };
        self.add(GameResult {
            set_up: game.set_up.clone(),
            moves: game.rules.notation(&game.moves),
            start: game.start,
            ..GameResult::new(names, outcome, &game.reason, game.line)
        })
    }

    fn read(&mut self, source: Source) -> Result<()> {
        match source.kind() {
            Kind::Pgn => pgn::read(source.into_document()?, self),
            kind if RECORDS_WITH_NAMES.contains(&kind) => {
                source.read(self.asked, |game| self.add_record(&game?))
            }
            _ if table::header(&source).is_some() => table::read(source, self),
            _ if counts::begins(source.head()) => counts::read(source.into_document()?, self),
            _ => Err(source.refusal(KINDS)),
        }
    }

    fn warn(&self) {
        let rules = Vec::from_iter(self.rules.iter().map(String::as_str)).join(" and ");
        if self.left_out > MOST_GAMES_NAMED {
            log::warn!("left out {} in all", counted(self.left_out, "game"));
        }
        if self.with_assumed_rules > 0 {
            let games = counted(self.with_assumed_rules, "game");
            log::warn!("no rule is named for {games}, judged as {rules}; --game names another");
        }
        if self.rules.len() > 1 {
            log::warn!("games of {rules} are rated together");
        }
    }
}

fn holds_results(source: &Source) -> bool {
    source.kind() == Kind::Pgn
        || RECORDS_WITH_NAMES.contains(&source.kind())
        || table::header(source).is_some()
        || counts::begins(source.head())
}

/// Hands over each game of these files and folders, with its file. `asked` is the game, for records
/// that do not say.
pub fn read_results(
    paths: &[PathBuf],
    asked: Option<Rules>,
    mut visit: impl FnMut(&Path, GameResult) -> Result<()>,
) -> Result<()> {
    let files = folders::find(paths, holds_results)?.files;
    let mut reading = Reading {
        path: Path::new(""),
        asked,
        visit: &mut visit,
        left_out: 0,
        rules: BTreeSet::new(),
        with_assumed_rules: 0,
    };
    for path in &files {
        reading.path = path;
        reading.read(Source::open(path)?)?;
    }
    reading.warn();
    Ok(())
}
