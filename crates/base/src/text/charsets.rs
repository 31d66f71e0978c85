//! What needs the large tables of encodings and of Unicode.

use std::io::{self, Cursor, Read};

use chardetng::EncodingDetector;
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use unicode_normalization::UnicodeNormalization;

use crate::text::decode::Declaration;

/// A file's encoding is judged from this many of its first bytes.
const SAMPLE_BYTES: u64 = 1 << 20;
/// Where the bytes leave a choice, the detector leans towards this country's usual encoding.
const WESTERN: &[u8] = b"uk";

pub(crate) fn as_utf8(
    mut source: impl Read + Send,
    declaration: Declaration,
) -> io::Result<impl Read + Send> {
    let mut sample = Vec::new();
    let length = source.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
    let mut detector = EncodingDetector::new();
    detector.feed(&sample, (length as u64) < SAMPLE_BYTES);
    let guess = detector.guess(Some(WESTERN), true);
    let declared = declaration(&sample).and_then(Encoding::for_label);
    let encoding = declared.filter(|&named| named != UTF_8 && guess != UTF_8).unwrap_or(guess);
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding))
        .bom_override(true)
        .strip_bom(true)
        .build(Cursor::new(sample).chain(source)))
}

pub(crate) fn with_composed_accents(text: &str) -> String {
    text.nfc().collect()
}
