//! Tables in which users' text stays text.

use std::io::{self, Write};

use crate::text::excerpt;

const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

fn needs_guard(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(FORMULA_STARTS)
}

/// Users' text as a cell that no spreadsheet runs as a formula.
pub fn text_cell(text: &str) -> String {
    if needs_guard(text) { format!("'{text}") } else { text.to_owned() }
}

/// The text that `text_cell` made this cell of.
pub fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell)
}

/// Writes one CSV row.
pub fn write_row<S: AsRef<str>>(
    out: impl Write,
    cells: impl IntoIterator<Item = S>,
) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
    cells.into_iter().try_for_each(|cell| writer.write_field(cell.as_ref()))?;
    writer.write_record(None::<&[u8]>)?;
    { out }.write_all(&writer.into_inner().map_err(|error| error.into_error())?)
}

/// Rows under a header, to print as CSV, as Markdown or for a terminal.
#[derive(Debug, Clone)]
pub struct Table {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new<S: ToString>(header: impl IntoIterator<Item = S>) -> Table {
        Table {
            header: header.into_iter().map(|name| name.to_string()).collect(),
            rows: Vec::new(),
        }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = String>) {
        self.rows.push(row.into_iter().collect());
    }

    pub fn header(&self) -> &[String] {
        &self.header
    }

    pub fn rows(&self) -> &[Vec<String>] {
        &self.rows
    }

    /// Whether the column holds figures, which are aligned to the right.
    pub fn is_numeric(&self, column: usize) -> bool {
        let is_figure = |cell: &str| cell.chars().all(|c| !c.is_alphabetic());
        self.rows.iter().all(|row| row.get(column).is_none_or(|cell| is_figure(cell)))
    }

    /// Cells are written as they are: pass users' text through `text_cell`.
    pub fn csv(&self) -> String {
        let mut bytes = Vec::new();
        for row in std::iter::once(&self.header).chain(&self.rows) {
            write_row(&mut bytes, row).expect("writing to memory cannot fail");
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }

    pub fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let escaped =
            |row: &Vec<String>| line(row.iter().map(|cell| markdown_text(cell)).collect());
        let rule =
            (0..self.header.len()).map(|c| if self.is_numeric(c) { "--:" } else { "---" }.into());
        escaped(&self.header)
            + &line(rule.collect())
            + &self.rows.iter().map(escaped).collect::<String>()
    }

    pub fn terminal(&self) -> String {
        let mut table = comfy_table::Table::new();
        table.load_preset(comfy_table::presets::NOTHING);
        for row in std::iter::once(&self.header).chain(&self.rows) {
            table.add_row(row.iter().map(|cell| excerpt(cell, usize::MAX)));
        }
        for (at, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2));
            if self.is_numeric(at) {
                column.set_cell_alignment(comfy_table::CellAlignment::Right);
            }
        }
        table.trim_fmt() + "\n"
    }
}

/// `text` with everything that Markdown would act on escaped.
pub fn markdown_text(text: &str) -> String {
    let plain = excerpt(text, usize::MAX);
    let escape = |c: char| "\\`*_[]<>|~&!#$".contains(c).then_some('\\');
    plain.chars().flat_map(|c| escape(c).into_iter().chain([c])).collect()
}
