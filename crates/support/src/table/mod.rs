//! Reading and writing tables.

mod read;
mod write;

pub use read::{Row, TableReader};
pub use write::{Table, markdown_text, text_cell, write_row};
