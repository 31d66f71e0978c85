use std::path::PathBuf;

use clap::Args;

#[derive(Args)]
#[cfg_attr(not(feature = "torch"), allow(dead_code))]
pub struct Arguments {
    /// A preset (tictactoe, connect4, gomoku, renju, caro, textbook), a game such as gomoku:size=9, or a TOML file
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
    /// Where the net trains, and on a GPU plays in batches
    #[arg(long, value_enum, default_value = "cpu")]
    device: super::device::DeviceName,
    #[command(flatten)]
    slurm: super::slurm::Slurm,
}

#[cfg(not(feature = "torch"))]
impl Arguments {
    pub fn run(self) -> inarow_base::Result<()> {
        super::arguments::needs_libtorch("run")
    }
}

#[cfg(feature = "torch")]
mod work {
    use std::path::Path;

    use inarow_base::{Error, Result};
    use inarow_lab::slurm::Round;
    use inarow_lab::{Config, Event, OnCluster, Run, play_part, settings_in_force};
    use inarow_torch::{BuiltIn, Device};

    use super::Arguments;
    use crate::commands::learning;
    use crate::commands::slurm::Work;
    use crate::console;

    struct Plan<'a> {
        arguments: &'a Arguments,
        config: Config,
        tasks: u64,
    }

    impl Plan<'_> {
        fn open(&self, device: Device) -> Result<Run> {
            let Plan { arguments, config, .. } = self;
            let host = learning::host(arguments.device);
            Run::open(config, &arguments.command(), &arguments.out, &BuiltIn(device), &host)
        }
    }

    impl Work for Plan<'_> {
        const GATHERS: bool = true;

        fn task_count(&self) -> u64 {
            self.tasks
        }

        fn next_round(&self, seconds: f64) -> Result<Option<Round>> {
            OnCluster(&mut self.open(Device::CPU)?).next_round(seconds)
        }

        fn task(&self, index: u64) -> Result<()> {
            // With int8 self-play, only the training job has to have a GPU.
            let backend = |is_batched| match is_batched {
                true => self.arguments.device.find().map(BuiltIn),
                false => Ok(BuiltIn(Device::CPU)),
            };
            play_part(&self.arguments.out, index, backend, &learning::host(self.arguments.device))
        }

        fn gather(&self, seconds: f64) -> Result<()> {
            let mut run = self.open(self.arguments.device.find()?)?;
            let had_games = OnCluster(&mut run).gather(seconds, |event| {
                if let Event::Rated(summary) = event {
                    console::note(&summary.to_string());
                }
            })?;
            if had_games {
                Ok(())
            } else {
                console::print("Games are missing, so training waits.\n")
            }
        }
    }

    fn learn(run: &mut Run) -> Result<()> {
        let bar = learning::bar();
        run.learn(|event| match event {
            Event::Working(share, stage) => learning::show(&bar, share, stage.name()),
            Event::Rated(summary) => bar.suspend(|| console::note(&summary.to_string())),
            _ => {}
        })
    }

    fn conclude(run: &Run, folder: &Path) -> Result<()> {
        run.warnings().iter().for_each(|warning| log::warn!("{warning}"));
        let (model, report) = (run.model_path(), folder.join("report.html"));
        console::print(&format!("Model:  {}\nReport: {}\n", model.display(), report.display()))
    }

    impl Arguments {
        /// Without the folders, threads and cluster, which change nothing that is learned.
        fn command(&self) -> String {
            let source = Path::new(&self.source).file_name().unwrap_or_default().to_string_lossy();
            let mut words = vec!["inarow".to_owned(), "run".to_owned(), source.into_owned()];
            let mut add = |flag: &str, value: Option<String>| {
                words.extend(value.into_iter().flat_map(|value| [flag.to_owned(), value]));
            };
            add("--minutes", self.minutes.map(|minutes| minutes.to_string()));
            add("--generations", self.generations.map(|count| count.to_string()));
            add("--seed", self.seed.map(|seed| seed.to_string()));
            for assignment in &self.set {
                let is_for_slurm = assignment.trim().to_lowercase().starts_with("slurm.");
                add("--set", (!is_for_slurm).then(|| assignment.clone()));
            }
            console::command_line(words)
        }

        pub fn run(self) -> Result<()> {
            let mut overrides = self.set.clone();
            overrides.extend(self.seed.map(|seed| format!("seed={seed}")));
            let config = Config::load(&self.source, &overrides)?
                .with_budget(self.minutes, self.generations)?;
            let mut plan = Plan { arguments: &self, config, tasks: 0 };
            if self.slurm.is_on() {
                let in_force = settings_in_force(&plan.config, &self.out)?;
                if in_force.minutes > 0.0 {
                    return Err(Error::usage(
                        "time in a queue is no budget; with --slurm give --generations, and no minutes",
                    ));
                }
                plan.tasks = in_force.slurm.tasks;
                return self.slurm.run(&in_force.slurm, self.device, &self.out, &plan);
            }
            let mut run = plan.open(self.device.find()?)?;
            run.greetings().iter().for_each(|line| console::note(line));
            learn(&mut run)?;
            conclude(&run, &self.out)
        }
    }
}
