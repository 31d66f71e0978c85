//! Scalars as a TensorBoard event file.

use std::path::Path;

use inarow_base::Result;
use inarow_store::files;
use inarow_text::table::Figure;
use prost::Message;

const FILE_NAME: &str = "events.out.tfevents.inarow";

#[derive(Message)]
struct Event {
    #[prost(double, tag = "1")]
    wall_time: f64,
    #[prost(int64, tag = "2")]
    step: i64,
    #[prost(string, optional, tag = "3")]
    file_version: Option<String>,
    #[prost(message, optional, tag = "5")]
    summary: Option<Summary>,
}

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = "1")]
    value: Vec<Scalar>,
}

#[derive(Message)]
struct Scalar {
    #[prost(string, tag = "1")]
    tag: String,
    #[prost(float, optional, tag = "2")]
    simple_value: Option<f32>,
}

/// A TFRecord: the length and the data, each followed by its masked checksum.
fn push_record(file: &mut Vec<u8>, event: &Event) {
    let data = event.encode_to_vec();
    for part in [&(data.len() as u64).to_le_bytes()[..], &data] {
        file.extend_from_slice(part);
        file.extend(crc32c::crc32c(part).rotate_right(15).wrapping_add(0xA282_EAD8).to_le_bytes());
    }
}

/// Brings the event file in `folder` up to date. The first column is the step, and every other
/// one a scalar. A `seconds` column is the time too.
pub fn write<R>(folder: &Path, columns: &[Figure<R>], rows: &[R]) -> Result<()> {
    let Some((step, scalars)) = columns.split_first() else { return Ok(()) };
    let seconds = scalars.iter().find(|column| column.name == "seconds");
    let mut bytes = Vec::new();
    let header = Event { file_version: Some("brain.Event:2".to_owned()), ..Event::default() };
    push_record(&mut bytes, &header);
    for row in rows {
        let scalar = |column: &Figure<R>| {
            let value = column.of(row)? as f32;
            Some(Scalar { tag: column.name.to_owned(), simple_value: Some(value) })
        };
        let event = Event {
            wall_time: seconds.and_then(|column| column.of(row)).unwrap_or(0.0),
            step: step.of(row).unwrap_or(0.0) as i64,
            file_version: None,
            summary: Some(Summary { value: scalars.iter().filter_map(scalar).collect() }),
        };
        push_record(&mut bytes, &event);
    }
    // TensorBoard keeps the file open and reads on from where it was, so append where possible.
    let path = folder.join(FILE_NAME);
    let old = std::fs::read(&path).unwrap_or_default();
    match bytes.strip_prefix(&old[..]).filter(|_| !old.is_empty()) {
        Some(new) => files::append(&path, new),
        None => files::publish(&path, bytes),
    }
}
