use std::fmt;
use std::ops::Not;

/// `First` moves first: Black in Gomoku and Renju.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Player {
    First,
    Second,
}

impl Player {
    pub const BOTH: [Player; 2] = [Player::First, Player::Second];

    #[inline]
    pub fn index(self) -> usize {
        self as usize
    }

    /// Who moves after `ply` stones.
    #[inline]
    pub fn at_ply(ply: usize) -> Player {
        Self::BOTH[ply % 2]
    }
}

impl Not for Player {
    type Output = Player;

    #[inline]
    fn not(self) -> Player {
        Self::BOTH[1 - self.index()]
    }
}

/// The result of a game, from nobody's point of view. Prints as `1-0`, `0-1` or `1/2-1/2`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Outcome {
    Win(Player),
    Draw,
}

impl Outcome {
    /// 1, 0 or -1.
    pub fn value_for(self, player: Player) -> f32 {
        match self {
            Outcome::Win(winner) if winner == player => 1.0,
            Outcome::Win(_) => -1.0,
            Outcome::Draw => 0.0,
        }
    }

    /// 1, 1/2 or 0.
    pub fn points_for(self, player: Player) -> f64 {
        f64::from(self.value_for(player) + 1.0) / 2.0
    }

    /// Reads a result in any of its usual spellings.
    pub fn parse(text: &str) -> Option<Outcome> {
        let exact = |text: &str| match text {
            "1-0" | "1:0" => Some(Outcome::Win(Player::First)),
            "0-1" | "0:1" => Some(Outcome::Win(Player::Second)),
            "1/2-1/2" | "½-½" | "0.5-0.5" | "0,5-0,5" | "1/2" | "½" | "draw" => {
                Some(Outcome::Draw)
            }
            _ => None,
        };
        exact(text).or_else(|| {
            let packed: String = text.split_whitespace().collect();
            exact(&packed.replace(['–', '—', '−'], "-").to_lowercase())
        })
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Outcome::Win(Player::First) => "1-0",
            Outcome::Win(Player::Second) => "0-1",
            Outcome::Draw => "1/2-1/2",
        })
    }
}

impl TryFrom<String> for Outcome {
    type Error = String;

    fn try_from(text: String) -> Result<Outcome, String> {
        Outcome::parse(&text).ok_or_else(|| format!("unknown result {text:?}"))
    }
}

impl From<Outcome> for String {
    fn from(outcome: Outcome) -> String {
        outcome.to_string()
    }
}

/// How a game ended on the board.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// This player made k in a row.
    Line(Player),
    FullBoard,
    /// Black played a forbidden point.
    Foul,
    /// Every empty cell is forbidden to Black.
    OnlyFouls,
}

impl Ending {
    pub fn outcome(self) -> Outcome {
        match self {
            Ending::Line(winner) => Outcome::Win(winner),
            Ending::FullBoard => Outcome::Draw,
            Ending::Foul | Ending::OnlyFouls => Outcome::Win(Player::Second),
        }
    }

    /// The word used in result files.
    pub fn name(self) -> &'static str {
        match self {
            Ending::Line(_) => "line",
            Ending::FullBoard => "full-board",
            Ending::Foul => "foul",
            Ending::OnlyFouls => "only-fouls",
        }
    }
}
