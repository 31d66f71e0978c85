//! Ctrl-C, as the cancel handle that every command hands to its work.

use std::sync::LazyLock;

use inarow_base::{Cancel, Error, Result};
use inarow_engines::Registry;

pub static CANCEL: LazyLock<Cancel> = LazyLock::new(Cancel::new);

/// The first Ctrl-C then cancels, and a second does not wait.
pub fn watch() -> Result<()> {
    let on_signal = || if CANCEL.is_cancelled() { std::process::exit(1) } else { CANCEL.cancel() };
    ctrlc::set_handler(on_signal).map_err(Error::failed)
}

pub fn registry() -> Registry {
    inarow::registry_cancelled_by(&CANCEL)
}
