//! Builds the engine as WebAssembly, and packs it for npm.

use std::env::var_os;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;
use wasm_bindgen_cli_support::Bindgen;
use xshell::{Shell, cmd};

use crate::licences;
use crate::shell::{cargo, target};

const TARGET: &str = "wasm32-unknown-unknown";
pub const SHIPPED_MODELS: [&str; 6] =
    ["tictactoe", "connect4", "gomoku", "standard", "renju", "caro"];

pub struct Module {
    pub wasm: Vec<u8>,
    /// The JavaScript that calls it.
    pub bindings: String,
}

impl Module {
    /// The bindings export the function `starter`, which returns the JavaScript `value`.
    fn build(
        sh: &Shell,
        program: &str,
        features: &str,
        starter: &str,
        value: &str,
    ) -> Result<Module> {
        // Messages of panics hold paths, which should not be this machine's.
        let home = var_os("CARGO_HOME").or(var_os("HOME")).unwrap_or("~".into());
        let without_paths = format!("--remap-path-prefix={}=", home.display());
        let build = cargo(sh, "build --locked --package inarow-wasm --profile wasm");
        let build = build.args(["--target", TARGET, "--bin", program, "--features", features]);
        build.env("CARGO_ENCODED_RUSTFLAGS", without_paths).run()?;

        let mut bindgen = Bindgen::new();
        bindgen.input_path(target().join(format!("{TARGET}/wasm/{program}.wasm")));
        bindgen.remove_name_section(true).remove_producers_section(true);
        let mut output = bindgen.no_modules(true)?.generate_output()?;
        // The script keeps its module in variables, so each call gets a run of its own.
        let body = format!("{}\nawait wasm_bindgen({{ module_or_path: wasm }});", output.js());
        // They hide the globals of these names, which not every host has.
        let parameters = "wasm, { WebAssembly, TextEncoder, TextDecoder } = globalThis";
        let bindings = format!(
            "export async function {starter}({parameters}) {{\n{body}\nreturn {value};\n}}\n"
        );
        Ok(Module { wasm: output.wasm_mut().emit_wasm(), bindings })
    }

    /// Without SIMD and with it. The bindings of one serve both.
    pub fn engines(sh: &Shell) -> Result<[Module; 2]> {
        let rustc = var_os("RUSTC").unwrap_or("rustc".into());
        let libraries = cmd!(sh, "{rustc} --print target-libdir --target {TARGET}").read()?;
        let advice = format!("rustup target add {TARGET}");
        ensure!(sh.path_exists(libraries), "Rust's library for WebAssembly is needed: {advice}");
        eprintln!("Building the engine. The first build takes a few minutes.");
        let build = |features| {
            Module::build(sh, "engine", features, "startEngine", "new wasm_bindgen.Host()")
        };
        let plain = build("modules")?;
        let simd = build("modules,simd128")?;
        ensure!(plain.bindings == simd.bindings, "the two builds need different bindings");
        Ok([plain, simd])
    }

    pub fn reader(sh: &Shell) -> Result<Module> {
        Module::build(sh, "reader", "modules", "startReader", "wasm_bindgen")
    }
}

pub fn shipped_model(sh: &Shell, name: &str) -> Result<Vec<u8>> {
    Ok(sh.read_binary_file(format!("data/models/{name}.safetensors"))?)
}

/// Ours, and those of the crates inside the engine.
pub fn licences(sh: &Shell) -> Result<String> {
    Ok(sh.read_file("LICENSE")? + "\n" + &licences::of_crates(sh, "inarow-wasm", TARGET)?)
}

pub fn npm_package(sh: &Shell, out: &Path) -> Result<()> {
    let [plain, simd] = Module::engines(sh)?;
    let manifest = json!({
        "name": "inarow",
        "version": env!("CARGO_PKG_VERSION"),
        "description": "Engines for Gomoku, Renju, Caro and Connect Four, as WebAssembly",
        "license": "MIT",
        "type": "module",
        "main": "inarow.js",
        "types": "types.d.ts",
    });
    sh.write_file(out.join("package.json"), format!("{manifest:#}\n"))?;
    for name in ["inarow.js", "bare-host.js", "types.d.ts", "README.md"] {
        sh.copy_file(format!("crates/wasm/assets/{name}"), out)?;
    }
    sh.write_file(out.join("bindings.js"), simd.bindings)?;
    sh.write_file(out.join("inarow-simd.wasm"), simd.wasm)?;
    sh.write_file(out.join("inarow-plain.wasm"), plain.wasm)?;
    for name in SHIPPED_MODELS {
        sh.write_file(out.join(format!("models/{name}.safetensors")), shipped_model(sh, name)?)?;
    }
    sh.write_file(out.join("LICENSE"), licences(sh)?)?;
    println!("{}", out.display());
    Ok(())
}
