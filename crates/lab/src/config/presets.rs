//! The presets in `configs/`.

use inarow_game::{Rules, WinRule};

#[derive(Clone, Copy)]
pub(super) struct Preset {
    pub name: &'static str,
    pub toml: &'static str,
}

macro_rules! preset {
    ($name:literal) => {
        Preset { name: $name, toml: include_str!(concat!("../../../../configs/", $name, ".toml")) }
    };
}

pub(super) const PRESETS: [Preset; 6] = [
    preset!("tictactoe"),
    preset!("connect4"),
    preset!("gomoku"),
    preset!("renju"),
    preset!("caro"),
    preset!("textbook"),
];

impl Preset {
    pub fn named(name: &str) -> Option<Preset> {
        PRESETS.into_iter().find(|preset| preset.name.eq_ignore_ascii_case(name))
    }

    pub fn nearest(game: Rules) -> Option<Preset> {
        Preset::named(match game.cell_count() {
            ..=16 => "tictactoe",
            _ if game.gravity() => "connect4",
            _ if game.win_rule() == WinRule::Renju => "renju",
            _ if game.is_caro() => "caro",
            _ => "gomoku",
        })
    }
}
