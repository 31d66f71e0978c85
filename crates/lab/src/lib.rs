//! Experiments around the loop of `inarow-zero`: runs, with their budgets, ratings and reports, and
//! sweeps of runs, on one machine or on a cluster. Beside them, the instruments for one engine.

pub mod accuracy;
mod budget;
mod cluster;
mod config;
mod effort;
mod events;
mod generation_size;
mod history;
mod host;
mod ladder;
mod overview;
mod players;
mod record;
pub mod report;
mod resolve;
mod run;
pub mod slurm;
mod spacing;
mod sweep;
pub mod tune;

pub use cluster::{OnCluster, play_part};
pub use config::Config;
pub use events::{Event, Regression, Stage, Summary};
pub use host::Host;
pub use overview::{Activity, Overview, Provenance, options_as_rated};
pub use run::{Run, settings_in_force};
pub use sweep::{Backends, Conclusion, Sweep, SweepEvent};
