//! Where the clone is, and how to call cargo in it.

use std::env::{var_os, vars_os};
use std::path::{Path, PathBuf};

use xshell::{Cmd, Shell};

pub fn root() -> PathBuf {
    // Cargo sets this when it runs us, so a clone may move after it has been built.
    let manifest = var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    Path::new(&manifest).ancestors().nth(2).unwrap_or(Path::new(".")).to_owned()
}

pub fn target() -> PathBuf {
    root().join(var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// `words` are split at their spaces.
pub fn cargo<'a>(sh: &'a Shell, words: &str) -> Cmd<'a> {
    let mut command = sh.cmd(var_os("CARGO").unwrap_or("cargo".into()));
    // Build scripts watch the variables that cargo set for us, and would run again without them.
    for (name, _) in vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command = command.env_remove(&name);
        }
    }
    command.args(words.split(' ')).quiet()
}
