//! The records of a CSV file, one at a time, each of bounded size and with its line.

use std::io::{BufRead, Read, Take};
use std::path::PathBuf;

use csv::StringRecord;

use crate::text::Document;
use crate::{Error, IoContext, Result};

/// A quote that is never closed would otherwise draw the whole file into one record.
const LONGEST_RECORD: u64 = 4 << 20;

pub(super) fn csv_reader<R: Read>(delimiter: u8, source: R) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(source)
}

pub(super) struct Records {
    pub path: PathBuf,
    /// The one that was read last.
    pub current: StringRecord,
    reader: csv::Reader<Take<Box<dyn Read + Send>>>,
    lines_skipped: u64,
}

impl Records {
    /// Those after the first `lines_skipped` lines.
    pub fn new(document: Document, lines_skipped: u64, delimiter: u8) -> Result<Records> {
        let path = document.path.clone();
        let mut source = document.into_bounded_reader();
        for _ in 0..lines_skipped {
            source.skip_until(b'\n').reading(&path)?;
        }
        let source: Box<dyn Read + Send> = Box::new(source);
        let reader = csv_reader(delimiter, source.take(LONGEST_RECORD));
        Ok(Records { path, current: StringRecord::new(), reader, lines_skipped })
    }

    /// Reads the next one into `current`. False at the end of the file.
    pub fn advance(&mut self) -> Result<bool> {
        let line = self.lines_skipped + self.reader.position().line();
        self.reader.get_mut().set_limit(LONGEST_RECORD);
        let has_more = self.reader.read_record(&mut self.current);
        if self.reader.get_ref().limit() == 0 {
            let cause = "a row is longer than the limit of 4 MB; is a quote left open?";
            return Err(Error::at_line(&self.path, line, cause));
        }
        has_more.map_err(|cause| Error::at_line(&self.path, line, cause))
    }

    /// The line on which the current one begins.
    pub fn line(&self) -> u64 {
        // The start that the reader notes is too early after blank lines.
        let noted = self.current.position().map_or(1, csv::Position::line);
        // Counting back from its end is too early where the file lacks its last line break.
        let own_breaks = 1 + self.current.as_slice().matches('\n').count() as u64;
        let counted_back = self.reader.position().line().saturating_sub(own_breaks);
        self.lines_skipped + noted.max(counted_back)
    }
}
