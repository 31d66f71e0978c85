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

/// Rows under a header, to print as CSV, Markdown or LaTeX, or for a terminal.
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

    /// A `tabular`, which needs no package.
    pub fn latex(&self) -> String {
        let line = |row: &Vec<String>| {
            let cells: Vec<_> = row.iter().map(|cell| latex_text(unguarded(cell))).collect();
            cells.join(" & ") + " \\\\\n"
        };
        let align = |column| if self.is_numeric(column) { 'r' } else { 'l' };
        let columns: String = (0..self.header.len()).map(align).collect();
        let header = line(&self.header);
        let rows: String = self.rows.iter().map(line).collect();
        format!(
            "\\begin{{tabular}}{{{columns}}}\n\\hline\n{header}\\hline\n{rows}\\hline\n\\end{{tabular}}\n"
        )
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

fn latex_text(text: &str) -> String {
    let escape = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        // At the start of a row, these would be read as part of the line break before it.
        '[' | '*' => format!("{{{c}}}"),
        '<' | '>' | '|' => format!("${c}$"),
        '\\' => r"\textbackslash{}".to_owned(),
        '^' => r"\textasciicircum{}".to_owned(),
        '~' => r"$\sim$".to_owned(),
        '±' => r"$\pm$".to_owned(),
        '≥' => r"$\geq$".to_owned(),
        '≤' => r"$\leq$".to_owned(),
        _ => c.to_string(),
    };
    excerpt(text, usize::MAX).chars().map(escape).collect()
}

/// `text` with everything that Markdown would act on escaped.
pub fn markdown_text(text: &str) -> String {
    let plain = excerpt(text, usize::MAX);
    let escape = |c: char| "\\`*_[]<>|~&!#$".contains(c).then_some('\\');
    plain.chars().flat_map(|c| escape(c).into_iter().chain([c])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_in_latex() {
        let mut table = Table::new(["name", "errors, %"]);
        table.push([text_cell(r"=[a_b]&\input{x}"), "≥ 1 ± 2".to_owned()]);
        let expected = r"\begin{tabular}{lr}
\hline
name & errors, \% \\
\hline
={[}a\_b]\&\textbackslash{}input\{x\} & $\geq$ 1 $\pm$ 2 \\
\hline
\end{tabular}
";
        assert_eq!(table.latex(), expected);
    }
}
