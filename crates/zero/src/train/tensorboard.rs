//! Scalars as a TensorBoard event file.

use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use inarow_base::Result;
use inarow_base::text::table::Figure;
use inarow_data::store::files;
use prost::Message;

const FILE_NAME: &str = "events.out.tfevents.inarow";
const CHECKSUM_BYTES: usize = 4;
/// In Unix time, the year 2001. Anything less is a count of seconds since training began.
const EARLIEST_DATE: f64 = 1e9;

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

/// The wall times of a file's events, as far as they are whole and are dates.
fn wall_times(mut file: &[u8]) -> Vec<f64> {
    let mut times = Vec::new();
    while let Some((length, rest)) = file.split_first_chunk()
        && let Some(rest) = rest.get(CHECKSUM_BYTES..)
        && let Some((data, rest)) = rest.split_at_checked(u64::from_le_bytes(*length) as usize)
        && let Ok(event) = Event::decode(data)
        && event.wall_time > EARLIEST_DATE
    {
        times.push(event.wall_time);
        file = rest.get(CHECKSUM_BYTES..).unwrap_or_default();
    }
    times
}

/// Brings the event file in `folder` up to date. The first column is the step, and every other
/// one a scalar. The last row is taken to be of now, and a `seconds` column dates the other new ones.
pub fn write<R>(folder: &Path, columns: &[Figure<R>], rows: &[R]) -> Result<()> {
    let Some((step, scalars)) = columns.split_first() else { return Ok(()) };
    let seconds = scalars.iter().find(|column| column.name == "seconds");
    let seconds_of = |row: &R| seconds.and_then(|column| column.of(row)).unwrap_or(0.0);
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
    let began = now - rows.last().map_or(0.0, seconds_of);
    let path = folder.join(FILE_NAME);
    let old = std::fs::read(&path).unwrap_or_default();
    let mut old_times = wall_times(&old).into_iter();

    let mut bytes = Vec::new();
    let header = Event {
        wall_time: old_times.next().unwrap_or(began),
        file_version: Some("brain.Event:2".to_owned()),
        ..Event::default()
    };
    push_record(&mut bytes, &header);
    for row in rows {
        let scalar = |column: &Figure<R>| {
            let value = column.of(row)? as f32;
            Some(Scalar { tag: column.name.to_owned(), simple_value: Some(value) })
        };
        let event = Event {
            wall_time: old_times.next().unwrap_or(began + seconds_of(row)),
            step: step.of(row).unwrap_or(0.0) as i64,
            file_version: None,
            summary: Some(Summary { value: scalars.iter().filter_map(scalar).collect() }),
        };
        push_record(&mut bytes, &event);
    }
    // TensorBoard keeps the file open and reads on from where it was, so append where possible.
    match bytes.strip_prefix(&old[..]).filter(|_| !old.is_empty()) {
        Some(new) => files::append(&path, new),
        None => files::publish(&path, bytes),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_dated_and_keep_their_dates() {
        let folder = tempfile::tempdir().unwrap();
        let columns =
            [Figure::new("step", 0, |&row: &f64| row), Figure::new("seconds", 0, |&row| row)];
        let written = |rows: &[f64]| {
            write(folder.path(), &columns, rows).unwrap();
            std::fs::read(folder.path().join(FILE_NAME)).unwrap()
        };
        let early = written(&[10.0, 30.0]);
        let late = written(&[10.0, 30.0, 500.0]);
        assert!(late.starts_with(&early));
        let times = wall_times(&late);
        assert!(
            times.len() == 4
                && (times[2] - times[1] - 20.0).abs() < 1e-3
                && times[3] - times[2] < 60.0
        );
    }
}
