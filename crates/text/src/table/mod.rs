//! Reading and writing tables.

mod figures;
mod read;
mod write;

pub use figures::{Figure, number_cell};
pub use read::{Row, TableReader};
pub use write::{Table, markdown_text, text_cell, write_row};
