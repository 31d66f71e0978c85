//! Games on disk: shards, exports, other programs' records, opening lists and solved positions.

mod dataset;
pub mod export;
mod info;
pub mod openings;
mod record;
pub mod records;
mod shard;
pub mod solved;

pub use dataset::Dataset;
pub use info::Info;
pub use record::{GameRecord, Search};
pub use shard::{GAMES_PER_SHARD, SHARD_SUFFIX, ShardReader, ShardWriter};
