//! From games to training batches: the replay window, the targets, and positions as `ndarray` arrays.

mod auxiliary;
mod batch;
mod buffer;
mod generation;
mod input;
mod own_targets;
mod sampler;
mod stream;
mod targets;
mod window;

#[doc(hidden)]
pub use auxiliary::Auxiliary;
pub use batch::{Batch, Form};
pub use buffer::ReplayBuffer;
pub use generation::{Games, Played};
pub use input::{Encoder, Encoding, Incidence, Input, LineInput, Sets};
pub use own_targets::{GameTargets, OwnTargets};
pub use sampler::{Pick, Sampler, with_random_symmetries};
pub use stream::{BatchStream, Streaming};
pub use window::{Settings, Window};
