//! What every crate that touches files needs: one error type, safe writing, tolerant reading,
//! seeded streams and parallel work with ordered results.

pub mod config;
mod error;
pub mod files;
pub mod parallel;
pub mod seed;
pub mod stop;
pub mod table;
pub mod text;

pub use error::{Error, IoContext, Result};
