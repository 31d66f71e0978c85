//! CSV as people really save it.

use std::borrow::Cow;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use inarow_base::{Error, IoContext, Result};

use super::write::needs_guard;
use crate::{decode, excerpt};

const LONGEST_LINE: usize = 1 << 20;
const HEADER_WITHIN_LINES: usize = 20;
const DELIMITERS: [u8; 4] = *b",;\t|";

/// Turns every line ending into `\n`, so that rows are numbered alike, and bounds a line's length.
struct Lines<R> {
    inner: R,
    after_return: bool,
    length: usize,
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.inner.read(buffer)?;
            let mut kept = 0;
            for at in 0..read {
                let byte = buffer[at];
                if !(std::mem::replace(&mut self.after_return, byte == b'\r') && byte == b'\n') {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    self.length = if buffer[kept] == b'\n' { 0 } else { self.length + 1 };
                    kept += 1;
                }
                if self.length > LONGEST_LINE {
                    return Err(io::Error::other("a line is longer than the limit of 1 MB"));
                }
            }
            if kept > 0 || read == 0 {
                return Ok(kept);
            }
        }
    }
}

/// Reads rows by column name.
///
/// The header is the first line that holds the required columns, in any case and order, split by
/// commas, semicolons, tabs or bars. Titles above it, blank rows and repeats of it are passed over.
pub struct TableReader {
    path: PathBuf,
    rows: csv::Reader<Box<dyn Read + Send>>,
    header: Vec<String>,
    lines_above: u64,
    record: csv::ByteRecord,
}

fn column_key(name: &str) -> String {
    name.trim_matches(|c: char| c.is_whitespace() || "\u{feff}#\"".contains(c)).to_lowercase()
}

fn csv_reader<R: Read>(delimiter: u8, source: R) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(source)
}

/// The reading of `line` that finds the most columns, if any finds the required ones.
fn parse_header(line: &[u8], required: &[&str]) -> Option<(u8, Vec<String>)> {
    let readings = DELIMITERS.iter().rev().filter_map(|&delimiter| {
        let record = csv_reader(delimiter, line).into_byte_records().next()?.ok()?;
        let names: Vec<_> = record.iter().map(|name| column_key(&decode(name))).collect();
        required.iter().all(|name| names.iter().any(|n| n == name)).then_some((delimiter, names))
    });
    readings.max_by_key(|(_, names)| names.len())
}

impl TableReader {
    /// `path` names the source in errors.
    pub fn new(source: impl Read + Send + 'static, path: &Path, required: &[&str]) -> Result<Self> {
        let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
        let inner = decoder.utf8_passthru(true).strip_bom(true).build(source);
        let mut source = Lines { inner, after_return: false, length: 0 };
        let mut head = Vec::new();
        source.by_ref().take(1 << 16).read_to_end(&mut head).reading(path)?;
        let mut offset = 0;
        for (above, line) in
            head.split_inclusive(|&b| b == b'\n').take(HEADER_WITHIN_LINES).enumerate()
        {
            offset += line.len();
            let Some((delimiter, header)) = parse_header(line, required) else { continue };
            let repeated =
                required.iter().find(|&name| header.iter().filter(|n| n == name).count() > 1);
            if let Some(name) = repeated {
                return Err(Error::at_line(
                    path,
                    above as u64 + 1,
                    format!("two columns are named {name}"),
                ));
            }
            let rest = Cursor::new(head[offset..].to_vec()).chain(source);
            return Ok(TableReader {
                path: path.to_owned(),
                rows: csv_reader(delimiter, Box::new(rest)),
                header,
                lines_above: above as u64 + 1,
                record: csv::ByteRecord::new(),
            });
        }
        let found = match decode(&head).lines().find(|line| !line.trim().is_empty()) {
            Some(first) => format!("it begins {:?}", excerpt(first, 60)),
            None => "the file is empty".to_owned(),
        };
        Err(Error::in_file(path, format!("no header row naming {}; {found}", required.join(", "))))
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.header.iter().position(|known| known == name)
    }

    /// The columns of `names`; one that is absent reads as empty.
    pub fn columns<const N: usize>(&self, names: [&str; N]) -> [usize; N] {
        names.map(|name| self.column(name).unwrap_or(usize::MAX))
    }

    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        loop {
            let more = self.rows.read_byte_record(&mut self.record).map_err(|error| {
                Error::at_line(&self.path, self.lines_above + self.rows.position().line(), error)
            })?;
            if !more {
                return Ok(None);
            }
            let is_header = (self.record.iter().zip(&self.header)).all(|(field, name)| {
                let field = field.strip_prefix("\u{feff}".as_bytes()).unwrap_or(field);
                field.trim_ascii().eq_ignore_ascii_case(name.as_bytes())
            });
            if is_header || self.record.iter().all(|field| field.trim_ascii().is_empty()) {
                continue;
            }
            // The reader's own record position stands before any blank lines that it skipped.
            let breaks = self.record.as_slice().iter().filter(|&&b| b == b'\n').count() as u64;
            let first = self.record.position().map_or(1, csv::Position::line);
            let line = self.lines_above
                + first.max(self.rows.position().line().saturating_sub(1 + breaks));
            let row = Row { path: &self.path, line, record: &self.record };
            if self
                .record
                .iter()
                .skip(self.header.len())
                .any(|field| !field.trim_ascii().is_empty())
            {
                return Err(row.error(
                    "more cells than the header has; quote a cell that holds the separator",
                ));
            }
            return Ok(Some(row));
        }
    }
}

pub struct Row<'a> {
    path: &'a Path,
    line: u64,
    record: &'a csv::ByteRecord,
}

impl Row<'_> {
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The trimmed cell, without the guard that `text_cell` adds; empty when the row is short.
    pub fn get(&self, column: usize) -> Cow<'_, str> {
        let bytes = self.record.get(column).unwrap_or_default().trim_ascii();
        let guarded = bytes.strip_prefix(b"'").filter(|rest| needs_guard(&decode(rest)));
        match decode(guarded.unwrap_or(bytes)) {
            Cow::Borrowed(cell) => cell.trim().into(),
            Cow::Owned(cell) => cell.trim().to_owned().into(),
        }
    }

    /// A list of moves. Spreadsheets take Connect Four's for numbers, and round the long ones.
    pub fn moves(&self, column: usize) -> Result<String> {
        let cell = self.get(column);
        let bare = cell.trim_start_matches(['\'', '=']).trim_matches('"');
        if bare.starts_with(|c: char| c.is_ascii_digit()) && bare.to_lowercase().contains("e+") {
            return Err(self.error(format!(
                "a spreadsheet rounded the moves to {bare}; format that column as text and save again"
            )));
        }
        Ok(bare.strip_suffix(".0").unwrap_or(bare).to_owned())
    }

    /// A number with a decimal point or comma; `None` for an empty cell.
    pub fn number(&self, column: usize) -> Result<Option<f64>> {
        let cell = self.get(column);
        match cell.replace(',', ".").replace('−', "-").parse::<f64>() {
            _ if cell.is_empty() => Ok(None),
            Ok(number) if number.is_finite() => Ok(Some(number)),
            _ => Err(self.error(format!("{:?} is not a number", excerpt(&cell, 40)))),
        }
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::at_line(self.path, self.line, cause)
    }
}
