//! The learning loop: self-play, training and rating, generation after generation, in a folder.
//!
//! ```text
//!             checkpoint n - lag            batches
//!   self-play <------------- trainer <---------------- replay window
//!       |                       |                        ^
//!       +------- shards --------|------------------------+
//!                               v
//!                         checkpoints --> ladder --> report
//! ```
//!
//! Start reading at [`Run::learn`]. The loop knows its net only as a trainer and a model source.

pub mod accuracy;
mod budget;
mod checkpoints;
mod cluster;
mod config;
mod events;
mod games;
mod history;
mod host;
mod ladder;
mod opening;
mod output;
mod overlap;
mod pace;
mod pruning;
pub mod report;
mod run;
mod selfplay;
pub mod slurm;
mod sweep;
mod training;

pub use cluster::{OnCluster, play_part};
pub use config::Config;
pub use events::{Event, Regression, Stage, Summary};
pub use history::is_finished;
pub use host::Host;
pub use run::Run;
pub use sweep::{Backends, Sweep, SweepEvent};
