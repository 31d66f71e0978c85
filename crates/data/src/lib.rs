//! Games on disk: shards, exports, other programs' records, opening lists and solved positions.
//! WebAssembly has no disk, and gets only the readers.

#[cfg(not(target_family = "wasm"))]
mod dataset;
#[cfg(not(target_family = "wasm"))]
pub mod export;
mod game_record;
#[cfg(not(target_family = "wasm"))]
mod info;
pub mod openings;
#[cfg(not(target_family = "wasm"))]
pub mod parallel;
pub mod records;
#[cfg(not(target_family = "wasm"))]
mod shard;
pub mod solved;
pub mod store;

#[cfg(not(target_family = "wasm"))]
pub use dataset::Dataset;
pub use game_record::{GameRecord, Search};
#[cfg(not(target_family = "wasm"))]
pub use info::Info;
#[cfg(not(target_family = "wasm"))]
pub use shard::{GAMES_PER_SHARD, SHARD_SUFFIX, ShardReader, ShardSeries, ShardWriter};
