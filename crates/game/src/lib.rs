//! Rules, positions and notation for every k-in-a-row game. No I/O.
//!
//! ```
//! use inarow_game::{Outcome, Player, Position, Rules};
//!
//! let rules: Rules = "connect4".parse()?;
//! let mut position = Position::from_notation(rules, "445566")?;
//! let win = position.winning_moves(Player::First).next().unwrap();
//! position.play(win)?;
//! assert_eq!(position.outcome(), Some(Outcome::Win(Player::First)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod errors;
mod geometry;
mod line_bits;
mod notation;
mod opening;
mod outcome;
mod pasted;
mod perft;
mod position;
mod prospects;
mod renju;
mod rules;
mod set_up;
mod shape;
mod symmetry;
mod tactics;
mod windows;

pub use errors::{IllegalMove, NotationError};
pub use inarow_base::spec;
pub use opening::{Choice, Opening, OpeningError, OpeningRule, Seat, Task};
pub use outcome::{Ending, Outcome, Player};
#[doc(hidden)]
pub use pasted::is_link;
pub use perft::perft;
pub use position::Position;
#[doc(hidden)]
pub use prospects::Prospects;
pub use rules::{Cell, DIRECTIONS, MAX_SIDE, Rules, WinRule};
pub use shape::Shape;
pub use symmetry::Symmetry;
pub use tactics::Tactic;
