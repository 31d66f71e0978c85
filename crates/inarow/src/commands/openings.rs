use std::ops::RangeInclusive;

use clap::Args;
use inarow_arena::openings::Generator;
use inarow_base::Result;

use super::arguments::{Game, Output, parse_plies};
use crate::console;
use crate::ctrl_c::{self, CANCEL};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    game: Game,

    /// How many, all different up to symmetry
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    count: u32,

    /// The engine whose search judges evenness [default: the bare value of a net that never changes]
    #[arg(long)]
    engine: Option<String>,

    /// Stones in an opening, such as 4 or 3-6 [default: 3-6; 2-8 under gravity; fewer on small boards]
    #[arg(long, value_name = "RANGE", value_parser = parse_plies)]
    plies: Option<RangeInclusive<usize>>,

    /// Each opening is the most even of this many random ones [default: 16; 8 under gravity; 2 on small boards]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=10_000))]
    tries: Option<u16>,

    /// The same seed gives the same list
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    output: Output,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let rules = self.game.rules()?;
        let count = self.count as usize;
        self.output.check()?;
        let mut generator = Generator::new(rules, self.seed)?.cancelled_by(&CANCEL);
        if let Some(engine) = &self.engine {
            generator = generator.judged_by(ctrl_c::registry().prepare(engine, rules)?);
        }
        generator.plies = self.plies.unwrap_or(generator.plies);
        generator.tries = self.tries.map_or(generator.tries, usize::from);
        let bar = console::bar(count as u64, "openings");
        let mut openings = Vec::new();
        generator.extend(&mut openings, count, || bar.inc(1))?;
        bar.finish_and_clear();
        if openings.len() < count {
            log::warn!("found only {} different openings; allow more --plies", openings.len());
        }
        let ending = self.output.out.as_ref().and_then(|path| path.extension());
        self.output.write(&match ending.is_some_and(|ending| ending.eq_ignore_ascii_case("csv")) {
            true => inarow_data::openings::format_as_csv(&openings, rules),
            false => inarow_data::openings::format(&openings, rules),
        })
    }
}
