//! Results go to stdout, and progress to stderr.

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use clap::ValueEnum;
use inarow_base::text::excerpt;
use inarow_base::text::table::Table;
use inarow_base::{Error, IoContext, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use serde_json::Value as Json;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Markdown,
    Latex,
    Json,
}

pub fn print(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        // A reader such as `head` has all it wants.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.writing(Path::new("the output")),
    }
}

/// One line of JSON.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(&(serde_json::to_string(value).map_err(Error::failed)? + "\n"))
}

/// As JSON, a table is one object a row, with numbers where a whole column holds them.
pub fn print_table(table: &Table, format: Format) -> Result<()> {
    match format {
        Format::Table => print(&table.terminal()),
        Format::Csv => print(&table.csv()),
        Format::Markdown => print(&table.markdown()),
        Format::Latex => print(&table.latex()),
        Format::Json => table.rows().iter().try_for_each(|row| {
            let value = |(column, cell): (usize, &String)| match cell.parse() {
                Ok(number) if table.is_numeric(column) => Json::Number(number),
                _ => cell.as_str().into(),
            };
            print_json(&Json::from_iter(
                table.header().iter().zip(row.iter().enumerate().map(value)),
            ))
        }),
    }
}

/// One line on stderr.
pub fn note(line: &str) {
    // There is nowhere left to report a failure.
    let _ = writeln!(std::io::stderr(), "{}", excerpt(line, 4000));
}

struct Warnings;

impl log::Log for Warnings {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("inarow")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            note(&format!("warning: {}", record.args()));
        }
    }

    fn flush(&self) {}
}

/// Sends the library's warnings to stderr.
pub fn show_warnings() {
    if log::set_logger(&Warnings).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
}

/// A bar with the time left, which shows only on a terminal. `counter` is the part of the template
/// that tells how much is done.
pub fn bar_with(length: u64, counter: &str) -> ProgressBar {
    let template = format!("{{bar:30.cyan/blue}} {counter}, {{eta}} left  {{wide_msg}}");
    let style =
        ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(250));
    }
    bar
}

pub fn bar(length: u64, unit: &str) -> ProgressBar {
    bar_with(length, &format!("{{human_pos}}/{{human_len}} {unit}"))
}

/// Words as a shell would need them typed.
pub fn command_line<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:=,+".contains(c);
    let quote = |word: &str| match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_owned(),
        false => shlex::try_quote(word).unwrap_or_default().into_owned(),
    };
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}
