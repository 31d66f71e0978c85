//! The questions about a game.

use inarow_base::{Error, Result};
use inarow_game::{Opening, OpeningRule, Position, Rules};
use serde::Deserialize;

use crate::levels::Level;
use crate::menu::{Menu, PEOPLE};

const LONGEST_GAME_SECONDS: f64 = 1e7;
const LONGEST_ID: usize = 64;

/// Under an opening `rule`, `moves` lists its choices too.
pub fn read_game(game: Rules, rule: Option<OpeningRule>, moves: &str) -> Result<Opening> {
    match rule {
        Some(rule) => Opening::from_words(game, rule, moves).map_err(Error::usage),
        None => Ok(Opening::replaying(&Position::from_pasted(game, moves).map_err(Error::usage)?)),
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub game: Rules,
    pub opening_rule: Option<OpeningRule>,
    #[serde(default)]
    moves: String,
    #[serde(default)]
    pub(crate) engine: String,
    #[serde(default)]
    pub(crate) level: Level,
    /// For a review, how many of the moves were given as the opening.
    #[serde(default)]
    pub(crate) start: usize,
}

impl Question {
    pub(crate) fn opening(&self) -> Result<Opening> {
        read_game(self.game, self.opening_rule, &self.moves)
    }

    pub(crate) fn position(&self) -> Result<Position> {
        Ok(self.opening()?.position().clone())
    }
}

/// A game for the statistics.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Finished {
    game: Rules,
    opening_rule: Option<OpeningRule>,
    moves: String,
    /// The opener and the responder: engines, or `human`.
    players: [String; 2],
    #[serde(default)]
    level: Level,
    pub seconds: f64,
    /// Tells a game that is sent again from another like it.
    pub id: Option<String>,
}

impl Finished {
    /// The game, if it counts, and the names that its opener and responder have in the statistics.
    pub fn checked(&self, menu: &Menu) -> Result<(Opening, [String; 2])> {
        let end = read_game(self.game, self.opening_rule, &self.moves)?;
        inarow_base::settings::within("seconds", self.seconds, 0.0..=LONGEST_GAME_SECONDS)
            .map_err(Error::Usage)?;
        if self.id.as_ref().is_some_and(|id| id.len() > LONGEST_ID) {
            return Err(Error::usage(format!("the id is longer than {LONGEST_ID} bytes")));
        } else if !end.position().is_over() {
            return Err(Error::usage("the game is not finished"));
        } else if end.position().is_set_up() {
            return Err(Error::usage("a game from a set-up does not count"));
        }
        let [human, first_person, second_person] = PEOPLE;
        let label = |name: &str| match name == human {
            true => Ok(name.to_owned()),
            false => menu.label(self.game, name, self.level),
        };
        let names = match self.players == [human; 2] {
            true => [first_person, second_person].map(String::from),
            false => [label(&self.players[0])?, label(&self.players[1])?],
        };
        Ok((end, names))
    }
}
