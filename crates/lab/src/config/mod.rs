//! The settings of a run.

mod growth;
mod machine;
mod origin;
mod presets;
mod sections;

use std::collections::BTreeSet;
use std::path::Path;

use inarow_base::settings::{
    Any, Change, Custom, Layers, Nested, Section, Unlisted, changes, entries, key_of, leaves,
    settings, with_leaves,
};
use inarow_base::spec::SpecError;
use inarow_base::text::table::Table;
use inarow_base::{Error, Result};
use inarow_data::store::read;
use inarow_game::Rules;
use inarow_net::Architecture;
use inarow_zero::train::Start;

pub(crate) use machine::Machine;
pub(crate) use origin::Origin;
pub(crate) use sections::{Keep, Rating, SelfPlay};

use growth::Growth;
use presets::{PRESETS, Preset};

const BUDGET_KEYS: [&str; 4] = ["minutes", "generations", "total_games", "total_evaluations"];

settings! {
    /// The run ends at the first of its four limits. docs/run.md lists every key.
    #[non_exhaustive]
    pub struct Config {
        /// Such as `connect4` or `gomoku:size=9`.
        pub game: Rules = Rules::CONNECT4, Any;
        /// Decides the first weights, the games and the batches.
        pub seed: u64 = 0, 0..=i64::MAX as u64;
        /// The limit on wall time; 0 is none.
        pub minutes: f64 = 3.0, 0.0..=1e6;
        /// The limit on generations; 0 is none.
        pub generations: u64 = 0, 0..=100_000;
        /// The limit on self-play games; 0 is none.
        pub total_games: u64 = 0, Any;
        /// The limit on the positions that self-play puts to the net; 0 is none.
        pub total_evaluations: u64 = 0, Any;
        /// Generations end at this many even shares of the limit on time, games or evaluations,
        /// so that runs can be compared there; 0 is none.
        pub(crate) milestones: u64 = 0, 0..=50;
        /// A model to start from, or a game's name for its shipped one. It decides the net's shape,
        /// and may be for another board size or win rule. Empty for random weights.
        pub init: String = String::new(), Any;
        pub net: Architecture = Architecture::default(), Nested;
        pub(crate) selfplay: SelfPlay = SelfPlay::default(), Nested;
        pub(crate) replay: inarow_zero::replay::Settings = Default::default(), Nested;
        pub train: inarow_zero::train::Settings = Default::default(), Nested;
        pub(crate) grow: Growth = Growth::default(), Nested;
        pub(crate) rating: Rating = Rating::default(), Nested;
        pub(crate) keep: Keep = Keep::default(), Nested;
        #[doc(hidden)]
        pub slurm: crate::slurm::Settings = Default::default(), Custom(crate::slurm::Settings::check);
        #[serde(skip)]
        pub(crate) origin: Origin = Origin::default(), Unlisted;
    }
}

impl Config {
    /// Reads a preset by name, a game such as `gomoku:size=9`, or a TOML file, and applies
    /// `KEY=VALUE` overrides. What is left out comes from the preset that is nearest to the game.
    pub fn load(source: &str, overrides: &[String]) -> Result<Config> {
        if let Some(preset) = Preset::named(source) {
            return Config::over(Some(preset), None, overrides);
        }
        let path = Path::new(source);
        let is_file = path.is_file() || path.extension().is_some();
        if !is_file && (source.contains(':') || source.parse::<Rules>().is_ok()) {
            let game: Rules = source.parse()?;
            let overrides = [&[format!("game={game}")], overrides].concat();
            return Config::over(Preset::nearest(game), None, &overrides);
        }
        if !is_file {
            let names = PRESETS.map(|preset| preset.name);
            return Err(SpecError::unknown("preset", source, &names).into());
        }
        let game = Config::over(None, Some(path), overrides)?.game;
        Config::over(Preset::nearest(game), Some(path), overrides)
    }

    /// Whether a preset, a file or an override says which game to learn.
    #[doc(hidden)]
    pub fn names_its_game(&self, source: &str) -> bool {
        Preset::named(source).is_some() || self.origin.chosen.contains("game")
    }

    /// The most evaluations that one of the first games can take.
    pub(crate) fn dearest_game(&self) -> u64 {
        self.game.cell_count() as u64 * (u64::from(self.sims_after(0)) + 1)
    }

    fn over(preset: Option<Preset>, file: Option<&Path>, overrides: &[String]) -> Result<Config> {
        let mut layers = Layers::new(&Config::of_preset(preset)?, Config::check)?;
        let mut config = read::settings(&mut layers, file, overrides)?;
        config.origin.preset = preset.map_or("", |preset| preset.name).to_owned();
        config.origin.chosen = layers.named().keys().clone();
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
            self.origin.chosen.extend(BUDGET_KEYS.map(String::from));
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

    pub(crate) fn start(&self) -> Start<'_> {
        Start::new(self.game, self.seed, self.net, &self.train)
    }

    /// Without what may change from one sitting to the next, as it changes nothing that is learned.
    pub(crate) fn lasting(&self) -> Config {
        Config { keep: Keep::default(), slurm: Default::default(), ..self.clone() }
    }

    /// With the machine's choices for the settings that the user left alone.
    pub(crate) fn on(&self, machine: Machine) -> Result<Config> {
        let mut config = self.clone();
        if config.origin.is_settled {
            return Ok(config);
        }
        // A program may have set public fields since the config was loaded.
        let preset = Config::of_preset(Preset::named(&self.origin.preset))?;
        config.origin.chosen.extend(changes(&preset, self).into_iter().map(|change| change.key));
        config.origin.is_settled = true;
        config.grow.obey(&config.origin.chosen, !config.init.is_empty());
        let is_free = |key: &str| !config.origin.chosen.contains(key);
        if is_free("selfplay.lag") {
            config.selfplay.lag = machine.lag;
        }
        if is_free("selfplay.batch") {
            config.selfplay.batch = machine.selfplay_batch;
        }
        if is_free("train.threads") {
            config.train.threads = machine.train_threads;
        }
        Ok(config)
    }

    /// With the `recorded` values of a run for the settings that the user left alone, both now and
    /// `then`, when the run began. Also returns those among them that differ from its own.
    pub(crate) fn as_recorded(
        &self,
        recorded: &Config,
        then: Option<&Origin>,
    ) -> Result<(Config, Vec<Change>)> {
        let then = then.cloned().map_or_else(|| self.origin_in_release_1(recorded), Ok)?;
        let mut chosen: BTreeSet<_> = self.origin.chosen.union(&then.chosen).cloned().collect();
        chosen.extend(["game", "init"].map(String::from));
        if then.preset != self.origin.preset {
            // To name another preset is to choose all that either of them sets.
            for preset in
                [&then.preset, &self.origin.preset].map(|name| Preset::named(name)).iter().flatten()
            {
                let lines = entries(preset.toml, Path::new(preset.name))?;
                chosen.extend(lines.iter().map(|entry| key_of(&entry.path)));
            }
        }
        let mut kept = changes(&recorded.lasting(), &self.lasting());
        kept.retain(|change| !chosen.contains(&change.key));
        let values =
            kept.iter().filter_map(|change| Some((change.key.clone(), change.before.clone()?)));
        let mut config: Config = with_leaves(self, values).map_err(Error::failed)?;
        config.origin = then;
        Ok((config, kept))
    }

    /// Release 1 recorded no origin. Its users chose whatever differs from its own presets.
    fn origin_in_release_1(&self, recorded: &Config) -> Result<Origin> {
        let preset = preset_of_release_1(&self.origin.preset)?;
        let chosen = changes(&preset, recorded).into_iter().map(|change| change.key).collect();
        Ok(Origin { chosen, ..self.origin.clone() })
    }
}

fn preset_of_release_1(name: &str) -> Result<Config> {
    let frozen: toml::Table = include_str!("release-1.toml").parse().map_err(Error::failed)?;
    let layers = [frozen.get("defaults"), frozen.get(name)];
    let values = layers.into_iter().flatten().flat_map(leaves);
    with_leaves(&Config::default(), values).map_err(Error::failed)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(source: &str, overrides: &[&str]) -> Config {
        let overrides: Vec<_> = overrides.iter().map(ToString::to_string).collect();
        Config::load(source, &overrides).unwrap().on(Machine::TWO_CORES).unwrap()
    }

    /// As a later release might resolve the same command, on a larger machine.
    fn with_other_defaults(mut config: Config) -> Config {
        config.minutes = 9.0;
        config.net.channels = 64;
        config.selfplay.games = 7;
        config.selfplay.search.considered = 11;
        config.selfplay.lag = 1;
        config.train.threads = 8;
        config
    }

    #[test]
    fn a_run_keeps_its_settings_when_defaults_presets_and_machines_change() {
        for source in PRESETS.map(|preset| preset.name) {
            let recorded = load(source, &["seed=5", "replay.uses=2"]);
            let asked = with_other_defaults(recorded.clone());
            let (resumed, kept) = asked.as_recorded(&recorded, Some(&recorded.origin)).unwrap();
            assert_eq!((resumed, kept.len()), (recorded, 6));
        }
    }

    #[test]
    fn a_run_of_release_1_keeps_its_settings_and_does_not_grow() {
        for source in ["tictactoe", "connect4", "gomoku", "renju", "textbook"] {
            let mut recorded = preset_of_release_1(source).unwrap();
            recorded.seed = 5;
            let asked = with_other_defaults(load(source, &["seed=5"]));
            assert_eq!(asked.as_recorded(&recorded, None).unwrap().0, recorded);
        }
    }

    #[test]
    fn what_the_user_changes_or_drops_is_left_to_be_refused() {
        let recorded = load("connect4", &["seed=5"]);
        let mut by_field = Config::load("connect4", &["seed=5".to_owned()]).unwrap();
        by_field.train.batch = 7;
        for (asked, key) in [
            (load("connect4", &[]), "seed"),
            (load("connect4", &["seed=5", "selfplay.lag=1"]), "selfplay.lag"),
            (load("textbook", &["seed=5"]), "selfplay.sims"),
            (load("gomoku", &["seed=5"]), "game"),
            (by_field.on(Machine::TWO_CORES).unwrap(), "train.batch"),
        ] {
            for origin in [Some(&recorded.origin), None] {
                let (resumed, _) = asked.as_recorded(&recorded, origin).unwrap();
                assert!(
                    changes(&recorded, &resumed).iter().any(|change| change.key == key),
                    "{key}"
                );
            }
        }
    }

    #[test]
    fn the_machine_decides_only_what_the_user_has_not() {
        let large = Machine { lag: 1, train_threads: 8, selfplay_batch: 0 };
        let config =
            Config::load("gomoku", &["selfplay.lag=0".to_owned()]).unwrap().on(large).unwrap();
        assert_eq!((config.selfplay.lag, config.train.threads), (0, 8));
    }

    #[test]
    fn a_preset_that_grows_for_long_runs_revives_its_idle_units() {
        let presets = PRESETS.map(|preset| load(preset.name, &[]));
        let growing: Vec<_> = presets.iter().filter(|it| !it.grow.blocks.is_empty()).collect();
        assert!(!growing.is_empty());
        assert!(growing.iter().all(|preset| preset.train.revive_steps > 0));
    }
}
