//! The trained models and opening books inside the binary.

use inarow_base::{Error, Result};
use inarow_game::{Rules, WinRule};
use inarow_net::Model;

macro_rules! data {
    ($path:literal) => {
        include_bytes!(concat!("../../../data/", $path))
    };
}

/// The name of the shipped model that plays `rules`. Its file is `data/models/NAME.safetensors`.
#[doc(hidden)]
pub fn model_name(rules: Rules) -> Option<&'static str> {
    match (rules.k(), rules.gravity(), rules.win_rule()) {
        (5, false, WinRule::Renju) => Some("renju"),
        (5, false, WinRule::Standard) => Some("standard"),
        (5, false, WinRule::Caro | WinRule::Caro6) => Some("caro"),
        (5, false, _) => Some("gomoku"),
        (4, true, _) => Some("connect4"),
        (3, false, _) => Some("tictactoe"),
        _ => None,
    }
}

#[cfg(not(target_family = "wasm"))]
fn model_bytes(rules: Rules) -> Option<&'static [u8]> {
    match model_name(rules)? {
        "renju" => Some(data!("models/renju.safetensors")),
        "standard" => Some(data!("models/standard.safetensors")),
        "caro" => Some(data!("models/caro.safetensors")),
        "gomoku" => Some(data!("models/gomoku.safetensors")),
        "connect4" => Some(data!("models/connect4.safetensors")),
        "tictactoe" => Some(data!("models/tictactoe.safetensors")),
        _ => None,
    }
}

#[cfg(target_family = "wasm")]
use supplied::model_bytes;

/// WebAssembly is fetched, so it holds no models. Its host supplies those that it needs.
#[cfg(target_family = "wasm")]
#[doc(hidden)]
pub mod supplied {
    use std::cell::RefCell;
    use std::collections::BTreeMap;

    thread_local! {
        static MODELS: RefCell<BTreeMap<String, &'static [u8]>> = RefCell::default();
    }

    /// The first of each name stays for good, as an embedded model would.
    pub fn add(name: String, bytes: Vec<u8>) {
        MODELS.with_borrow_mut(|models| _ = models.entry(name).or_insert_with(|| bytes.leak()));
    }

    pub(super) fn model_bytes(rules: inarow_game::Rules) -> Option<&'static [u8]> {
        MODELS.with_borrow(|models| models.get(super::model_name(rules)?).copied())
    }
}

/// These never change, as the openings that they pick are part of every Elo scale.
fn judge_bytes(rules: Rules) -> Option<&'static [u8]> {
    match (rules.k(), rules.gravity(), rules.win_rule()) {
        (5, false, WinRule::Renju) => Some(data!("judges/renju.safetensors")),
        (5, false, _) => Some(data!("judges/gomoku.safetensors")),
        (4, true, _) => Some(data!("judges/connect4.safetensors")),
        (3, false, _) => Some(data!("judges/tictactoe.safetensors")),
        _ => None,
    }
}

/// The net whose value says how even an opening is, if the game has one.
pub(crate) fn judge(rules: Rules) -> Result<Option<Model>> {
    judge_bytes(rules).map(Model::from_bytes).transpose().map_err(Error::failed)
}

/// Whether an engine's fingerprint has changed from `old` to `new` only by a release's new model
/// or book.
pub(crate) fn were_replaced(rules: Rules, old: &str, new: &str) -> bool {
    let is_shipped = |hash: &str| {
        let mut files = model_bytes(rules).into_iter().chain(book(rules).ok());
        files.any(|bytes| inarow_base::fingerprint(bytes) == hash)
    };
    let mut changed = new.split('+').zip(old.split('+')).filter(|(new, old)| new != old);
    old != new && changed.all(|(new, _)| is_shipped(new))
}

/// The shipped model that plays `rules`, and its fingerprint.
pub fn model(rules: Rules) -> Result<(Model, String)> {
    let bytes = model_bytes(rules).ok_or_else(|| {
        Error::usage(match model_name(rules) {
            Some(name) => format!("the model {name:?}, which plays {rules}, has not been loaded"),
            None => format!(
                "no shipped model plays {rules}; train one with `inarow run` and give model=FILE"
            ),
        })
    })?;
    Ok((Model::from_bytes(bytes).map_err(Error::failed)?, inarow_base::fingerprint(bytes)))
}

/// The names and fingerprints of the models that earlier releases shipped.
const FORMER_MODELS: [(&str, &str); 9] = [
    ("connect4", "8c85b139e6a530ed"),
    ("gomoku", "7ab30a61afc98abb"),
    ("gomoku", "c1226160f27ad198"),
    ("standard", "7ab30a61afc98abb"),
    ("standard", "cb2f03d3cd04d74f"),
    ("caro", "7ab30a61afc98abb"),
    ("caro", "309eef28a37514f3"),
    ("renju", "36cb3aa6bc006a10"),
    ("renju", "e18a0f8ea5839966"),
];

pub(crate) fn is_former_model(rules: Rules, fingerprint: &str) -> bool {
    model_name(rules).is_some_and(|name| FORMER_MODELS.contains(&(name, fingerprint)))
}

/// The name of the best engine that needs no file: `net`, or `alphabeta` where no model is shipped.
#[doc(hidden)]
pub fn best_engine(rules: Rules) -> &'static str {
    if model_name(rules).is_some() { "net" } else { "alphabeta" }
}

pub(crate) fn book(rules: Rules) -> Result<&'static [u8]> {
    match rules {
        Rules::CONNECT4 => Ok(data!("books/connect4.csv")),
        Rules::GOMOKU => Ok(data!("books/gomoku.csv")),
        _ => Err(Error::usage(format!("books are shipped for connect4 and gomoku, not {rules}"))),
    }
}
