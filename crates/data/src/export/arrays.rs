//! NumPy arrays, written row by row.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use crate::store::files::{self, Draft};
use crate::store::{VersionedFile, read};
use half::f16;
use inarow_base::{Error, IoContext, Result};
use inarow_game::Rules;
use inarow_net::planes;
use npyz::{AutoSerialize, NpyWriter, WriteOptions, WriterBuilder};
use serde_json::json;

use super::rows::{Row, for_each_row};
use crate::Dataset;

const MANIFEST: &str = "export.json";

/// One `.npy` file.
struct Array<T: npyz::Serialize> {
    path: PathBuf,
    writer: NpyWriter<T, BufWriter<File>>,
}

impl<T: AutoSerialize> Array<T> {
    fn create(folder: &Path, name: &str, shape: &[u64]) -> Result<Array<T>> {
        let path = folder.join(format!("{name}.npy"));
        let file = BufWriter::new(File::create(&path).writing(&path)?);
        let options = WriteOptions::new().default_dtype().shape(shape);
        let writer = options.writer(file).begin_nd().writing(&path)?;
        Ok(Array { path, writer })
    }

    fn extend(&mut self, values: impl IntoIterator<Item = T>) -> Result<()> {
        self.writer.extend(values).writing(&self.path)
    }

    fn finish(self) -> Result<()> {
        self.writer.finish().writing(&self.path)
    }
}

/// One folder of arrays with the same rows.
struct Part {
    rows_left: u64,
    planes: Array<u8>,
    policy: Array<f16>,
    legal: Array<bool>,
    result: Array<i8>,
    value: Array<f16>,
    game: Array<u32>,
    ply: Array<u16>,
    symmetry: Array<u8>,
}

impl Part {
    fn create(folder: &Path, rules: Rules, rows: u64) -> Result<Part> {
        files::create_folder(folder)?;
        let by_plane = [rows, planes::COUNT as u64, rules.height() as u64, rules.width() as u64];
        let by_cell = [rows, rules.cell_count() as u64];
        Ok(Part {
            rows_left: rows,
            planes: Array::create(folder, "planes", &by_plane)?,
            policy: Array::create(folder, "policy", &by_cell)?,
            legal: Array::create(folder, "legal", &by_cell)?,
            result: Array::create(folder, "result", &[rows])?,
            value: Array::create(folder, "value", &[rows])?,
            game: Array::create(folder, "game", &[rows])?,
            ply: Array::create(folder, "ply", &[rows])?,
            symmetry: Array::create(folder, "symmetry", &[rows])?,
        })
    }

    fn push(&mut self, row: &Row) -> Result<()> {
        let cells = row.position.rules().cell_count();
        let mut policy = vec![f16::ZERO; cells];
        row.policy.iter().for_each(|&(cell, p)| policy[cell.index()] = f16::from_f32(p));
        let mut legal = vec![false; cells];
        row.position.legal_moves().for_each(|cell| legal[cell.index()] = true);

        self.rows_left -= 1;
        self.planes.extend(planes::encode_planar(row.position))?;
        self.policy.extend(policy)?;
        self.legal.extend(legal)?;
        self.result.extend([row.result as i8])?;
        self.value.extend([row.value.map_or(f16::NAN, f16::from_f32)])?;
        self.game.extend([row.game as u32])?;
        self.ply.extend([row.position.ply() as u16])?;
        self.symmetry.extend([row.symmetry as u8])
    }

    fn finish(self) -> Result<()> {
        self.planes.finish()?;
        self.policy.finish()?;
        self.legal.finish()?;
        self.result.finish()?;
        self.value.finish()?;
        self.game.finish()?;
        self.ply.finish()?;
        self.symmetry.finish()
    }
}

fn part_name(number: u64) -> String {
    format!("part-{number:05}")
}

fn write_parts(dataset: &Dataset, folder: &Path, symmetries: bool, part_rows: u64) -> Result<u64> {
    // A file begins with its shape, so the rows are counted first.
    let rows = for_each_row(dataset, symmetries, |_| Ok(()))?;
    if rows == 0 {
        return Err(Error::failed("the dataset has no searched positions"));
    }
    let changed = || Error::failed("the dataset changed during the export");
    let parts = rows.div_ceil(part_rows);
    let mut numbers = 0..parts;
    let mut open = None::<Part>;
    let written = for_each_row(dataset, symmetries, |row| {
        let part = match &mut open {
            Some(part) => part,
            None => {
                let number = numbers.next().ok_or_else(changed)?;
                let own_rows = part_rows.min(rows - number * part_rows);
                let own_folder = folder.join(part_name(number));
                open.insert(Part::create(&own_folder, row.position.rules(), own_rows)?)
            }
        };
        part.push(&row)?;
        open.take_if(|part| part.rows_left == 0).map_or(Ok(()), Part::finish)
    })?;
    if written != rows {
        return Err(changed());
    }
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
    let mut draft = Draft::create_new(out)?;
    let scratch = files::hidden_sibling(out, ".arrays");
    let packed = write_parts(dataset, &scratch, symmetries, u64::MAX).and_then(|rows| {
        let members = files::list(&scratch.join(part_name(0)))?;
        let manifest = read::text(&scratch.join(MANIFEST), 1)?;
        pack(&members, manifest, draft.file()).writing(out).map(|()| rows)
    });
    files::remove(&scratch)?;
    let rows = packed?;
    draft.publish().map(|()| rows)
}

/// NumPy takes every member for an array, so the manifest is the archive's comment.
fn pack(members: &[PathBuf], manifest: String, out: impl Write + Seek) -> io::Result<()> {
    let mut archive = zip::ZipWriter::new(out);
    archive.set_comment(manifest);
    let options = zip::write::FileOptions::default().compression_level(Some(1)).large_file(true);
    for member in members {
        let options = options.last_modified_time(zip::DateTime::default());
        archive.start_file(member.file_name().unwrap_or_default().to_string_lossy(), options)?;
        io::copy(&mut File::open(member)?, &mut archive)?;
    }
    archive.finish()?.flush()
}
