//! The settings of a run.

use std::path::Path;

use inarow_game::Rules;
use inarow_game::spec::SpecError;
use inarow_net::Architecture;
use inarow_support::config::{Layers, within};
use inarow_support::{Error, Result};
use serde::{Deserialize, Serialize};

use super::schedule::Budget;

macro_rules! preset {
    ($name:literal) => {
        ($name, include_str!(concat!("../../../../configs/", $name, ".toml")))
    };
}

const PRESETS: [(&str, &str); 5] = [
    preset!("tictactoe"),
    preset!("connect4"),
    preset!("gomoku"),
    preset!("renju"),
    preset!("textbook"),
];

/// docs/run.md explains each key.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Config {
    pub game: Rules,
    pub seed: u64,
    /// The run ends at whichever of these four comes first; 0 is no limit.
    pub minutes: f64,
    pub generations: u64,
    pub total_games: u64,
    pub total_evaluations: u64,
    /// A model to start from; empty for random weights.
    pub init: String,
    pub net: Architecture,
    pub(crate) selfplay: SelfPlay,
    pub(crate) replay: Replay,
    pub train: inarow_train::Settings,
    pub(crate) rating: Rating,
    pub(crate) keep: Keep,
    #[doc(hidden)]
    pub slurm: inarow_slurm::Settings,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SelfPlay {
    /// In the first generation. Each later one has `growth` times more, up to `most_games`.
    pub games: u64,
    pub growth: f64,
    pub most_games: u64,
    pub random_plies: [usize; 2],
    pub balance: usize,
    pub temperature: f64,
    pub temperature_plies: usize,
    /// Games in flight on each thread through libtorch; 0 is the int8 path.
    pub batch: usize,
    #[serde(flatten)]
    pub search: Search,
}

/// Options of the `net` engine, under their own names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Search {
    pub sims: u32,
    pub search: String,
    pub noise: f64,
    pub considered: usize,
    pub value_scale: f64,
    pub softness: f64,
    pub exploration: f64,
    pub tactics: bool,
    pub fours: u64,
    pub graph: bool,
    pub optimism: f64,
    pub reuse: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Replay {
    /// Training samples for each new position.
    pub uses: f64,
    /// The window holds the last `generations`, and `share` of all positions besides.
    pub generations: usize,
    pub share: f64,
    pub most_positions: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Rating {
    pub sims: u32,
    /// Rating games for each self-play game; 0 turns rating off.
    pub games: f64,
    /// Classical players above the table, weakest first.
    pub ladder: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Keep {
    /// Besides the last two checkpoints, those whose generation is a multiple of this are kept.
    pub checkpoints_every: u64,
    /// Whether shards stay after they have left the replay window.
    pub old_shards: bool,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            game: Rules::CONNECT4,
            seed: 0,
            minutes: 3.0,
            generations: 0,
            total_games: 0,
            total_evaluations: 0,
            init: String::new(),
            net: Architecture::default(),
            selfplay: SelfPlay::default(),
            replay: Replay::default(),
            train: inarow_train::Settings::default(),
            rating: Rating::default(),
            keep: Keep::default(),
            slurm: Default::default(),
        }
    }
}

impl Default for SelfPlay {
    fn default() -> SelfPlay {
        SelfPlay {
            games: 100,
            growth: 1.1,
            most_games: 1000,
            random_plies: [0, 10],
            balance: 1,
            temperature: 0.0,
            temperature_plies: 1000,
            batch: 0,
            search: Search::default(),
        }
    }
}

impl Default for Search {
    fn default() -> Search {
        Search {
            sims: 16,
            search: "gumbel".to_owned(),
            noise: 1.0,
            considered: 6,
            value_scale: 1.5,
            softness: 1.2,
            exploration: 1.5,
            tactics: true,
            fours: 50,
            graph: true,
            optimism: 8.0,
            reuse: true,
        }
    }
}

impl Default for Replay {
    fn default() -> Replay {
        Replay { uses: 1.5, generations: 2, share: 0.25, most_positions: 2_000_000 }
    }
}

impl Default for Rating {
    fn default() -> Rating {
        Rating { sims: 16, games: 0.1, ladder: Vec::new() }
    }
}

impl Default for Keep {
    fn default() -> Keep {
        Keep { checkpoints_every: 1, old_shards: true }
    }
}

impl Search {
    /// As the text of an engine.
    pub fn engine(&self) -> String {
        let fields = serde_json::to_value(self).unwrap_or_default();
        let options = fields
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| format!("{key}={}", value.to_string().trim_matches('"')));
        format!("net:{}", options.collect::<Vec<_>>().join(","))
    }

    fn check(&self) -> Result<(), String> {
        if !["gumbel", "puct"].contains(&self.search.as_str()) {
            return Err(SpecError::unknown("search", &self.search, &["gumbel", "puct"]).to_string());
        }
        within("sims", self.sims, 1..=1_000_000)?;
        within("noise", self.noise, 0.0..=1.0)?;
        within("considered", self.considered, 2..=1000)?;
        within("value_scale", self.value_scale, 0.0..=100.0)?;
        within("softness", self.softness, 0.1..=10.0)?;
        within("exploration", self.exploration, 0.0..=100.0)?;
        within("optimism", self.optimism, 0.0..=1000.0)?;
        within("fours", self.fours, 0..=1_000_000)
    }
}

impl SelfPlay {
    pub fn games_in(&self, generation: u64) -> u64 {
        let grown = self.games as f64 * libm::pow(self.growth, generation.saturating_sub(1) as f64);
        (grown.round() as u64).min(self.most_games.max(self.games))
    }

    fn check(&self) -> Result<(), String> {
        within("games", self.games, 1..=10_000_000)?;
        within("growth", self.growth, 1.0..=10.0)?;
        within("most_games", self.most_games, 1..=10_000_000)?;
        within("the most random plies", self.random_plies[1], self.random_plies[0]..=484)?;
        within("the self-play batch", self.batch, 0..=16_384)?;
        within("balance", self.balance, 1..=1000)?;
        within("temperature", self.temperature, 0.0..=100.0)?;
        self.search.check()
    }
}

impl Config {
    fn preset_names() -> Vec<&'static str> {
        PRESETS.iter().map(|preset| preset.0).collect()
    }

    /// Reads a preset by name or a TOML file, and applies `KEY=VALUE` overrides. What a file leaves
    /// out comes from the preset that is nearest to its game.
    pub fn load(source: &str, overrides: &[String]) -> Result<Config> {
        let preset = PRESETS.iter().find(|preset| preset.0.eq_ignore_ascii_case(source));
        let path = Path::new(source);
        if preset.is_none() && !path.is_file() && path.extension().is_none() {
            return Err(SpecError::unknown("preset", source, &Config::preset_names()).into());
        }
        let over = |base: Option<&(&str, &str)>| {
            let mut layers = Layers::new(&Config::default(), Config::check)?;
            base.map_or(Ok(()), |(name, text)| layers.add_text(text, Path::new(name)))?;
            if preset.is_none() {
                layers.add_file(path)?;
            }
            overrides.iter().try_for_each(|assignment| layers.add_override(assignment))?;
            layers.finish()
        };
        if preset.is_some() {
            return over(preset);
        }
        let game = over(None)?.game;
        let nearest = match game.cell_count() {
            ..=16 => 0,
            _ if game.gravity() => 1,
            _ => 2 + usize::from(game.win_rule() == inarow_game::WinRule::Renju),
        };
        over(Some(&PRESETS[nearest]))
    }

    /// Replaces the whole budget when either limit is given.
    pub fn with_budget(self, minutes: Option<f64>, generations: Option<u64>) -> Result<Config> {
        let config = match (minutes, generations) {
            (None, None) => self,
            _ => Config {
                minutes: minutes.unwrap_or(0.0),
                generations: generations.unwrap_or(0),
                total_games: 0,
                total_evaluations: 0,
                ..self
            },
        };
        config.check().map_err(Error::Usage).map(|()| config)
    }

    pub(super) fn budget(&self) -> Budget {
        let Config { minutes, generations, total_games, total_evaluations, .. } = *self;
        Budget { minutes, generations, total_games, total_evaluations }
    }

    /// Without what may change from one sitting to the next, as it changes nothing that is learned.
    pub(super) fn lasting(&self) -> Config {
        Config { keep: Keep::default(), slurm: Default::default(), ..self.clone() }
    }

    /// Says what is out of range.
    pub fn check(&self) -> Result<(), String> {
        within("seed", self.seed, 0..=i64::MAX as u64)?;
        within("minutes", self.minutes, 0.0..=1e6)?;
        within("generations", self.generations, 0..=100_000)?;
        within("uses", self.replay.uses, 0.01..=1000.0)?;
        within("the window's generations", self.replay.generations, 1..=100_000)?;
        within("share", self.replay.share, 0.0..=1.0)?;
        within("most_positions", self.replay.most_positions, 1..=1_000_000_000)?;
        within("the rating's sims", self.rating.sims, 0..=1_000_000)?;
        within("the rating's games", self.rating.games, 0.0..=100.0)?;
        within("checkpoints_every", self.keep.checkpoints_every, 1..=1_000_000)?;
        self.selfplay.check().and(self.net.check()).and(self.train.check()).and(self.slurm.check())
    }
}
