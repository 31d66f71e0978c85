//! The questions about a game.

use inarow_base::{Error, Result};
use inarow_game::{Opening, OpeningRule, Position, Rules};
use serde_json::Value as Json;

use crate::fields::{Fields, FromJson, Malformed};
use crate::levels::Level;
use crate::menu::{Menu, PEOPLE};

const LONGEST_GAME_SECONDS: f64 = 1e7;
const LONGEST_ID: usize = 64;

pub struct Question {
    pub game: Rules,
    /// With one, `moves` lists its choices too.
    pub opening_rule: Option<OpeningRule>,
    moves: String,
    pub engine: String,
    pub(crate) level: Level,
}

impl Question {
    /// Of a request that may have further fields.
    pub fn among(fields: &Fields) -> Result<Question, Malformed> {
        Ok(Question {
            game: fields.text("game")?,
            opening_rule: fields.optional_text("opening_rule")?,
            moves: fields.optional_text("moves")?.unwrap_or_default(),
            engine: fields.optional_text("engine")?.unwrap_or_default(),
            level: fields.optional_text("level")?.unwrap_or_default(),
        })
    }

    pub fn opening(&self) -> Result<Opening> {
        let Question { game, moves, .. } = self;
        match self.opening_rule {
            Some(rule) => Opening::from_words(*game, rule, moves).map_err(Error::usage),
            None => {
                let position = Position::from_pasted(*game, moves).map_err(Error::usage)?;
                Ok(Opening::replaying(&position))
            }
        }
    }

    pub fn position(&self) -> Result<Position> {
        Ok(self.opening()?.position().clone())
    }
}

impl FromJson for Question {
    fn from_json(json: &Json) -> Result<Question, Malformed> {
        Question::among(&Fields::of(json, &["game", "opening_rule", "moves", "engine", "level"])?)
    }
}

/// A game for the statistics.
pub struct Finished {
    game: Question,
    /// The opener and the responder: engines, or `human`.
    players: [String; 2],
    pub seconds: f64,
    /// Tells a game that is sent again from another like it.
    pub id: Option<String>,
}

impl FromJson for Finished {
    fn from_json(json: &Json) -> Result<Finished, Malformed> {
        let known = ["game", "opening_rule", "moves", "players", "level", "seconds", "id"];
        let fields = Fields::of(json, &known)?;
        let two_names = |list: &Json| serde_json::from_value(list.clone()).ok();
        let short_text =
            |id: &Json| id.as_str().filter(|id| id.len() <= LONGEST_ID).map(String::from);
        Ok(Finished {
            game: Question::among(&fields)?,
            players: fields.required("players", "a list of two names", two_names)?,
            seconds: fields.required("seconds", "a number", Json::as_f64)?,
            id: fields.optional("id", "a short text", short_text)?,
        })
    }
}

impl Finished {
    /// The game, if it counts, and the names that its opener and responder have in the statistics.
    pub fn checked(&self, menu: &Menu) -> Result<(Opening, [String; 2])> {
        let end = self.game.opening()?;
        inarow_base::settings::within("seconds", self.seconds, 0.0..=LONGEST_GAME_SECONDS)
            .map_err(Error::Usage)?;
        if !end.position().is_over() {
            return Err(Error::usage("the game is not finished"));
        } else if end.position().is_set_up() {
            return Err(Error::usage("a game from a set-up does not count"));
        }
        let [human, first_person, second_person] = PEOPLE;
        let label = |name: &str| match name == human {
            true => Ok(name.to_owned()),
            false => menu.label(self.game.game, name, self.game.level),
        };
        let names = match self.players == [human; 2] {
            true => [first_person, second_person].map(String::from),
            false => [label(&self.players[0])?, label(&self.players[1])?],
        };
        Ok((end, names))
    }
}
