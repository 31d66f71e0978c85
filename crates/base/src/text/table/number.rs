//! Numbers as spreadsheets write them, in any country.

use std::sync::LazyLock;

use regex_lite::Regex;

/// Such as `1,000` and `12.345.678,5`.
static GROUPED_BY_COMMAS: LazyLock<Regex> = LazyLock::new(|| grouped(",", r"\."));
static GROUPED_BY_POINTS: LazyLock<Regex> = LazyLock::new(|| grouped(r"\.", ","));

fn grouped(mark: &str, decimal: &str) -> Regex {
    let pattern = format!(r"^[-+]?[1-9]\d{{0,2}}({mark}\d{{3}})+({decimal}\d+)?$");
    Regex::new(&pattern).expect("the pattern is sound")
}

/// The error is what to say after the cell.
pub(super) fn parse(cell: &str, delimiter: u8) -> Result<f64, &'static str> {
    let is_gap = |c: char| c.is_whitespace() || c == '\'';
    let groups_are_whole = cell
        .split(is_gap)
        .skip(1)
        .all(|group| group.split([',', '.']).next().is_some_and(|digits| digits.len() == 3));
    let text = cell.replace(|c| groups_are_whole && is_gap(c), "").replace('−', "-");
    let marks: Vec<_> = text.matches([',', '.']).collect();
    let thousands_mark = match marks[..] {
        [","] | [",", _, ..] if GROUPED_BY_COMMAS.is_match(&text) => Some(","),
        ["."] | [".", _, ..] if GROUPED_BY_POINTS.is_match(&text) => Some("."),
        _ => None,
    };
    // A lone mark before three digits may be either kind. The file's separator tells its country.
    let bare = match (thousands_mark, marks.len(), delimiter) {
        (None, ..) | (Some("."), 1, b',' | b'\t' | b'|') | (Some(","), 1, b';') => text,
        (Some(mark), 2.., _) | (Some(mark), _, b',') => text.replace(mark, ""),
        _ => {
            return Err(
                "may be thousands or a fraction; write it without that mark, or with another count of decimals",
            );
        }
    };
    bare.replace(',', ".").parse().ok().filter(|x: &f64| x.is_finite()).ok_or("is not a number")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_is_read_by_its_place_and_the_separator() {
        for (cell, delimiter, expected) in [
            ("1,000", b',', Some(1000.0)),
            ("1,000", b';', Some(1.0)),
            ("1.250", b',', Some(1.25)),
            ("0,125", b',', Some(0.125)),
            ("2,5", b',', Some(2.5)),
            ("1,234,567.5", b';', Some(1_234_567.5)),
            ("1.234,5", b';', Some(1234.5)),
            ("−12\u{a0}000", b';', Some(-12_000.0)),
            ("1.000", b';', None),
            ("1,000", b'\t', None),
            ("1 2", b',', None),
            ("1,2,3", b';', None),
        ] {
            assert_eq!(parse(cell, delimiter).ok(), expected, "{cell}");
        }
    }
}
