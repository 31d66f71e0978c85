//! The workspace against docs/architecture.md, and the manual against the declared settings.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value as Json;

use crate::Sandbox;

/// A crate may use those of its own row, and of the rows before it.
const LAYERS: [&[&str]; 5] = [
    &["game", "base", "search", "net", "engines"],
    &["data"],
    &["zero", "torch", "arena", "gomocup", "page"],
    &["lab"],
    &["inarow", "server", "wasm", "py", "xtask"],
];

/// A crate, and those that alone may name it.
const OWNERS: [(&str, &[&str]); 5] = [
    ("pyo3", &["py"]),
    ("tch", &["torch"]),
    ("torch", &["inarow"]),
    ("clap", &["inarow", "gomocup"]),
    ("indicatif", &["inarow"]),
];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn short_name(package: &Json) -> &str {
    package["name"].as_str().unwrap().trim_start_matches("inarow-")
}

#[test]
fn a_crate_uses_only_the_layers_above_it() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]).current_dir(root());
    let metadata: Json = serde_json::from_slice(&cargo.output().unwrap().stdout).unwrap();
    let layer_of = |name: &str| LAYERS.iter().position(|layer| layer.contains(&name));
    for package in metadata["packages"].as_array().unwrap() {
        let name = short_name(package);
        let layer = layer_of(name).unwrap_or_else(|| panic!("{name} is in no layer"));
        let dependencies = package["dependencies"].as_array().unwrap().iter();
        for used in dependencies.filter(|dependency| dependency["kind"] != "dev").map(short_name) {
            assert!(layer_of(used).is_none_or(|used| used <= layer), "{name} uses {used}");
            assert!(layer != 1 || used != "engines", "{name} uses engines");
            assert!(layer != 0 || used != "rayon", "{name} uses rayon");
            let owners = OWNERS.iter().find(|(owned, _)| *owned == used);
            assert!(owners.is_none_or(|(_, owners)| owners.contains(&name)), "{name} uses {used}");
        }
    }
}

#[test]
fn the_pure_layer_reaches_the_disk_and_the_clock_in_one_file() {
    let folders: Vec<_> =
        LAYERS[0].iter().map(|name| root().join("crates").join(name).join("src")).collect();
    let sources = inarow_data::store::files::find(&folders, &|name| name.ends_with(".rs")).unwrap();
    let touches_the_system = |path: &PathBuf| {
        let text = std::fs::read_to_string(path).unwrap();
        ["std::fs", "Instant", "SystemTime", ".is_dir(", ".exists("]
            .iter()
            .any(|word| text.contains(word))
    };
    let found: Vec<_> = sources.into_iter().filter(touches_the_system).collect();
    assert_eq!(found, [root().join("crates/base/src/system.rs")]);
}

#[test]
fn the_manual_has_every_setting_as_it_is_declared() {
    let manual = std::fs::read_to_string(root().join("docs/run.md")).unwrap();
    let declared = Sandbox::new().run("settings --format json");
    assert!(declared.lines().count() > 50);
    for line in declared.lines() {
        let setting: Json = serde_json::from_str(line).unwrap();
        let [key, value, range, meaning] =
            ["key", "value", "range", "meaning"].map(|name| setting[name].as_str().unwrap());
        let row = format!("| `{key}` | {value} | {range} | {meaning} |");
        assert!(manual.contains(&row), "docs/run.md lacks this row:\n{row}");
    }
}
