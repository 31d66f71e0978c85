//! The static site: the server's page, over the WebAssembly engine.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::read::GzEncoder;
use inarow_net::Model;
use serde_json::{Value as Json, json};
use xshell::Shell;

use super::wasm::{self, Module, SHIPPED_MODELS};

const USUAL_GAME: &str = "gomoku";
/// The page has these names for people and for its own engines.
const PEOPLE: [&str; 3] = ["human", "Player 1", "Player 2"];
const ENGINES: [&str; 8] =
    ["net", "table", "alphabeta", "hybrid", "uct", "perfect", "rules", "random"];
/// Its presence marks a folder as a site of ours.
pub const CONTENTS: &str = "contents.js";
const PACKED_FILES: &str = "packed";

struct OwnModel {
    name: String,
    game: String,
    bytes: Vec<u8>,
}

/// Each path is a model file or a run's folder, and gives the model its name.
fn own_models(sh: &Shell, paths: &[PathBuf]) -> Result<Vec<OwnModel>> {
    let mut models = Vec::<OwnModel>::new();
    for path in paths {
        let file = if path.is_dir() { path.join("model.safetensors") } else { path.to_owned() };
        let bytes = sh.read_binary_file(&file)?;
        let model = Model::from_bytes(&bytes).with_context(|| file.display().to_string())?;
        let name = path.file_stem().unwrap_or("model".as_ref()).display().to_string();
        let earlier = models.iter().map(|model| model.name.as_str());
        let is_taken = earlier.chain(PEOPLE).chain(ENGINES).any(|taken| taken == name);
        ensure!(!is_taken, "{}: the name {name:?} is taken; rename the file", path.display());
        models.push(OwnModel { name, game: model.rules().to_string(), bytes });
    }
    Ok(models)
}

/// The site's files by their paths.
#[derive(Default)]
struct Site(BTreeMap<String, Vec<u8>>);

impl Site {
    fn add_pages(&mut self, sh: &Shell, folder: &str) -> Result<()> {
        for path in sh.read_dir(folder)? {
            let name = path.file_name().unwrap_or_default().display().to_string();
            if [".html", ".css", ".js"].iter().any(|ending| name.ends_with(ending)) {
                self.0.insert(name, sh.read_binary_file(path)?);
            }
        }
        Ok(())
    }

    /// Hosts seldom compress such files, so the page unpacks them itself. The ending is not `.gz`,
    /// which some hosts would have the browser unpack first.
    fn add_packed(&mut self, name: &str, bytes: &[u8]) -> String {
        let mut packed = Vec::new();
        let mut encoder = GzEncoder::new(bytes, Compression::best());
        encoder.read_to_end(&mut packed).expect("it is in memory");
        let path = format!("{PACKED_FILES}/{name}-{}.bin", inarow_base::fingerprint(bytes));
        self.0.insert(path.clone(), packed);
        path
    }

    /// Lets the browser fetch all scripts at once, where it would find them import by import.
    fn preload_scripts(&mut self) {
        let scripts = self.0.keys().filter(|name| name.ends_with(".js") && *name != "offline.js");
        let links: String = scripts
            .map(|name| format!("  <link rel=\"modulepreload\" href=\"{name}\">\n"))
            .collect();
        let page =
            String::from_utf8_lossy(&self.0["index.html"]).replace("</head>", &(links + "</head>"));
        self.0.insert("index.html".to_owned(), page.into_bytes());
    }

    /// Also removes the engines and models of an earlier build.
    fn write_to(&self, sh: &Shell, out: &Path) -> Result<()> {
        self.0.iter().try_for_each(|(path, bytes)| sh.write_file(out.join(path), bytes))?;
        for file in sh.read_dir(out.join(PACKED_FILES))? {
            let path = file.strip_prefix(out)?.display().to_string();
            if path.ends_with(".bin") && !self.0.contains_key(&path) {
                sh.remove_path(file)?;
            }
        }
        Ok(())
    }
}

pub fn build(sh: &Shell, out: &Path, model_paths: &[PathBuf]) -> Result<()> {
    let own_models = own_models(sh, model_paths)?;
    let [plain, simd] = Module::engines(sh)?;
    let reader = Module::reader(sh)?;
    let mut site = Site::default();
    site.add_pages(sh, "crates/page/assets")?;
    site.add_pages(sh, "crates/wasm/assets")?;
    site.0.insert("bindings.js".to_owned(), (simd.bindings + &reader.bindings).into_bytes());
    let pages: Vec<_> = site.0.keys().map(String::as_str).chain([CONTENTS, "./"]).collect();
    let mut contents = json!({ "game": own_models.first().map_or(USUAL_GAME, |model| &model.game), "pages": pages });

    contents["engines"]["simd"] = site.add_packed("engine-simd", &simd.wasm).into();
    contents["engines"]["plain"] = site.add_packed("engine-plain", &plain.wasm).into();
    contents["reader"] = site.add_packed("reader", &reader.wasm).into();
    for name in SHIPPED_MODELS {
        contents["shipped"][name] = site.add_packed(name, &wasm::shipped_model(sh, name)?).into();
    }
    let listed = own_models.iter().map(|model| {
        json!({ "name": model.name, "game": model.game, "file": site.add_packed("model", &model.bytes) })
    });
    contents["models"] = Json::from_iter(listed);
    site.0.insert(CONTENTS.to_owned(), format!("export default {contents:#};\n").into_bytes());
    site.0.insert("LICENSE.txt".to_owned(), wasm::licences(sh)?.into_bytes());
    site.preload_scripts();
    site.write_to(sh, out)?;
    println!("{}", out.join("index.html").display());
    Ok(())
}
