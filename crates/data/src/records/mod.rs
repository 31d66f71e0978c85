//! Games and positions in other programs' formats. docs/formats.md lists them.

mod championship;
mod csv;
#[cfg(not(target_family = "wasm"))]
mod folders;
mod game;
mod grid;
#[cfg(not(target_family = "wasm"))]
mod import;
mod kind;
mod list;
mod piskvork;
mod points;
mod renjunet;
mod renlib;
#[cfg(not(target_family = "wasm"))]
mod results;
mod rules;
mod set_up;
mod sgf;
mod tagged;
mod to_move;
mod yixin;

pub use game::ForeignGame;
#[cfg(not(target_family = "wasm"))]
pub use import::{Imported, import};
pub use kind::{KINDS, Kind, Source, read_file};
pub use piskvork::write_psq;
pub use points::point_of;
#[cfg(not(target_family = "wasm"))]
pub use results::{GameResult, Pairing, read_results};
pub use sgf::{Variation, to_sgf, tree_to_sgf};
