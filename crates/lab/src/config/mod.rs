//! The settings of a run.

mod machine;
mod origin;
mod presets;
mod sections;

use std::path::Path;

use inarow_base::settings::{
    Any, Custom, Layers, Nested, Section, Unlisted, changes, leaves, settings, to_json,
};
use inarow_base::spec::SpecError;
use inarow_base::text::table::Table;
use inarow_base::{Error, Result};
use inarow_data::store::read;
use inarow_game::Rules;
use inarow_net::Architecture;
use inarow_zero::train::{self, Start};
use inarow_zero::{Growth, Method, SelfPlay, replay};

pub(crate) use machine::Machine;

use crate::slurm;
use crate::spacing::Spacing;
use origin::Origin;
use presets::{PRESETS, Preset};
use sections::{Keep, Rating};

pub(crate) const BUDGET_KEYS: [&str; 5] =
    ["minutes", "generations", "total_games", "total_evaluations", "total_flops"];

settings! {
    /// The run ends at the first of its limits. docs/run.md lists every key.
    #[non_exhaustive]
    pub struct Config {
        /// Such as `connect4` or `gomoku:size=9`.
        pub game: Rules = Rules::CONNECT4, Any;
        /// Decides the first weights, the games and the batches.
        pub seed: u64 = 0, 0..=i64::MAX as u64;
        /// The limit on wall time; 0 is none.
        pub minutes: f64 = 5.0, 0.0..=1e6;
        /// The limit on generations; 0 is none.
        pub generations: u64 = 0, 0..=100_000;
        /// The limit on self-play games; 0 is none.
        pub total_games: u64 = 0, Any;
        /// The limit on the positions that self-play puts to the net; 0 is none.
        pub total_evaluations: u64 = 0, Any;
        /// The limit on the floating-point operations of self-play and training; 0 is none.
        pub total_flops: f64 = 0.0, Custom(|&flops: &f64| check_flops(flops));
        /// Generations end at this many shares of any limit but `generations`, so that runs can be
        /// compared there; 0 is none.
        pub(crate) milestones: u64 = 0, 0..=50;
        /// Those shares are `even`, or with `log` each is twice the one before.
        pub(crate) spacing: Spacing = Spacing::Even, Any;
        /// A model to start from, or a game's name for its shipped one. It decides the net's shape,
        /// and may be for another board size or win rule. Empty for random weights.
        pub init: String = String::new(), Any;
        /// The self-play games behind that model, which its file gives unless this is named. The
        /// more there are, the more slowly the learning rates rise.
        pub(crate) init_games: u64 = 0, 0..=1 << 50;
        /// A larger model that teaches that one from the first step, and goes on learning too.
        pub(crate) init_teacher: String = String::new(), Any;
        pub net: Architecture = first_net(), Nested;
        pub(crate) selfplay: SelfPlay = SelfPlay::default(), Nested;
        pub(crate) replay: replay::Settings = Default::default(), Nested;
        pub train: train::Settings = Default::default(), Nested;
        pub(crate) grow: Growth = Growth::default(), Nested;
        pub(crate) rating: Rating = Rating::default(), Nested;
        pub(crate) keep: Keep = Keep::default(), Nested;
        #[doc(hidden)]
        pub slurm: slurm::Settings = Default::default(), Custom(slurm::Settings::check);
        #[serde(skip)]
        pub(crate) origin: Origin = Origin::default(), Unlisted;
    }
}

/// It is small, as it stays on to play while its teacher grows.
fn first_net() -> Architecture {
    let mut net = Architecture::default();
    net.blocks = 3;
    net
}

pub(crate) fn check_flops(flops: f64) -> Result<(), String> {
    (0.0..=1e24).contains(&flops).then_some(()).ok_or_else(|| "it must be from 0 to 1e24".into())
}

impl Config {
    /// Reads a preset by name, a game such as `gomoku:size=9`, or a TOML file, and applies
    /// `KEY=VALUE` overrides. What is left out comes from the preset that is nearest to the game.
    pub fn load(source: &str, overrides: &[String]) -> Result<Config> {
        Config::load_amended(source, &[], overrides)
    }

    /// The same with `amendments`, which count as further lines of the file.
    pub(crate) fn load_amended(
        source: &str,
        amendments: &[String],
        overrides: &[String],
    ) -> Result<Config> {
        if let Some(preset) = Preset::named(source) {
            let mut config = Config::over(Some(preset), None, amendments, overrides)?;
            config.origin.names_preset = true;
            return Ok(config);
        }
        let path = Path::new(source);
        if path.is_file() || path.extension().is_some() {
            let bare = Config::over(None, Some(path), amendments, overrides)?;
            if !bare.origin.names("game") {
                return Err(Error::in_file(
                    path,
                    "names no game; add a line such as game = \"gomoku\"",
                ));
            }
            return Config::over(Preset::nearest(bare.game), Some(path), amendments, overrides);
        }
        if !source.contains(':') && source.parse::<Rules>().is_err() {
            let names = PRESETS.map(|preset| preset.name);
            return Err(SpecError::unknown("preset", source, &names).into());
        }
        let game: Rules = source.parse()?;
        let amendments = [&[format!("game={game}")], amendments].concat();
        Config::over(Preset::nearest(game), None, &amendments, overrides)
    }

    fn over(
        preset: Option<Preset>,
        file: Option<&Path>,
        amendments: &[String],
        overrides: &[String],
    ) -> Result<Config> {
        let mut of_file = Layers::new(&Config::of_preset(preset)?, Config::check)?;
        let after_file = read::settings(&mut of_file, file, amendments)?;
        let mut of_overrides = Layers::new(&after_file, Config::check)?;
        let mut config = read::settings(&mut of_overrides, None, overrides)?;
        config.origin = Origin {
            preset: preset.map_or("", |preset| preset.name),
            in_file: of_file.named().clone(),
            after_file: to_json(&after_file),
            set: of_overrides.named().clone(),
            ..Origin::default()
        };
        Ok(config)
    }

    fn of_preset(preset: Option<Preset>) -> Result<Config> {
        let mut layers = Layers::new(&Config::default(), Config::check)?;
        if let Some(preset) = preset {
            layers.add_text(preset.toml, Path::new(preset.name))?;
        }
        layers.finish()
    }

    /// Replaces the whole budget when either limit is given.
    pub fn with_budget(mut self, minutes: Option<f64>, generations: Option<u64>) -> Result<Config> {
        if minutes.is_some() || generations.is_some() {
            self.minutes = minutes.unwrap_or(0.0);
            self.generations = generations.unwrap_or(0);
            self.total_games = 0;
            self.total_evaluations = 0;
            self.total_flops = 0.0;
            BUDGET_KEYS.iter().for_each(|key| self.origin.set.add(key));
        }
        self.check().map_err(Error::Usage)?;
        Ok(self)
    }

    /// Says what is out of range.
    pub fn check(&self) -> Result<(), String> {
        Section::check(self)
    }

    /// A row for each setting, with its value here, its range and its meaning.
    #[doc(hidden)]
    pub fn table(&self) -> Table {
        let declarations = Config::declarations();
        let mut table = Table::new(["key", "value", "range", "meaning"]);
        for (key, value) in leaves(self) {
            if let Some(declared) = declarations.iter().find(|declared| declared.key == key) {
                let value = value.as_str().map_or_else(|| value.to_string(), String::from);
                table.push([key, value, declared.range.clone(), declared.help.to_owned()]);
            }
        }
        table
    }

    /// As it was before single keys were set.
    pub(crate) fn after_file(&self) -> Config {
        serde_json::from_value(self.origin.after_file.clone()).unwrap_or_default()
    }

    /// A program may have set public fields since the config was loaded, and those are named too.
    pub(crate) fn with_changed_fields_named(&self) -> Config {
        let mut config = self.clone();
        if self.origin.is_resolved {
            return config;
        }
        for change in changes(&self.after_file(), self) {
            config.origin.set.add(&change.key);
        }
        config
    }

    pub(crate) fn start(&self) -> Start<'_> {
        let mut start = Start::new(self.game, self.seed, self.net, &self.train);
        start.teacher_share = self.grow.student.then_some(self.grow.teacher_share);
        start
    }

    /// Without what its settings only name, such as the openings.
    pub(crate) fn method(&self) -> Method {
        let Config { game, seed, init_games, net, selfplay, replay, train, grow, .. } =
            self.clone();
        let given = Default::default();
        Method { game, seed, init_games, net, selfplay, replay, train, grow, given }
    }

    /// Without what may change from one sitting to the next, as it changes nothing that is learned.
    pub(crate) fn lasting(&self) -> Config {
        Config { keep: Keep::default(), slurm: Default::default(), ..self.clone() }
    }

    /// Those of `limit`, which is the last of them.
    pub(crate) fn milestones_of(&self, limit: f64) -> impl Iterator<Item = f64> + use<> {
        self.spacing.milestones(limit, self.milestones)
    }

    /// Whether it has a limit on games, evaluations or flops.
    pub(crate) fn has_total(&self) -> bool {
        self.total_games > 0 || self.total_evaluations > 0 || self.total_flops > 0.0
    }

    /// The most evaluations that one of the first games can take.
    pub(crate) fn dearest_game(&self) -> u64 {
        self.game.cell_count() as u64 * (u64::from(self.method().sims_after(0)) + 1)
    }
}
