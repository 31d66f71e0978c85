//! A sweep's TOML file, and the runs that it stands for.

use std::path::{Path, PathBuf};

use inarow::run;
use inarow_support::config::{Entry, Layers, key_of, read_entries, within};
use inarow_support::{Error, Result, files};
use serde::{Deserialize, Serialize};

const MOST_CHECKPOINTS: usize = 990;
/// The sweep sets these for every run.
const OWN_KEYS: [&str; 7] = [
    "seed",
    "minutes",
    "generations",
    "total_games",
    "total_evaluations",
    "keep.checkpoints_every",
    "rating.games",
];

/// The names are columns of a run's `elo.csv`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    #[serde(alias = "time")]
    Seconds,
    Games,
    Evaluations,
}

impl Unit {
    pub fn name(self) -> &'static str {
        ["seconds", "games", "evaluations"][self as usize]
    }
}

/// docs/sweeps.md explains each key.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Config {
    pub base: String,
    pub seeds: Vec<u64>,
    pub unit: Unit,
    pub budget: f64,
    pub points: usize,
    pub rating: Rating,
    pub slurm: inarow_slurm::Settings,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rating {
    pub sims: u32,
    pub games: usize,
}

impl Config {
    fn check(&self) -> Result<(), String> {
        if (0..self.seeds.len()).any(|at| self.seeds[..at].contains(&self.seeds[at])) {
            return Err("a seed is given twice".to_owned());
        }
        within("the number of seeds", self.seeds.len(), 1..=100)?;
        within("budget", self.budget, 1.0..=1e15)?;
        within("points", self.points, 1..=50)?;
        within("the rating's sims", self.rating.sims, 0..=1_000_000)?;
        within("the rating's games", self.rating.games, 16..=100_000)?;
        self.slurm.check()
    }
}

#[derive(Clone, Default)]
pub struct Setting {
    pub name: String,
    /// Keys of a run, with their values in TOML.
    pub changes: Vec<(String, String)>,
}

/// One setting with one seed.
pub struct Trial {
    /// Its place among the settings.
    pub setting: usize,
    pub config: run::Config,
    /// Its folder within the sweep's.
    pub place: String,
    pub command: String,
}

pub struct Plan {
    pub config: Config,
    pub settings: Vec<Setting>,
    /// Seed by seed, so that a sweep cut short has tried every setting, and a machine's drift is spread over all.
    pub trials: Vec<Trial>,
    pub text: String,
    pub out: PathBuf,
}

fn slug(name: &str) -> String {
    let plain =
        name.to_lowercase().replace(|c: char| !(c.is_alphanumeric() || "._=".contains(c)), "-");
    plain.trim_matches(['.', '-']).to_owned()
}

/// Every named setting with every combination of the grid.
fn settings(entries: &[Entry], path: &Path, base: &str) -> Result<(Setting, Vec<Setting>)> {
    let (mut common, mut named, mut grid) =
        (Setting::default(), Vec::<Setting>::new(), vec![Setting::default()]);
    for entry in entries {
        let fault = |cause: &dyn std::fmt::Display| Error::at_line(path, entry.line, cause);
        let change = |parts: &[String], value: &toml::Value| {
            let key = key_of(parts);
            if OWN_KEYS.contains(&key.as_str()) {
                return Err(fault(&format!(
                    "{key} is the same for all runs, and comes from the sweep's own keys"
                )));
            }
            run::Config::load(base, &[format!("{key}={value}")]).map_err(|cause| fault(&cause))?;
            Ok((key, value.to_string()))
        };
        match (key_of(&entry.path[..1]).as_str(), &entry.path[1..], &entry.value) {
            ("settings", [name, parts @ ..], value) if value.is_table() || !parts.is_empty() => {
                if named.iter().all(|known| known.name != *name) {
                    named.push(Setting { name: name.clone(), changes: Vec::new() });
                }
                let changes = (!value.is_table()).then(|| change(parts, value)).transpose()?;
                named
                    .iter_mut()
                    .filter(|known| known.name == *name)
                    .for_each(|known| known.changes.extend(changes.clone()));
            }
            (_, _, toml::Value::Table(_)) => {}
            ("common", parts, value) => common.changes.push(change(parts, value)?),
            ("grid", parts, toml::Value::Array(values))
                if (1..=MOST_CHECKPOINTS).contains(&(values.len() * grid.len())) =>
            {
                let one = |(key, value): (String, String)| Setting {
                    name: format!("{key}={}", value.trim_matches('"')),
                    changes: vec![(key, value)],
                };
                let options = values.iter().map(|value| change(parts, value).map(one));
                grid = product(&grid, &options.collect::<Result<Vec<_>>>()?);
            }
            ("grid", ..) => {
                return Err(fault(&format!(
                    "a key of the grid needs a list of values, for at most {MOST_CHECKPOINTS} combinations"
                )));
            }
            _ => {
                return Err(fault(&"a setting is a section with a name, such as [settings.small]"));
            }
        }
    }
    if named.is_empty() {
        named.push(Setting {
            name: if grid.len() > 1 { "" } else { "base" }.to_owned(),
            changes: Vec::new(),
        });
    }
    Ok((common, product(&named, &grid)))
}

fn product(left: &[Setting], right: &[Setting]) -> Vec<Setting> {
    let join = |a: &Setting, b: &Setting| Setting {
        name: format!("{} {}", a.name, b.name).trim().to_owned(),
        changes: [&a.changes[..], &b.changes].concat(),
    };
    left.iter().flat_map(|a| right.iter().map(move |b| join(a, b))).collect()
}

impl Plan {
    pub fn load(path: &Path, overrides: &[String], out: &Path) -> Result<Plan> {
        let is_varied = |entry: &Entry| {
            ["common", "settings", "grid"].contains(&key_of(&entry.path[..1]).as_str())
        };
        let (varied, own): (Vec<_>, Vec<_>) = read_entries(path)?.into_iter().partition(is_varied);
        let rating = Rating { sims: 32, games: 100 };
        let defaults = Config {
            base: "connect4".to_owned(),
            seeds: vec![1, 2, 3],
            unit: Unit::Seconds,
            budget: 60.0,
            points: 4,
            rating,
            slurm: Default::default(),
        };
        let mut layers = Layers::new(&defaults, Config::check)?;
        layers.add_entries(own, path)?;
        overrides.iter().try_for_each(|assignment| layers.add_override(assignment))?;
        let config = layers.finish()?;

        let beside = files::parent(path).join(&config.base);
        let base = if beside.is_file() {
            beside.to_string_lossy().into_owned()
        } else {
            config.base.clone()
        };
        run::Config::load(&base, &[])?;
        let (common, settings) = settings(&varied, path, &base)?;
        if settings.len() * config.seeds.len() * config.points > MOST_CHECKPOINTS {
            return Err(Error::in_file(
                path,
                format!(
                    "settings times seeds times points is above the limit of {MOST_CHECKPOINTS}"
                ),
            ));
        }
        let limit = match config.unit {
            Unit::Seconds => format!("minutes={}", config.budget / 60.0),
            unit => format!("total_{}={:.0}", unit.name(), config.budget),
        };
        let mut trials = Vec::<Trial>::new();
        for (seed, (number, setting)) in config
            .seeds
            .iter()
            .flat_map(|seed| settings.iter().enumerate().map(move |entry| (seed, entry)))
        {
            let changes = common
                .changes
                .iter()
                .chain(&setting.changes)
                .map(|(key, value)| format!("{key}={value}"));
            let unlimited =
                OWN_KEYS.iter().map(|key| format!("{key}={}", u8::from(key.starts_with("keep"))));
            let changes: Vec<_> =
                changes.chain(unlimited).chain([format!("seed={seed}"), limit.clone()]).collect();
            let (run, place) = (
                run::Config::load(&base, &changes)?,
                format!("runs/{}/seed-{seed}", slug(&setting.name)),
            );
            if !(1..=200).contains(&slug(&setting.name).len())
                || trials.iter().any(|trial| trial.place == place)
            {
                return Err(Error::in_file(
                    path,
                    format!(
                        "the setting {:?} needs a name of its own, with 1 to 200 letters and digits",
                        setting.name
                    ),
                ));
            } else if trials.first().is_some_and(|first| first.config.game != run.game) {
                return Err(Error::in_file(
                    path,
                    "all settings must play one game, to be rated together",
                ));
            }
            let command = format!(
                "inarow sweep {}: {}, seed {seed}",
                path.file_name().unwrap_or_default().display(),
                setting.name
            );
            trials.push(Trial { setting: number, config: run, place, command });
        }
        Ok(Plan {
            config,
            settings,
            trials,
            text: inarow_support::text::read(path, 1)?,
            out: out.to_owned(),
        })
    }
}
