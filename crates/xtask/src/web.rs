//! The commands `site` and `npm`. They need crates that no other command should wait for, so those
//! are behind the feature `web`.

use crate::shell::Result;

/// Builds this program with the feature, and lets that do the work.
#[cfg(not(feature = "web"))]
pub fn run(command: &str, arguments: &[&str]) -> Result<()> {
    use crate::shell::{cargo, root};

    let mut again =
        cargo(&["run", "--quiet", "--package=xtask", "--features=web", "--manifest-path"]);
    again.arg(root().join("Cargo.toml")).args(["--", command]).args(arguments).current_dir(".");
    let status = again.status().map_err(|error| format!("cannot run cargo: {error}"))?;
    // It has told of any failure itself.
    std::process::exit(status.code().unwrap_or(1))
}

#[cfg(feature = "web")]
pub fn run(command: &str, arguments: &[&str]) -> Result<()> {
    use std::path::PathBuf;

    let mut out = None;
    let mut models = Vec::new();
    let mut words = arguments.iter().copied();
    while let Some(word) = words.next() {
        let (flag, value) = word
            .split_once('=')
            .map_or_else(|| (word, words.next()), |(flag, value)| (flag, Some(value)));
        match (flag, value) {
            ("--out", Some(folder)) => out = Some(PathBuf::from(folder)),
            ("--model", Some(file)) if command == "site" => models.push(PathBuf::from(file)),
            _ => return Err(format!("{word} is not understood here\n\n{}", crate::USAGE)),
        }
    }
    let out = out.ok_or_else(|| format!("{command} needs --out DIR"))?;
    match command {
        "site" => crate::site::build(&out, &models),
        _ => check_is_free(&out, "inarow-simd.wasm").and_then(|()| crate::wasm::npm_package(&out)),
    }
}

/// Refuses a folder that holds other work. `mark` is a file that an earlier build has left.
#[cfg(feature = "web")]
pub fn check_is_free(out: &std::path::Path, mark: &str) -> Result<()> {
    let names =
        std::fs::read_dir(out).into_iter().flatten().flatten().map(|entry| entry.file_name());
    // A checkout for a static host has these before any site.
    let mut others =
        names.filter(|name| !name.to_string_lossy().starts_with('.') && name != "CNAME");
    match others.next().filter(|_| !out.join(mark).exists()) {
        Some(name) => Err(format!(
            "{} holds other files ({}); choose a new or empty folder",
            out.display(),
            name.display()
        )),
        None => Ok(()),
    }
}
