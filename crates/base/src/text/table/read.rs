//! CSV as people really save it.

use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};
use std::sync::Once;

use crate::{Error, IoContext, Result};

use super::header::{Header, column_key, csv_reader};
use super::number;
use super::write::unguarded;
use crate::text::{Document, excerpt};

/// A quote that is never closed would otherwise draw the whole file into one row.
const LONGEST_ROW: u64 = 4 << 20;
/// A float holds this many digits for sure.
const EXACT_DIGITS: usize = 15;
const KEEP_AS_TEXT: &str =
    "keep that column as text: dtype=str in pandas, or the text format in a spreadsheet";

/// Reads rows by column name.
///
/// The header is the first line that holds the required columns, in any case and order, split by
/// commas, semicolons, tabs or bars. Titles above it, blank rows, repeats of it and a row of totals
/// are passed over.
pub struct TableReader {
    path: PathBuf,
    rows: csv::Reader<std::io::Take<Box<dyn Read + Send>>>,
    header: Header,
    /// A row must reach this column.
    last_required: usize,
    /// Whether the first column is not required, and so may label a row of totals.
    has_labels: bool,
    record: csv::StringRecord,
    warning_of_rounding: Once,
}

impl TableReader {
    /// `path` names the source in errors.
    pub fn new(source: impl Read + Send + 'static, path: &Path, required: &[&str]) -> Result<Self> {
        TableReader::of_document(Document::new(source, path)?, required)
    }

    pub fn has_header(document: &Document, required: &[&str]) -> bool {
        Header::find(document.head(), required).is_some()
    }

    pub fn of_document(document: Document, required: &[&str]) -> Result<Self> {
        let path = document.path.clone();
        let Some(header) = Header::find(document.head(), required) else {
            let found = match document.head().lines().find(|line| !line.trim().is_empty()) {
                Some(first) => format!("it begins {:?}", excerpt(first, 60)),
                None => "the file is empty".to_owned(),
            };
            let cause = format!("no header row naming {}; {found}", required.join(", "));
            return Err(Error::in_file(&path, cause));
        };
        let is_repeated = |name: &&&str| header.names.iter().filter(|n| n == *name).count() > 1;
        if let Some(name) = required.iter().find(is_repeated) {
            return Err(Error::at_line(
                &path,
                header.line,
                format!("two columns are named {name}"),
            ));
        }
        let mut source = document.into_bounded_reader();
        for _ in 0..header.line {
            source.skip_until(b'\n').reading(&path)?;
        }
        let last_required = header.names.iter().rposition(|name| required.contains(&&**name));
        let has_labels = !required.contains(&&*header.names[0]);
        let source: Box<dyn Read + Send> = Box::new(source);
        Ok(TableReader {
            path,
            rows: csv_reader(header.delimiter, source.take(0)),
            header,
            last_required: last_required.unwrap_or(0),
            has_labels,
            record: csv::StringRecord::new(),
            warning_of_rounding: Once::new(),
        })
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.header.names.iter().position(|known| known == name)
    }

    /// The columns of `names`; one that is absent reads as empty.
    pub fn columns<const N: usize>(&self, names: [&str; N]) -> [usize; N] {
        names.map(|name| self.column(name).unwrap_or(usize::MAX))
    }

    fn holds_data(&self) -> bool {
        let cells = || self.record.iter().map(str::trim);
        let is_blank = cells().all(str::is_empty);
        let is_header = cells()
            .zip(&self.header.names)
            .all(|(cell, name)| cell.len().abs_diff(name.len()) <= 4 && column_key(cell) == *name);
        // A name may begin with the same mark, but then the row is whole.
        let is_comment = self.record.as_slice().starts_with('#')
            && (self.record.len() != self.header.names.len() || self.record.len() == 1);
        let is_fence = self.record.as_slice().trim() == "```";
        let is_total =
            self.has_labels && cells().take(1).any(|cell| cell.eq_ignore_ascii_case("total"));
        !(is_blank || is_header || is_comment || is_fence || is_total)
    }

    /// The reader's own record position stands before any blank lines that it skipped.
    fn line_of_record(&self) -> u64 {
        let breaks = self.record.as_slice().matches('\n').count() as u64;
        let earliest = self.record.position().map_or(1, csv::Position::line);
        self.header.line + earliest.max(self.rows.position().line().saturating_sub(1 + breaks))
    }

    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        self.next_row_or_fault()?.transpose()
    }

    /// The inner error is one row's, and reading can go on after it.
    pub fn next_row_or_fault(&mut self) -> Result<Option<Result<Row<'_>>>> {
        loop {
            let line = self.header.line + self.rows.position().line();
            self.rows.get_mut().set_limit(LONGEST_ROW);
            let more = self.rows.read_record(&mut self.record);
            if self.rows.get_ref().limit() == 0 {
                let cause = "a row is longer than the limit of 4 MB; is a quote left open?";
                return Err(Error::at_line(&self.path, line, cause));
            } else if !more.map_err(|error| Error::at_line(&self.path, line, error))? {
                return Ok(None);
            } else if self.holds_data() {
                break;
            }
        }
        let row = Row { table: self, line: self.line_of_record() };
        let names = &self.header.names;
        Ok(Some(if self.record.len() <= self.last_required {
            Err(row.error(format!("the row ends before the column {}", names[self.last_required])))
        } else if self.record.iter().skip(names.len()).any(|cell| !cell.trim().is_empty()) {
            Err(row.error("more cells than the header has; quote a cell that holds the separator"))
        } else {
            Ok(row)
        }))
    }
}

/// The whole part of `4453.0`; or all of `4.4E+20` or of `44500000000000000`, as no column is named 0.
fn digits_of_float(cell: &str) -> Option<&str> {
    let is_numeric = |c: char| c.is_ascii_digit() || ".,eE+".contains(c);
    if !cell.starts_with(|c: char| c.is_ascii_digit()) || !cell.chars().all(is_numeric) {
        return None;
    }
    let whole_part = cell.strip_suffix(".0").filter(|digits| !digits.contains(['.', ',']));
    let is_long = cell.len() > EXACT_DIGITS && !cell.contains(',');
    whole_part.or((cell.contains('+') || (is_long && cell.contains('0'))).then_some(cell))
}

pub struct Row<'a> {
    table: &'a TableReader,
    line: u64,
}

impl Row<'_> {
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The trimmed cell, without the guard that `text_cell` adds; empty when the row is short.
    pub fn get(&self, column: usize) -> &str {
        unguarded(self.table.record.get(column).unwrap_or_default().trim())
    }

    /// A list of moves. Other programs take Connect Four's for numbers, and round the long ones.
    pub fn moves(&self, column: usize) -> Result<&str> {
        let cell = self.get(column).trim_start_matches(['\'', '=']).trim_matches('"');
        let Some(digits) = digits_of_float(cell) else { return Ok(cell) };
        if digits.len() > EXACT_DIGITS || !digits.bytes().all(|digit| digit.is_ascii_digit()) {
            let shown = excerpt(cell, 50);
            let cause = format!("the moves were rounded to {shown}, as a number; {KEEP_AS_TEXT}");
            return Err(self.error(cause));
        }
        self.table.warning_of_rounding.call_once(|| {
            let cause = format!(
                "the moves {cell} have been through a program that took them for a number, which rounds long ones; {KEEP_AS_TEXT}"
            );
            log::warn!("{}", self.error(cause));
        });
        Ok(digits)
    }

    /// `None` for an empty cell.
    pub fn number(&self, column: usize) -> Result<Option<f64>> {
        let cell = self.get(column);
        let number = (!cell.is_empty()).then(|| number::parse(cell, self.table.header.delimiter));
        number.transpose().map_err(|cause| self.error(format!("{:?} {cause}", excerpt(cell, 40))))
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::at_line(&self.table.path, self.line, cause)
    }
}
