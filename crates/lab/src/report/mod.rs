//! Self-contained HTML reports and SVG figures. Everything here turns data into text.

mod accuracy;
mod axis;
mod board;
mod chart;
mod page;
mod review;
mod rows;
mod run;
mod tournament;
mod viewer;

pub use accuracy::accuracy_report;
pub use board::position_svg;
pub use chart::{Chart, Series};
pub use page::Page;
pub use review::ReviewReport;
pub use rows::{Costs, Ingredient, Metrics, Strength};
pub use run::{Judgement, RunReport};
pub use tournament::TournamentReport;
