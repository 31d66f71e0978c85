use std::path::PathBuf;

use clap::Args;
use inarow_support::Result;

use super::device::DeviceName;
use super::slurm::Slurm;
use crate::console::Format;

#[derive(Args)]
#[cfg_attr(not(feature = "torch"), allow(dead_code))]
pub struct Arguments {
    /// The settings, seeds and budget; docs/sweeps.md has an example
    #[arg(value_name = "TOML")]
    file: PathBuf,
    /// The sweep's folder; the same command goes on, and more settings or seeds add to it
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Changes one of the sweep's own keys, such as budget=30 or slurm.cpus=8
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

impl Arguments {
    #[cfg(not(feature = "torch"))]
    pub fn run(self) -> Result<()> {
        super::needs_libtorch("sweep")
    }

    #[cfg(feature = "torch")]
    pub fn run(self) -> Result<()> {
        use crate::sweep::{OnCluster, Plan};

        let plan = Plan::load(&self.file, &self.set, &self.out)?;
        match self.slurm.is_on() {
            true => self.slurm.run(&plan.config.slurm, &self.out, &OnCluster(&plan, self.device)),
            false => plan.run(self.device.find()?, self.format),
        }
    }
}
