use clap::Args;
use inarow_base::Result;
use inarow_lab::Config;

use crate::console::{self, Format};

#[derive(Args)]
pub struct Arguments {
    /// A preset or a run's TOML file [default: the values beneath the presets]
    #[arg(value_name = "PRESET_OR_TOML")]
    source: Option<String>,

    /// How to print the settings
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let config = self.source.map(|source| Config::load(&source, &[])).transpose()?;
        console::print_table(&config.unwrap_or_default().table(), self.format)
    }
}
