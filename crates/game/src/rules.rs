use std::fmt;
use std::str::FromStr;

use crate::Player;
use inarow_base::spec::{Spec, SpecError};

/// The longest side of a board.
pub const MAX_SIDE: usize = 22;
const MIN_SIDE: usize = 3;
/// The four directions of a line, as steps in x and y.
pub const DIRECTIONS: [(i32, i32); 4] = [(1, 0), (0, 1), (1, 1), (1, -1)];

/// A point of the board: `y * width + x`, with `y = 0` at the bottom.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Default)]
pub struct Cell(u16);

impl Cell {
    #[inline]
    pub fn from_index(index: usize) -> Cell {
        Cell(index.min(usize::from(u16::MAX)) as u16)
    }

    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WinRule {
    /// k or more in a row.
    Freestyle,
    /// Exactly k in a row.
    Standard,
    /// Black needs exactly five and has forbidden points; White needs five or more.
    Renju,
    /// Exactly five, without an opposing stone at both ends. The edge does not block.
    Caro,
    /// The same, and six or more win whatever stands at their ends.
    Caro6,
}

const WIN_RULES: [(&str, WinRule); 5] = [
    ("freestyle", WinRule::Freestyle),
    ("standard", WinRule::Standard),
    ("renju", WinRule::Renju),
    ("caro", WinRule::Caro),
    ("caro6", WinRule::Caro6),
];

impl fmt::Display for WinRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(WIN_RULES[*self as usize].0)
    }
}

/// A game. It parses from, and prints as, text such as `gomoku:size=20,rule=standard`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Rules {
    width: u8,
    height: u8,
    k: u8,
    gravity: bool,
    win: WinRule,
}

const NAMED: [(&str, Rules); 5] = [
    ("tictactoe", Rules::TICTACTOE),
    ("connect4", Rules::CONNECT4),
    ("gomoku", Rules::GOMOKU),
    ("renju", Rules::RENJU),
    ("caro", Rules::CARO),
];

impl Rules {
    pub const GOMOKU: Rules =
        Rules { width: 15, height: 15, k: 5, gravity: false, win: WinRule::Freestyle };
    pub const RENJU: Rules = Rules { win: WinRule::Renju, ..Rules::GOMOKU };
    pub const CARO: Rules = Rules { win: WinRule::Caro, ..Rules::GOMOKU };
    pub const TICTACTOE: Rules = Rules { width: 3, height: 3, k: 3, ..Rules::GOMOKU };
    pub const CONNECT4: Rules = Rules { width: 7, height: 6, k: 4, gravity: true, ..Rules::GOMOKU };

    pub fn new(
        width: usize,
        height: usize,
        k: usize,
        gravity: bool,
        win: WinRule,
    ) -> Result<Rules, SpecError> {
        let sides = MIN_SIDE..=MAX_SIDE;
        let problem = if !sides.contains(&width) || !sides.contains(&height) {
            format!("a side must be from {MIN_SIDE} to {MAX_SIDE}, not {width}x{height}")
        } else if !(3..=width.max(height)).contains(&k) {
            format!(
                "k must be from 3 to {} on a {width}x{height} board, not {k}",
                width.max(height)
            )
        } else if win == WinRule::Renju && (k != 5 || gravity) {
            "the Renju rule needs k=5 and no gravity".to_owned()
        } else if matches!(win, WinRule::Caro | WinRule::Caro6) && (k != 5 || gravity) {
            "the Caro rules need k=5 and no gravity".to_owned()
        } else {
            return Ok(Rules {
                width: width as u8,
                height: height as u8,
                k: k as u8,
                gravity,
                win,
            });
        };
        Err(SpecError::new(problem))
    }

    #[inline]
    pub fn width(self) -> usize {
        self.width.into()
    }

    #[inline]
    pub fn height(self) -> usize {
        self.height.into()
    }

    #[inline]
    pub fn k(self) -> usize {
        self.k.into()
    }

    #[inline]
    pub fn gravity(self) -> bool {
        self.gravity
    }

    #[inline]
    pub fn win_rule(self) -> WinRule {
        self.win
    }

    #[inline]
    pub fn cell_count(self) -> usize {
        self.width() * self.height()
    }

    #[inline]
    pub fn cells(self) -> impl DoubleEndedIterator<Item = Cell> + Clone {
        (0..self.cell_count()).map(Cell::from_index)
    }

    /// The cell in column `x` and row `y`, counted from 0 at the bottom left.
    #[inline]
    pub fn cell(self, x: i32, y: i32) -> Option<Cell> {
        let inside = (0..self.width.into()).contains(&x) && (0..self.height.into()).contains(&y);
        inside.then(|| Cell((y * i32::from(self.width) + x) as u16))
    }

    #[inline]
    pub fn xy(self, cell: Cell) -> (i32, i32) {
        let width = u16::from(self.width);
        ((cell.0 % width).into(), (cell.0 / width).into())
    }

    /// Whether more than k in a row fails to win for `player`.
    #[inline]
    pub fn needs_exactly_k(self, player: Player) -> bool {
        matches!(self.win, WinRule::Standard | WinRule::Caro) || self.has_fouls(player)
    }

    /// Whether k in a row fail to win between two opposing stones.
    #[inline]
    pub fn is_caro(self) -> bool {
        matches!(self.win, WinRule::Caro | WinRule::Caro6)
    }

    /// What the two players are called.
    pub fn side_names(self) -> [&'static str; 2] {
        match self.gravity {
            true => ["Red", "Yellow"],
            false if self.k == 3 => ["X", "O"],
            false => ["Black", "White"],
        }
    }

    /// Whether `player` has forbidden points.
    #[inline]
    pub fn has_fouls(self, player: Player) -> bool {
        self.win == WinRule::Renju && player == Player::First
    }
}

impl FromStr for Rules {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Rules, SpecError> {
        let spec: Spec = text.parse()?;
        let named = NAMED.iter().find(|(name, _)| *name == spec.name()).map(|&(_, rules)| rules);
        if named.is_none() && spec.name() != "mnk" {
            let names = [&NAMED.map(|(name, _)| name)[..], &["mnk"]].concat();
            return Err(SpecError::unknown("game", spec.name(), &names));
        }
        spec.check_keys(&["size", "width", "height", "k", "gravity", "rule"])?;
        let number = |key| spec.number(key, MIN_SIDE..=MAX_SIDE);
        let size = number("size")?;
        let width = number("width")?.or(size).or(named.map(Rules::width));
        let height = number("height")?.or(size).or(named.map(Rules::height));
        let (Some(width), Some(height), Some(k)) =
            (width, height, number("k")?.or(named.map(Rules::k)))
        else {
            return Err(SpecError::new("mnk needs width, height and k: mnk:width=6,height=5,k=4"));
        };
        let base = named.unwrap_or(Rules::GOMOKU);
        let gravity = spec.flag("gravity")?.unwrap_or(base.gravity);
        Rules::new(width, height, k, gravity, spec.choice("rule", &WIN_RULES)?.unwrap_or(base.win))
    }
}

impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match (self.k, self.gravity, self.win) {
            (5, false, WinRule::Renju) => "renju",
            (5, false, _) => "gomoku",
            (4, true, _) => "connect4",
            _ if *self == Rules::TICTACTOE => "tictactoe",
            _ => "mnk",
        };
        let base = NAMED.iter().find(|named| named.0 == name).map(|named| named.1);
        let mut options = Vec::new();
        if base.is_none_or(|base| (base.width, base.height) != (self.width, self.height)) {
            options.push(match self.width == self.height && self.k == 5 && base.is_some() {
                true => format!("size={}", self.width),
                false => format!("width={},height={}", self.width, self.height),
            });
        }
        if base.is_none() {
            options.push(format!("k={}", self.k));
            options.extend(self.gravity.then(|| "gravity=true".to_owned()));
        }
        if self.win == WinRule::Standard || self.is_caro() {
            options.push(format!("rule={}", self.win));
        }
        write!(f, "{name}{}{}", if options.is_empty() { "" } else { ":" }, options.join(","))
    }
}

impl TryFrom<String> for Rules {
    type Error = SpecError;

    fn try_from(text: String) -> Result<Rules, SpecError> {
        text.parse()
    }
}

impl From<Rules> for String {
    fn from(rules: Rules) -> String {
        rules.to_string()
    }
}
