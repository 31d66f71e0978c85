//! The licences of everything that an archive holds.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::shell::{Result, cargo, output_of};

fn files_under(path: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> =
        fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    entries.sort();
    entries
        .into_iter()
        .flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] })
        .collect()
}

fn section(package: &Json, files: &[PathBuf]) -> String {
    let [name, version, licence] =
        ["name", "version", "license"].map(|key| package[key].as_str().unwrap_or("unstated"));
    let texts = files.iter().map(|path| {
        String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned() + "\n"
    });
    format!("======== {name} {version}: {licence}\n\n{}\n", texts.collect::<String>())
}

/// Of the conda packages that these libraries come from.
pub fn of_libraries(prefix: &Path, libraries: &BTreeSet<PathBuf>) -> Result<String> {
    let real: Vec<_> = libraries.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let mut text = "These libraries are conda-forge's builds. Its feedstock for each package names the source.\n\n".to_owned();
    let records = files_under(&prefix.join("conda-meta"))
        .into_iter()
        .filter_map(|path| serde_json::from_slice::<Json>(&fs::read(path).ok()?).ok());
    for package in records {
        let owned: Vec<_> = package["files"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|file| Some(prefix.join(file.as_str()?)))
            .collect();
        if !owned.iter().any(|path| real.contains(path)) {
            continue;
        }
        let unpacked = Path::new(package["extracted_package_dir"].as_str().unwrap_or_default());
        if !unpacked.is_dir() {
            return Err(format!(
                "conda's cache no longer holds {} and its licence; remove {} and try again",
                package["name"],
                prefix.display()
            ));
        }
        let installed =
            owned.into_iter().filter(|path| path.starts_with(prefix.join("share/licenses")));
        text += &section(
            &package,
            &files_under(&unpacked.join("info/licenses"))
                .into_iter()
                .chain(installed)
                .collect::<Vec<_>>(),
        );
    }
    Ok(text)
}

/// Of the Rust crates that `package` is built from, for a `platform`.
pub fn of_crates(package: &str, platform: &str) -> Result<String> {
    let used = output_of(&mut cargo(&[
        "tree",
        "--locked",
        "-p",
        package,
        "--target",
        platform,
        "--edges",
        "normal,no-proc-macro",
        "--prefix",
        "none",
    ]))?;
    let metadata = output_of(&mut cargo(&[
        "metadata",
        "--locked",
        "--format-version",
        "1",
        "--filter-platform",
        platform,
    ]))?;
    let metadata: Json = serde_json::from_str(&metadata).map_err(|error| error.to_string())?;
    let is_used = |package: &&Json| {
        let words = [package["name"].as_str(), package["version"].as_str()];
        !package["source"].is_null()
            && used.lines().any(|line| {
                line.split(' ')
                    .map(|word| {
                        Some(
                            word.strip_prefix('v')
                                .filter(|rest| rest.contains('.'))
                                .unwrap_or(word),
                        )
                    })
                    .take(2)
                    .eq(words)
            })
    };
    let is_licence = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
        ["LICENSE", "LICENCE", "COPYING", "NOTICE"].iter().any(|start| name.starts_with(start))
    };
    let sections =
        metadata["packages"].as_array().into_iter().flatten().filter(is_used).map(|package| {
            let folder =
                Path::new(package["manifest_path"].as_str().unwrap_or_default()).with_file_name("");
            section(
                package,
                &files_under(&folder).into_iter().filter(is_licence).collect::<Vec<_>>(),
            )
        });
    Ok(sections.collect())
}
