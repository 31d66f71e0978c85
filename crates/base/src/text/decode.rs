//! The one place where a file's bytes become text.

use std::io::{self, Read};

use crate::text::charsets;

/// Finds the name that a file gives its own encoding.
pub type Declaration = fn(&[u8]) -> Option<&[u8]>;

/// A file as UTF-8, without a BOM, and with `\n` for every line ending.
pub struct Text<'a> {
    decoded: Box<dyn Read + Send + 'a>,
    after_return: bool,
}

impl<'a> Text<'a> {
    pub fn new(source: impl Read + Send + 'a) -> io::Result<Text<'a>> {
        Text::declaring(source, |_| None)
    }

    /// The declaration counts unless the bytes are UTF-8, as converted files keep their old one.
    pub fn declaring(
        source: impl Read + Send + 'a,
        declaration: Declaration,
    ) -> io::Result<Text<'a>> {
        Ok(Text { decoded: Box::new(charsets::as_utf8(source, declaration)?), after_return: false })
    }
}

/// DOS ended a file with this byte.
const END_OF_FILE: u8 = 0x1a;

impl Read for Text<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.decoded.read(buffer)?;
            let mut kept = 0;
            for at in 0..read {
                let byte = buffer[at];
                let ends_a_pair = self.after_return && byte == b'\n';
                self.after_return = byte == b'\r';
                if !ends_a_pair && byte != END_OF_FILE {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
            }
            if kept > 0 || read == 0 {
                return Ok(kept);
            }
        }
    }
}

/// A whole file that is in memory.
pub fn decode_file(bytes: &[u8]) -> String {
    Text::new(bytes).and_then(io::read_to_string).expect("decoding from memory cannot fail")
}

/// The numbered, trimmed lines that hold more than a `#` comment.
pub fn content_lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    let bare = text.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
    (1..).zip(bare).filter(|(_, line)| !line.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn western_names_read_alike_in_every_encoding() {
        for name in ["Zoë", "José", "Müller", "Søren Åberg", "é", "François", "Õim", "½-½"]
        {
            let text = format!("first,second\n{name},table\n");
            let utf16 = format!("\u{feff}{text}").replace('\n', "\r\n");
            let utf16: Vec<_> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let windows = encoding_rs::WINDOWS_1252.encode(&text).0;
            for bytes in [text.as_bytes(), &utf16, &windows] {
                assert_eq!(decode_file(bytes), text);
            }
        }
    }
}
