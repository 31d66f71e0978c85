//! The trained models and opening books inside the binary.

use inarow_base::{Error, Result};
use inarow_game::{Rules, WinRule};
use inarow_net::{Int8Net, Model};

use crate::blueprint::{Blueprint, FixedSearch};
use crate::models::evaluators_of;
use crate::net::{net_engine, play_settings};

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
#[doc(hidden)]
pub fn opening_judge(rules: Rules) -> Result<Option<Blueprint>> {
    let Some(bytes) = judge_bytes(rules) else { return Ok(None) };
    let net = Int8Net::new(&Model::from_bytes(bytes).map_err(Error::failed)?);
    let bare = FixedSearch { settings: play_settings(), simulations: 0 };
    Ok(Some(net_engine(evaluators_of(net), bare, 0)))
}

/// Of the model and the book, which a new release may replace.
#[doc(hidden)]
pub fn fingerprints(rules: Rules) -> Vec<String> {
    model_bytes(rules).into_iter().chain(book(rules).ok()).map(inarow_base::fingerprint).collect()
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
