use inarow_base::settings::within;
use serde::{Deserialize, Serialize};

const WATCH_MINUTES: u32 = 10;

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

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Watch {
    /// Empty for the tasks' partition, or for the cluster's default one if the tasks ask for GPUs.
    partition: String,
}

/// Empty or 0 leaves the choice to Slurm, or for training takes that of the array's tasks.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Resources {
    pub partition: String,
    pub minutes: u32,
    pub cpus: u32,
    pub gpus: u32,
    pub memory_mb: u32,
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
        // These go into #SBATCH lines, which have no safe quoting.
        let is_plain =
            |name: &String| name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.,@".contains(c));
        let names =
            [&self.account, &self.each.partition, &self.train.partition, &self.watch.partition];
        if !names.into_iter().all(is_plain) {
            return Err("a partition or account may hold only letters, digits and _-.,@".to_owned());
        }
        within("tasks", self.tasks, 1..=1000).and(within("retries", self.retries, 0..=100))
    }

    pub(crate) fn for_watching(&self) -> Resources {
        let partition = match self.watch.partition.is_empty() && self.each.gpus == 0 {
            true => self.each.partition.clone(),
            false => self.watch.partition.clone(),
        };
        let minutes = WATCH_MINUTES.min(self.each.minutes);
        Resources { partition, minutes, cpus: 1, gpus: 0, memory_mb: self.each.memory_mb }
    }

    pub(crate) fn for_training(&self) -> Resources {
        fn or<T: Clone + Default + PartialEq>(own: &T, other: &T) -> T {
            if *own == T::default() { other } else { own }.clone()
        }
        let own = &self.train;
        let each = &self.each;
        Resources {
            partition: or(&own.partition, &each.partition),
            minutes: or(&own.minutes, &each.minutes),
            cpus: or(&own.cpus, &each.cpus),
            gpus: or(&own.gpus, &each.gpus),
            memory_mb: or(&own.memory_mb, &each.memory_mb),
        }
    }
}
