//! CSV as people really save it.

use std::io::Read;
use std::path::Path;
use std::sync::Once;

use super::header::Header;
use super::moves::Moves;
use super::number;
use super::records::Records;
use super::write::unguarded;
use crate::text::{Document, excerpt};
use crate::{Error, Result};

const KEEP_AS_TEXT: &str =
    "keep that column as text: dtype=str in pandas, or the text format in a spreadsheet";
const TOTALS: [&str; 5] = ["total", "totals", "total:", "sum", "grand total"];

/// Reads rows by column name.
///
/// The header is the first line that holds the required columns, in any case and order, split by
/// commas, semicolons, tabs or bars. Titles above it, blank rows, repeats of it and a row of totals
/// are passed over, and the titles and totals are named in warnings.
pub struct TableReader {
    header: Header,
    records: Records,
    /// In the order of the header.
    required: Vec<usize>,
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
        let header = Header::of(&document, required)?;
        for (line, title) in header.titles(document.head()) {
            let cause = format!("{:?} is above the header, and is passed over", excerpt(title, 60));
            log::warn!("{}", Error::at_line(&document.path, line, cause));
        }
        let is_required = |&column: &usize| required.contains(&header.names[column].as_str());
        Ok(TableReader {
            records: Records::new(document, header.line, header.delimiter)?,
            required: (0..header.names.len()).filter(is_required).collect(),
            header,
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

    /// The number and the name of each column that is not `used`.
    pub fn other_columns(&self, used: &[usize]) -> Vec<(usize, String)> {
        let columns = self.header.names.iter().map(|name| excerpt(name, 40)).enumerate();
        columns.filter(|(column, _)| !used.contains(column)).collect()
    }

    pub fn warn_of_other_columns(&self, used: &[usize]) {
        let mut names: Vec<_> =
            self.other_columns(used).into_iter().map(|(_, name)| name).collect();
        // An index has none.
        names.retain(|name| !name.is_empty());
        if !names.is_empty() {
            let names = excerpt(&names.join(", "), 300);
            log::warn!("{}: these columns are not used: {names}", self.records.path.display());
        }
    }

    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        self.next_row_or_fault()?.transpose()
    }

    /// The inner error is one row's, and reading can go on after it.
    pub fn next_row_or_fault(&mut self) -> Result<Option<Result<Row<'_>>>> {
        while self.records.advance()? {
            if self.is_at_totals() {
                let row = Row { table: self, line: self.records.line() };
                log::warn!("{}", row.error("a row of totals is passed over"));
            } else if self.is_at_data() {
                return Ok(Some(self.current_row()));
            }
        }
        Ok(None)
    }

    /// A player may be called Total too, but then the rest of the row is there.
    fn is_at_totals(&self) -> bool {
        let cell = |column: usize| self.records.current.get(column).unwrap_or_default().trim();
        let has_label = TOTALS.iter().any(|label| cell(0).eq_ignore_ascii_case(label));
        has_label
            && match &self.required[..] {
                [0, others @ ..] if !others.is_empty() => {
                    others.iter().any(|&column| cell(column).is_empty())
                        || cell(1).parse::<f64>().is_ok()
                }
                _ => true,
            }
    }

    fn is_at_data(&self) -> bool {
        let record = &self.records.current;
        let is_blank = record.as_slice().trim().is_empty();
        let is_fence = record.as_slice().trim() == "```";
        // A name may begin with a comment's mark, but then the row is whole.
        let is_whole = record.len() > 1 && record.len() == self.header.names.len();
        let is_comment = record.as_slice().starts_with('#') && !is_whole;
        !(is_blank || is_fence || is_comment || self.header.is_repeated_by(record))
    }

    fn current_row(&self) -> Result<Row<'_>> {
        let row = Row { table: self, line: self.records.line() };
        let record = &self.records.current;
        if let Some(&last) = self.required.last().filter(|&&last| record.len() <= last) {
            let name = &self.header.names[last];
            return Err(row.error(format!("the row ends before the column {name}")));
        }
        let mut beyond_the_header = record.iter().skip(self.header.names.len());
        if beyond_the_header.any(|cell| !cell.trim().is_empty()) {
            let cause = "more cells than the header has; quote a cell that holds the separator";
            return Err(row.error(cause));
        }
        Ok(row)
    }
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
        unguarded(self.table.records.current.get(column).unwrap_or_default().trim())
    }

    /// A list of moves, without what keeps it text in a spreadsheet: `'4453` or `="4453"`.
    pub fn moves(&self, column: usize) -> Result<&str> {
        let cell = self.get(column).trim_start_matches(['\'', '=']).trim_matches('"');
        match Moves::of(cell) {
            Moves::AsWritten => Ok(cell),
            Moves::Recovered(digits) => {
                self.table.warning_of_rounding.call_once(|| {
                    let cause = "have been through a program that took them for a number, which rounds long ones";
                    log::warn!("{}", self.error(format!("the moves {cell} {cause}; {KEEP_AS_TEXT}")));
                });
                Ok(digits)
            }
            Moves::Rounded => {
                let cause = format!("the moves were rounded to {}, as a number", excerpt(cell, 50));
                Err(self.error(format!("{cause}; {KEEP_AS_TEXT}")))
            }
        }
    }

    /// `None` for an empty cell.
    pub fn number(&self, column: usize) -> Result<Option<f64>> {
        let cell = self.get(column);
        if cell.is_empty() {
            return Ok(None);
        }
        let number = number::parse(cell, self.table.header.delimiter);
        number.map(Some).map_err(|cause| self.error(format!("{:?} {cause}", excerpt(cell, 40))))
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::at_line(&self.table.records.path, self.line, cause)
    }
}
