use std::io::{self, Read};

use sha2::{Digest, Sha256};

/// The first 16 hex digits of the SHA-256 of `bytes`.
pub fn fingerprint(bytes: &[u8]) -> String {
    short_hex(Sha256::new_with_prefix(bytes))
}

/// The same for all that `source` gives.
pub fn fingerprint_stream(mut source: impl Read) -> io::Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut source, &mut hasher)?;
    Ok(short_hex(hasher))
}

fn short_hex(hasher: Sha256) -> String {
    hasher.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
