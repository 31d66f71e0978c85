//! Telling the kinds of file apart. What a file holds counts for more than its name.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use inarow_base::text::table::TableReader;
use inarow_base::text::{Document, Text, excerpt};
use inarow_base::{Error, FileKind, IoContext, Result};
use inarow_game::Rules;

use super::game::ForeignGame;
use super::sgf::Lines;
use super::{championship, csv, list, piskvork, renjunet, renlib, sgf, tagged, yixin};

/// For messages.
pub const KINDS: &str = "a CSV with a moves column or with black, white and to_move, a list with moves or a grid on each line, SGF, Piskvork's .psq and .rec, RenjuNet's XML, PlayOK's text, C5 records, Yixin's .sav, .pos and RenLib's .lib";

const MOST_POSITIONS: u64 = 10_000_000;
/// A file's signature, or the name of its encoding, is within this many bytes.
const START_BYTES: u64 = 1 << 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Table,
    List,
    Psq,
    Rec,
    Sgf,
    RenjuNet,
    PlayOk,
    Pgn,
    Championship,
    Yixin,
    Pos,
    RenLib,
    Unknown,
}

enum Content {
    Text(Document),
    Bytes(Box<dyn Read + Send>),
    /// It holds no records.
    Other(FileKind),
}

/// A user's file of games or positions, opened and recognised.
pub struct Source {
    path: std::path::PathBuf,
    kind: Kind,
    content: Content,
}

fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The value of SGF's `CA`, or of XML's `encoding`.
fn declared_encoding(bytes: &[u8]) -> Option<&[u8]> {
    let after = |mark: &[u8]| {
        let at = bytes.windows(mark.len()).position(|window| window == mark)?;
        bytes[at + mark.len()..].split(|byte| b"]\"".contains(byte)).next()
    };
    let by_custom = after(championship::SIGNATURE.as_bytes()).map(|_| championship::ENCODING);
    after(b"CA[").or_else(|| after(b"encoding=\"")).or(by_custom)
}

fn kind_of_text(document: &Document) -> Kind {
    let head = document.head().trim_start();
    let first_lines = || head.lines().take(5).map(str::trim);
    match ending(&document.path).as_str() {
        _ if head.starts_with('<') && head.contains("<database") => Kind::RenjuNet,
        _ if first_lines().any(tagged::is_tag) && tagged::is_playok(head) => Kind::PlayOk,
        _ if first_lines().any(tagged::is_tag) => Kind::Pgn,
        _ if head.strip_prefix('(').is_some_and(|rest| rest.trim_start().starts_with(';')) => {
            Kind::Sgf
        }
        _ if head.starts_with("Piskvorky ") => Kind::Psq,
        _ if head.starts_with(championship::SIGNATURE) => Kind::Championship,
        "sgf" | "sgfs" => Kind::Sgf,
        "psq" => Kind::Psq,
        "rec" => Kind::Rec,
        "sav" => Kind::Yixin,
        _ if csv::has_header(document) => Kind::Table,
        _ if list::begins(head) => Kind::List,
        _ => Kind::Unknown,
    }
}

/// [`Source::read`] for a file on disk.
pub fn read_file(
    path: &Path,
    asked: Option<Rules>,
    visit: impl FnMut(Result<ForeignGame>) -> Result<()>,
) -> Result<()> {
    Source::open(path)?.read(asked, visit)
}

impl Source {
    pub fn open(path: &Path) -> Result<Source> {
        Source::new(File::open(path).reading(path)?, path)
    }

    /// `path` only gives the source its name.
    pub fn new(mut source: impl Read + Send + 'static, path: &Path) -> Result<Source> {
        let mut start = Vec::new();
        source.by_ref().take(START_BYTES).read_to_end(&mut start).reading(path)?;
        if let Some(other) = FileKind::of(&start).filter(|&kind| kind != FileKind::Text) {
            let content = Content::Other(other);
            return Ok(Source { path: path.to_owned(), kind: Kind::Unknown, content });
        }
        let binary_kind = match ending(path).as_str() {
            ending if renlib::begins(&start, ending == "lib") => Some(Kind::RenLib),
            "pos" if yixin::is_binary(&start) => Some(Kind::Pos),
            _ => None,
        };
        let encoding = declared_encoding(&start).map(<[u8]>::to_vec);
        let whole = Cursor::new(start).chain(source);
        let (kind, content) = match binary_kind {
            Some(kind) => (kind, Content::Bytes(Box::new(whole))),
            None => {
                let text = Text::declaring(whole, encoding.as_deref()).reading(path)?;
                let document = Document::of_text(text, path)?;
                (kind_of_text(&document), Content::Text(document))
            }
        };
        Ok(Source { path: path.to_owned(), kind, content })
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Whether it is a CSV with these columns.
    pub fn has_columns(&self, required: &[&str]) -> bool {
        matches!(&self.content, Content::Text(text) if TableReader::has_header(text, required))
    }

    pub fn into_document(self) -> Result<Document> {
        match self.content {
            Content::Text(document) => Ok(document),
            _ => Err(Error::in_file(&self.path, "is not text")),
        }
    }

    /// The beginning of its text, if it is text.
    pub fn head(&self) -> &str {
        match &self.content {
            Content::Text(text) => text.head(),
            _ => "",
        }
    }

    /// For a file that is none of `kinds`.
    pub fn refusal(&self, kinds: &str) -> Error {
        let found = match &self.content {
            Content::Other(kind) => format!("is {kind}"),
            Content::Text(text) if !text.head().contains('\0') => match text.first_line() {
                Some(line) => format!("begins {:?}", excerpt(line, 60)),
                None => "is empty".to_owned(),
            },
            _ => "is not text".to_owned(),
        };
        Error::in_file(&self.path, format!("the file {found}. These can be read: {kinds}"))
    }

    /// Hands over the moves that reach the end of each game, line or study. Any fault ends the reading.
    pub fn read_positions(
        self,
        rules: Rules,
        mut visit: impl FnMut(ForeignGame) -> Result<()>,
    ) -> Result<()> {
        let path = self.path.clone();
        self.read_each_position(rules, |game| visit(game?.from_the_empty_board(&path)?))
    }

    /// The same with diagrams as they are, and with the fault of a position in its place.
    pub fn read_each_position(
        self,
        rules: Rules,
        mut visit: impl FnMut(Result<ForeignGame>) -> Result<()>,
    ) -> Result<()> {
        let path = self.path.clone();
        let mut count = 0;
        let mut visit = |game: Result<ForeignGame>| {
            count += 1;
            match count <= MOST_POSITIONS {
                true => visit(game),
                false => Err(Error::in_file(&path, "more positions than the limit of 10 million")),
            }
        };
        match self.kind {
            Kind::Table => csv::read_positions(self.into_document()?, rules, &mut visit),
            Kind::Sgf => sgf::read(self.into_document()?, Some(rules), Lines::All, &mut visit),
            _ => self.read(Some(rules), visit),
        }
    }

    /// Hands each game, or its fault, to `visit`. `asked` is the game, for files that do not say.
    pub fn read(
        self,
        asked: Option<Rules>,
        mut visit: impl FnMut(Result<ForeignGame>) -> Result<()>,
    ) -> Result<()> {
        let refusal = self.refusal(KINDS);
        let path = &self.path;
        match (self.kind, self.content) {
            (Kind::Unknown, _) | (_, Content::Other(_)) => Err(refusal),
            (Kind::Pos, Content::Bytes(bytes)) => visit(yixin::read_pos(bytes, path, asked)),
            (_, Content::Bytes(bytes)) => renlib::read(bytes, path, asked, &mut visit),
            (Kind::Table, Content::Text(text)) => csv::read(text, asked, &mut visit),
            (Kind::Psq, Content::Text(text)) => visit(piskvork::read_psq(text, asked)),
            (Kind::Rec, Content::Text(text)) => visit(piskvork::read_rec(text, asked)),
            (Kind::Sgf, Content::Text(text)) => sgf::read(text, asked, Lines::Main, &mut visit),
            (Kind::Championship, Content::Text(text)) => {
                championship::read(text, asked, &mut visit)
            }
            (Kind::RenjuNet, Content::Text(text)) => renjunet::read(text, asked, &mut visit),
            (Kind::PlayOk, Content::Text(text)) => tagged::read_playok(text, asked, &mut visit),
            (Kind::Pgn, _) => Err(Error::in_file(
                path,
                "of a PGN file only the results are read, by `inarow rate`",
            )),
            (Kind::Yixin, Content::Text(text)) => visit(yixin::read_sav(text, asked)),
            (_, Content::Text(text)) => list::read(text, asked, &mut visit),
        }
    }
}
