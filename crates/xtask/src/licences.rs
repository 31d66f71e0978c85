//! The licences of everything that an archive holds.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value as Json;
use xshell::Shell;

use crate::shell::cargo;

fn files_under(path: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> =
        fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    entries.sort();
    let files_of = |path: PathBuf| if path.is_dir() { files_under(&path) } else { vec![path] };
    entries.into_iter().flat_map(files_of).collect()
}

fn text_of<'a>(package: &'a Json, key: &str) -> &'a str {
    package[key].as_str().unwrap_or("unstated")
}

fn section(package: &Json, files: impl Iterator<Item = PathBuf>) -> Result<String> {
    let [name, version, licence] = ["name", "version", "license"].map(|key| text_of(package, key));
    let mut text = format!("======== {name} {version}: {licence}\n\n");
    for path in files {
        text += &String::from_utf8_lossy(&fs::read(path)?);
        text += "\n";
    }
    Ok(text + "\n")
}

/// Of the conda packages that these libraries come from.
pub fn of_libraries(prefix: &Path, libraries: &BTreeSet<PathBuf>) -> Result<String> {
    let real: Vec<_> = libraries.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let mut text = "These libraries are conda-forge's builds. Its feedstock for each package names the source.\n\n".to_owned();
    for record in files_under(&prefix.join("conda-meta")) {
        let package: Json = serde_json::from_slice(&fs::read(record)?).unwrap_or_default();
        let names = package["files"].as_array().into_iter().flatten().filter_map(Json::as_str);
        let owned = names.map(|name| prefix.join(name));
        if !owned.clone().any(|path| real.contains(&path)) {
            continue;
        }
        let unpacked = Path::new(text_of(&package, "extracted_package_dir"));
        ensure!(
            unpacked.is_dir(),
            "conda's cache no longer holds {} and its licence; remove {} and try again",
            package["name"],
            prefix.display()
        );
        let packed = files_under(&unpacked.join("info/licenses"));
        let installed = owned.filter(|path| path.starts_with(prefix.join("share/licenses")));
        text += &section(&package, packed.into_iter().chain(installed))?;
    }
    Ok(text)
}

fn is_licence(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
    ["LICENSE", "LICENCE", "COPYING", "NOTICE"].iter().any(|start| name.starts_with(start))
}

/// Of the Rust crates that `package` is built from, for a `platform`.
pub fn of_crates(sh: &Shell, package: &str, platform: &str) -> Result<String> {
    let tree = cargo(sh, "tree --locked --edges normal,no-proc-macro --prefix none");
    let used = tree.args(["--package", package, "--target", platform]).read()?;
    let metadata = cargo(sh, "metadata --locked --format-version 1 --filter-platform");
    let metadata: Json = serde_json::from_str(&metadata.arg(platform).read()?)?;
    let mut text = String::new();
    for package in metadata["packages"].as_array().into_iter().flatten() {
        // The tree names our own crates with their paths, so they match no line.
        let line = format!("{} v{}", text_of(package, "name"), text_of(package, "version"));
        if used.lines().any(|known| known == line) {
            let folder = Path::new(text_of(package, "manifest_path")).with_file_name("");
            text += &section(
                package,
                files_under(&folder).into_iter().filter(|path| is_licence(path)),
            )?;
        }
    }
    Ok(text)
}
