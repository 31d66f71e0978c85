//! Self-contained HTML reports and SVG figures. Everything here turns data into text.

mod board;
mod chart;
mod page;
mod run;
mod tournament;
mod viewer;

pub use chart::{Chart, Series};
pub use page::Page;
pub use run::RunReport;
pub use tournament::TournamentReport;
