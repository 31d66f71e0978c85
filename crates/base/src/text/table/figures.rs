//! Columns of numbers, which become text only when they are written.

use super::write::Table;

/// A number that each row of type `R` has.
pub struct Figure<R> {
    pub name: &'static str,
    decimals: usize,
    of: fn(&R) -> f64,
}

impl<R> Figure<R> {
    /// `of` gives a number that is not finite where the row has none.
    pub const fn new(name: &'static str, decimals: usize, of: fn(&R) -> f64) -> Figure<R> {
        Figure { name, decimals, of }
    }

    pub fn of(&self, row: &R) -> Option<f64> {
        Some((self.of)(row)).filter(|number| number.is_finite())
    }
}

/// A number as a cell, which is empty where there is none.
pub fn number_cell(number: Option<f64>, decimals: usize) -> String {
    number.map(|number| format!("{number:.decimals$}")).unwrap_or_default()
}

impl Table {
    pub fn of_figures<R>(columns: &[Figure<R>], rows: &[R]) -> Table {
        let mut table = Table::new(columns.iter().map(|column| column.name));
        for row in rows {
            table.push(columns.iter().map(|column| number_cell(column.of(row), column.decimals)));
        }
        table
    }
}
