//! The static site: the server's page, over the WebAssembly engine.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::GzEncoder;
use inarow_net::Model;
use serde_json::{Value as Json, json};

use crate::shell::{Result, read, root, write};
use crate::wasm::{self, Engine, SHIPPED_MODELS};

const USUAL_GAME: &str = "gomoku";
/// The page has these names for people and for its own engines.
const TAKEN_NAMES: [&str; 11] = [
    "human",
    "Player 1",
    "Player 2",
    "net",
    "table",
    "alphabeta",
    "hybrid",
    "uct",
    "perfect",
    "rules",
    "random",
];
/// Its presence marks a folder as a site of ours.
const CONTENTS: &str = "contents.js";
const PACKED_FILES: &str = "packed";

struct OwnModel {
    name: String,
    game: String,
    bytes: Vec<u8>,
}

impl OwnModel {
    /// Of a model file, or of a run's folder. Either gives it its name.
    fn read(path: &Path) -> Result<OwnModel> {
        let file = if path.is_dir() { path.join("model.safetensors") } else { path.to_owned() };
        let bytes = read(&file)?;
        let model =
            Model::from_bytes(&bytes).map_err(|cause| format!("{}: {cause}", file.display()))?;
        let name = path.file_stem().unwrap_or("model".as_ref()).to_string_lossy().into_owned();
        Ok(OwnModel { name, game: model.rules().to_string(), bytes })
    }
}

fn own_models(paths: &[PathBuf]) -> Result<Vec<OwnModel>> {
    let mut models = Vec::<OwnModel>::new();
    for path in paths {
        let model = OwnModel::read(path)?;
        if TAKEN_NAMES.contains(&&*model.name)
            || models.iter().any(|known| known.name == model.name)
        {
            return Err(format!(
                "{}: the name {:?} is taken; rename the file",
                path.display(),
                model.name
            ));
        }
        models.push(model);
    }
    Ok(models)
}

/// The site's files by their paths.
#[derive(Default)]
struct Site(BTreeMap<String, Vec<u8>>);

impl Site {
    /// A later folder's file takes the place of an earlier one's.
    fn add_pages(&mut self, folder: &str) -> Result<()> {
        let folder = root().join(folder);
        let entries = fs::read_dir(&folder)
            .map_err(|error| format!("cannot read {}: {error}", folder.display()))?;
        for entry in entries.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if [".html", ".css", ".js"].iter().any(|ending| name.ends_with(ending)) {
                self.0.insert(name, read(&entry.path())?);
            }
        }
        Ok(())
    }

    /// Hosts seldom compress such files, so the page unpacks them itself. The ending is not `.gz`,
    /// which some hosts would have the browser unpack first.
    fn add_packed(&mut self, name: &str, bytes: &[u8]) -> String {
        let mut packed = Vec::new();
        GzEncoder::new(bytes, Compression::best())
            .read_to_end(&mut packed)
            .expect("it is in memory");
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
    fn write_to(&self, out: &Path) -> Result<()> {
        self.0.iter().try_for_each(|(path, bytes)| write(&out.join(path), bytes))?;
        for entry in fs::read_dir(out.join(PACKED_FILES)).into_iter().flatten().flatten() {
            let path = format!("{PACKED_FILES}/{}", entry.file_name().display());
            if path.ends_with(".bin") && !self.0.contains_key(&path) {
                fs::remove_file(entry.path())
                    .map_err(|error| format!("cannot remove {path}: {error}"))?;
            }
        }
        Ok(())
    }
}

pub fn build(out: &Path, model_paths: &[PathBuf]) -> Result<()> {
    crate::web::check_is_free(out, CONTENTS)?;
    let own_models = own_models(model_paths)?;
    let engine = Engine::build()?;
    let mut site = Site::default();
    site.add_pages("crates/page/assets")?;
    site.add_pages("crates/wasm/assets")?;
    site.0.insert("bindings.js".to_owned(), engine.bindings.into_bytes());
    let pages: Vec<_> = site.0.keys().map(String::as_str).chain([CONTENTS, "./"]).collect();
    let mut contents = json!({ "game": own_models.first().map_or(USUAL_GAME, |model| &model.game), "pages": pages });

    contents["engines"]["simd"] = site.add_packed("engine-simd", &engine.simd).into();
    contents["engines"]["plain"] = site.add_packed("engine-plain", &engine.plain).into();
    for name in SHIPPED_MODELS {
        contents["shipped"][name] = site.add_packed(name, &wasm::shipped_model(name)?).into();
    }
    let listed = own_models.iter().map(|model| {
        json!({ "name": model.name, "game": model.game, "file": site.add_packed("model", &model.bytes) })
    });
    contents["models"] = Json::from_iter(listed);
    site.0.insert(CONTENTS.to_owned(), format!("export default {contents:#};\n").into_bytes());
    site.0.insert("LICENSE.txt".to_owned(), wasm::licences()?);
    site.preload_scripts();
    site.write_to(out)?;
    println!("{}", out.join("index.html").display());
    Ok(())
}
