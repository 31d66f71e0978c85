use std::io::{self, Write};

use inarow_base::seed::Stream;
use inarow_engines::{Engine, Limits};

/// What it takes to answer one request.
pub(super) struct Thinker<'a> {
    pub engine: &'a mut dyn Engine,
    pub limits: Limits,
    pub rng: &'a mut Stream,
    pub output: &'a mut dyn Write,
}

pub(super) fn say(output: &mut dyn Write, lines: &str) -> io::Result<()> {
    output.write_all(format!("{lines}\n").as_bytes())?;
    output.flush()
}
