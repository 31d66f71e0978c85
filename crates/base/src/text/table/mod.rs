//! Reading and writing tables.

mod figures;
mod header;
mod moves;
mod number;
mod read;
mod records;
mod write;

pub use figures::{Figure, number_cell};
pub use moves::moves_cell;
pub use read::{Row, TableReader};
pub use write::{Table, markdown_text, text_cell, unguarded, write_row};
