//! SGF, whatever its `GM` says. Of each game's variations, the first is the game.

use std::path::Path;

use inarow_base::{Error, Result};
use inarow_game::{Outcome, Player, Position, Rules};
use inarow_text::excerpt;

use super::{ForeignGame, name_of_rules, play_point, point_of, rules_by_name, settle_rules};

const DEEPEST_NESTING: usize = 1000;
const DEFAULT_SIZE: usize = 15;

struct Property {
    name: String,
    value: String,
    line: u64,
}

/// Reads without recursion, one game at a time.
struct Parser<'a> {
    chars: std::str::Chars<'a>,
    line: u64,
}

impl Parser<'_> {
    fn next(&mut self) -> Option<char> {
        let next = self.chars.next();
        self.line += u64::from(next == Some('\n'));
        next
    }

    fn value(&mut self) -> Option<String> {
        let mut value = String::new();
        loop {
            match self.next()? {
                ']' => return Some(value),
                '\\' => value.push(self.next()?),
                other => value.push(other),
            }
        }
    }

    /// The properties along the next game's main line. Text between games is passed over.
    fn game(&mut self) -> Result<Option<Vec<Property>>, String> {
        loop {
            match self.next() {
                None => return Ok(None),
                Some('(') if self.chars.as_str().trim_start().starts_with(';') => break,
                Some(_) => {}
            }
        }
        let mut depth = 1;
        let mut on_main_line = true;
        let mut properties = Vec::new();
        let mut name = String::new();
        let mut name_is_used = true;
        while depth > 0 {
            match self.next().ok_or("the file ends inside a game: a ) is missing")? {
                '(' if depth == DEEPEST_NESTING => {
                    return Err(format!(
                        "variations nest deeper than the limit of {DEEPEST_NESTING}"
                    ));
                }
                '(' => depth += 1,
                ')' => (depth, on_main_line) = (depth - 1, false),
                '[' => {
                    let line = self.line;
                    let value =
                        self.value().ok_or("the file ends inside a value: a ] is missing")?;
                    properties.extend(on_main_line.then(|| Property {
                        name: short_name(&name),
                        value,
                        line,
                    }));
                    name_is_used = true;
                }
                letter if letter.is_ascii_alphabetic() => {
                    if std::mem::take(&mut name_is_used) {
                        name.clear();
                    }
                    name.extend((name.len() < 32).then_some(letter));
                }
                ';' => name_is_used = true,
                _ => {}
            }
        }
        Ok(Some(properties))
    }
}

/// Old files spell names out, as `SiZe`, and only the capitals count; some use no capitals at all.
fn short_name(name: &str) -> String {
    let capitals: String = name.chars().filter(char::is_ascii_uppercase).collect();
    if capitals.is_empty() || name.len() <= 2 { name.to_ascii_uppercase() } else { capitals }
}

pub(super) fn read(
    path: &Path,
    text: &str,
    asked: Option<Rules>,
    visit: &mut dyn FnMut(Result<ForeignGame>) -> Result<()>,
) -> Result<()> {
    let mut parser = Parser { chars: text.chars(), line: 1 };
    let mut games = 0;
    while let Some(properties) =
        parser.game().map_err(|cause| Error::at_line(path, parser.line, cause))?
    {
        games += 1;
        visit(interpret(path, &properties, asked))?;
    }
    if games == 0 { Err(Error::in_file(path, "holds no SGF game")) } else { Ok(()) }
}

fn interpret(path: &Path, properties: &[Property], asked: Option<Rules>) -> Result<ForeignGame> {
    let line = properties.first().map_or(1, |property| property.line);
    let fault = |cause: String| Error::at_line(path, line, cause);
    let get = |name: &str| properties.iter().find(|p| p.name == name).map(|p| p.value.trim());
    let size = match get("SZ").map(|size| size.split_once(':').unwrap_or((size, size))) {
        None => asked.map_or((DEFAULT_SIZE, DEFAULT_SIZE), |rules| (rules.width(), rules.height())),
        Some((width, height)) => (width.trim().parse().ok().zip(height.trim().parse().ok()))
            .ok_or_else(|| fault(format!("SZ[{}] is not a board size", excerpt(width, 20))))?,
    };
    let stated = get("RU").map_or(Ok(None), |name| rules_by_name(name, size)).map_err(fault)?;
    let mut position = Position::new(settle_rules(size, stated, asked).map_err(fault)?);
    let (start, stones) = stones(properties).map_err(fault)?;
    for (player, property) in stones {
        let fault = |cause: String| Error::at_line(path, property.line, cause);
        let place = position.ply() + 1;
        match *property.value.trim().to_ascii_lowercase().as_bytes() {
            [x @ b'a'..=b'z', y @ b'a'..=b'z'] if player == position.mover() => {
                play_point(&mut position, (x - b'a').into(), (y - b'a').into()).map_err(fault)?;
            }
            [] if position.is_over() => {}
            [] => {
                return Err(fault(format!(
                    "move {place} is a pass, which these games do not have"
                )));
            }
            [_, _] if player != position.mover() => {
                return Err(fault(format!(
                    "move {place} is out of turn: colours must alternate, Black first"
                )));
            }
            _ => {
                return Err(fault(format!(
                    "move {place} ({:?}) is not a point",
                    excerpt(&property.value, 20)
                )));
            }
        }
    }
    let stated = match get("RE").map(str::to_ascii_uppercase).as_deref() {
        Some(result) if result.starts_with("B+") => Some(Outcome::Win(Player::First)),
        Some(result) if result.starts_with("W+") => Some(Outcome::Win(Player::Second)),
        Some("0" | "DRAW" | "JIGO") => Some(Outcome::Draw),
        _ => None,
    };
    let names = ["PB", "PW"].map(|name| get(name).unwrap_or_default().to_owned());
    let mut game = ForeignGame::checked(&position, stated, names).map_err(fault)?;
    if let Some(reason) = get("TE").filter(|_| !position.is_over()) {
        game.reason = excerpt(reason, 100);
    }
    Ok(ForeignGame { start, line, ..game })
}

/// A point, and who plays it.
type Stone = (Player, Property);

/// The stones in playing order, and how many of them were set up rather than played.
fn stones(properties: &[Property]) -> Result<(usize, Vec<Stone>), String> {
    let mut setup = [Vec::new(), Vec::new()];
    let mut stones = Vec::new();
    let mut start = 0;
    for Property { name, value, line } in properties {
        let point =
            |value: &str| Property { name: String::new(), value: value.to_owned(), line: *line };
        match name.as_str() {
            "AB" | "AW" | "AE" if !stones.is_empty() => {
                return Err("stones are set up or removed in the middle of the game".to_owned());
            }
            "AB" | "AW" => setup[usize::from(name == "AW")].push(point(value)),
            "B" => stones.push((Player::First, point(value))),
            "W" => stones.push((Player::Second, point(value))),
            // Gomoku Quest's opening: three stones, and White's after the swap.
            "QPR" | "QSLW" | "QSLB" => {
                value
                    .split(',')
                    .for_each(|value| stones.push((Player::at_ply(stones.len()), point(value))));
            }
            "C" if value == "opening move" => start = stones.len(),
            _ => {}
        }
    }
    let [black, white] = setup;
    let given = black.len() + white.len();
    if black.len() != given.div_ceil(2) {
        return Err(format!(
            "the set-up has {} black and {} white stones, which no game reaches",
            black.len(),
            white.len()
        ));
    }
    let mut sides = [black.into_iter(), white.into_iter()];
    let in_turn = (0..given).filter_map(|ply| Some((Player::at_ply(ply), sides[ply % 2].next()?)));
    Ok((given + start, in_turn.chain(stones).collect()))
}

/// One game, ending in a line break. Several in a row make a collection.
pub fn to_sgf(game: &ForeignGame) -> String {
    let escape = |text: &str| text.replace('\\', "\\\\").replace(']', "\\]");
    let (width, height) = (game.rules.width(), game.rules.height());
    let size = if width == height { width.to_string() } else { format!("{width}:{height}") };
    let result = match game.outcome {
        Some(Outcome::Win(Player::First)) => "B+",
        Some(Outcome::Win(Player::Second)) => "W+",
        Some(Outcome::Draw) => "0",
        None => "?",
    };
    let [black, white, rules, reason] =
        [&game.names[0], &game.names[1], &name_of_rules(game.rules), &game.reason]
            .map(|text| escape(text));
    let mut sgf = format!(
        "(;FF[4]GM[4]CA[UTF-8]SZ[{size}]RU[{rules}]PB[{black}]PW[{white}]RE[{result}]TE[{reason}]\n"
    );
    for (ply, &cell) in game.moves.iter().enumerate() {
        let (x, y) = point_of(game.rules, cell);
        let [x, y] = [x, y].map(|at| char::from(b'a' + at as u8));
        let note = if ply < game.start { "C[opening move]" } else { "" };
        sgf += &format!(";{}[{x}{y}]{note}", ["B", "W"][ply % 2]);
    }
    sgf + ")\n"
}
