//! Builds the engine as WebAssembly, and packs it for npm.

use std::path::Path;
use std::process::Command;

use serde_json::json;
use wasm_bindgen_cli_support::Bindgen;

use crate::licences;
use crate::shell::{Result, cargo, copy, output_of, read, root, run, target, write};

const TARGET: &str = "wasm32-unknown-unknown";
pub const SHIPPED_MODELS: [&str; 6] =
    ["tictactoe", "connect4", "gomoku", "standard", "renju", "caro"];

pub struct Engine {
    pub simd: Vec<u8>,
    pub plain: Vec<u8>,
    /// The JavaScript that calls either of them.
    pub bindings: String,
}

fn check_toolchain() -> Result<()> {
    let rustc = std::env::var_os("RUSTC").unwrap_or("rustc".into());
    let libraries =
        output_of(Command::new(rustc).args(["--print", "target-libdir", "--target", TARGET]))?;
    if Path::new(libraries.trim()).is_dir() {
        return Ok(());
    }
    Err(format!("Rust's library for WebAssembly is needed: rustup target add {TARGET}"))
}

/// The module, and its bindings.
fn compile(profile: &str, features: &[&str]) -> Result<(Vec<u8>, String)> {
    // Messages of panics hold paths, which should not be this machine's.
    let home = std::env::var_os("CARGO_HOME").or(std::env::var_os("HOME")).unwrap_or("~".into());
    let without_paths = format!("--remap-path-prefix={}=", home.display());
    let mut build = cargo(&["build", "--locked", "--package=inarow-wasm", "--profile", profile]);
    run(build
        .args(["--target", TARGET])
        .args(features)
        .env("CARGO_ENCODED_RUSTFLAGS", without_paths))?;
    let mut bindgen = Bindgen::new();
    bindgen.input_path(target().join(TARGET).join(profile).join("inarow_wasm.wasm"));
    bindgen.remove_name_section(true).remove_producers_section(true);
    let output = bindgen.no_modules(true).and_then(Bindgen::generate_output);
    let mut output = output.map_err(|error| format!("cannot bind the {profile} build: {error}"))?;
    Ok((output.wasm_mut().emit_wasm(), output.js().to_owned()))
}

impl Engine {
    pub fn build() -> Result<Engine> {
        check_toolchain()?;
        eprintln!(
            "Building the engine, with and without SIMD. The first build takes a few minutes."
        );
        let (plain, plain_script) = compile("wasm", &[])?;
        let (simd, script) = compile("wasm-simd", &["--features=simd128"])?;
        if script != plain_script {
            return Err("the two builds need different bindings".to_owned());
        }
        // The script keeps its module in variables, so each engine gets a run of its own.
        let bindings = format!(
            "export async function instantiate(wasm) {{\n{script}\nawait wasm_bindgen({{ module_or_path: wasm }});\nreturn new wasm_bindgen.Host();\n}}\n"
        );
        Ok(Engine { simd, plain, bindings })
    }
}

pub fn shipped_model(name: &str) -> Result<Vec<u8>> {
    read(&root().join(format!("data/models/{name}.safetensors")))
}

/// Ours, and those of the crates inside the engine.
pub fn licences() -> Result<Vec<u8>> {
    let of_crates = licences::of_crates("inarow-wasm", TARGET)?;
    Ok([read(&root().join("LICENSE"))?, b"\n".into(), of_crates.into_bytes()].concat())
}

pub fn npm_package(out: &Path) -> Result<()> {
    let engine = Engine::build()?;
    let manifest = json!({
        "name": "inarow",
        "version": env!("CARGO_PKG_VERSION"),
        "description": "Engines for Gomoku, Renju, Caro and Connect Four, as WebAssembly",
        "license": "MIT",
        "type": "module",
        "main": "inarow.js",
        "types": "types.d.ts",
    });
    write(&out.join("package.json"), format!("{manifest:#}\n"))?;
    for name in ["inarow.js", "types.d.ts", "README.md"] {
        copy(&root().join("crates/wasm/assets").join(name), &out.join(name))?;
    }
    write(&out.join("bindings.js"), engine.bindings)?;
    write(&out.join("inarow-simd.wasm"), engine.simd)?;
    write(&out.join("inarow-plain.wasm"), engine.plain)?;
    for name in SHIPPED_MODELS {
        write(&out.join(format!("models/{name}.safetensors")), shipped_model(name)?)?;
    }
    write(&out.join("LICENSE"), licences()?)?;
    println!("{}", out.display());
    Ok(())
}
