//! What each difficulty means to each engine. docs/play.md has the net's levels in Elo.

use inarow_game::Rules;

const NAMES: [&str; 6] = ["beginner", "novice", "easy", "normal", "strong", "hard"];
/// A run's checkpoint plays as in its rating games, and any other engine at the usual level.
const RATED: &str = "rated";

/// An engine's options at each level.
type Ladder = [&'static str; NAMES.len()];

const NET: Ladder =
    ["sims=0,lapses=0.8", "sims=0,lapses=0.22", "sims=2", "sims=16", "sims=100", "sims=8000"];
/// A lapse costs more where every move is near the fight, and a long search gains less.
const NET_UNDER_GRAVITY: Ladder = [
    "sims=0,lapses=0.6",
    "sims=0,lapses=0.38",
    "sims=0,lapses=0.19",
    "sims=0,lapses=0.075",
    "sims=0",
    "sims=8000",
];
const TABLE: Ladder = [
    "level=easy,lapses=0.6",
    "level=easy,lapses=0.2",
    "level=easy",
    "level=medium",
    "level=hard",
    "level=hard",
];
const ALPHABETA: Ladder =
    ["depth=1,lapses=0.6", "depth=1", "depth=2", "depth=4", "depth=6,ms=1000", "ms=1000"];
const UCT: Ladder = ["sims=30", "sims=100", "sims=300", "sims=3000", "sims=10000", "sims=30000"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Level(usize);

impl Level {
    pub const HARD: Level = Level(NAMES.len() - 1);
    pub const RATED: Level = Level(NAMES.len());

    pub fn name(self) -> &'static str {
        NAMES.get(self.0).unwrap_or(&RATED)
    }

    /// For an engine that no run has rated.
    pub fn on_the_ladder(self) -> Level {
        if self == Level::RATED { Level::default() } else { self }
    }

    /// The options with which `engine` plays, if it has levels.
    pub fn for_play(self, engine: &str, rules: Rules) -> Option<&'static str> {
        let ladder = match engine {
            "net" if rules.gravity() => NET_UNDER_GRAVITY,
            "net" => NET,
            "table" => TABLE,
            "alphabeta" => ALPHABETA,
            "uct" => UCT,
            _ => return None,
        };
        Some(ladder[self.on_the_ladder().0])
    }

    /// The same for analysis, which is never weakened on purpose. The hardest level looks longer.
    pub fn for_analysis(self, engine: &str, rules: Rules) -> Option<&'static str> {
        match engine {
            _ if self == Level::HARD => self.for_play(engine, rules),
            "net" => Some("sims=400"),
            "alphabeta" => Some("depth=4"),
            "uct" => Some("sims=3000"),
            _ => None,
        }
    }
}

impl Default for Level {
    fn default() -> Level {
        Level::try_from("normal".to_owned()).expect("it is listed")
    }
}

impl TryFrom<String> for Level {
    type Error = String;

    fn try_from(text: String) -> Result<Level, String> {
        let place = NAMES.iter().chain([&RATED]).position(|name| name.eq_ignore_ascii_case(&text));
        place.map(Level).ok_or_else(|| format!("the levels are {}", NAMES.join(", ")))
    }
}
