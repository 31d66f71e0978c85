//! `--slurm`, for every command that has it.

use std::path::Path;
use std::time::Duration;

use clap::{Args, ValueEnum};
use inarow_base::{Error, IoContext, Result};
use inarow_lab::slurm::{Cluster, Role, Round, Scripts, Settings, warn_of_ignored_variables};

use super::device::DeviceName;
use crate::console;
use crate::ctrl_c::CANCEL;

/// In a row, which outlasts a restart of the controller.
const MOST_FAILED_LOOKS: u32 = 60;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Action {
    /// Submit the work that is missing, and return
    Submit,
    /// The same, and wait until the work ends
    Wait,
    /// Print the scripts, and submit nothing
    Print,
    /// Show how far the work has come
    Status,
    /// Cancel the jobs; finished work is kept
    Cancel,
    #[value(hide = true)]
    Task,
    #[value(hide = true)]
    Gather,
    #[value(hide = true)]
    Watch,
}

#[derive(Args)]
pub struct Slurm {
    /// Works as Slurm jobs, with the resources in the settings' slurm section
    #[arg(long, value_enum, value_name = "ACTION", num_args = 0..=1, require_equals = true, default_missing_value = "submit")]
    slurm: Option<Action>,
}

/// A command's work, cut up for a cluster.
pub trait Work {
    const GATHERS: bool;

    /// The tasks of a whole round.
    fn task_count(&self) -> u64;

    /// Begins the folder if it is new, and says what is missing. The last round took `seconds`.
    fn next_round(&self, seconds: f64) -> Result<Option<Round>>;

    fn task(&self, index: u64) -> Result<()>;

    /// Does nothing if tasks are missing. The round began `seconds` ago.
    fn gather(&self, _seconds: f64) -> Result<()> {
        Ok(())
    }
}

fn scripts(settings: &Settings) -> Result<Scripts> {
    let program = std::env::current_exe().reading(Path::new("this program's path"))?;
    let words = std::iter::once(program.into_os_string()).chain(std::env::args_os().skip(1));
    let words = words.map(|word| {
        word.into_string().map_err(|word| Error::usage(format!("{} is not UTF-8", word.display())))
    });
    let mut words: Vec<_> = words.collect::<Result<_>>()?;
    words.retain(|word| word != "--slurm" && !word.starts_with("--slurm="));
    Ok(Scripts {
        settings: settings.clone(),
        directory: std::env::current_dir().reading(Path::new("."))?,
        words,
    })
}

fn number_from(variable: &str) -> Result<u64> {
    let number = std::env::var(variable).ok().and_then(|text| text.parse().ok());
    number.ok_or_else(|| {
        Error::usage(format!("{variable} is not set; this action is for Slurm to run"))
    })
}

fn submitted(out: &Path) -> Result<Cluster> {
    Cluster::existing(out)?
        .ok_or_else(|| Error::failed(format!("nothing has been submitted for {}", out.display())))
}

fn show(cluster: &Cluster) -> Result<()> {
    let jobs = cluster.live_jobs()?;
    let mut lines = vec![cluster.summary(!jobs.is_empty())];
    lines.extend(jobs);
    console::print(&(lines.join("\n") + "\n"))
}

fn submit(scripts: &Scripts, out: &Path, work: &impl Work) -> Result<()> {
    let earlier = Cluster::existing(out)?;
    if let Some(cluster) = &earlier
        && !cluster.is_finished()
        && !cluster.live_jobs()?.is_empty()
    {
        return show(cluster);
    }
    warn_of_ignored_variables();
    let round = work.next_round(0.0)?;
    let mut cluster = earlier.map_or_else(|| Cluster::open(out), Ok)?;
    cluster.start(scripts, round)?;
    show(&cluster)
}

fn wait(out: &Path) -> Result<()> {
    let mut last = String::new();
    let mut failures = 0;
    for polls in 1.. {
        let cluster = submitted(out)?;
        if cluster.is_finished() {
            return console::print("Finished.\n");
        }
        match cluster.live_jobs() {
            Ok(jobs) if jobs.is_empty() => return Err(Error::failed(cluster.summary(false))),
            Ok(_) => failures = 0,
            Err(_) if failures < MOST_FAILED_LOOKS => failures += 1,
            Err(error) => return Err(Error::failed(format!("{error}; the jobs may go on"))),
        }
        let summary = cluster.summary(true);
        if summary != last && polls > 1 {
            console::note(&summary);
        }
        last = summary;
        drop(cluster);
        // Ever more rarely, to spare the controller.
        for _ in 0..(10 + polls).min(300) {
            std::thread::sleep(Duration::from_millis(100));
            CANCEL.check().map_err(|_| Error::failed("stopped waiting; the jobs go on"))?;
        }
    }
    Ok(())
}

impl Slurm {
    pub fn is_on(&self) -> bool {
        self.slurm.is_some()
    }

    pub fn run<W: Work>(
        &self,
        settings: &Settings,
        device: DeviceName,
        out: &Path,
        work: &W,
    ) -> Result<()> {
        let mut scripts = scripts(settings)?;
        if device == DeviceName::Cuda {
            scripts.settings = scripts.settings.with_a_gpu();
        }
        match self.slurm.unwrap_or(Action::Submit) {
            Action::Submit => submit(&scripts, out, work),
            Action::Wait => submit(&scripts, out, work).and_then(|()| wait(out)),
            Action::Print => {
                let tasks: Vec<_> = (0..work.task_count()).collect();
                let is_used = |role: &Role| *role != Role::Gather || W::GATHERS;
                let mut roles = [Role::Task, Role::Gather, Role::Watch].into_iter().filter(is_used);
                roles.try_for_each(|role| console::print(&(scripts.text(role, &tasks)? + "\n")))
            }
            Action::Status => show(&submitted(out)?),
            Action::Cancel => {
                let mut cluster = submitted(out)?;
                cluster.cancel()?;
                console::print(&(cluster.summary(false) + "\n"))
            }
            Action::Task => work.task(number_from("SLURM_ARRAY_TASK_ID")?),
            Action::Gather => {
                let seconds =
                    Cluster::existing(out)?.map_or(0.0, |cluster| cluster.seconds_in_round());
                work.gather(seconds)
            }
            Action::Watch => {
                submitted(out)?.go_on(number_from("SLURM_JOB_ID")?, &scripts, |seconds| {
                    work.next_round(seconds)
                })
            }
        }
    }
}
