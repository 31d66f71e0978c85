use std::path::PathBuf;

use clap::Args;

#[derive(Args)]
#[cfg_attr(not(feature = "torch"), allow(dead_code))]
pub struct Arguments {
    /// A preset (tictactoe, connect4, gomoku, renju, textbook) or a TOML file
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
    /// Where to train, and with selfplay.batch where to evaluate
    #[arg(long, value_enum, default_value = "cpu")]
    device: super::device::DeviceName,
    #[command(flatten)]
    slurm: super::slurm::Slurm,
}

#[cfg(not(feature = "torch"))]
impl Arguments {
    pub fn run(self) -> inarow_support::Result<()> {
        super::needs_libtorch("run")
    }
}

#[cfg(feature = "torch")]
pub mod work {
    use std::ops::ControlFlow;
    use std::path::Path;

    use inarow::run::{Config, Event, NextGames, Run};
    use inarow_slurm::Round;
    use inarow_support::{Error, Result};

    use super::Arguments;
    use crate::commands::slurm::Work;
    use crate::console;

    /// Learns to the end under a progress bar. `on_generation` gets each generation's line.
    pub fn learn_with_bar(run: &mut Run, on_generation: fn(&str)) -> Result<()> {
        let bar = console::bar_with(10_000, "{percent}%");
        run.learn(|event| match event {
            Event::Progress(share, stage) => {
                bar.set_position((share * 10_000.0) as u64);
                bar.set_message(stage.to_owned());
            }
            Event::Generation(line) => bar.suspend(|| on_generation(line)),
            _ => {}
        })
    }

    struct Plan<'a> {
        arguments: &'a Arguments,
        config: Config,
    }

    impl Plan<'_> {
        fn open(&self) -> Result<Run> {
            Run::open(&self.config, &self.arguments.command(), &self.arguments.out)
        }

        fn missing_tasks(&self, run: &Run) -> Result<Vec<u64>> {
            if run.is_finished() {
                Ok(Vec::new())
            } else {
                NextGames::of(&self.arguments.out)?.unfinished_parts(self.task_count())
            }
        }
    }

    impl Work for Plan<'_> {
        const GATHERS: bool = true;

        fn task_count(&self) -> u64 {
            self.config.slurm.tasks
        }

        fn next_round(&self) -> Result<Option<Round>> {
            let run = self.open()?;
            let name = format!("generation {}", run.generation() + u64::from(!run.is_finished()));
            let round = Round { name, tasks: self.missing_tasks(&run)?, gathers: true };
            Ok((!(run.is_finished() && run.is_reported())).then_some(round))
        }

        fn task(&self, index: u64) -> Result<()> {
            let games = NextGames::of(&self.arguments.out)?;
            // With int8 self-play, only the training job has to have a GPU.
            let device = if games.is_batched() {
                self.arguments.device.find()?
            } else {
                inarow_train::Device::CPU
            };
            games.play(index, self.task_count(), device, || ControlFlow::Continue(()))
        }

        fn gather(&self, seconds: f64) -> Result<()> {
            let mut run = self.open()?;
            if !self.missing_tasks(&run)?.is_empty() {
                return console::print("Games are missing, so training waits for the next try.\n");
            }
            run.move_to(self.arguments.device.find()?);
            run.learn_once(seconds, |event| {
                if let Event::Generation(line) = event {
                    console::note(line);
                }
            })
        }
    }

    impl Arguments {
        /// Without the folders, threads and cluster, which change nothing that is learned.
        fn command(&self) -> String {
            let source = Path::new(&self.source).file_name().unwrap_or_default().to_string_lossy();
            let mut words = vec!["inarow".to_owned(), "run".to_owned(), source.into_owned()];
            let flags = [
                ("--minutes", self.minutes.map(|m| m.to_string())),
                ("--generations", self.generations.map(|n| n.to_string())),
                ("--seed", self.seed.map(|n| n.to_string())),
            ];
            words.extend(
                flags
                    .into_iter()
                    .filter_map(|(flag, value)| Some([flag.to_owned(), value?]))
                    .flatten(),
            );
            let lasting = self
                .set
                .iter()
                .filter(|assignment| !assignment.trim().to_lowercase().starts_with("slurm."));
            words.extend(lasting.flat_map(|assignment| ["--set".to_owned(), assignment.clone()]));
            console::command_line(words)
        }

        pub fn run(self) -> Result<()> {
            let overrides: Vec<_> = self
                .set
                .iter()
                .cloned()
                .chain(self.seed.map(|seed| format!("seed={seed}")))
                .collect();
            let config = Config::load(&self.source, &overrides)?
                .with_budget(self.minutes, self.generations)?;
            let plan = Plan { arguments: &self, config };
            if self.slurm.is_on() && plan.config.minutes > 0.0 {
                return Err(Error::usage(
                    "time in a queue is no budget; with --slurm give --generations, and no minutes",
                ));
            } else if self.slurm.is_on() {
                return self.slurm.run(&plan.config.slurm, &self.out, &plan);
            }
            let (device, mut run) = (self.device.find()?, plan.open()?);
            run.move_to(device);
            if run.is_finished() {
                console::note(
                    "This run is finished. A larger --minutes or --generations extends it.",
                );
            } else if run.generation() > 0 {
                console::note(&format!("Going on from generation {}.", run.generation()));
            }
            learn_with_bar(&mut run, console::note)?;
            let [model, report] =
                ["model.safetensors", "report.html"].map(|name| self.out.join(name));
            console::print(&format!("Model:  {}\nReport: {}\n", model.display(), report.display()))
        }
    }
}
