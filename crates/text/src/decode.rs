//! Text as people save it: UTF-8 or UTF-16 with a BOM, Windows-1252, any line ending.

use std::borrow::Cow;

use encoding_rs::Encoding;

/// UTF-8 where the bytes allow it, else Windows-1252.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match std::str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0,
    }
}

/// A whole file, with `\n` for every line ending.
pub fn decode_file(bytes: &[u8]) -> String {
    decode_declared(bytes, |_| None)
}

/// The same for a format that can name its own encoding, which counts unless the bytes are UTF-8.
pub fn decode_declared(bytes: &[u8], label: fn(&[u8]) -> Option<&[u8]>) -> String {
    let declared = || label(bytes).filter(|_| std::str::from_utf8(bytes).is_err());
    let marked = Encoding::for_bom(bytes);
    let text = match marked.or_else(|| Some((Encoding::for_label(declared()?)?, 0))) {
        Some((encoding, bom)) => encoding.decode_without_bom_handling(&bytes[bom..]).0,
        None => decode(bytes),
    };
    text.trim_end_matches('\u{1a}').replace("\r\n", "\n").replace('\r', "\n")
}

/// The numbered, trimmed lines that hold more than a `#` comment.
pub fn content_lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    let bare = text.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
    (1..).zip(bare).filter(|(_, line)| !line.is_empty())
}
