//! The batch scripts. Each runs the user's own command again, in another role.

use std::path::{Path, PathBuf};

use inarow_base::{Error, Result};

use crate::slurm::Settings;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// One task of the array.
    Task,
    /// Trains on the array's games, or rates its runs.
    Gather,
    /// Submits whatever comes next.
    Watch,
}

impl Role {
    pub(crate) fn name(self) -> &'static str {
        ["task", "gather", "watch"][self as usize]
    }

    /// Slurm writes there too, as when it ends a job for its time or memory.
    fn log_pattern(self) -> String {
        format!("{}-{}.log", self.name(), if self == Role::Task { "%A_%a" } else { "%j" })
    }

    /// For a folder whose path Slurm would take for a pattern.
    pub(crate) fn log_option_in(self, folder: &Path) -> Option<String> {
        match folder.to_str() {
            // A backslash cannot be escaped. The script's own output still reaches the log.
            Some(path) if path.contains('\\') => Some("--output=/dev/null".to_owned()),
            Some(path) if path.contains('%') => {
                Some(format!("--output={}/{}", path.replace('%', "%%"), self.log_pattern()))
            }
            _ => None,
        }
    }
}

pub struct Scripts {
    pub settings: Settings,
    /// Where the command was typed, and its words without `--slurm`.
    pub directory: PathBuf,
    pub words: Vec<String>,
}

impl Scripts {
    /// `tasks` are the array's, for `Role::Task`.
    pub fn text(&self, role: Role, tasks: &[u64]) -> Result<String> {
        let resources = match role {
            Role::Task => self.settings.each.clone(),
            Role::Gather => self.settings.for_training(),
            Role::Watch => self.settings.for_watching(),
        };
        let is_array = role == Role::Task;
        let count = |number: u32| if number > 0 { number.to_string() } else { String::new() };
        let options = [
            ("job-name", format!("inarow-{}", role.name())),
            ("output", role.log_pattern()),
            ("open-mode", "append".to_owned()),
            ("array", if is_array { ranges(tasks) } else { String::new() }),
            ("account", self.settings.account.clone()),
            ("time", count(resources.minutes)),
            ("cpus-per-task", count(resources.cpus)),
            ("gpus-per-node", resources.gpus_per_node().unwrap_or_default()),
            ("mem", count(resources.memory_mb)),
            ("partition", resources.partition),
            ("constraint", resources.constraint),
        ];
        let mut text = "#!/bin/sh\n#SBATCH --nodes=1\n".to_owned();
        for (name, value) in options.iter().filter(|option| !option.1.is_empty()) {
            text += &format!("#SBATCH --{name}={value}\n");
        }
        for option in &resources.options {
            text += &match option.split_once('=').filter(|(_, value)| value.contains(' ')) {
                Some((name, value)) => format!("#SBATCH {name}=\"{value}\"\n"),
                None => format!("#SBATCH {option}\n"),
            };
        }
        // Nothing watches the watcher, so Slurm must bring it back. It counts the others' tries.
        text += if role == Role::Watch { "#SBATCH --requeue\n" } else { "#SBATCH --no-requeue\n" };
        let number =
            if is_array { "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID" } else { "$SLURM_JOB_ID" };
        text += &format!("exec >>\"{}-{number}.log\" 2>&1\n", role.name());
        let not_text = || Error::failed("the current folder's name is not UTF-8");
        let directory = self.directory.to_str().ok_or_else(not_text)?;
        let directory = shlex::try_quote(directory).map_err(Error::failed)?;
        let command =
            shlex::try_join(self.words.iter().map(String::as_str)).map_err(Error::failed)?;
        text += &format!("cd {directory} || exit\n");
        text += "export RAYON_NUM_THREADS=\"${SLURM_CPUS_PER_TASK:-1}\"\n";
        Ok(text + &format!("exec {command} --slurm={}\n", role.name()))
    }
}

/// Rising numbers as Slurm lists them: `0-3,7`.
fn ranges(numbers: &[u64]) -> String {
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(",")
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_every_word_back_as_it_was() {
        let hostile =
            ["a b", "$(false)", "`false`", "it's \"so\"", "x\n#SBATCH --mem=1", "%j;*", "\\", ""];
        let words = ["printf", "%s|"].into_iter().chain(hostile).map(String::from).collect();
        let scripts = Scripts { settings: Settings::default(), directory: "/".into(), words };
        let text = scripts.text(Role::Task, &[0, 1, 2, 5, 7, 8]).unwrap();
        assert!(text.contains("#SBATCH --array=0-2,5,7-8\n"));
        let folder = tempfile::tempdir().unwrap();
        let mut shell = std::process::Command::new("sh");
        assert!(
            shell.args(["-c", &text]).env_clear().current_dir(&folder).status().unwrap().success()
        );
        assert_eq!(
            std::fs::read_to_string(folder.path().join("task-_.log")).unwrap(),
            hostile.join("|") + "|--slurm=task|"
        );
    }
}
