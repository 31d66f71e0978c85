//! Scalars as a TensorBoard event file.

use std::path::Path;

use inarow_support::table::Table;
use inarow_support::{Result, files};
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

/// Brings the event file in `folder` up to date with `metrics`, whose first column is the step.
/// Every other number becomes a scalar, and a `seconds` column is the time.
pub fn write(folder: &Path, metrics: &Table) -> Result<()> {
    let mut bytes = Vec::new();
    push_record(
        &mut bytes,
        &Event { file_version: Some("brain.Event:2".to_owned()), ..Event::default() },
    );
    for row in metrics.rows() {
        let numbers = metrics
            .header()
            .iter()
            .zip(row)
            .filter_map(|(tag, cell)| Some((tag, cell.parse::<f64>().ok()?)));
        let value = numbers
            .clone()
            .skip(1)
            .map(|(tag, x)| Scalar { tag: tag.clone(), simple_value: Some(x as f32) });
        let event = Event {
            wall_time: numbers
                .clone()
                .find(|(tag, _)| *tag == "seconds")
                .map_or(0.0, |(_, seconds)| seconds),
            step: numbers.clone().next().map_or(0, |(_, step)| step as i64),
            file_version: None,
            summary: Some(Summary { value: value.collect() }),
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
