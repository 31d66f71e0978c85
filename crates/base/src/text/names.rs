//! Names that look alike are alike.

use unicode_normalization::UnicodeNormalization;

/// Zero-width spaces, the soft hyphen, marks of writing direction, and the padding of old exports.
const INVISIBLE: [char; 7] =
    ['\u{200b}', '\u{2060}', '\u{feff}', '\u{ad}', '\u{200e}', '\u{200f}', '\0'];

/// `name` with composed accents, single plain spaces and nothing invisible.
pub fn plain_name(name: &str) -> String {
    let visible: String = name.chars().filter(|c| !INVISIBLE.contains(c)).nfc().collect();
    visible.split_whitespace().collect::<Vec<_>>().join(" ")
}
