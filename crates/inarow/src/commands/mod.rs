//! One module for each command: its arguments, and what it prints.

mod accuracy;
mod analyze;
mod arguments;
mod bench;
mod book;
mod dataset;
mod device;
mod doctor;
mod engines;
#[cfg(feature = "torch")]
mod learning;
mod manual;
mod model;
mod model_card;
mod openings;
mod perft;
mod play;
mod positions;
mod prove;
mod rate;
mod relabel;
mod review;
mod run;
mod selfplay;
mod serve;
mod settings;
mod slurm;
mod solve;
mod sweep;
mod tournament;
mod train;
mod tune;

use clap::Subcommand;
use inarow_base::Result;

#[derive(Subcommand)]
pub enum Command {
    /// Learn a game from scratch: self-play, training and rating, with a report
    Run(run::Arguments),
    /// Compare settings of a run over several seeds, at equal cost
    Sweep(sweep::Arguments),
    /// Play and analyse in a browser
    Serve(serve::Arguments),
    /// Play against an engine in the terminal
    Play(play::Arguments),
    /// Let an engine play itself, and save the games as a dataset
    Selfplay(selfplay::Arguments),
    /// Train a net on datasets
    Train(train::Arguments),
    /// Describe, check, export, import and relabel datasets
    #[command(subcommand)]
    Dataset(dataset::Command),
    /// Describe and export models
    #[command(subcommand)]
    Model(model::Command),
    /// Play engines against each other, with ratings and a report
    Tournament(tournament::Arguments),
    /// Find the best values of an engine's numeric options, by games
    Tune(tune::Arguments),
    /// Rate the players of a file of results or games
    Rate(rate::Arguments),
    /// Write a list of varied, even openings
    Openings(openings::Arguments),
    /// Show what an engine thinks of positions
    Analyze(analyze::Arguments),
    /// Look for a forced win, by fours or by threats
    Prove(prove::Arguments),
    /// Go through a game, and mark its mistakes and its missed and allowed wins
    Review(review::Arguments),
    /// Measure an engine's error rate on solved positions, or on forced wins
    Accuracy(accuracy::Arguments),
    /// Find the exact score of every move in a small game, or at five in a row the moves that force a win
    Solve(solve::Arguments),
    /// Build an opening book from datasets
    Book(book::Arguments),
    /// List the engines with their options and defaults
    Engines(engines::Arguments),
    /// List the settings of a run with their values, ranges and meanings
    Settings(settings::Arguments),
    /// Count the move sequences of a given length
    Perft(perft::Arguments),
    /// Measure the speed of inference, search and training
    Bench(bench::Arguments),
    /// Check the CPU path, threads, libtorch and CUDA
    Doctor(doctor::Arguments),
    /// Print a script that completes these commands in a shell
    Completions(manual::Completions),
    /// Write the man pages
    Man(manual::Man),
}

impl Command {
    /// Whether it watches for Ctrl-C, to leave its files in order. The others just end.
    pub fn stops_cleanly(&self) -> bool {
        !matches!(self, Command::Perft(_) | Command::Bench(_) | Command::Rate(_) | Command::Play(_))
    }

    /// Whether it keeps its finished work, and goes on from that when it is given again.
    pub fn goes_on(&self) -> bool {
        use Command::{Dataset, Run, Selfplay, Sweep, Tournament, Train, Tune};
        matches!(self, Run(_) | Selfplay(_) | Train(_) | Tournament(_) | Tune(_) | Sweep(_))
            || matches!(self, Dataset(dataset::Command::Relabel(_)))
    }

    pub fn run(self) -> Result<()> {
        match self {
            Command::Run(arguments) => arguments.run(),
            Command::Selfplay(arguments) => arguments.run(),
            Command::Train(arguments) => arguments.run(),
            Command::Dataset(command) => command.run(),
            Command::Model(command) => command.run(),
            Command::Tournament(arguments) => arguments.run(),
            Command::Tune(arguments) => arguments.run(),
            Command::Rate(arguments) => arguments.run(),
            Command::Openings(arguments) => arguments.run(),
            Command::Analyze(arguments) => arguments.run(),
            Command::Prove(arguments) => arguments.run(),
            Command::Review(arguments) => arguments.run(),
            Command::Accuracy(arguments) => arguments.run(),
            Command::Solve(arguments) => arguments.run(),
            Command::Book(arguments) => arguments.run(),
            Command::Engines(arguments) => arguments.run(),
            Command::Settings(arguments) => arguments.run(),
            Command::Perft(arguments) => arguments.run(),
            Command::Bench(arguments) => arguments.run(),
            Command::Sweep(arguments) => arguments.run(),
            Command::Serve(arguments) => arguments.run(),
            Command::Play(arguments) => arguments.run(),
            Command::Doctor(arguments) => arguments.run(),
            Command::Completions(arguments) => arguments.run(),
            Command::Man(arguments) => arguments.run(),
        }
    }
}
