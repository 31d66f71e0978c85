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

    /// Its name tells its content, so a browser may keep it for ever.
    fn add_file(&mut self, name: &str, ending: &str, bytes: &[u8]) -> String {
        let path = format!("{PACKED_FILES}/{name}-{}.{ending}", inarow_base::fingerprint(bytes));
        self.0.insert(path.clone(), bytes.to_vec());
        path
    }

    /// Weights hardly shrink, so they are not gzipped.
    fn add_model(&mut self, name: &str, bytes: &[u8]) -> Json {
        self.add_file(name, "safetensors", bytes).into()
    }

    /// Hosts seldom compress such files, so a page that can unpacks them itself. The ending is not
    /// `.gz`, which some hosts would have the browser unpack first.
    fn add_module(&mut self, name: &str, wasm: &[u8]) -> Json {
        let mut gzipped = Vec::new();
        let mut encoder = GzEncoder::new(wasm, Compression::best());
        encoder.read_to_end(&mut gzipped).expect("it is in memory");
        json!({ "plain": self.add_file(name, "wasm", wasm), "gzipped": self.add_file(name, "bin", &gzipped) })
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

    /// The last build's engines and models stay, for the tabs that are still open. Older ones go.
    fn write_to(&self, sh: &Shell, out: &Path) -> Result<()> {
        let last_contents = sh.read_file(out.join(CONTENTS)).unwrap_or_default();
        self.0.iter().try_for_each(|(path, bytes)| sh.write_file(out.join(path), bytes))?;
        for file in sh.read_dir(out.join(PACKED_FILES))? {
            let path = file.strip_prefix(out)?.display().to_string();
            let is_ours = [".bin", ".wasm", ".safetensors"].iter().any(|end| path.ends_with(end));
            if is_ours && !self.0.contains_key(&path) && !last_contents.contains(&path) {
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

    contents["engines"]["simd"] = site.add_module("engine-simd", &simd.wasm);
    contents["engines"]["plain"] = site.add_module("engine-plain", &plain.wasm);
    contents["reader"] = site.add_module("reader", &reader.wasm);
    for name in SHIPPED_MODELS {
        contents["shipped"][name] = site.add_model(name, &wasm::shipped_model(sh, name)?);
    }
    let listed = own_models.iter().map(|model| {
        json!({ "name": model.name, "game": model.game, "file": site.add_model("model", &model.bytes) })
    });
    contents["models"] = Json::from_iter(listed);
    let all_files: Vec<u8> = site.0.values().flatten().copied().collect();
    contents["build"] = inarow_base::fingerprint(&all_files).into();
    site.0.insert(CONTENTS.to_owned(), format!("export default {contents:#};\n").into_bytes());
    site.0.insert("LICENSE.txt".to_owned(), wasm::licences(sh)?.into_bytes());
    site.preload_scripts();
    site.write_to(sh, out)?;
    println!("{}", out.join("index.html").display());
    Ok(())
}
