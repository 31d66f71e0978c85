//! Matches between engines, and the statistics that compare them.
//!
//! ```
//! use inarow_arena::{Controls, Fixture, Match, Pentanomial, openings};
//! use inarow_engines::Registry;
//! use inarow_game::Rules;
//!
//! let (rules, registry) = (Rules::CONNECT4, Registry::standard());
//! let engines = [registry.prepare("table", rules)?, registry.prepare("random", rules)?];
//! let openings = openings::Generator::new(rules, 1)?.generate(10)?;
//! let fixtures: Vec<_> = (0..10).map(|number| Fixture::new(&engines[0], &engines[1], number)).collect();
//! let mut pairs = Pentanomial::default();
//! Match::new(rules, &openings, &Controls::default(), 1).play(&fixtures, |pair| {
//!     pairs.add(pair.half_points("table"));
//!     Ok(std::ops::ControlFlow::Continue(()))
//! })?;
//! assert!(pairs.score() > 0.8);
//! # Ok::<(), inarow_base::Error>(())
//! ```

mod bench;
mod elo;
mod game;
mod games_file;
mod ledger;
mod matches;
pub mod openings;
mod pair;
mod pentanomial;
mod ratings;
mod sprt;
pub mod tournament;

pub use elo::Estimate;
pub use game::{Controls, Game};
pub use ledger::Ledger;
pub use matches::{Fixture, Match};
pub use pair::Pair;
pub use pentanomial::Pentanomial;
pub use ratings::{Bound, Rating, Ratings, Results};
pub use sprt::{Sprt, SprtState, Verdict};
