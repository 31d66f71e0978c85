//! Finding a table's header among its first lines.

use csv::StringRecord;

use super::records::csv_reader;
use crate::text::{Document, excerpt};
use crate::{Error, Result};

const HEADER_WITHIN_LINES: usize = 20;
const DELIMITERS: [u8; 4] = *b",;\t|";

pub(super) struct Header {
    /// From 1.
    pub line: u64,
    pub delimiter: u8,
    pub names: Vec<String>,
}

fn column_key(name: &str) -> String {
    let name = name.trim_matches(|c: char| c.is_whitespace() || "\u{feff}#\"".contains(c));
    name.to_lowercase().replace([' ', '-'], "_")
}

fn cells(line: &str, delimiter: u8) -> StringRecord {
    csv_reader(delimiter, line.as_bytes()).into_records().flatten().next().unwrap_or_default()
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

impl Header {
    /// The reading of `text` that finds the most columns, if any finds the required ones.
    fn parse(line: u64, text: &str, required: &[&str]) -> Option<Header> {
        let readings = DELIMITERS.iter().rev().map(|&delimiter| {
            let names = cells(text, delimiter).iter().map(column_key).collect();
            Header { line, delimiter, names }
        });
        readings
            .filter(|header| required.iter().all(|&name| header.names.iter().any(|n| n == name)))
            .max_by_key(|header| header.names.len())
    }

    /// NumPy writes a header as a comment. Any other comment that happens to name the columns
    /// shows itself by rows above it, or by rows of another shape below it.
    fn is_more_than_a_comment(&self, head: &str) -> bool {
        let rows = (1..).zip(head.lines());
        let rows = rows.filter(|(_, text)| !is_comment(text) && !text.trim().is_empty());
        let fits = |(line, text): (u64, &str)| {
            line > self.line && cells(text, self.delimiter).len() == self.names.len()
        };
        rows.take(HEADER_WITHIN_LINES).all(fits)
    }

    /// The lines above it that say something, and are no comments.
    pub fn titles<'a>(&self, head: &'a str) -> impl Iterator<Item = (u64, &'a str)> {
        let is_markup = |text: &str| text.starts_with("sep=") || text.starts_with("```");
        let is_title = move |text: &str| {
            text.contains(char::is_alphanumeric) && !is_comment(text) && !is_markup(text)
        };
        (1..self.line).zip(head.lines()).filter(move |(_, text)| is_title(text))
    }

    /// Whether `record` is this header again, as where files have been joined.
    pub fn is_repeated_by(&self, record: &StringRecord) -> bool {
        // This runs for every row, and most cells differ in length by more than a BOM and a mark.
        let could_be = |cell: &str, name: &str| cell.trim().len().abs_diff(name.len()) <= 4;
        let mut pairs = record.iter().zip(&self.names);
        pairs.all(|(cell, name)| could_be(cell, name) && column_key(cell) == *name)
    }

    /// The header that names each `required` column once.
    pub fn of(document: &Document, required: &[&str]) -> Result<Header> {
        let Some(header) = Header::find(document.head(), required) else {
            let found = match document.first_line() {
                Some(first) => format!("it begins {:?}", excerpt(first, 60)),
                None => "the file is empty".to_owned(),
            };
            let cause = format!("no header row naming {}; {found}", required.join(", "));
            return Err(Error::in_file(&document.path, cause));
        };
        for name in required {
            if header.names.iter().filter(|known| known == name).count() > 1 {
                let cause = format!("two columns are named {name}");
                return Err(Error::at_line(&document.path, header.line, cause));
            }
        }
        Ok(header)
    }

    pub fn find(head: &str, required: &[&str]) -> Option<Header> {
        (1..).zip(head.lines().take(HEADER_WITHIN_LINES)).find_map(|(line, text)| {
            let header = Header::parse(line, text, required)?;
            (!is_comment(text) || header.is_more_than_a_comment(head)).then_some(header)
        })
    }
}
