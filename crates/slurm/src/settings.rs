use inarow_settings::within;
use serde::{Deserialize, Serialize};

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
        Settings { tasks: 4, retries: 2, account: String::new(), each, train: Resources::default() }
    }
}

impl Settings {
    /// Says what is out of range.
    pub fn check(&self) -> Result<(), String> {
        // These go into #SBATCH lines, which have no safe quoting.
        let is_plain =
            |name: &String| name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.,@".contains(c));
        if ![&self.account, &self.each.partition, &self.train.partition].into_iter().all(is_plain) {
            return Err("a partition or account may hold only letters, digits and _-.,@".to_owned());
        }
        within("tasks", self.tasks, 1..=1000).and(within("retries", self.retries, 0..=100))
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
