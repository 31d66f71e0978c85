//! Settings that would do nothing. Whatever uses settings lists these, and one that a user names is
//! refused, as a sweep over it would report that it has no effect.

use crate::settings::values::to_toml;
use crate::{Error, Result, VERSION};

/// A setting that has no effect as things stand, or a whole section of them.
#[derive(Debug, Clone)]
pub struct Unused {
    key: String,
    reason: &'static str,
}

impl Unused {
    /// `reason` follows "would do nothing:", as in `it needs search=gumbel`.
    pub fn all(keys: &[&str], reason: &'static str) -> Vec<Unused> {
        keys.iter().map(|&key| Unused { key: key.to_owned(), reason }).collect()
    }

    /// The same, or none if they `are_used`.
    pub fn unless(are_used: bool, keys: &[&str], reason: &'static str) -> Vec<Unused> {
        Unused::all(if are_used { &[] } else { keys }, reason)
    }

    /// A section's own list, with the section's name before each key.
    pub fn within(section: &str, unused: Vec<Unused>) -> Vec<Unused> {
        let qualify = |one: Unused| Unused { key: format!("{section}.{}", one.key), ..one };
        unused.into_iter().map(qualify).collect()
    }

    /// Why `key` would do nothing, if it is among the `unused`.
    pub fn reason_for(key: &str, unused: &[Unused]) -> Option<&'static str> {
        let covers = |one: &&Unused| key == one.key || key.starts_with(&format!("{}.", one.key));
        unused.iter().find(covers).map(|one| one.reason)
    }
}

/// Refuses those of the `named` keys that are among the `unused`.
pub fn refuse_unused(
    named: impl IntoIterator<Item = impl AsRef<str>>,
    unused: &[Unused],
) -> Result<()> {
    let fault = |key: &str| {
        Unused::reason_for(key, unused).map(|reason| format!("{key} would do nothing: {reason}"))
    };
    let faults: Vec<_> = named.into_iter().filter_map(|key| fault(key.as_ref())).collect();
    match faults.len() {
        0 => Ok(()),
        1 => Err(Error::usage(format!("{}; leave it out", faults[0]))),
        _ => Err(Error::usage(format!("{}; leave them out", faults.join("; ")))),
    }
}

/// A `config.toml` that can be given to the program again: the `unused` settings are comments.
pub fn config_text(settings: &impl serde::Serialize, unused: &[Unused]) -> Result<String> {
    let mut text = format!("# Written by inarow {VERSION}\n");
    let mut section = String::new();
    for line in to_toml(settings)?.lines() {
        if line.starts_with('[') {
            section = format!("{}.", line.trim_matches(['[', ']']));
        }
        let key = line.split_once(" = ").map(|(name, _)| format!("{section}{name}"));
        text += &match key.and_then(|key| Unused::reason_for(&key, unused)) {
            Some(reason) => format!("# {line}  (unused: {reason})\n"),
            None => format!("{line}\n"),
        };
    }
    Ok(text)
}
