//! Each opening rule as a list of steps. A step names a colour, and falls to whoever holds it then.

use std::fmt;
use std::str::FromStr;

use crate::Player::{self, First as BLACK, Second as WHITE};
use crate::{Rules, WinRule};
use inarow_base::spec::SpecError;

/// The side of the largest central square that a rule names.
const LEAST_RENJU_BOARD: usize = 9;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub enum OpeningRule {
    Swap,
    Swap2,
    Rif,
    Yamaguchi,
    Soosyrv8,
    Taraguchi10,
}

/// What is to be decided.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Task {
    /// A stone of the side to move, within the central square of this side if there is one.
    Place(Option<usize>),
    /// Which colour to play.
    Colour,
    /// A colour, or to add two stones and let the other choose.
    ColourOrAddTwo,
    /// A colour, or to stay Black and offer ten fifth moves.
    ColourOrOfferTen,
    /// How many fifth moves will be offered, from 1 to this.
    Declare(usize),
    /// One more fifth move.
    Offer,
    /// Which of the offers becomes the fifth stone.
    Pick,
}

use Task::{Colour, ColourOrAddTwo, ColourOrOfferTen, Declare, Offer, Pick, Place};

pub(super) type Steps = &'static [(Player, Task)];

const ANYWHERE: Task = Place(None);

const SWAP: Steps = &[(BLACK, ANYWHERE), (BLACK, ANYWHERE), (BLACK, ANYWHERE), (WHITE, Colour)];

const SWAP2: Steps =
    &[(BLACK, ANYWHERE), (BLACK, ANYWHERE), (BLACK, ANYWHERE), (WHITE, ColourOrAddTwo)];

pub(super) const AFTER_ADD_TWO: Steps = &[(WHITE, ANYWHERE), (WHITE, ANYWHERE), (BLACK, Colour)];

const RIF: Steps = &[
    (BLACK, Place(Some(1))),
    (BLACK, Place(Some(3))),
    (BLACK, Place(Some(5))),
    (WHITE, Colour),
    (WHITE, ANYWHERE),
    (BLACK, Offer),
    (WHITE, Pick),
];

const YAMAGUCHI: Steps = &[
    (BLACK, Place(Some(1))),
    (BLACK, Place(Some(3))),
    (BLACK, Place(Some(5))),
    (BLACK, Declare(12)),
    (WHITE, Colour),
    (WHITE, ANYWHERE),
    (BLACK, Offer),
    (WHITE, Pick),
];

const SOOSYRV_8: Steps = &[
    (BLACK, Place(Some(1))),
    (BLACK, Place(Some(3))),
    (BLACK, Place(Some(5))),
    (WHITE, Colour),
    (WHITE, ANYWHERE),
    (WHITE, Declare(8)),
    (BLACK, Colour),
    (BLACK, Offer),
    (WHITE, Pick),
];

const TARAGUCHI_10: Steps = &[
    (BLACK, Place(Some(1))),
    (WHITE, Colour),
    (WHITE, Place(Some(3))),
    (BLACK, Colour),
    (BLACK, Place(Some(5))),
    (WHITE, Colour),
    (WHITE, Place(Some(7))),
    (BLACK, ColourOrOfferTen),
    (BLACK, Place(Some(9))),
    (WHITE, Colour),
];

pub(super) const AFTER_OFFER_TEN: Steps = &[(BLACK, Offer), (WHITE, Pick)];

impl OpeningRule {
    pub const ALL: &[OpeningRule] = &[
        OpeningRule::Swap,
        OpeningRule::Swap2,
        OpeningRule::Rif,
        OpeningRule::Yamaguchi,
        OpeningRule::Soosyrv8,
        OpeningRule::Taraguchi10,
    ];

    /// The word that is typed.
    pub fn name(self) -> &'static str {
        ["swap", "swap2", "rif", "yamaguchi", "soosyrv8", "taraguchi10"][self as usize]
    }

    /// The name that players know it by.
    pub fn title(self) -> &'static str {
        ["Swap", "Swap2", "RIF", "Yamaguchi", "Soosõrv-8", "Taraguchi-10"][self as usize]
    }

    pub(super) fn steps(self) -> Steps {
        [SWAP, SWAP2, RIF, YAMAGUCHI, SOOSYRV_8, TARAGUCHI_10][self as usize]
    }

    /// Refuses a game that it is not made for.
    pub fn check(self, rules: Rules) -> Result<(), SpecError> {
        let side = rules.width();
        let has_a_centre = side == rules.height() && side % 2 == 1 && side >= LEAST_RENJU_BOARD;
        let needed = match self {
            OpeningRule::Swap | OpeningRule::Swap2 if rules.k() >= 5 && !rules.gravity() => None,
            OpeningRule::Swap | OpeningRule::Swap2 => {
                Some("five or more in a row, without gravity")
            }
            _ if rules.win_rule() == WinRule::Renju && has_a_centre => None,
            _ => Some("renju, on a square board with an odd side of 9 or more"),
        };
        needed.map_or(Ok(()), |game| {
            Err(SpecError::new(format!(
                "the opening rule {self} is for {game}, and not for {rules}"
            )))
        })
    }
}

impl FromStr for OpeningRule {
    type Err = SpecError;

    /// Takes the name or the title.
    fn from_str(text: &str) -> Result<OpeningRule, SpecError> {
        let plain = |text: &str| text.trim().to_lowercase().replace(['-', ' '], "");
        let is_meant =
            |rule: &&OpeningRule| [rule.name(), &plain(rule.title())].contains(&&*plain(text));
        OpeningRule::ALL.iter().find(is_meant).copied().ok_or_else(|| {
            let names: Vec<_> = OpeningRule::ALL.iter().map(|rule| rule.name()).collect();
            SpecError::unknown("opening rule", text, &names)
        })
    }
}

impl fmt::Display for OpeningRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl TryFrom<String> for OpeningRule {
    type Error = SpecError;

    fn try_from(text: String) -> Result<OpeningRule, SpecError> {
        text.parse()
    }
}

impl From<OpeningRule> for String {
    fn from(rule: OpeningRule) -> String {
        rule.to_string()
    }
}
