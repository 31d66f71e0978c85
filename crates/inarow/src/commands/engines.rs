use clap::Args;
use inarow_base::Result;
use inarow_base::text::table::Table;
use inarow_engines::{OptionInfo, Registry};

use crate::console::{self, Format};

#[derive(Args)]
pub struct Arguments {
    /// How to print the list
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let registry = inarow::registry();
        let kinds = registry.kinds().iter().map(|kind| (kind.name(), kind.about(), kind.options()));
        let mut table = Table::new(["engine", "option", "default", "meaning"]);
        let mut text = String::new();
        for (name, about, options) in
            kinds.chain([("any engine", "also takes these", Registry::COMMON_OPTIONS)])
        {
            table.push([name, "", "", about].map(String::from));
            text += &format!("{name}: {about}\n");
            for &OptionInfo(key, default, meaning) in options {
                table.push([name, key, default, meaning].map(String::from));
                text += &format!("    {key:12} {meaning} [default: {default}]\n");
            }
        }
        match self.format {
            Format::Table => {
                console::print(&(text + "\nWrite options after a colon: net:model=FILE,sims=800\n"))
            }
            other => console::print_table(&table, other),
        }
    }
}
