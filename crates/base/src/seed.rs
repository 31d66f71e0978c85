//! Random streams that depend on a purpose and a few numbers, never on threads or order of work.

use rand::SeedableRng;
use sha2::{Digest, Sha256};

pub type Stream = rand_chacha::ChaCha8Rng;

pub fn stream(purpose: &str, numbers: &[u64]) -> Stream {
    let mut hasher = Sha256::new();
    numbers.iter().for_each(|number| hasher.update(number.to_le_bytes()));
    hasher.update(purpose);
    Stream::from_seed(hasher.finalize().into())
}
