//! SGF's syntax, read as a stream, without recursion and one game at a time.

use std::io::{BufRead, Bytes};

const DEEPEST_NESTING: usize = 1000;
/// Of a game's main line, with its comments.
const LARGEST_GAME: usize = 16 << 20;

pub(super) struct Property {
    pub name: String,
    pub value: String,
    pub line: u64,
}

pub(super) struct Parser<R> {
    bytes: Bytes<R>,
    pub line: u64,
}

/// Old files spell names out, as `SiZe`, and only the capitals count; some use no capitals at all.
fn short_name(name: &str) -> String {
    let capitals: String = name.chars().filter(char::is_ascii_uppercase).collect();
    if capitals.is_empty() || name.len() <= 2 { name.to_ascii_uppercase() } else { capitals }
}

impl<R: BufRead> Parser<R> {
    /// `text` is UTF-8.
    pub fn new(text: R) -> Parser<R> {
        Parser { bytes: text.bytes(), line: 1 }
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

    /// The properties along the next game's main line.
    pub fn game(&mut self) -> Result<Option<Vec<Property>>, String> {
        if !self.find_game()? {
            return Ok(None);
        }
        let mut depth = 1;
        let mut on_main_line = true;
        let mut properties = Vec::new();
        let mut size = 0;
        let mut name = String::new();
        let mut name_is_used = true;
        while depth > 0 {
            match self.next()?.ok_or("the file ends inside a game: a ) is missing")? {
                b'(' if depth == DEEPEST_NESTING => {
                    return Err(format!(
                        "variations nest deeper than the limit of {DEEPEST_NESTING}"
                    ));
                }
                b'(' => depth += 1,
                b')' => {
                    depth -= 1;
                    on_main_line = false;
                }
                b'[' if size > LARGEST_GAME => {
                    return Err("a game is longer than the limit of 16 MB".to_owned());
                }
                b'[' => {
                    let line = self.line;
                    let value = self.value()?;
                    if on_main_line {
                        size += value.len() + size_of::<Property>();
                        properties.push(Property { name: short_name(&name), value, line });
                    }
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
        Ok(Some(properties))
    }
}
