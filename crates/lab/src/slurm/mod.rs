//! Work on a Slurm cluster, over a shared folder.
//!
//! Work goes in rounds. A round is a job array, perhaps a job that gathers its results, and a small
//! job that waits for both, however they end. That last one looks at the folder and submits the next
//! round, or what is missing of this one. So nothing has to stay running on a login node.

mod cluster;
mod commands;
mod script;
mod settings;

pub use cluster::{Cluster, Round};
pub use commands::warn_of_ignored_variables;
pub use script::{Role, Scripts};
pub use settings::Settings;
