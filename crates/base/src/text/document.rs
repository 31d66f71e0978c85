//! Text as a stream of lines, which may be looked into before it is read.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use super::decode::Text;
use super::show::excerpt;
use crate::{Error, IoContext, Result};

const LONGEST_LINE: usize = 1 << 20;
const MOST_LINES_OF_A_SHORT_FILE: usize = 10_000;
const HEAD_BYTES: u64 = 1 << 16;

/// A file's text, of any length, with its beginning at hand to tell what kind of file it is.
pub struct Document {
    pub path: PathBuf,
    head: Vec<u8>,
    rest: Text<'static>,
}

impl Document {
    /// `path` names the source in errors.
    pub fn new(source: impl Read + Send + 'static, path: &Path) -> Result<Document> {
        Document::of_text(Text::new(source).reading(path)?, path)
    }

    pub fn of_text(mut rest: Text<'static>, path: &Path) -> Result<Document> {
        let mut head = Vec::new();
        rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head).reading(path)?;
        Ok(Document { path: path.to_owned(), head, rest })
    }

    /// The first 64 kB.
    pub fn head(&self) -> &str {
        self.head.utf8_chunks().next().map_or("", |chunk| chunk.valid())
    }

    /// The first line that is not blank.
    pub fn first_line(&self) -> Option<&str> {
        self.head().lines().find(|line| !line.trim().is_empty())
    }

    pub fn into_reader(self) -> impl BufRead + Send {
        BufReader::new(Cursor::new(self.head).chain(self.rest))
    }

    /// The same, but a line beyond the limit is an error.
    pub(crate) fn into_bounded_reader(self) -> impl BufRead + Send {
        BufReader::new(Bounded { inner: self.into_reader(), line_length: 0 })
    }

    /// The numbered, trimmed lines that are not blank.
    pub fn into_lines(self) -> impl Iterator<Item = Result<(u64, String)>> {
        let path = self.path.clone();
        let lines = (1..).zip(self.into_bounded_reader().lines());
        let trimmed = lines.map(move |(number, line)| match line {
            Ok(line) => Ok((number, line.trim().to_owned())),
            Err(cause) => Err(Error::at_line(&path, number, cause)),
        });
        trimmed.filter(|line| !matches!(line, Ok((_, text)) if text.is_empty()))
    }

    /// The same all at once, for a file that holds one game. Long lines are cut.
    pub fn into_few_lines(self) -> Result<Vec<(u64, String)>> {
        let path = self.path.clone();
        let mut lines = Vec::new();
        for line in self.into_lines() {
            if lines.len() == MOST_LINES_OF_A_SHORT_FILE {
                let cause = format!("more lines than the limit of {MOST_LINES_OF_A_SHORT_FILE}");
                return Err(Error::in_file(&path, cause));
            }
            let (number, text) = line?;
            lines.push((number, excerpt(&text, 1000)));
        }
        Ok(lines)
    }
}

struct Bounded<R> {
    inner: R,
    line_length: usize,
}

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(buffer)?;
        let last_end = buffer[..read].iter().rposition(|&byte| byte == b'\n');
        self.line_length = last_end.map_or(self.line_length + read, |end| read - end - 1);
        match self.line_length > LONGEST_LINE {
            true => Err(io::Error::other("a line is longer than the limit of 1 MB")),
            false => Ok(read),
        }
    }
}
