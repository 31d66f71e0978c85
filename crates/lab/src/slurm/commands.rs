//! Running `sbatch`, `squeue` and `scancel`.

use std::process::Command;
use std::time::Duration;

use inarow_base::{Error, Result};

/// These would override the scripts, send the jobs to another cluster, hide them from the listing,
/// or pass one job's resources on to the next.
const OVERRIDING_PREFIXES: [&str; 4] = ["SLURM_", "SBATCH_", "SQUEUE_", "SCANCEL_"];
/// They say how to reach Slurm, or concern nothing that a script sets.
const KEPT_VARIABLES: [&str; 5] =
    ["SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SBATCH_QOS", "SBATCH_RESERVATION"];

/// How often a command is tried again. The waits start at a second, and double.
#[derive(Clone, Copy)]
pub(crate) struct Retries(u32);

impl Retries {
    /// Seven seconds.
    pub const WITH_A_USER_WAITING: Retries = Retries(3);
    /// Four minutes, as the whole chain of jobs hangs on the watcher.
    pub const IN_THE_WATCHER: Retries = Retries(8);
}

/// A user who has set such a variable expects it to count.
pub fn warn_of_ignored_variables() {
    for (name, _) in std::env::vars_os() {
        let name = name.to_string_lossy();
        let is_kept = KEPT_VARIABLES.contains(&name.as_ref()) || name == "SBATCH_ACCOUNT";
        if name.starts_with("SBATCH_") && !is_kept {
            log::warn!("{name} is not passed on; say it in the settings' slurm section");
        }
    }
}

pub(crate) fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        let overrides = OVERRIDING_PREFIXES.iter().any(|prefix| text.starts_with(prefix));
        if overrides && !KEPT_VARIABLES.contains(&text.as_ref()) {
            command.env_remove(&name);
        }
    }
    command
}

/// A busy controller fails commands now and then, so any failure but a refusal is tried again.
pub(crate) fn output_of(command: &mut Command, Retries(retries): Retries) -> Result<String> {
    let program = command.get_program().display().to_string();
    let mut failures = 0;
    loop {
        let output = command.output().map_err(|error| {
            Error::failed(format!(
                "cannot run {program} ({error}); --slurm needs Slurm's commands on the PATH"
            ))
        })?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let cause = format!("{program} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
        if failures == retries || cause.to_lowercase().contains("invalid") {
            return Err(Error::failed(cause));
        }
        log::warn!("{cause}; trying again");
        std::thread::sleep(Duration::from_secs(1 << failures));
        failures += 1;
    }
}
