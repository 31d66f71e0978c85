//! Submits, lists and cancels the jobs of one folder.

use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use inarow_base::{Error, IoContext, Result};
use inarow_data::store::{Lock, VersionedFile, files};
use serde::{Deserialize, Serialize};

use crate::slurm::commands::{Retries, command, output_of};
use crate::slurm::{Role, Scripts};

/// The work that is missing now.
pub struct Round {
    /// Such as `generation 3`. A round with the name of the one before it is a retry.
    pub name: String,
    pub tasks: Vec<u64>,
    pub gathers: bool,
    /// Whether the gathering job needs this round's tasks. Otherwise it runs beside them.
    pub gather_waits: bool,
}

impl Round {
    pub fn of_tasks(name: String, tasks: Vec<u64>) -> Round {
        Round { name, tasks, gathers: false, gather_waits: true }
    }

    pub fn gathering_after(name: String, tasks: Vec<u64>) -> Round {
        Round { gathers: true, ..Round::of_tasks(name, tasks) }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Stage {
    #[default]
    New,
    Submitted,
    Finished,
    Failed,
    Cancelled,
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    stage: Stage,
    round: String,
    retries: u32,
    /// When the round was first submitted, in Unix time.
    since: f64,
    /// In the order of submission.
    jobs: Vec<u64>,
}

/// The `slurm` folder inside a dataset, run or sweep. It is locked while this value lives.
pub struct Cluster {
    folder: PathBuf,
    state: State,
    retries: Retries,
    _lock: Lock,
}

fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

fn state_file(folder: &Path) -> VersionedFile {
    VersionedFile { path: folder.join("jobs.json"), format: "inarow-slurm", version: 1 }
}

impl Cluster {
    /// `out` must be a folder that its owner has already begun.
    pub fn open(out: &Path) -> Result<Cluster> {
        let folder = out.join("slurm");
        let _lock = Lock::wait(&folder.join(".lock"), &folder)?;
        let file = state_file(&folder);
        let state = if file.path.exists() { file.load()? } else { State::default() };
        Ok(Cluster { folder, state, retries: Retries::WITH_A_USER_WAITING, _lock })
    }

    /// `None` when nothing was ever submitted for `out`.
    pub fn existing(out: &Path) -> Result<Option<Cluster>> {
        state_file(&out.join("slurm")).path.exists().then(|| Cluster::open(out)).transpose()
    }

    /// A line for each job that Slurm still holds: its number, name, state and time so far.
    pub fn live_jobs(&self) -> Result<Vec<String>> {
        // Asking by number fails once Slurm has forgotten a job.
        let options = ["--me", "--all", "--noheader", "--format=%F %i %j %T %M"];
        let listed = output_of(command("squeue").args(options), self.retries)?;
        let is_ours =
            |number: &str| number.parse().is_ok_and(|number| self.state.jobs.contains(&number));
        let own = listed
            .lines()
            .filter_map(|line| line.trim().split_once(' '))
            .filter(|(number, _)| is_ours(number));
        Ok(own.map(|(_, rest)| rest.to_owned()).collect())
    }

    pub fn is_finished(&self) -> bool {
        self.state.stage == Stage::Finished
    }

    pub fn seconds_in_round(&self) -> f64 {
        (now() - self.state.since).max(0.0)
    }

    /// A sentence on how far the work has come.
    pub fn summary(&self, has_live_jobs: bool) -> String {
        let State { round, retries, .. } = &self.state;
        let logs =
            format!("the logs are in {}, and the same command goes on", self.folder.display());
        match self.state.stage {
            Stage::Finished => "Finished.".to_owned(),
            Stage::Submitted if has_live_jobs => {
                format!("Working on {round}, try {}.", retries + 1)
            }
            Stage::Failed => format!("Gave up on {round} after {} tries; {logs}.", retries + 1),
            Stage::Cancelled => format!("Cancelled during {round}; {logs}."),
            _ => format!("Stopped during {round}; {logs}."),
        }
    }

    pub fn cancel(&mut self) -> Result<()> {
        if !self.is_finished() {
            self.enter(Stage::Cancelled)?;
        }
        // Last first, so that no job is released by the end of an earlier one.
        self.state.jobs.iter().rev().try_for_each(|job| {
            output_of(command("scancel").args(["--quiet", &job.to_string()]), self.retries)
                .map(drop)
        })
    }

    fn enter(&mut self, stage: Stage) -> Result<()> {
        self.state.stage = stage;
        state_file(&self.folder).store(&self.state)
    }

    /// Submits `round` with a fresh count of retries. `None` means that no work is left.
    pub fn start(&mut self, scripts: &Scripts, round: Option<Round>) -> Result<()> {
        self.state = State::default();
        let partition = &scripts.settings.each.partition;
        if std::env::var_os("SBATCH_PARTITION").is_some() && partition.is_empty() {
            log::warn!("SBATCH_PARTITION is ignored; give --set slurm.partition=NAME");
        }
        self.submit(scripts, round)
    }

    /// For the watching job, whose number is `job`. `round` is told how long the last one took.
    pub fn go_on(
        &mut self,
        job: u64,
        scripts: &Scripts,
        round: impl FnOnce(f64) -> Result<Option<Round>>,
    ) -> Result<()> {
        self.retries = Retries::IN_THE_WATCHER;
        match self.state.stage == Stage::Submitted && self.state.jobs.last() == Some(&job) {
            true => self.submit(scripts, round(self.seconds_in_round())?),
            false => Ok(()),
        }
    }

    fn submit(&mut self, scripts: &Scripts, round: Option<Round>) -> Result<()> {
        let Some(round) = round else { return self.enter(Stage::Finished) };
        if round.name != self.state.round {
            self.state = State { round: round.name, since: now(), ..State::default() };
        } else if self.state.retries < scripts.settings.retries {
            self.state.retries += 1;
        } else {
            self.enter(Stage::Failed)?;
            return Err(Error::failed(self.summary(false)));
        }
        self.state.jobs.clear();
        let roles = [
            (Role::Task, !round.tasks.is_empty()),
            (Role::Gather, round.gathers),
            (Role::Watch, true),
        ];
        for (role, _) in roles.into_iter().filter(|&(_, is_needed)| is_needed) {
            let waits = role != Role::Gather || round.gather_waits;
            let after = if waits { &self.state.jobs[..] } else { &[] };
            match self.submit_one(role, scripts, &round.tasks, after) {
                Ok(job) => self.state.jobs.push(job),
                // Half a round would have no watcher.
                Err(error) => return self.cancel().and(Err(error)),
            }
            self.enter(Stage::Submitted)?;
        }
        Ok(())
    }

    fn submit_one(
        &self,
        role: Role,
        scripts: &Scripts,
        tasks: &[u64],
        after: &[u64],
    ) -> Result<u64> {
        let name = format!("{}.sh", role.name());
        files::publish(&self.folder.join(&name), scripts.text(role, tasks)?)?;
        let mut sbatch = command("sbatch");
        sbatch.current_dir(&self.folder).arg("--parsable");
        if scripts.settings.account.is_empty() {
            sbatch.envs(std::env::var_os("SBATCH_ACCOUNT").map(|name| ("SBATCH_ACCOUNT", name)));
        }
        let folder = self.folder.canonicalize().reading(&self.folder)?;
        sbatch.args(role.log_option_in(&folder));
        let after: String = after.iter().map(|job| format!(":{job}")).collect();
        sbatch.args((!after.is_empty()).then(|| format!("--dependency=afterany{after}")));
        let printed = output_of(sbatch.arg(name), self.retries)?;
        let number = printed.trim().split(';').next().and_then(|number| number.parse().ok());
        number.ok_or_else(|| Error::failed(format!("sbatch printed no job number: {printed}")))
    }
}
