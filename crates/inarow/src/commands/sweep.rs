use std::path::PathBuf;

use clap::Args;

use super::device::DeviceName;
use super::slurm::Slurm;
use crate::console::Format;

#[derive(Args)]
#[cfg_attr(not(feature = "torch"), allow(dead_code))]
pub struct Arguments {
    /// The settings, seeds and budget; docs/sweeps.md has an example
    #[arg(value_name = "TOML")]
    file: PathBuf,
    /// The sweep's folder; the same command goes on, and more settings, seeds or budget add to it
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Changes one of the sweep's own keys, such as budget=30 or rating.ms=20
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Where the runs train
    #[arg(long, value_enum, default_value = "cpu")]
    device: DeviceName,
    #[command(flatten)]
    slurm: Slurm,
    /// How to print the standings
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

#[cfg(not(feature = "torch"))]
impl Arguments {
    pub fn run(self) -> inarow_base::Result<()> {
        super::arguments::needs_libtorch("sweep")
    }
}

#[cfg(feature = "torch")]
mod work {
    use inarow_base::Result;
    use inarow_lab::slurm::Round;
    use inarow_lab::{Conclusion, Event, Sweep, SweepEvent};
    use inarow_torch::{BuiltIn, Device};

    use super::Arguments;
    use crate::commands::learning;
    use crate::commands::slurm::Work;
    use crate::console::{self, Format};

    /// Its bar goes when it is dropped.
    fn listener() -> impl Fn(SweepEvent) + Sync {
        let bar = learning::bar();
        move |event| match event {
            SweepEvent::RunStarts { number, of, setting, seed } => {
                bar.reset();
                bar.suspend(|| {
                    console::note(&format!("run {number} of {of}: {setting}, seed {seed}"))
                });
            }
            SweepEvent::Run(Event::Working(share, stage)) => {
                learning::show(&bar, share, stage.name())
            }
            SweepEvent::Rating { games, of } => {
                learning::show(&bar, games as f64 / of as f64, "rating games")
            }
            _ => {}
        }
    }

    struct Plan<'a> {
        arguments: &'a Arguments,
        sweep: Sweep,
    }

    impl Plan<'_> {
        fn print(&self, conclusion: &Conclusion) -> Result<()> {
            if self.arguments.format == Format::Table {
                console::print(&conclusion.terminal())?;
            } else {
                console::note(&conclusion.verdict);
                console::print_table(&conclusion.standings, self.arguments.format)?;
            }
            console::note(&format!("Report: {}", self.sweep.report_path().display()));
            Ok(())
        }
    }

    impl Work for Plan<'_> {
        const GATHERS: bool = true;

        fn task_count(&self) -> u64 {
            self.sweep.run_count()
        }

        fn next_round(&self, _: f64) -> Result<Option<Round>> {
            self.sweep.next_round(&BuiltIn(Device::CPU))
        }

        fn task(&self, index: u64) -> Result<()> {
            self.sweep.learn(index, &BuiltIn(self.arguments.device.find()?), &listener())
        }

        fn gather(&self, _: f64) -> Result<()> {
            let conclusion = self.sweep.gather(&BuiltIn(Device::CPU), &listener())?;
            match conclusion {
                Some(conclusion) => self.print(&conclusion),
                None => console::print("Runs are unfinished, so rating waits for the next try.\n"),
            }
        }
    }

    impl Arguments {
        pub fn run(self) -> Result<()> {
            let sweep =
                Sweep::load(&self.file, &self.set, &self.out, &learning::host(self.device))?;
            let plan = Plan { arguments: &self, sweep };
            if self.slurm.is_on() {
                return self.slurm.run(plan.sweep.slurm(), self.device, &self.out, &plan);
            }
            let conclusion = plan.sweep.run(&BuiltIn(self.device.find()?), &listener())?;
            plan.print(&conclusion)
        }
    }
}
