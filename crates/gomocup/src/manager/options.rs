use std::path::{Path, PathBuf};
use std::time::Duration;

use inarow_base::spec::Spec;
use inarow_base::{Cancel, Error, IoContext, Result};
use inarow_data::store::read;
use inarow_engines::OptionInfo;
use inarow_game::Rules;

use super::habits::Habits;

pub(super) const LISTED: &[OptionInfo] = &[
    OptionInfo("cmd", "required", "the program: a path, or a name on the PATH"),
    OptionInfo("args", "none", "its arguments, split at spaces outside 'quotes'; no shell runs"),
    OptionInfo("dir", "the current one", "its working folder"),
    OptionInfo("ms", "1000 without another limit", "milliseconds a move"),
    OptionInfo("nodes", "no limit", "nodes a move, sent as INFO max_node"),
    OptionInfo("depth", "no limit", "sent as INFO max_depth"),
    OptionInfo("margin", "1000", "milliseconds past a limit after which it forfeits"),
    OptionInfo("startup", "10000", "milliseconds that it may take to answer START"),
    OptionInfo("threads", "not sent", "sent as INFO thread_num"),
    OptionInfo("memory", "not sent", "megabytes, sent as INFO max_memory"),
    OptionInfo("info.KEY", "none", "sent as INFO KEY VALUE before each game"),
    OptionInfo(
        "sync",
        "true",
        "after each of its moves, wait off the clock until it listens again",
    ),
    OptionInfo("log", "none", "a file to which both sides of the protocol are added"),
];

pub(super) struct Options {
    pub rules: Rules,
    /// For warnings.
    pub label: String,
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub folder: PathBuf,
    pub move_time: Option<Duration>,
    pub nodes: Option<u64>,
    pub depth: Option<u32>,
    pub margin: Duration,
    pub startup: Duration,
    /// Keys with their values.
    pub info: Vec<String>,
    pub sync: bool,
    pub log: Option<PathBuf>,
    pub cancel: Cancel,
    pub habits: Habits,
}

fn find_program(name: &str) -> Result<PathBuf> {
    which::which(name).or_else(|_| which::which(Path::new(".").join(name))).map_err(|_| {
        let cause = if Path::new(name).exists() {
            "is not a program that can be run"
        } else {
            "does not exist; arguments go in args="
        };
        Error::failed(format!("gomocup: the program {name:?} {cause}"))
    })
}

impl Options {
    pub fn read(spec: &Spec, rules: Rules, cancel: Cancel) -> Result<Options> {
        if rules.k() != 5 || rules.gravity() {
            return Err(Error::usage(format!(
                "gomocup engines play five in a row without gravity, not {rules}"
            )));
        }
        if let Some((key, _)) = spec.options().find(|(_, value)| value.contains(char::is_control)) {
            return Err(Error::usage(format!("gomocup: {key} must be one line")));
        }
        let name = spec.text("cmd").ok_or_else(|| Error::usage("gomocup needs cmd=PATH"))?;
        let arguments = shlex::split(spec.text("args").unwrap_or_default());
        let folder = PathBuf::from(spec.text("dir").unwrap_or("."));
        std::fs::read_dir(&folder).reading(&folder)?;
        let time = |key, least| {
            Ok::<_, Error>(spec.number(key, least..=86_400_000)?.map(Duration::from_millis))
        };
        let threads = spec.number("threads", 1..=1024)?;
        let memory = spec.number("memory", 0..=1u64 << 24)?;
        let mut info = Vec::from_iter(threads.map(|count| format!("thread_num {count}")));
        info.extend(memory.map(|megabytes| format!("max_memory {}", megabytes << 20)));
        let own_keys = spec.options().filter(|(key, _)| key.to_lowercase().starts_with("info."));
        info.extend(own_keys.map(|(key, value)| format!("{} {value}", &key["info.".len()..])));
        let program = find_program(name)?;
        Ok(Options {
            rules,
            label: spec.text("name").unwrap_or(name).to_owned(),
            program: std::path::absolute(&program).reading(&program)?,
            arguments: arguments
                .ok_or_else(|| Error::usage("gomocup: a quote in args is not closed"))?,
            folder,
            move_time: time("ms", 1)?,
            nodes: spec.number("nodes", 1..=1_000_000_000_000)?,
            depth: spec.number("depth", 1..=1000)?,
            margin: time("margin", 0)?.unwrap_or(Duration::from_secs(1)),
            startup: time("startup", 1)?.unwrap_or(Duration::from_secs(10)),
            info,
            sync: spec.flag("sync")?.unwrap_or(true),
            log: spec.text("log").map(PathBuf::from),
            cancel,
            habits: Habits::default(),
        })
    }

    /// Of the program, and of each argument that names a file, such as a script.
    pub fn fingerprint(&self) -> Result<String> {
        let named = self
            .arguments
            .iter()
            .map(|argument| self.folder.join(argument))
            .filter(|path| path.is_file());
        let hashes =
            std::iter::once(self.program.clone()).chain(named).map(|path| read::fingerprint(&path));
        Ok(hashes.collect::<Result<Vec<_>>>()?.join("+"))
    }
}
