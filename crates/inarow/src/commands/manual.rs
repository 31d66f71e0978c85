use std::path::PathBuf;

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use inarow_base::{IoContext, Result};
use inarow_data::store::files;

use crate::console;

#[derive(Args)]
pub struct Completions {
    /// The shell to print the script for
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        let mut command = crate::Arguments::command();
        clap_complete::generate(self.shell, &mut command, "inarow", &mut script);
        console::print(&String::from_utf8_lossy(&script))
    }
}

#[derive(Args)]
pub struct Man {
    /// The folder for the pages, one for each command
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Man {
    pub fn run(self) -> Result<()> {
        files::create_folder(&self.out)?;
        clap_mangen::generate_to(crate::Arguments::command(), &self.out).writing(&self.out)
    }
}
