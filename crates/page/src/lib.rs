//! What the page asks, and the answers. The page holds no rules: it asks for every position. The
//! server and the WebAssembly engine both answer from here.

mod analysis;
mod levels;
mod menu;
mod questions;
mod record;
mod request;
pub mod view;

use inarow_base::Result;
use include_dir::{Dir, include_dir};
use serde_json::{Value as Json, json};

pub use analysis::Analyst;
pub use menu::{Menu, NetFiles, PEOPLE};
pub use questions::{Finished, Question, read_game};
pub use record::Record;
pub use request::{Malformed, read_request};

/// The page's files, but for `backend.js`, which the server and the static site each bring.
pub static ASSETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets");

/// One kind of question about a position.
pub struct Route {
    pub name: &'static str,
    /// Whether the answer may take seconds.
    pub is_search: bool,
    pub answer: fn(&Analyst, &Question) -> Result<Json>,
}

pub const ROUTES: [Route; 7] = [
    Route { name: "engines", is_search: false, answer: engines },
    Route { name: "position", is_search: false, answer: position },
    Route { name: "move", is_search: true, answer: analysis::choose },
    Route { name: "analyze", is_search: true, answer: analysis::examine },
    Route { name: "chances", is_search: true, answer: analysis::chances },
    Route { name: "proof", is_search: true, answer: analysis::proof },
    Route { name: "review", is_search: true, answer: analysis::review },
];

fn engines(analyst: &Analyst, asked: &Question) -> Result<Json> {
    let offers = analyst.menu.offers(asked.game).into_iter();
    Ok(offers.map(|(name, levels)| json!({ "name": name, "levels": levels })).collect())
}

fn position(_: &Analyst, asked: &Question) -> Result<Json> {
    Ok(view::of(&asked.opening()?))
}
