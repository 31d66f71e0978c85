//! The engines that a browser may choose. It sends a name and a level, and never an engine's text.

use std::path::PathBuf;
use std::sync::Arc;

use inarow_base::text::excerpt;
use inarow_base::{Error, Result};
use inarow_engines::{Blueprint, Registry, Solver, shipped};
use inarow_game::Rules;

use crate::levels::Level;

/// Names in the statistics that no engine may take.
pub const PEOPLE: [&str; 3] = ["human", "Player 1", "Player 2"];
const COMMON_GAMES: [Rules; 5] =
    [Rules::CONNECT4, Rules::GOMOKU, Rules::RENJU, Rules::CARO, Rules::TICTACTOE];
const BUILT_IN: [&str; 8] =
    ["net", "table", "alphabeta", "hybrid", "uct", "perfect", "rules", "random"];

/// Nets that come and go, such as a run's checkpoints. Each plays at the levels of `net`.
pub trait NetFiles: Send + Sync {
    /// Each one's name, and the game that it has learned.
    fn list(&self) -> Vec<(String, Rules)>;

    /// Where the registry finds one of them.
    fn path(&self, name: &str) -> PathBuf;

    /// The options of `net` with which they have been rated, if they have.
    fn options_as_rated(&self) -> Result<Option<String>> {
        Ok(None)
    }
}

pub struct Menu {
    registry: Registry,
    /// Those of the command line, each prepared for every game that it is offered in.
    added: Vec<(Rules, Blueprint)>,
    nets: Option<Arc<dyn NetFiles>>,
}

impl Menu {
    /// An added engine must play `game`, or without one some common game.
    pub fn new(
        registry: Registry,
        texts: &[String],
        game: Option<Rules>,
        nets: Option<Arc<dyn NetFiles>>,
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
            let name = prepared[0].1.name();
            if Menu::is_reserved(name) || added.iter().any(|entry| entry.1.name() == name) {
                return Err(Error::usage(format!(
                    "the name {name:?} is taken; give the engine another name="
                )));
            }
            added.extend(prepared);
        }
        Ok(Menu { registry, added, nets })
    }

    /// Whether a person or a built-in engine has this name.
    pub fn is_reserved(name: &str) -> bool {
        BUILT_IN.contains(&name) || PEOPLE.contains(&name)
    }

    /// The engines that play `rules`, each with whether it has levels.
    pub(crate) fn offers(&self, rules: Rules) -> Vec<(String, bool)> {
        let added = self.added.iter().filter(|entry| entry.0 == rules);
        let mut offers: Vec<_> = added.map(|entry| (entry.1.name().to_owned(), false)).collect();
        for name in BUILT_IN {
            let plays = match name {
                "net" | "hybrid" => shipped::model_name(rules).is_some(),
                "perfect" => Solver::check(rules).is_ok(),
                _ => true,
            };
            let has_levels = Level::HARD.for_play(name, rules).is_some();
            offers.extend(plays.then(|| (name.to_owned(), has_levels)));
        }
        for (name, learned) in self.nets.iter().flat_map(|nets| nets.list()) {
            let plays = (learned.k(), learned.gravity()) == (rules.k(), rules.gravity());
            offers.extend(plays.then_some((name, true)));
        }
        offers
    }

    fn has_levels(&self, rules: Rules, name: &str) -> Result<bool> {
        let offer = self.offers(rules).into_iter().find(|offer| offer.0 == name);
        offer.map(|offer| offer.1).ok_or_else(|| {
            Error::usage(format!("this site offers no engine {:?} for {rules}", excerpt(name, 40)))
        })
    }

    /// Its name in the statistics.
    pub(crate) fn label(&self, rules: Rules, name: &str, level: Level) -> Result<String> {
        let has_levels = self.has_levels(rules, name)?;
        let level = if BUILT_IN.contains(&name) { level.on_the_ladder() } else { level };
        Ok(if has_levels { format!("{name} ({})", level.name()) } else { name.to_owned() })
    }

    pub(crate) fn player(&self, rules: Rules, name: &str, level: Level) -> Result<Blueprint> {
        let rated = match &self.nets {
            Some(nets) if level == Level::RATED && !BUILT_IN.contains(&name) => {
                nets.options_as_rated()?
            }
            _ => None,
        };
        self.prepare(rules, name, |kind| rated.as_deref().or(level.for_play(kind, rules)))
    }

    pub(crate) fn analyst(&self, rules: Rules, name: &str, level: Level) -> Result<Blueprint> {
        self.prepare(rules, name, |kind| level.for_analysis(kind, rules))
    }

    fn prepare<'a>(
        &self,
        rules: Rules,
        name: &str,
        options_of: impl Fn(&str) -> Option<&'a str>,
    ) -> Result<Blueprint> {
        self.has_levels(rules, name)?;
        let added = self.added.iter().find(|entry| entry.0 == rules && entry.1.name() == name);
        let text = |kind: &str| format!("{kind}:{}", options_of(kind).unwrap_or_default());
        match (added, &self.nets) {
            (Some((_, blueprint)), _) => Ok(blueprint.clone()),
            (None, Some(nets)) if !BUILT_IN.contains(&name) => {
                let model = nets.path(name).display().to_string();
                self.registry.prepare_with(&text("net"), &[("model", &model)], rules)
            }
            _ => self.registry.prepare(&text(name), rules),
        }
    }
}
