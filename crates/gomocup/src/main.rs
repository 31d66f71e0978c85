//! `pbrain-inarow`: any of our engines over the Gomocup protocol, without libtorch.

use std::process::ExitCode;

use clap::Parser;
use inarow_base::text::content_lines;
use inarow_base::{Error, IoContext, Result};
use inarow_data::store::read;
use inarow_engines::Registry;
use inarow_game::Rules;

/// Plays Gomoku, Renju and Caro over the Gomocup protocol, on standard input and output.
#[derive(Parser)]
#[command(name = "pbrain-inarow", version)]
struct Arguments {
    /// The engine, such as alphabeta or net:model=PATH. Without this it is the first line of the
    /// file NAME.engine beside the program, or else net.
    #[arg(long)]
    engine: Option<String>,

    /// Yixin-Board passes this on Windows.
    #[arg(long, hide = true)]
    force_utf8: bool,
}

/// Managers pass no arguments and choose the working folder, so the choice, and any relative path
/// in it, is kept beside the program.
fn engine_beside_program() -> Result<Option<String>> {
    let Some(path) = std::env::current_exe()
        .ok()
        .map(|path| path.with_extension("engine"))
        .filter(|path| path.exists())
    else {
        return Ok(None);
    };
    std::env::set_current_dir(inarow_data::store::files::parent(&path)).reading(&path)?;
    Ok(content_lines(&read::text(&path, 1)?).next().map(|(_, line)| line.to_owned()))
}

fn run(arguments: Arguments) -> Result<()> {
    let chosen = arguments.engine.map_or_else(engine_beside_program, |engine| Ok(Some(engine)))?;
    let registry = Registry::standard();
    if let Some(engine) = &chosen {
        registry.prepare(engine, Rules::GOMOKU)?;
    }
    let engine = chosen.as_deref().unwrap_or("net");
    inarow_gomocup::serve(&registry, engine, std::io::stdin(), std::io::stdout())
        .map_err(Error::failed)
}

fn main() -> ExitCode {
    let Err(error) = run(Arguments::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::from(error.exit_code())
}
