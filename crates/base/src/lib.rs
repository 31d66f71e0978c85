//! What all crates agree on: one error type, what makes work repeat, and how it is timed and stopped.

mod cancel;
mod clock;
mod error;
mod file_kind;
mod files;
mod fingerprint;
pub mod migrate;
pub mod seed;
pub mod settings;
pub mod spec;
pub mod system;
pub mod text;

pub use cancel::Cancel;
pub use clock::Clock;
pub use error::{Error, IoContext, Result};
pub use file_kind::FileKind;
pub use files::Files;
pub use fingerprint::{fingerprint, fingerprint_stream};

/// The program's version, which stored work records.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
