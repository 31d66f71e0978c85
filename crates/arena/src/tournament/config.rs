use inarow_base::settings::within;
use inarow_game::{OpeningRule, Rules};
use serde::{Deserialize, Serialize};

use crate::{Controls, Sprt};

const DEFAULT_GAMES: usize = 100;
const DEFAULT_SPRT_GAMES: usize = 100_000;
const MOST_GAMES: usize = 10_000_000;
const MOST_ENGINES: usize = 200;

/// A tournament, as its TOML file has it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Config {
    pub game: Rules,
    pub engines: Vec<String>,
    /// For each pairing; 0 means 100, or under SPRT at most 100,000.
    pub games: usize,
    /// Whether the first engine plays all the others, and they do not meet.
    pub gauntlet: bool,
    pub seed: u64,
    /// A file, or empty for generated openings.
    pub openings: String,
    /// The rule by which the engines make each opening themselves, or empty for none.
    pub opening_rule: String,
    /// The engine at zero; empty for `table`, or else the first.
    pub anchor: String,
    /// Whether the fit has a first-move advantage.
    pub advantage: bool,
    /// The two Elo bounds, or empty for no test.
    pub sprt: Vec<f64>,
    pub alpha: f64,
    pub beta: f64,
    #[serde(flatten)]
    pub controls: Controls,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            game: Rules::GOMOKU,
            engines: Vec::new(),
            games: 0,
            gauntlet: false,
            seed: 0,
            openings: String::new(),
            opening_rule: String::new(),
            anchor: String::new(),
            advantage: true,
            sprt: Vec::new(),
            alpha: 0.05,
            beta: 0.05,
            controls: Controls::default(),
        }
    }
}

impl Config {
    /// Says what is out of range, or at odds with the rest.
    pub fn check(&self) -> Result<(), String> {
        if !self.opening_rule.is_empty() && !self.openings.is_empty() {
            return Err("give either openings or an opening rule, and not both".into());
        }
        self.controls.check_together().and(self.check_each())
    }

    pub(super) fn check_each(&self) -> Result<(), String> {
        within("games", self.games, 0..=MOST_GAMES)?;
        within("the number of engines", self.engines.len(), 0..=MOST_ENGINES)?;
        if !self.games.is_multiple_of(2) {
            return Err(
                "games must be even, because each opening is played with both colours".into()
            );
        }
        self.rule()?;
        Sprt::new(0.0, 1.0, self.alpha, self.beta)?;
        self.test().and(self.controls.check())
    }

    /// Its `opening_rule`.
    pub fn rule(&self) -> Result<Option<OpeningRule>, String> {
        let rule =
            (!self.opening_rule.is_empty()).then(|| self.opening_rule.parse::<OpeningRule>());
        rule.transpose().map_err(|error| error.to_string())
    }

    pub(super) fn test(&self) -> Result<Option<Sprt>, String> {
        match self.sprt[..] {
            [] => Ok(None),
            [elo0, elo1] => Sprt::new(elo0, elo1, self.alpha, self.beta).map(Some),
            _ => Err("sprt takes two bounds: ELO0,ELO1".into()),
        }
    }

    /// For each pairing.
    pub(super) fn pairs(&self) -> usize {
        match (self.games, self.sprt.is_empty()) {
            (0, true) => DEFAULT_GAMES / 2,
            (0, false) => DEFAULT_SPRT_GAMES / 2,
            (games, _) => games / 2,
        }
    }
}
