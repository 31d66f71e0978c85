//! NumPy arrays, written row by row.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use half::f16;
use inarow_base::{Error, IoContext, Result};
use inarow_game::Rules;
use inarow_net::planes;
use inarow_store::VersionedFile;
use inarow_store::files::{self, Draft};
use serde_json::json;

use super::{Row, for_each_row};
use crate::Dataset;

const MANIFEST: &str = "export.json";
/// A fixed size, so that the row count can be filled in last.
const HEADER_BYTES: usize = 128;

struct NpyFile {
    path: PathBuf,
    file: BufWriter<File>,
    dtype: &'static str,
    row_shape: Vec<usize>,
}

impl NpyFile {
    fn write_header(&mut self, rows: u64) -> io::Result<()> {
        let shape: String = self.row_shape.iter().map(|size| format!(" {size},")).collect();
        let fields = format!(
            "{{'descr': '{}', 'fortran_order': False, 'shape': ({rows},{shape})}}",
            self.dtype
        );
        let length = HEADER_BYTES - 10;
        self.file.rewind()?;
        self.file.write_all(b"\x93NUMPY\x01\x00")?;
        self.file.write_all(&(length as u16).to_le_bytes())?;
        writeln!(self.file, "{fields:<0$}", length - 1)
    }
}

/// One folder of arrays with the same rows.
struct Part {
    files: Vec<NpyFile>,
    rows: u64,
}

impl Part {
    fn create(folder: &Path, rules: Rules) -> Result<Part> {
        files::create_folder(folder)?;
        let cells = vec![rules.cell_count()];
        let arrays = [
            ("planes", "|u1", vec![planes::COUNT, rules.height(), rules.width()]),
            ("policy", "<f2", cells.clone()),
            ("legal", "|b1", cells),
            ("result", "|i1", vec![]),
            ("value", "<f2", vec![]),
            ("game", "<u4", vec![]),
            ("ply", "<u2", vec![]),
            ("symmetry", "|u1", vec![]),
        ];
        let files = arrays.into_iter().map(|(name, dtype, row_shape)| {
            let path = folder.join(format!("{name}.npy"));
            let file = BufWriter::new(File::create(&path).writing(&path)?);
            let mut array = NpyFile { path, file, dtype, row_shape };
            array.write_header(0).writing(&array.path).map(|()| array)
        });
        Ok(Part { files: files.collect::<Result<_>>()?, rows: 0 })
    }

    fn push(&mut self, row: &Row) -> Result<()> {
        let cells = row.position.rules().cell_count();
        let (mut policy, mut legal) = (vec![[0; 2]; cells], vec![0; cells]);
        row.policy
            .iter()
            .for_each(|&(cell, p)| policy[cell.index()] = f16::from_f32(p).to_le_bytes());
        row.position.legal_moves().for_each(|cell| legal[cell.index()] = 1);
        let values: [&[u8]; 8] = [
            &planes::encode_planar(row.position),
            policy.as_flattened(),
            &legal,
            &(row.result as i8).to_le_bytes(),
            &row.value.map_or(f16::NAN, f16::from_f32).to_le_bytes(),
            &(row.game as u32).to_le_bytes(),
            &(row.position.ply() as u16).to_le_bytes(),
            &[row.symmetry as u8],
        ];
        self.rows += 1;
        self.files
            .iter_mut()
            .zip(values)
            .try_for_each(|(a, bytes)| a.file.write_all(bytes).writing(&a.path))
    }

    fn finish(mut self) -> Result<()> {
        self.files.iter_mut().try_for_each(|array| {
            array.write_header(self.rows).and_then(|()| array.file.flush()).writing(&array.path)
        })
    }
}

fn part_name(number: u64) -> String {
    format!("part-{number:05}")
}

fn write_parts(dataset: &Dataset, folder: &Path, symmetries: bool, part_rows: u64) -> Result<u64> {
    let (mut open, mut parts) = (None::<Part>, 0);
    let rows = for_each_row(dataset, symmetries, |row| {
        open.take_if(|part| part.rows == part_rows).map_or(Ok(()), Part::finish)?;
        let part = match &mut open {
            Some(part) => part,
            None => {
                parts += 1;
                open.insert(Part::create(&folder.join(part_name(parts - 1)), row.position.rules())?)
            }
        };
        part.push(&row)
    })?;
    open.ok_or_else(|| Error::failed("the dataset has no searched positions"))?.finish()?;
    let manifest =
        VersionedFile { path: folder.join(MANIFEST), format: "inarow-export", version: 1 };
    manifest.store(&json!({
        "game": dataset.rules(),
        "rows": rows,
        "parts": parts,
        "planes_version": planes::VERSION,
        "planes": planes::NAMES,
    }))?;
    Ok(rows)
}

/// A folder of parts, each a folder of `.npy` files of up to `part_rows` rows.
pub fn to_npy_parts(
    dataset: &Dataset,
    out: &Path,
    symmetries: bool,
    part_rows: u64,
) -> Result<u64> {
    files::publish_folder(out, |folder| write_parts(dataset, folder, symmetries, part_rows.max(1)))
}

/// One compressed `.npz`. The arrays are first written beside it, uncompressed.
pub fn to_npz(dataset: &Dataset, out: &Path, symmetries: bool) -> Result<u64> {
    let mut draft = Draft::create(out)?;
    let scratch = files::hidden_sibling(out, ".arrays");
    let packed = write_parts(dataset, &scratch, symmetries, u64::MAX).and_then(|rows| {
        let mut members = files::list(&scratch.join(part_name(0)))?;
        members.push(scratch.join(MANIFEST));
        pack(&members, draft.file()).writing(out).map(|()| rows)
    });
    files::remove(&scratch)?;
    let rows = packed?;
    draft.publish().map(|()| rows)
}

fn pack(members: &[PathBuf], out: impl Write + Seek) -> io::Result<()> {
    let mut archive = zip::ZipWriter::new(out);
    let options = zip::write::FileOptions::default().compression_level(Some(1)).large_file(true);
    for member in members {
        let options = options.last_modified_time(zip::DateTime::default());
        archive.start_file(member.file_name().unwrap_or_default().to_string_lossy(), options)?;
        io::copy(&mut File::open(member)?, &mut archive)?;
    }
    archive.finish()?.flush()
}
