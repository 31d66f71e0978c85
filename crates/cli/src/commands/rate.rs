use std::path::PathBuf;

use clap::Args;
use inarow_arena::{Ratings, Results};
use inarow_base::Result;
use inarow_text::table::markdown_text;

use crate::console::{self, Format};

#[derive(Args)]
pub struct Arguments {
    /// A CSV file, or a folder that holds games.csv
    file: PathBuf,

    /// The player at 0 [default: table, or else the first one named]
    #[arg(long, value_name = "NAME")]
    anchor: Option<String>,

    /// Fits without a first-move advantage
    #[arg(long)]
    no_advantage: bool,

    /// How to print the ratings; csv is the content of ratings.csv
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let results = Results::read(&if self.file.is_dir() {
            self.file.join("games.csv")
        } else {
            self.file
        })?;
        let ratings = Ratings::fit(&results, self.anchor.as_deref(), !self.no_advantage)?;
        for [one, other] in results.look_alikes() {
            console::note(&format!(
                "warning: {one:?} and {other:?} differ only in letter case, and are rated as two players"
            ));
        }
        ratings.warnings().iter().for_each(|warning| console::note(&format!("warning: {warning}")));
        match self.format {
            Format::Csv => console::print(&ratings.data_table().csv()),
            Format::Json => console::print_json(&ratings),
            Format::Table => {
                console::print(&format!("{}\n{}\n", ratings, ratings.notes().join("\n")))
            }
            Format::Markdown => {
                let notes = [ratings.warnings(), ratings.notes()]
                    .concat()
                    .into_iter()
                    .map(|note| format!("- {}\n", markdown_text(&note)));
                console::print(&format!(
                    "{}\n{}",
                    ratings.standings().markdown(),
                    notes.collect::<String>()
                ))
            }
        }
    }
}
