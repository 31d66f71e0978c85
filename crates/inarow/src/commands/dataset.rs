use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use inarow_base::text::grouped;
use inarow_base::text::table::{Table, text_cell};
use inarow_base::{Error, Result};
use inarow_data::store::files::check_new;
use inarow_data::{Dataset, Info, export, records};

use super::arguments::Paths;
use crate::console::{self, Format};
use crate::ctrl_c::CANCEL;

#[derive(Subcommand)]
pub enum Command {
    /// Count games, positions, lengths, results and openings
    Info {
        #[command(flatten)]
        paths: Paths,
        /// How to print the summary
        #[arg(long, value_enum, default_value = "table")]
        format: Format,
    },
    /// Check every checksum and replay every game
    Verify(Paths),
    /// Write NumPy arrays, CSV, SGF or .psq files
    Export(Export),
    /// Make a dataset from CSV, SGF, .psq, .rec, .sav, .pos, RenjuNet and PlayOK files
    Import(Import),
    /// Copy games, with the policies and values of another engine
    Relabel(super::relabel::Arguments),
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Layout {
    /// A folder of parts, each a set of .npy files that can be memory-mapped
    Npy,
    /// One compressed NumPy archive
    Npz,
    /// CSV, a row for each position
    Csv,
    /// CSV, a row for each game
    Games,
    /// One SGF collection
    Sgf,
    /// A folder with a Piskvork file for each game
    Psq,
}

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    paths: Paths,

    /// The file or folder to write, which must be new
    #[arg(long, value_name = "PATH")]
    out: PathBuf,

    /// [default: by the ending .npz, .csv or .sgf, and otherwise npy]
    #[arg(long, value_enum)]
    format: Option<Layout>,

    /// Writes every position in each of the board's orientations
    #[arg(long)]
    symmetries: bool,

    /// Positions in each npy part
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = clap::value_parser!(u64).range(1..))]
    part_rows: u64,
}

#[derive(Args)]
pub struct Import {
    /// Files, or folders of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,

    /// The dataset's folder, which must be new
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// The game, for files that do not say
    #[arg(long)]
    game: Option<String>,

    /// Leaves out games that cannot be read, and names them
    #[arg(long)]
    skip_damaged: bool,
}

fn info(dataset: &Dataset, format: Format) -> Result<()> {
    let info = Info::of(dataset)?;
    if format == Format::Json {
        return console::print_json(&info);
    }
    let share = |part: u64, whole: u64| {
        format!("{} ({:.1}%)", grouped(part), 100.0 * part as f64 / whole.max(1) as f64)
    };
    let about = if info.distinct_is_estimate { "about " } else { "" };
    let mut table = Table::new(["game", &info.game]);
    let rows = [
        ("shards", grouped(info.shards as u64)),
        ("games", grouped(info.games)),
        ("positions", grouped(info.positions)),
        ("distinct positions", about.to_owned() + &share(info.distinct_positions, info.positions)),
        (
            "length",
            format!(
                "{} to {}, median {}, mean {:.1}",
                info.shortest, info.longest, info.median_length, info.mean_length
            ),
        ),
        ("first player wins", share(info.first_wins, info.games)),
        ("second player wins", share(info.second_wins, info.games)),
        ("draws", share(info.draws, info.games)),
    ];
    rows.into_iter().for_each(|(name, value)| table.push([name.to_owned(), value]));
    for (moves, games) in &info.commonest_openings {
        table.push([format!("opening {moves}"), share(*games, info.games)]);
    }
    for (role, engines) in [("engine", &info.engines), ("labelled by", &info.labellers)] {
        for (engine, games) in engines.iter().take(10) {
            let games = share(*games, info.games);
            table.push([role.to_owned(), format!("{}: {games}", text_cell(engine))]);
        }
    }
    console::print_table(&table, format)
}

fn verify(dataset: &Dataset) -> Result<()> {
    let mut games = 0;
    let mut damaged = 0;
    let shards = dataset.shards().len();
    let bar = console::bar(shards as u64, "shards");
    for shard in bar.wrap_iter(dataset.shards().iter()) {
        let count = |_| {
            games += 1;
            Ok(())
        };
        match dataset.read_shard(shard, count) {
            Err(damage @ (Error::Input { .. } | Error::Io { .. })) => {
                damaged += 1;
                bar.suspend(|| console::note(&damage.to_string()));
            }
            other => other?,
        }
    }
    match damaged {
        0 => console::print(&format!(
            "OK: {} games in {} shards\n",
            grouped(games),
            grouped(shards as u64)
        )),
        _ => Err(Error::failed(format!("{damaged} of {shards} shards cannot be used"))),
    }
}

impl Export {
    fn run(self) -> Result<()> {
        let dataset = self.paths.open()?;
        let out = &self.out;
        let by_ending =
            out.extension().and_then(|ending| Layout::from_str(ending.to_str()?, true).ok());
        let layout = self.format.or(by_ending).unwrap_or(Layout::Npy);
        let of_games = matches!(layout, Layout::Games | Layout::Sgf | Layout::Psq);
        if of_games && self.symmetries {
            return Err(Error::usage("--symmetries is for the formats npy, npz and csv"));
        }
        check_new(out)?;
        let rows = match layout {
            Layout::Npy => export::to_npy_parts(&dataset, out, self.symmetries, self.part_rows),
            Layout::Npz => export::to_npz(&dataset, out, self.symmetries),
            Layout::Csv => export::to_positions_csv(&dataset, out, self.symmetries),
            Layout::Games => export::to_games_csv(&dataset, out),
            Layout::Sgf => export::to_sgf(&dataset, out),
            Layout::Psq => export::to_psq_folder(&dataset, out),
        }?;
        console::print(&format!(
            "Wrote {} {} to {}\n",
            grouped(rows),
            if of_games { "games" } else { "positions" },
            out.display()
        ))
    }
}

impl Import {
    fn run(self) -> Result<()> {
        let asked = self.game.as_deref().map(str::parse).transpose()?;
        let done = records::import(&self.paths, asked, &self.out, &CANCEL, |fault| {
            if !self.skip_damaged {
                return Err(Error::failed(format!("{fault}; --skip-damaged imports the rest")));
            }
            log::warn!("skipped {fault}");
            Ok(())
        })?;
        let game = done.rules.map(String::from).unwrap_or_default();
        let skipped = done.skipped;
        console::print(&format!(
            "Imported {} games of {game} into {}, and skipped {skipped}\n",
            grouped(done.games),
            self.out.display()
        ))
    }
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Command::Info { paths, format } => info(&paths.open()?, format),
            Command::Verify(paths) => verify(&paths.open()?),
            Command::Export(export) => export.run(),
            Command::Import(import) => import.run(),
            Command::Relabel(arguments) => arguments.run(),
        }
    }
}
