use std::path::PathBuf;

use clap::Args;
use inarow_support::Result;

#[derive(Args)]
#[cfg_attr(not(feature = "torch"), allow(dead_code))]
pub struct Arguments {
    /// A preset (tictactoe, connect4, gomoku, renju) or a TOML file
    #[arg(value_name = "PRESET_OR_TOML")]
    source: String,

    /// The run's folder; the same command goes on where it stopped
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// Wall time for everything, earlier sittings included; may be a fraction
    #[arg(long, value_name = "M")]
    minutes: Option<f64>,

    /// Generations in all; without --minutes the run repeats exactly
    #[arg(long, value_name = "N")]
    generations: Option<u64>,

    /// Changes one setting, such as net.channels=48
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,

    /// The same as --set seed=N
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

#[cfg(not(feature = "torch"))]
impl Arguments {
    pub fn run(self) -> Result<()> {
        super::needs_libtorch("run")
    }
}

#[cfg(feature = "torch")]
impl Arguments {
    /// Without the folders and threads, which change nothing that is learned.
    fn command(&self) -> String {
        let source =
            std::path::Path::new(&self.source).file_name().unwrap_or_default().to_string_lossy();
        let mut words = vec!["inarow".to_owned(), "run".to_owned(), source.into_owned()];
        let flags = [
            ("--minutes", self.minutes.map(|m| m.to_string())),
            ("--generations", self.generations.map(|n| n.to_string())),
            ("--seed", self.seed.map(|n| n.to_string())),
        ];
        words.extend(
            flags.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten(),
        );
        words.extend(
            self.set.iter().flat_map(|assignment| ["--set".to_owned(), assignment.clone()]),
        );
        crate::console::command_line(words)
    }

    pub fn run(self) -> Result<()> {
        use inarow::run::{Config, Event, Run};

        use crate::console;

        let overrides: Vec<_> =
            self.set.iter().cloned().chain(self.seed.map(|seed| format!("seed={seed}"))).collect();
        let config =
            Config::load(&self.source, &overrides)?.with_budget(self.minutes, self.generations)?;
        let mut run = Run::open(&config, &self.command(), &self.out)?;
        if run.is_finished() {
            console::note("This run is finished. A larger --minutes or --generations extends it.");
        } else if run.generation() > 0 {
            console::note(&format!("Going on from generation {}.", run.generation()));
        }
        let bar = console::bar_with(10_000, "{percent}%");
        run.learn(|event| match event {
            Event::Progress(share, stage) => {
                bar.set_position((share * 10_000.0) as u64);
                bar.set_message(stage.to_owned());
            }
            Event::Generation(line) => bar.suspend(|| console::note(line)),
            _ => {}
        })?;
        bar.finish_and_clear();
        let [model, report] = ["model.safetensors", "report.html"].map(|name| self.out.join(name));
        console::print(&format!("Model:  {}\nReport: {}\n", model.display(), report.display()))
    }
}
