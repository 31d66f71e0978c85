//! AlphaZero-style research on k-in-a-row games. This crate is the `inarow` command, and the front
//! door to the library behind it.
//!
//! ```
//! use inarow::engines::Limits;
//! use inarow::game::{Position, Rules};
//!
//! let position = Position::from_notation(Rules::CONNECT4, "4455")?;
//! let mut engine = inarow::registry().prepare("net:sims=200", Rules::CONNECT4)?.build();
//! let analysis = engine.think(&position, &Limits::default(), &mut inarow::stream("example", &[1]))?;
//! assert_eq!(analysis.value, Some(1.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The `examples` folder plugs in an [`search::Evaluator`] and an [`engines::Engine`] of its own.

pub mod accuracy;
#[cfg(feature = "torch")]
pub mod run;

pub use inarow_arena as arena;
pub use inarow_data as data;
pub use inarow_engines as engines;
pub use inarow_game as game;
pub use inarow_net as net;
pub use inarow_search as search;
pub use inarow_selfplay as selfplay;
pub use inarow_support::seed::{Stream, stream};
pub use inarow_support::{Error, Result};
#[cfg(feature = "torch")]
pub use inarow_train as train;

/// Every engine that the command line knows.
pub fn registry() -> engines::Registry {
    #[cfg(feature = "torch")]
    let standard = engines::Registry::with_model_loader(|path, rules| {
        let net = train::ScriptNet::load(path, rules)?;
        Ok(std::sync::Arc::new(move || Box::new(net.clone())))
    });
    #[cfg(not(feature = "torch"))]
    let standard = engines::Registry::standard();
    standard.with(inarow_gomocup::kind())
}
