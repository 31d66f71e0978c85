//! Text files as people save them: UTF-8 or UTF-16 with a BOM, Windows-1252, any line ending.

use std::borrow::Cow;
use std::path::Path;

use encoding_rs::Encoding;

use crate::{Result, files};

/// UTF-8 where the bytes allow it, else Windows-1252.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match std::str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0,
    }
}

/// A whole file of at most `limit_mb` megabytes, with `\n` for every line ending.
pub fn read(path: &Path, limit_mb: u64) -> Result<String> {
    read_declared(path, limit_mb, |_| None)
}

/// The same for a format that can name its own encoding, which counts unless the bytes are UTF-8.
pub fn read_declared(
    path: &Path,
    limit_mb: u64,
    label: fn(&[u8]) -> Option<&[u8]>,
) -> Result<String> {
    let bytes = files::read(path, limit_mb)?;
    let declared = || label(&bytes).filter(|_| std::str::from_utf8(&bytes).is_err());
    let marked = Encoding::for_bom(&bytes);
    let text = match marked.or_else(|| Some((Encoding::for_label(declared()?)?, 0))) {
        Some((encoding, bom)) => encoding.decode_without_bom_handling(&bytes[bom..]).0,
        None => decode(&bytes),
    };
    Ok(text.trim_end_matches('\u{1a}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// The numbered, trimmed lines that hold more than a `#` comment.
pub fn content_lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    let bare = text.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
    (1..).zip(bare).filter(|(_, line)| !line.is_empty())
}

/// `text` on one line, without control characters, cut to `most` characters.
pub fn excerpt(text: &str, most: usize) -> String {
    let mut chars = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut shown: String = chars.by_ref().take(most).collect();
    shown.extend(chars.next().map(|_| '…'));
    shown
}

/// Digits in groups of three: `12,345`.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
