//! One shuffled pass over a dataset of any size.

use std::path::PathBuf;
use std::sync::Arc;

use inarow_base::seed::{self, Stream};
use inarow_base::settings::settings;
use inarow_base::{Cancel, Error, Result};
use inarow_data::{GameRecord, ShardReader};
use inarow_game::Rules;
use rand::seq::SliceRandom;

use crate::replay::batch::Batch;
use crate::replay::buffer::ReplayBuffer;
use crate::replay::input::Encoding;
use crate::replay::sampler::{Pick, with_random_symmetries};

settings! {
    pub struct Streaming {
        /// Positions in a batch.
        pub size: usize = 256, 1..=65_536;
        /// Decides the order and the symmetries.
        pub seed: u64 = 0, 0..=i64::MAX as u64;
        /// Whether each position gets a random symmetry.
        pub augment: bool = true, inarow_base::settings::Any;
        /// As `train.value_mix`.
        pub value_mix: f64 = 0.07, 0.0..=1.0;
        /// The same for games that have been labelled again.
        pub relabelled_mix: f64 = 1.0, 0.0..=1.0;
        /// The positions that are shuffled together take this much memory.
        pub memory_mb: usize = 16, 1..=2048;
    }
}

/// Reads shards in a random order until its memory is full, and deals out those positions shuffled.
pub struct BatchStream {
    rules: Rules,
    settings: Streaming,
    rng: Stream,
    unread_shards: Vec<PathBuf>,
    reading: Option<(PathBuf, ShardReader)>,
    /// Dealt from the end.
    waiting: Vec<(Arc<ReplayBuffer>, usize)>,
    /// Its place among the processes that train side by side, and their number.
    rank: [usize; 2],
}

impl BatchStream {
    /// Over part `part` of `parts`, which between them have every shard once.
    pub fn new(
        rules: Rules,
        shards: &[PathBuf],
        settings: Streaming,
        [part, parts]: [usize; 2],
    ) -> BatchStream {
        let mut shards = shards.to_vec();
        shards.shuffle(&mut seed::stream("shard order", &[settings.seed]));
        BatchStream {
            rules,
            rng: seed::stream("batch stream", &[settings.seed, part as u64]),
            settings,
            unread_shards: shards.into_iter().skip(part).step_by(parts.max(1)).collect(),
            reading: None,
            waiting: Vec::new(),
            rank: [0, 1],
        }
    }

    /// For one of several processes that step together. All read the same shards and deal the same
    /// hands, so that each gets other positions, and as many batches as the rest.
    pub fn for_rank(self, rank: [usize; 2]) -> BatchStream {
        BatchStream { rank, ..self }
    }

    fn next_game(&mut self) -> Result<Option<GameRecord>> {
        loop {
            if let Some((path, reader)) = &mut self.reading
                && let Some(record) = reader.next().transpose()?
            {
                if record.rules != self.rules {
                    let cause = format!("holds {}, and other shards {}", record.rules, self.rules);
                    return Err(Error::at_line(path, reader.line(), cause));
                }
                return Ok(Some(record));
            }
            let Some(path) = self.unread_shards.pop() else { return Ok(None) };
            let reader = ShardReader::open(&path)?;
            self.reading = Some((path, reader));
        }
    }

    /// False once no games are left.
    fn refill(&mut self, cancel: &Cancel) -> Result<bool> {
        let mut buffer = ReplayBuffer::default();
        let mut bytes = 0;
        while bytes < self.settings.memory_mb << 20
            && let Some(record) = self.next_game()?
        {
            cancel.check()?;
            bytes += ReplayBuffer::bytes_for(&record);
            let Streaming { value_mix, relabelled_mix, .. } = self.settings;
            buffer.add(&record, if record.is_relabelled() { relabelled_mix } else { value_mix });
        }
        let buffer = Arc::new(buffer);
        let mut fresh: Vec<_> = (0..buffer.len()).map(|index| (buffer.clone(), index)).collect();
        fresh.shuffle(&mut self.rng);
        // Those left over go first, which lets go of their buffer.
        fresh.append(&mut self.waiting);
        self.waiting = fresh;
        Ok(bytes > 0)
    }

    /// The last batch may be smaller.
    pub fn next_batch(&mut self, encoding: Encoding, cancel: &Cancel) -> Result<Option<Batch>> {
        let [rank, ranks] = self.rank;
        let for_all = self.settings.size * ranks;
        while self.waiting.len() < for_all && self.refill(cancel)? {}
        let dealt = self.waiting.split_off(self.waiting.len().saturating_sub(for_all));
        let mut picks: Vec<_> =
            dealt.iter().map(|(buffer, index)| Pick::as_played(buffer, *index)).collect();
        if self.settings.augment {
            picks = with_random_symmetries(self.rules, picks, &mut self.rng);
        }
        let own: Vec<_> = picks.iter().copied().skip(rank).step_by(ranks).collect();
        Ok((picks.len() >= ranks).then(|| Batch::new(self.rules, &own, encoding)))
    }
}
