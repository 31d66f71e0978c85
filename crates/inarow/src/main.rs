//! The `inarow` command.

mod commands;
mod console;
mod ctrl_c;

use clap::Parser;
use inarow_base::{Error, Result};

/// It replaces libtorch's `malloc` too. The system's gives each large tensor fresh pages.
#[cfg(feature = "torch")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// AlphaZero-style research on k-in-a-row games: self-play, training, tournaments and analysis.
#[derive(Parser)]
#[command(
    name = "inarow",
    version,
    after_help = "\
A game is tictactoe, connect4, gomoku or renju, with options such as gomoku:size=20,rule=standard,
or mnk:width=6,height=5,k=4. `inarow engines` lists the engines.

To begin: inarow run connect4 --minutes 1 --out runs/first"
)]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,

    /// Threads to work on; results do not depend on it [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

fn run(arguments: Arguments) -> Result<()> {
    if !matches!(arguments.command, commands::Command::Doctor(_)) {
        inarow_net::CpuPath::from_environment().map_err(Error::usage)?;
    }
    if arguments.command.stops_cleanly() {
        ctrl_c::watch()?;
    }
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(arguments.threads.map_or(0, usize::from));
    pool.use_current_thread().build_global().map_err(Error::failed)?;
    arguments.command.run()
}

fn exit_code() -> i32 {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(help_or_mistake) => {
            // There is nowhere left to report a failure.
            let _ = help_or_mistake.print();
            return help_or_mistake.exit_code();
        }
    };
    console::show_warnings();
    let goes_on = arguments.command.goes_on();
    let Err(error) = run(arguments) else { return 0 };
    match error {
        Error::Interrupted if goes_on => {
            console::note("Stopped. Finished work is saved, and the same command goes on from it.")
        }
        Error::Interrupted => console::note("Stopped. The same command begins anew."),
        _ => console::note(&format!("error: {error}")),
    }
    error.exit_code().into()
}

fn main() {
    let code = exit_code();
    let _ = std::io::Write::flush(&mut std::io::stdout());
    // This skips libtorch's destructors, which take 0.4 s to undo what the system frees anyway.
    signal_hook::low_level::exit(code)
}
