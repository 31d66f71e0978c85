use std::path::PathBuf;

use clap::Args;
use inarow_arena::{Ratings, Results};
use inarow_base::text::plain_name;
use inarow_base::text::table::markdown_text;
use inarow_base::{Error, Result};

use crate::console::{self, Format};

#[derive(Args)]
pub struct Arguments {
    /// Results in CSV or PGN, records of games, or folders of them, such as a tournament's
    #[arg(required = true)]
    paths: Vec<PathBuf>,

    /// The game, for records that do not name their rule
    #[arg(long)]
    game: Option<String>,

    /// The player at 0; or with =ELO, one of any number whose rating is known [default: table, or
    /// else the first one named]
    #[arg(long, value_name = "NAME[=ELO]")]
    anchor: Vec<String>,

    /// Fits without a first-move advantage
    #[arg(long)]
    no_advantage: bool,

    /// How to print the ratings; csv is the content of ratings.csv
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

const LARGEST_ELO: f64 = Ratings::LARGEST_ANCHOR;

/// An engine's name may itself end in `=` and a number, so a whole name wins.
fn anchor(text: &str, results: &Results) -> Result<(String, f64)> {
    let text = plain_name(text);
    let is_player = |name: &str| results.names().any(|known| known == name);
    let Some((name, elo)) = text.rsplit_once('=').filter(|_| !is_player(&text)) else {
        return Ok((text, 0.0));
    };
    match elo.trim().parse::<f64>() {
        Ok(elo) if elo.abs() <= LARGEST_ELO => Ok((name.trim().to_owned(), elo)),
        _ if is_player(name.trim()) => Err(Error::usage(format!(
            "the rating of the anchor {name:?} must be a number from -{LARGEST_ELO} to {LARGEST_ELO}, not {elo:?}"
        ))),
        _ => Ok((text, 0.0)),
    }
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let game = self.game.as_deref().map(str::parse).transpose()?;
        let results = Results::read_all(&self.paths, game)?;
        let anchors = self.anchor.iter().map(|text| anchor(text, &results));
        let anchors: Vec<_> = anchors.collect::<Result<_>>()?;
        let anchors: Vec<_> = anchors.iter().map(|(name, elo)| (name.as_str(), *elo)).collect();
        let ratings = Ratings::fit_anchored(&results, &anchors, !self.no_advantage)?;
        for warning in [results.warnings(), ratings.warnings()].concat() {
            log::warn!("{warning}");
        }
        match self.format {
            Format::Csv => console::print(&ratings.data_table().csv()),
            Format::Latex => console::print(&ratings.standings().latex()),
            Format::Json => console::print_json(&ratings),
            Format::Table => {
                console::print(&format!("{}\n{}\n", ratings, ratings.notes().join("\n")))
            }
            Format::Markdown => {
                let notes = [ratings.warnings(), ratings.notes()].concat();
                let notes = notes.iter().map(|note| format!("- {}\n", markdown_text(note)));
                console::print(&format!("{}\n{}", ratings.markdown(), notes.collect::<String>()))
            }
        }
    }
}
