//! Games on disk: shards, exports, other programs' records, opening lists and solved positions.
//! WebAssembly has no disk, and gets only the readers.

#[cfg(not(target_family = "wasm"))]
mod dataset;
#[cfg(not(target_family = "wasm"))]
pub mod export;
#[cfg(not(target_family = "wasm"))]
mod info;
pub mod openings;
mod record;
pub mod records;
#[cfg(not(target_family = "wasm"))]
mod shard;
pub mod solved;

#[cfg(not(target_family = "wasm"))]
pub use dataset::Dataset;
#[cfg(not(target_family = "wasm"))]
pub use info::Info;
pub use record::{GameRecord, Search};
#[cfg(not(target_family = "wasm"))]
pub use shard::{GAMES_PER_SHARD, SHARD_SUFFIX, ShardReader, ShardWriter};
