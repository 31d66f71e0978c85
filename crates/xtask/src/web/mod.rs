//! The commands `site` and `npm`.

mod site;
mod wasm;

use std::path::{Path, absolute};

use anyhow::{Context, Result, bail};
use xshell::Shell;

/// Refuses a folder that holds other work. `mark` is a file that an earlier build has left.
fn check_is_free(out: &Path, mark: &str) -> Result<()> {
    for entry in std::fs::read_dir(out).into_iter().flatten().flatten() {
        let name = entry.file_name().display().to_string();
        // A checkout for a static host has these before any site.
        let is_of_the_host = name.starts_with('.') || name == "CNAME";
        if !is_of_the_host && !out.join(mark).exists() {
            bail!("{} holds other files ({name}); choose a new or empty folder", out.display());
        }
    }
    Ok(())
}

pub fn run(sh: &Shell, command: &str, arguments: &[&str]) -> Result<()> {
    let mut out = None;
    let mut models = Vec::new();
    let mut words = arguments.iter().copied();
    while let Some(word) = words.next() {
        match word.split_once('=').or_else(|| Some((word, words.next()?))) {
            Some(("--out", folder)) => out = Some(absolute(folder)?),
            Some(("--model", file)) if command == "site" => models.push(absolute(file)?),
            _ => bail!("{word} is not understood here; see `cargo xtask help`"),
        }
    }
    let out = out.with_context(|| format!("{command} needs --out DIR"))?;
    if command == "site" {
        check_is_free(&out, site::CONTENTS)?;
        return site::build(sh, &out, &models);
    }
    check_is_free(&out, "inarow-simd.wasm")?;
    wasm::npm_package(sh, &out)
}
