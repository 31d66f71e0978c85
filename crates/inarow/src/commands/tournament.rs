use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use inarow_arena::tournament::{Config, Tournament};
use inarow_base::settings::to_toml;
use inarow_base::{Error, Result};
use inarow_data::store::files;
use inarow_lab::report::TournamentReport;
use serde::Serialize;
use serde_json::json;

use super::arguments::Controls;
use crate::console::{self, Format};
use crate::ctrl_c::{self, CANCEL};

#[derive(Args)]
pub struct Arguments {
    /// A TOML file whose keys are these flags' names, with a list `engines`; flags win over it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// An engine; give at least two. With --config they are added to the file's
    #[arg(long)]
    engine: Vec<String>,

    /// The tournament's folder; what is left out is as it records, and more engines or games add to it
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    #[command(flatten)]
    settings: Settings,

    /// Also writes the games to games.sgf
    #[arg(long)]
    sgf: bool,

    /// How to print the result
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

/// The flags that are keys of a config file.
#[derive(Args, Serialize)]
struct Settings {
    /// The game, such as gomoku or connect4
    #[arg(long, required_unless_present = "config")]
    game: Option<String>,

    /// Games for each pairing, an even number [default: 100; under SPRT at most 100000]
    #[arg(long, value_name = "N")]
    games: Option<usize>,

    /// The first engine plays all the others, and they do not meet
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    gauntlet: Option<bool>,

    /// A list of openings, or renju26 [default: generated, varied and even]
    #[arg(long, value_name = "FILE")]
    openings: Option<String>,

    /// The engines make each opening themselves: swap, swap2, rif, yamaguchi, soosyrv8 or taraguchi10
    #[arg(long, value_name = "RULE", conflicts_with = "openings")]
    opening_rule: Option<String>,

    #[command(flatten)]
    #[serde(flatten)]
    controls: Controls,

    /// Tests whether the first of two engines leads by ELO1 rather than ELO0, and stops when it knows
    #[arg(long, value_name = "ELO0,ELO1", value_delimiter = ',', allow_hyphen_values = true)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sprt: Vec<f64>,

    /// SPRT's chance of accepting ELO1 wrongly [default: 0.05]
    #[arg(long, value_name = "RATE")]
    alpha: Option<f64>,

    /// SPRT's chance of accepting ELO0 wrongly [default: 0.05]
    #[arg(long, value_name = "RATE")]
    beta: Option<f64>,

    /// The engine at 0 [default: table, or else the first]
    #[arg(long, value_name = "NAME")]
    anchor: Option<String>,

    /// Rates without a first-move advantage
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[serde(skip)]
    no_advantage: Option<bool>,

    /// Without clocks, the same seed gives the same games [default: 0]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    seed: Option<u64>,
}

/// The command that plays `config` from nothing.
fn command_for(config: &Config, out: &std::path::Path) -> String {
    let mut words = Vec::from(["inarow", "tournament", "--game"].map(String::from));
    words.push(config.game.to_string());
    words.extend(config.engines.iter().flat_map(|engine| ["--engine".to_owned(), engine.clone()]));
    let [own, usual] =
        [config, &Config::default()].map(|config| serde_json::to_value(config).unwrap_or_default());
    for (key, value) in
        own.as_object().into_iter().flatten().filter(|(key, value)| usual[key] != **value)
    {
        let flag = format!("--{}", key.replace('_', "-"));
        match key.as_str() {
            "game" | "engines" => {}
            "alpha" | "beta" if config.sprt.is_empty() => {}
            "gauntlet" => words.push(flag),
            "advantage" => words.push("--no-advantage".to_owned()),
            "sprt" => words.push(format!("{flag}={},{}", value[0], value[1])),
            _ => {
                words.extend([flag, value.as_str().map_or_else(|| value.to_string(), String::from)])
            }
        }
    }
    console::command_line(words.into_iter().chain(["--out".to_owned(), out.display().to_string()]))
}

impl Arguments {
    fn config(&self) -> Result<Config> {
        let Settings { games, no_advantage, alpha, beta, .. } = self.settings;
        if games == Some(0) {
            return Err(Error::usage("--games must be at least 2"));
        }
        let mut overrides: Vec<_> = to_toml(&self.settings)?.lines().map(String::from).collect();
        overrides.extend(no_advantage.map(|is_off| format!("advantage={}", !is_off)));
        let config = Config::read(&self.out, self.config.as_deref(), &overrides, &self.engine)?;
        if alpha.or(beta).is_some() && config.sprt.is_empty() {
            return Err(Error::usage("--alpha and --beta would do nothing: they need --sprt"));
        }
        Ok(config)
    }

    fn play(tournament: &mut Tournament) -> Result<()> {
        let bar = console::bar(tournament.games_left() as u64, "games");
        let mut last_line = Instant::now();
        tournament.play(&CANCEL, |sprt| {
            bar.inc(2);
            if let Some(state) = sprt {
                let line = format!(
                    "pairs {:?}  LLR {:.2} ({:.2}, {:.2})",
                    state.pentanomial.0, state.llr, state.lower, state.upper
                );
                if bar.is_hidden() && last_line.elapsed() > Duration::from_secs(2) {
                    last_line = Instant::now();
                    console::note(&line);
                }
                bar.set_message(line);
            }
        })
    }

    pub fn run(self) -> Result<()> {
        let mut tournament = Tournament::open(&self.config()?, &ctrl_c::registry(), &self.out)?;
        let config = tournament.config().clone();
        files::publish(&self.out.join("config.toml"), to_toml(&config)?)?;
        let earlier = tournament.ledger().pairs().len();
        if earlier > 0 {
            console::note(&format!("{} games have been played already.", 2 * earlier));
        }
        // Whatever ends the play, the games so far get their report.
        let played = Arguments::play(&mut tournament);
        let ratings = tournament.publish()?;
        let command = command_for(&config, &self.out);
        let report = TournamentReport::new(&tournament, &ratings, &command);
        report.publish(&self.out)?;
        if self.sgf {
            files::publish(&self.out.join("games.sgf"), tournament.ledger().sgf(config.game)?)?;
        }
        played?;
        report.warnings().iter().for_each(|warning| log::warn!("{warning}"));
        match self.format {
            Format::Table => console::print(&report.terminal())?,
            Format::Markdown => console::print(&report.markdown())?,
            Format::Latex => console::print(&ratings.standings().latex())?,
            Format::Csv => console::print(&ratings.data_table().csv())?,
            Format::Json => {
                console::print_json(&json!({ "ratings": ratings, "sprt": tournament.sprt() }))?
            }
        }
        console::note(&format!("Report: {}", self.out.join("report.html").display()));
        Ok(())
    }
}
