//! Datasets in forms that other tools read. Everything streams.

mod arrays;
mod rows;

use std::io::Write;
use std::path::Path;

use crate::store::files::{self, Draft};
use inarow_base::text::table::{moves_cell, text_cell, write_row};
use inarow_base::{IoContext, Result};

use crate::Dataset;
use crate::records::{self, ForeignGame};

use rows::{for_each_numbered, for_each_row};

pub use arrays::{to_npy_parts, to_npz};

/// One row for each position. Returns the number of rows, as do the other exports.
pub fn to_positions_csv(dataset: &Dataset, out: &Path, symmetries: bool) -> Result<u64> {
    let mut file = Draft::create_new(out)?;
    let header = ["game", "ply", "symmetry", "moves", "move", "outcome", "value", "policy"];
    write_row(&mut file, header).writing(out)?;
    let rows = for_each_row(dataset, symmetries, |row| {
        let rules = row.position.rules();
        let policy: Vec<_> =
            row.policy.iter().map(|&(cell, p)| format!("{}={p}", rules.move_name(cell))).collect();
        let cells = [
            row.game.to_string(),
            row.position.ply().to_string(),
            row.symmetry.to_string(),
            moves_cell(&row.position.notation()),
            rules.move_name(row.played),
            row.result.to_string(),
            row.value.map(|value| value.to_string()).unwrap_or_default(),
            policy.join(" "),
        ];
        write_row(&mut file, cells).writing(out)
    })?;
    file.publish().map(|()| rows)
}

/// One row for each game, as `records::import` reads them.
pub fn to_games_csv(dataset: &Dataset, out: &Path) -> Result<u64> {
    let mut file = Draft::create_new(out)?;
    write_row(&mut file, ["game", "start", "moves", "result", "reason", "engine"]).writing(out)?;
    let games = for_each_numbered(dataset, |_, record| {
        let cells = [
            record.rules.to_string(),
            record.start().to_string(),
            moves_cell(&record.rules.notation(&record.moves)),
            record.outcome.to_string(),
            text_cell(&record.reason),
            text_cell(&record.engine),
        ];
        write_row(&mut file, cells).writing(out)
    })?;
    file.publish().map(|()| games)
}

/// One SGF collection.
pub fn to_sgf(dataset: &Dataset, out: &Path) -> Result<u64> {
    let mut file = Draft::create_new(out)?;
    let games = for_each_numbered(dataset, |_, record| {
        file.write_all(records::to_sgf(&ForeignGame::from(&record)).as_bytes()).writing(out)
    })?;
    file.publish().map(|()| games)
}

/// A folder with a `.psq` file for each game.
pub fn to_psq_folder(dataset: &Dataset, out: &Path) -> Result<u64> {
    files::publish_folder(out, |folder| {
        for_each_numbered(dataset, |number, record| {
            records::write_psq(folder, number, &ForeignGame::from(&record))
        })
    })
}
