use inarow_base::settings::{one_or_many, within};
use serde::{Deserialize, Serialize};

const WATCH_MINUTES: u32 = 10;
/// The options of `sbatch` that hold the chain of jobs together.
const OURS: [&str; 11] = [
    "array",
    "chdir",
    "clusters",
    "dependency",
    "job-name",
    "no-requeue",
    "nodes",
    "open-mode",
    "output",
    "requeue",
    "wait",
];
/// Those that a setting stands for.
const WITH_A_SETTING: [(&str, &str); 7] = [
    ("account", "account"),
    ("constraint", "constraint"),
    ("cpus-per-task", "cpus"),
    ("gpus-per-node", "gpus"),
    ("mem", "memory_mb"),
    ("partition", "partition"),
    ("time", "minutes"),
];

/// What the jobs ask for. docs/scaling.md explains each key.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Settings {
    pub tasks: u64,
    pub retries: u32,
    pub account: String,
    #[serde(flatten)]
    pub(crate) each: Resources,
    pub(crate) train: Resources,
    watch: Watch,
}

/// Empty takes that of the tasks, as far as it has nothing to do with GPUs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Watch {
    partition: String,
    constraint: String,
    #[serde(deserialize_with = "one_or_many")]
    options: Vec<String>,
}

/// Empty or 0 leaves the choice to Slurm, or for training takes that of the array's tasks.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Resources {
    pub partition: String,
    pub minutes: u32,
    pub cpus: u32,
    pub gpus: u32,
    pub gpu_type: String,
    pub memory_mb: u32,
    pub constraint: String,
    /// Any others of `sbatch`, such as `--qos=long`.
    #[serde(deserialize_with = "one_or_many")]
    pub options: Vec<String>,
}

fn is_about_gpus(option: &str) -> bool {
    let name = option.split('=').next().unwrap_or_default();
    name.contains("gpu") || name.starts_with("--gres")
}

/// An #SBATCH line has no safe quoting for more than this.
fn check_option(option: &str) -> Result<(), String> {
    let is_unsafe = option.contains(|c: char| c.is_control() || "\"'\\#".contains(c));
    let name = option.split('=').next().unwrap_or_default().strip_prefix("--");
    let Some(name) = name.filter(|name| !name.is_empty() && !name.contains(' ') && !is_unsafe)
    else {
        return Err("an option is --NAME or --NAME=VALUE, without quotes, \\ or #".to_owned());
    };
    match WITH_A_SETTING.iter().find(|(known, _)| *known == name) {
        Some((_, key)) => Err(format!("for --{name}, name the setting slurm.{key}")),
        None if OURS.contains(&name) => Err(format!("--{name} is for inarow to choose")),
        None => Ok(()),
    }
}

fn or<T: Clone + Default + PartialEq>(own: &T, other: &T) -> T {
    if *own == T::default() { other } else { own }.clone()
}

impl Resources {
    fn has_gpus(&self) -> bool {
        self.gpus_per_node().is_some() || self.options.iter().any(|option| is_about_gpus(option))
    }

    /// As Slurm takes it. A type alone asks for one.
    pub fn gpus_per_node(&self) -> Option<String> {
        match self.gpu_type.as_str() {
            "" => (self.gpus > 0).then(|| self.gpus.to_string()),
            name => Some(format!("{name}:{}", self.gpus.max(1))),
        }
    }
}

impl Default for Settings {
    fn default() -> Settings {
        let each = Resources { minutes: 60, cpus: 1, ..Resources::default() };
        Settings {
            tasks: 4,
            retries: 2,
            account: String::new(),
            each,
            train: Resources::default(),
            watch: Watch::default(),
        }
    }
}

impl Settings {
    /// Says what is out of range.
    pub fn check(&self) -> Result<(), String> {
        let Settings { each, train, watch, .. } = self;
        // These go into #SBATCH lines, which have no safe quoting.
        let has_only = |marks: &str, text: &str| {
            text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
        };
        let partitions = [&each.partition, &train.partition, &watch.partition];
        let mut names =
            partitions.into_iter().chain([&self.account, &each.gpu_type, &train.gpu_type]);
        if !names.all(|name| has_only("_-.,@", name)) {
            return Err("such a name may hold only letters, digits and _-.,@".to_owned());
        }
        let constraints = [&each.constraint, &train.constraint, &watch.constraint];
        if !constraints.iter().all(|constraint| has_only("_-.,:=&|*[]()", constraint)) {
            return Err("a constraint may hold only letters, digits and _-.,:=&|*[]()".to_owned());
        }
        for option in each.options.iter().chain(&train.options).chain(&watch.options) {
            check_option(option)?;
        }
        within("tasks", self.tasks, 1..=1000).and(within("retries", self.retries, 0..=100))
    }

    /// With a GPU for every job that computes, unless they ask for some already.
    pub fn with_a_gpu(mut self) -> Settings {
        if !self.each.has_gpus() {
            self.each.gpus = 1;
        }
        self
    }

    pub(crate) fn for_watching(&self) -> Resources {
        let Settings { each, watch, .. } = self;
        let nodes = if each.has_gpus() { &Resources::default() } else { each };
        let options = each.options.iter().filter(|option| !is_about_gpus(option));
        Resources {
            partition: or(&watch.partition, &nodes.partition),
            constraint: or(&watch.constraint, &nodes.constraint),
            options: or(&watch.options, &options.cloned().collect()),
            minutes: WATCH_MINUTES.min(each.minutes),
            cpus: 1,
            memory_mb: each.memory_mb,
            ..Resources::default()
        }
    }

    pub(crate) fn for_training(&self) -> Resources {
        let own = &self.train;
        let each = &self.each;
        let has_own_request = own.options.iter().any(|option| is_about_gpus(option));
        let gpus = if has_own_request { own } else { each };
        Resources {
            partition: or(&own.partition, &each.partition),
            minutes: or(&own.minutes, &each.minutes),
            cpus: or(&own.cpus, &each.cpus),
            gpus: or(&own.gpus, &gpus.gpus),
            gpu_type: or(&own.gpu_type, &gpus.gpu_type),
            memory_mb: or(&own.memory_mb, &each.memory_mb),
            constraint: or(&own.constraint, &each.constraint),
            options: or(&own.options, &each.options),
        }
    }
}
