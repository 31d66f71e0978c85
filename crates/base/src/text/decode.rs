//! The one place where a file's bytes become text.

use std::io::{self, Cursor, Read};

use chardetng::EncodingDetector;
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// A file's encoding is judged from this many of its first bytes.
const SAMPLE_BYTES: u64 = 1 << 20;
/// Where the bytes leave a choice, the detector leans towards this country's usual encoding.
const WESTERN: &[u8] = b"uk";

/// A file as UTF-8, without a BOM, and with `\n` for every line ending.
pub struct Text<'a> {
    decoded: Box<dyn Read + Send + 'a>,
    after_return: bool,
}

impl<'a> Text<'a> {
    pub fn new(source: impl Read + Send + 'a) -> io::Result<Text<'a>> {
        // The WebAssembly engine reads no text but its own books, so it is spared the tables of encodings.
        if cfg!(target_family = "wasm") {
            return Ok(Text { decoded: Box::new(source), after_return: false });
        }
        Text::declaring(source, None)
    }

    /// For a format in which a file names its encoding, as a few characters are too few to guess from.
    /// The name does not count for bytes that are UTF-8, since converted files keep their old one.
    pub fn declaring(
        mut source: impl Read + Send + 'a,
        name: Option<&[u8]>,
    ) -> io::Result<Text<'a>> {
        let mut sample = Vec::new();
        let length = source.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
        let mut detector = EncodingDetector::new();
        detector.feed(&sample, (length as u64) < SAMPLE_BYTES);
        let guess = detector.guess(Some(WESTERN), true);
        let named = name.and_then(Encoding::for_label);
        let encoding = named.filter(|&named| named != UTF_8 && guess != UTF_8).unwrap_or(guess);
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding))
            .bom_override(true)
            .strip_bom(true)
            .build(Cursor::new(sample).chain(source));
        Ok(Text { decoded: Box::new(decoded), after_return: false })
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
