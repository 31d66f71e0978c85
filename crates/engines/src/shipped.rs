//! The trained models and opening books inside the binary.

use inarow_base::{Error, Result};
use inarow_game::{Rules, WinRule};
use inarow_net::Model;

macro_rules! data {
    ($path:literal) => {
        include_bytes!(concat!("../../../data/", $path))
    };
}

fn model_bytes(rules: Rules) -> Option<&'static [u8]> {
    match (rules.k(), rules.gravity(), rules.win_rule()) {
        (5, false, WinRule::Renju) => Some(data!("models/renju.safetensors")),
        (5, false, _) => Some(data!("models/gomoku.safetensors")),
        (4, true, _) => Some(data!("models/connect4.safetensors")),
        (3, false, _) => Some(data!("models/tictactoe.safetensors")),
        _ => None,
    }
}

/// The shipped model that plays `rules`, and its fingerprint.
pub fn model(rules: Rules) -> Result<(Model, String)> {
    let bytes = model_bytes(rules).ok_or_else(|| {
        Error::usage(format!(
            "no shipped model plays {rules}; train one with `inarow run` and give model=FILE"
        ))
    })?;
    Ok((Model::from_bytes(bytes).map_err(Error::failed)?, inarow_base::fingerprint(bytes)))
}

/// The name of the best engine that needs no file: `net`, or `alphabeta` where no model is shipped.
#[doc(hidden)]
pub fn best_engine(rules: Rules) -> &'static str {
    if model_bytes(rules).is_some() { "net" } else { "alphabeta" }
}

pub(crate) fn book(rules: Rules) -> Result<&'static [u8]> {
    match rules {
        Rules::CONNECT4 => Ok(data!("books/connect4.csv")),
        Rules::GOMOKU => Ok(data!("books/gomoku.csv")),
        _ => Err(Error::usage(format!("books are shipped for connect4 and gomoku, not {rules}"))),
    }
}
