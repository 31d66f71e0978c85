//! What all crates agree on: one error type, what makes work repeat, and how it is timed and stopped.

mod cancel;
mod clock;
mod error;
mod files;
mod fingerprint;
pub mod seed;
pub mod system;

pub use cancel::Cancel;
pub use clock::Clock;
pub use error::{Error, IoContext, Result};
pub use files::Files;
pub use fingerprint::{fingerprint, fingerprint_stream};
