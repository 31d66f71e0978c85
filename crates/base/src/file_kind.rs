//! What a file is, so that one of the wrong kind is called that, and not damaged.

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum FileKind {
    #[error("a NumPy file")]
    NumPy,
    #[error("a PyTorch file")]
    PyTorch,
    #[error("a spreadsheet or another office document")]
    Office,
    #[error("a compressed archive")]
    Archive,
    #[error("a shard of games, or another zstd file")]
    Zstd,
    #[error("a model or a checkpoint")]
    Safetensors,
    #[error("an ONNX model")]
    Onnx,
    #[error("a Parquet table")]
    Parquet,
    #[error("a picture or a PDF")]
    Picture,
    #[error("a text file")]
    Text,
}

impl FileKind {
    /// So many of a file's first bytes give it away.
    pub const TELLING_BYTES: usize = 512;

    pub fn of(bytes: &[u8]) -> Option<FileKind> {
        let start = &bytes[..bytes.len().min(FileKind::TELLING_BYTES)];
        let has = |mark: &str| start.windows(mark.len()).any(|window| window == mark.as_bytes());
        let is_printable = |byte: &u8| !byte.is_ascii_control() || byte.is_ascii_whitespace();
        Some(match start {
            [b'P', b'K', 3, 4, ..] if has(".npy") => FileKind::NumPy,
            [b'P', b'K', 3, 4, ..] if has("data.pkl") || has("/data/") => FileKind::PyTorch,
            [b'P', b'K', 3, 4, ..] if has(".xml") || has(".rels") || has("mimetype") => {
                FileKind::Office
            }
            [b'P', b'K', 3, 4, ..] | [0x1f, 0x8b, 8, ..] => FileKind::Archive,
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => FileKind::NumPy,
            [0xd0, 0xcf, 0x11, 0xe0, ..] => FileKind::Office,
            [0x28, 0xb5, 0x2f, 0xfd, ..] => FileKind::Zstd,
            [_, _, _, _, 0, 0, 0, 0, b'{', b'"', ..] => FileKind::Safetensors,
            [8, _, 0x12, ..] if has("inarow") || has("pytorch") => FileKind::Onnx,
            [b'P', b'A', b'R', b'1', 0x15, ..] => FileKind::Parquet,
            [0x89, b'P', b'N', b'G', ..] | [b'%', b'P', b'D', b'F', ..] => FileKind::Picture,
            // Fewer may be what is left of any file.
            _ if start.len() >= 8 && start.iter().all(is_printable) => FileKind::Text,
            _ => return None,
        })
    }
}
