//! How an engine fails.

use inarow_base::Error;
use inarow_search::EvalError;

/// Why an engine loses a game off the board.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Forfeit {
    Timeout,
    Crash,
    IllegalMove,
    /// It answered with an error.
    Refusal,
}

impl Forfeit {
    pub const ALL: &[Forfeit] =
        &[Forfeit::Timeout, Forfeit::Crash, Forfeit::IllegalMove, Forfeit::Refusal];

    /// The word used in result files.
    pub fn name(self) -> &'static str {
        match self {
            Forfeit::Timeout => "timeout",
            Forfeit::Crash => "crash",
            Forfeit::IllegalMove => "illegal-move",
            Forfeit::Refusal => "refusal",
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EngineError {
    /// The engine's own fault, which costs it the game.
    #[error("{}: {detail}", kind.name())]
    Forfeit { kind: Forfeit, detail: String },
    /// A fault that ends the whole job.
    #[error(transparent)]
    Fatal(#[from] Error),
}

impl From<EvalError> for EngineError {
    fn from(error: EvalError) -> EngineError {
        Error::failed(error).into()
    }
}

impl From<EngineError> for Error {
    fn from(error: EngineError) -> Error {
        match error {
            EngineError::Fatal(error) => error,
            forfeit => Error::failed(format!("the engine failed ({forfeit})")),
        }
    }
}

/// The error for a position in which there is nothing to play.
pub(crate) fn game_over() -> EngineError {
    Error::failed("the game is over").into()
}
