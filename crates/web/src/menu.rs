//! The engines that a browser may choose. It sends a name and a level, and never an engine's text.

use inarow_base::{Cancel, Error, Result};
use inarow_engines::{Blueprint, Registry, Solver, shipped};
use inarow_game::Rules;
use serde::Deserialize;

use crate::run::RunFolder;

/// Names in the statistics that no engine may take.
pub const PEOPLE: [&str; 3] = ["human", "Player 1", "Player 2"];
const COMMON_GAMES: [Rules; 5] =
    [Rules::CONNECT4, Rules::GOMOKU, Rules::RENJU, Rules::CARO, Rules::TICTACTOE];
const NET_LEVELS: [&str; 4] = ["sims=0,temperature=0.7", "sims=16", "sims=400", "sims=8000"];
/// Each with its options at the four levels, if it has levels.
const BUILT_IN: [(&str, Option<[&str; 4]>); 8] = [
    ("net", Some(NET_LEVELS)),
    ("table", Some(["level=easy,defence=0.3", "level=easy", "level=medium", "level=hard"])),
    ("alphabeta", Some(["depth=1", "depth=2", "depth=4", "ms=1000"])),
    ("hybrid", None),
    ("uct", Some(["sims=30", "sims=300", "sims=3000", "sims=30000"])),
    ("perfect", None),
    ("rules", None),
    ("random", None),
];

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Beginner,
    Easy,
    #[default]
    Normal,
    Hard,
}

pub struct Menu {
    registry: Registry,
    /// Those of the command line, each prepared for every game that it is offered in.
    added: Vec<(Rules, Blueprint)>,
    pub run: Option<RunFolder>,
    /// For every search.
    pub cancel: Cancel,
}

impl Menu {
    /// An added engine must play `game`, or without one some common game.
    pub fn new(
        registry: Registry,
        texts: &[String],
        game: Option<Rules>,
        run: Option<RunFolder>,
        cancel: Cancel,
    ) -> Result<Menu> {
        let mut added = Vec::<(Rules, Blueprint)>::new();
        for text in texts {
            let games = game
                .into_iter()
                .chain(COMMON_GAMES.into_iter().filter(|&common| Some(common) != game));
            let mut tries: Vec<Result<_>> =
                games.map(|rules| Ok((rules, registry.prepare(text, rules)?))).collect();
            if tries[0].is_err() && (game.is_some() || tries.iter().all(Result::is_err)) {
                tries.swap_remove(0)?;
            }
            let prepared: Vec<_> = tries.into_iter().flatten().collect();
            let taken = BUILT_IN
                .iter()
                .map(|entry| entry.0)
                .chain(PEOPLE)
                .chain(added.iter().map(|entry| entry.1.name()));
            if let Some(name) = taken.into_iter().find(|&name| name == prepared[0].1.name()) {
                return Err(Error::usage(format!(
                    "the name {name:?} is taken; give the engine another name="
                )));
            }
            added.extend(prepared);
        }
        Ok(Menu { registry, added, run, cancel })
    }

    /// The engines that play `rules`, each with whether it has levels.
    pub fn offers(&self, rules: Rules) -> Vec<(String, bool)> {
        let has_net = shipped::model(rules).is_ok();
        let built_in = BUILT_IN.iter().filter(|entry| match entry.0 {
            "net" | "hybrid" => has_net,
            "perfect" => Solver::check(rules).is_ok(),
            _ => true,
        });
        let added = self
            .added
            .iter()
            .filter(|entry| entry.0 == rules)
            .map(|entry| (entry.1.name().to_owned(), false));
        let run = self
            .run
            .iter()
            .filter(|run| (run.game.k(), run.game.gravity()) == (rules.k(), rules.gravity()));
        let checkpoints = run.flat_map(RunFolder::checkpoints).map(|name| (name, true));
        added
            .chain(built_in.map(|entry| (entry.0.to_owned(), entry.1.is_some())))
            .chain(checkpoints)
            .collect()
    }

    fn has_levels(&self, rules: Rules, name: &str) -> Result<bool> {
        let offer = self.offers(rules).into_iter().find(|offer| offer.0 == name);
        offer.map(|offer| offer.1).ok_or_else(|| {
            Error::usage(format!(
                "this server offers no engine {:?} for {rules}",
                inarow_text::excerpt(name, 40)
            ))
        })
    }

    /// Its name in the statistics.
    pub fn label(&self, rules: Rules, name: &str, level: Level) -> Result<String> {
        Ok(if self.has_levels(rules, name)? {
            format!("{name} ({})", format!("{level:?}").to_lowercase())
        } else {
            name.to_owned()
        })
    }

    pub fn prepare(&self, rules: Rules, name: &str, level: Level) -> Result<Blueprint> {
        self.has_levels(rules, name)?;
        if let Some((_, blueprint)) =
            self.added.iter().find(|entry| entry.0 == rules && entry.1.name() == name)
        {
            return Ok(blueprint.clone());
        }
        match (BUILT_IN.iter().find(|entry| entry.0 == name), &self.run) {
            (None, Some(run)) => {
                let text = format!("net:{}", NET_LEVELS[level as usize]);
                self.registry.prepare_with(
                    &text,
                    &[("model", &run.checkpoint_path(name).to_string_lossy())],
                    rules,
                )
            }
            (entry, _) => {
                let options =
                    entry.and_then(|entry| entry.1).map_or("", |levels| levels[level as usize]);
                self.registry.prepare(&format!("{name}:{options}"), rules)
            }
        }
    }
}
