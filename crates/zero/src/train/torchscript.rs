//! A traced module names the device that it was traced on, wherever it makes a tensor.

use std::io::{Cursor, Read, Write};

use regex_lite::Regex;
use zip::result::ZipResult;
use zip::write::FileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

const MOST_CODE_BYTES: u64 = 256 << 20;

/// The bytes of a `.pt` file, whose code names this `device` in place of any other.
pub fn for_device(file: &[u8], device: &str) -> ZipResult<Vec<u8>> {
    let any_device =
        Regex::new(r#"torch\.device\("(cpu|cuda|mps)(:\d+)?"\)"#).expect("it is valid");
    let this_device = format!("torch.device({device:?})");
    let mut archive = ZipArchive::new(Cursor::new(file))?;
    let mut changed = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        if !entry.name().ends_with(".py") {
            changed.raw_copy_file(entry)?;
            continue;
        }
        let mut code = String::new();
        entry.by_ref().take(MOST_CODE_BYTES).read_to_string(&mut code)?;
        let plainly = FileOptions::default().compression_method(CompressionMethod::Stored);
        changed.start_file(entry.name(), plainly)?;
        changed.write_all(any_device.replace_all(&code, &this_device).as_bytes())?;
    }
    Ok(changed.finish()?.into_inner())
}
