//! Finding a table's header among its first lines.

const HEADER_WITHIN_LINES: usize = 20;
const DELIMITERS: [u8; 4] = *b",;\t|";

pub(super) struct Header {
    /// From 1.
    pub line: u64,
    pub delimiter: u8,
    pub names: Vec<String>,
}

pub(super) fn csv_reader<R: std::io::Read>(delimiter: u8, source: R) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(source)
}

pub(super) fn column_key(name: &str) -> String {
    name.trim_matches(|c: char| c.is_whitespace() || "\u{feff}#\"".contains(c)).to_lowercase()
}

fn cells(line: &str, delimiter: u8) -> csv::StringRecord {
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

    pub fn find(head: &str, required: &[&str]) -> Option<Header> {
        (1..).zip(head.lines().take(HEADER_WITHIN_LINES)).find_map(|(line, text)| {
            let header = Header::parse(line, text, required)?;
            (!is_comment(text) || header.is_more_than_a_comment(head)).then_some(header)
        })
    }
}
