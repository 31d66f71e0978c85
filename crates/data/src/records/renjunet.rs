//! RenjuNet's database: one XML file with its rules, its players and all its games.

use std::collections::HashMap;
use std::io::{self, BufRead, Read};

use inarow_base::text::{Document, counted, excerpt};
use inarow_base::{Error, Result};
use inarow_game::{Ending, Outcome, Player, Position, Rules, WinRule};
use quick_xml::events::{BytesStart, Event};

use super::game::{ForeignGame, Visit};
use super::rules::{gomoku, settle_rules};

const SIZE: (usize, usize) = (15, 15);
const RENJU_CATEGORY: &str = "1";
const LONGEST_ELEMENT: u64 = 1 << 20;
const DEEPEST_NESTING: usize = 100;
const MOST_ENTRIES: usize = 1_000_000;

/// Counts the lines that have been read.
struct Numbered<R> {
    inner: R,
    line: u64,
}

impl<R: BufRead> Read for Numbered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}

impl<R: BufRead> BufRead for Numbered<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.inner.fill_buf()
    }

    fn consume(&mut self, length: usize) {
        let passed = self.inner.fill_buf().unwrap_or_default().iter().take(length);
        self.line += passed.filter(|&&byte| byte == b'\n').count() as u64;
        self.inner.consume(length);
    }
}

/// Empty when it is absent.
fn attribute(tag: &BytesStart, name: &str) -> String {
    let Ok(Some(found)) = tag.try_get_attribute(name) else { return String::new() };
    let raw = String::from_utf8_lossy(&found.value);
    // People's names and notes hold bare ampersands.
    excerpt(quick_xml::escape::unescape(&raw).as_deref().unwrap_or(&raw).trim(), 100)
}

/// A `game` element.
struct Entry {
    line: u64,
    rule: String,
    players: [String; 2],
    blacks_score: String,
    moves: String,
}

#[derive(Default)]
struct Database {
    asked: Option<Rules>,
    /// Both by their ids.
    is_renju: HashMap<String, bool>,
    names: HashMap<String, String>,
}

/// Players sometimes went on after a five that neither saw. That changes nothing if its maker won.
fn play_through(rules: Rules, moves: &str, outcome: Outcome) -> Result<Position, String> {
    let mut position = Position::new(rules);
    match (position.play_notation(moves), position.ending()) {
        (Ok(()), _) if position.ply() == 0 => Err("the game has no moves".to_owned()),
        (Ok(()), _) => Ok(position),
        (Err(_), Some(Ending::Line(winner))) if outcome == Outcome::Win(winner) => Ok(position),
        (Err(cause), _) => Err(cause.to_string()),
    }
}

impl Database {
    /// `None` for a game of another rule than the one asked for.
    fn game(&self, entry: Entry) -> Result<Option<ForeignGame>, String> {
        let rules = match (self.is_renju.get(&entry.rule), self.asked) {
            (Some(true), _) => gomoku(SIZE, WinRule::Renju)?,
            (Some(false), _) => gomoku(SIZE, WinRule::Standard)?,
            (None, Some(asked)) => asked,
            (None, None) => {
                return Err(format!("the rule {:?} is not listed; give --game", entry.rule));
            }
        };
        // The file does not say whether an overline wins in its Gomoku games, so the user may.
        let is_renju = |rules: Rules| rules.win_rule() == WinRule::Renju;
        let rules = match self.asked {
            Some(asked) if is_renju(asked) != is_renju(rules) => return Ok(None),
            asked => settle_rules(SIZE, None, asked.or(Some(rules)))?,
        };
        let outcome = match entry.blacks_score.replace(',', ".").parse() {
            Ok(1.0) => Outcome::Win(Player::First),
            Ok(0.0) => Outcome::Win(Player::Second),
            Ok(0.5) => Outcome::Draw,
            _ => return Err(format!("bresult is {:?}, and not 1, 0 or 0.5", entry.blacks_score)),
        };
        let end = play_through(rules, &entry.moves, outcome)?;
        let names = entry.players.map(|id| self.names.get(&id).cloned().unwrap_or(id));
        let game = ForeignGame::checked(&end, Some(outcome), names)?;
        Ok(Some(ForeignGame { line: entry.line, ..game }))
    }

    /// Takes in a rule or a player, and returns a game that begins.
    fn open(&mut self, tag: &BytesStart, line: u64) -> Option<Entry> {
        let get = |name| attribute(tag, name);
        match tag.name().as_ref() {
            b"rule" => _ = self.is_renju.insert(get("id"), get("category") == RENJU_CATEGORY),
            b"player" => {
                let name = format!("{} {}", get("name"), get("surname"));
                self.names.insert(get("id"), name.trim().to_owned());
            }
            b"game" => {
                return Some(Entry {
                    line,
                    rule: get("rule"),
                    players: ["black", "white"].map(get),
                    blacks_score: get("bresult"),
                    moves: String::new(),
                });
            }
            _ => {}
        }
        None
    }
}

pub(super) fn read(document: Document, asked: Option<Rules>, visit: Visit) -> Result<()> {
    let path = document.path.clone();
    let mut database = Database { asked, ..Database::default() };
    let source = Numbered { inner: document.into_reader(), line: 1 };
    let mut reader = quick_xml::Reader::from_reader(source.take(0));
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let mut buffer = Vec::new();
    let mut entry = None;
    let mut depth = 0;
    let mut left_out = 0;
    let mut is_in_moves = false;
    loop {
        buffer.clear();
        reader.get_mut().set_limit(LONGEST_ELEMENT);
        let event = reader.read_event_into(&mut buffer);
        let line = reader.get_ref().get_ref().line;
        let fault = |cause: &str| Err(Error::at_line(&path, line, cause));
        match event {
            _ if reader.get_ref().limit() == 0 => {
                return fault("an element is longer than the limit of 1 MB");
            }
            _ if depth > DEEPEST_NESTING => {
                return fault("elements nest deeper than the limit of 100");
            }
            _ if database.names.len() + database.is_renju.len() > MOST_ENTRIES => {
                return fault("more players and rules than the limit of a million");
            }
            Err(cause) => return fault(&format!("the XML is damaged: {cause}")),
            Ok(Event::Start(tag)) => {
                depth += 1;
                is_in_moves = tag.name().as_ref() == b"move";
                entry = database.open(&tag, line).or(entry);
            }
            Ok(Event::Text(text)) if is_in_moves => {
                if let Some(Entry { moves, .. }) =
                    entry.as_mut().filter(|entry| entry.moves.len() < LONGEST_ELEMENT as usize)
                {
                    *moves += &String::from_utf8_lossy(&text);
                }
            }
            Ok(Event::End(tag)) => {
                depth -= 1;
                is_in_moves = false;
                if let Some(whole) = entry.take_if(|_| tag.name().as_ref() == b"game") {
                    let line = whole.line;
                    match database.game(whole).transpose() {
                        Some(game) => visit(game.map_err(|why| Error::at_line(&path, line, why)))?,
                        None => left_out += 1,
                    }
                }
            }
            Ok(Event::Eof) if depth > 0 => return fault("the file is cut short"),
            Ok(Event::Eof) => break,
            Ok(_) => {}
        }
    }
    if left_out > 0 {
        log::warn!("{}: left out {} of another rule", path.display(), counted(left_out, "game"));
    }
    Ok(())
}
