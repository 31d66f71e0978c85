use inarow_base::text::table::Table;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::report::Chart;

/// On a narrow screen, each row of a wider table becomes a block with its own labels.
const COLUMNS_ON_A_PHONE: usize = 3;

/// A page built section by section. All text given to it stays text.
pub struct Page {
    title: String,
    body: Vec<Markup>,
}

pub(crate) fn table(table: &Table) -> Markup {
    let numeric: Vec<_> =
        (0..table.header().len()).map(|column| table.is_numeric(column)).collect();
    let columns = || table.header().iter().zip(&numeric);
    let is_wide = table.header().len() > COLUMNS_ON_A_PHONE;
    html! { .scroll { table.wide[is_wide] {
        tr { @for (name, &right) in columns() { th.figure[right] { (name) } } }
        @for row in table.rows() { tr { @for (cell, (name, &right)) in row.iter().zip(columns()) {
            td.figure[right] data-name=[is_wide.then_some(name)] { (cell) }
        } } }
    } } }
}

pub(crate) fn notes(notes: &[impl AsRef<str>]) -> Markup {
    html! { @for note in notes { p.note { (note.as_ref()) } } }
}

pub(crate) fn charts(charts: &[Chart]) -> Markup {
    html! { .grid { @for chart in charts { figure { (PreEscaped(chart.svg())) } } } }
}

impl Page {
    pub fn new(title: &str, subtitle: &str) -> Page {
        Page { title: title.to_owned(), body: vec![html! { h1 { (title) } p.note { (subtitle) } }] }
    }

    pub(crate) fn section(&mut self, heading: &str, content: Markup) {
        self.body.push(html! { section { h2 { (heading) } (content) } });
    }

    /// Headline figures, each with its label.
    pub fn tiles(&mut self, tiles: &[(String, String)]) {
        self.body.push(
            html! { .tiles { @for (figure, label) in tiles { .tile { b { (figure) } (label) } } } },
        );
    }

    /// The one sentence that a reader came for.
    pub fn verdict(&mut self, text: &str) {
        self.body.push(html! { p.verdict { (text) } });
    }

    pub fn warning(&mut self, text: &str) {
        self.body.push(html! { p.warning { (text) } });
    }

    pub fn table(&mut self, heading: &str, rows: &Table, note: &str) {
        self.section(heading, html! { (table(rows)) p.note { (note) } });
    }

    pub fn charts(&mut self, heading: &str, figures: &[Chart], note: &str) {
        self.section(heading, html! { (charts(figures)) p.note { (note) } });
    }

    pub fn code(&mut self, heading: &str, text: &str) {
        self.section(heading, html! { pre { (text) } });
    }

    pub fn html(&self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) }
                    link rel="icon" href="data:,";
                    style { (PreEscaped(include_str!("../../assets/report.css"))) }
                }
                body { main {
                    @for part in &self.body { (part) }
                    p.note { "Made by inarow " (inarow_base::VERSION) "." }
                } }
            }
        };
        page.into_string()
    }
}
