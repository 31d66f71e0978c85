//! Why a move, or the text of a position, is refused.

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum IllegalMove {
    #[error("the game is already over")]
    GameOver,
    #[error("it is off the board")]
    OffBoard,
    #[error("the cell is taken")]
    Taken,
    #[error("the column is full")]
    ColumnFull,
    #[error("there is no stone beneath it")]
    Floating,
}

/// A fault in a list of moves. `place` counts from 1.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NotationError {
    #[error("move {place} ({text:?}) is not a move; write {expected}")]
    Malformed { place: usize, text: String, expected: String },
    #[error("move {place} ({text}) is illegal: {cause}")]
    Illegal { place: usize, text: String, cause: IllegalMove },
    #[error("the link {cause}")]
    Link { cause: String },
    #[error("the set-up is wrong: {cause}")]
    SetUp { cause: String },
}
