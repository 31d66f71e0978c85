//! SGF's syntax, read as a stream, without recursion and one line of play at a time.

use std::io::{BufRead, Bytes};

const DEEPEST_NESTING: usize = 1000;
/// Of one line of play, with its comments.
const LARGEST_GAME: usize = 16 << 20;

pub(super) struct Property {
    pub name: String,
    pub value: String,
    pub line: u64,
}

pub(super) struct Parser<R> {
    bytes: Bytes<R>,
    pub line: u64,
    /// From the root to where the reading is.
    properties: Vec<Property>,
    /// For each open bracket, how many properties came before it, and their size.
    branches: Vec<(usize, usize)>,
    size: usize,
    is_after_a_leaf: bool,
}

/// The way from the root of a game to one of its leaves.
pub(super) struct Leaf<'a> {
    pub properties: &'a [Property],
    pub is_main_line: bool,
    /// Whether the game has branches.
    pub is_in_a_tree: bool,
}

/// Old files spell names out, as `SiZe`, and only the capitals count; some use no capitals at all.
fn short_name(name: &str) -> String {
    let capitals: String = name.chars().filter(char::is_ascii_uppercase).collect();
    if capitals.is_empty() || name.len() <= 2 { name.to_ascii_uppercase() } else { capitals }
}

impl<R: BufRead> Parser<R> {
    /// `text` is UTF-8.
    pub fn new(text: R) -> Parser<R> {
        Parser {
            bytes: text.bytes(),
            line: 1,
            properties: Vec::new(),
            branches: Vec::new(),
            size: 0,
            is_after_a_leaf: false,
        }
    }

    fn next(&mut self) -> Result<Option<u8>, String> {
        let next = self.bytes.next().transpose().map_err(|error| error.to_string())?;
        self.line += u64::from(next == Some(b'\n'));
        Ok(next)
    }

    fn value(&mut self) -> Result<String, String> {
        let mut value = Vec::new();
        while value.len() <= LARGEST_GAME {
            match self.next()?.ok_or("the file ends inside a value: a ] is missing")? {
                b']' => return Ok(String::from_utf8_lossy(&value).into_owned()),
                b'\\' => value.extend(self.next()?),
                other => value.push(other),
            }
        }
        Err("a value is longer than the limit of 16 MB".to_owned())
    }

    /// Passes over the text between games. False at the end of the file.
    fn find_game(&mut self) -> Result<bool, String> {
        let mut previous = b' ';
        while let Some(byte) = self.next()? {
            if [previous, byte] == *b"(;" {
                return Ok(true);
            } else if !byte.is_ascii_whitespace() {
                previous = byte;
            }
        }
        Ok(false)
    }

    fn open_branch(&mut self) -> Result<(), String> {
        if self.branches.len() == DEEPEST_NESTING {
            return Err(format!("variations nest deeper than the limit of {DEEPEST_NESTING}"));
        }
        self.branches.push((self.properties.len(), self.size));
        self.is_after_a_leaf = false;
        Ok(())
    }

    fn close_branch(&mut self) {
        let (length, size) = self.branches.pop().unwrap_or_default();
        self.properties.truncate(length);
        self.size = size;
    }

    /// The next leaf of this game or of the next. `None` at the end of the file.
    pub fn leaf(&mut self) -> Result<Option<Leaf<'_>>, String> {
        // The last leaf's bracket has stayed open, so that its properties could be lent.
        self.close_branch();
        let mut is_main_line = false;
        let mut name = String::new();
        let mut name_is_used = true;
        loop {
            if self.branches.is_empty() {
                if !self.find_game()? {
                    return Ok(None);
                }
                self.open_branch()?;
                is_main_line = true;
            }
            match self.next()?.ok_or("the file ends inside a game: a ) is missing")? {
                b'(' => self.open_branch()?,
                b')' if self.is_after_a_leaf => self.close_branch(),
                b')' => {
                    self.is_after_a_leaf = true;
                    let is_in_a_tree = self.branches.len() > 1;
                    let properties = &self.properties;
                    return Ok(Some(Leaf { properties, is_main_line, is_in_a_tree }));
                }
                b'[' if self.size > LARGEST_GAME => {
                    return Err("a game is longer than the limit of 16 MB".to_owned());
                }
                b'[' => {
                    let line = self.line;
                    let value = self.value()?;
                    self.size += value.len() + size_of::<Property>();
                    self.properties.push(Property { name: short_name(&name), value, line });
                    name_is_used = true;
                }
                letter if letter.is_ascii_alphabetic() => {
                    if std::mem::take(&mut name_is_used) {
                        name.clear();
                    }
                    name.extend((name.len() < 32).then_some(char::from(letter)));
                }
                b';' => name_is_used = true,
                _ => {}
            }
        }
    }
}
