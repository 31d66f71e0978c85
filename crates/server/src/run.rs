//! A run's folder, read while the run may still be writing it.

use std::path::{Path, PathBuf};

use inarow_base::{Error, Result};
use inarow_data::store::{files, read};
use inarow_engines::{Registry, read_model};
use inarow_game::Rules;
use inarow_lab::{Activity, options_as_rated};
use inarow_page::NetFiles;
use serde_json::{Value as Json, json};

pub struct RunFolder {
    folder: PathBuf,
    pub game: Rules,
    playable: Playable,
}

/// A net of the user's own has checkpoints that only its own code can play.
enum Playable {
    Checkpoints,
    TorchScript,
    Nothing,
}

const TORCHSCRIPT_MODEL: &str = "model.pt";

fn game_in_config(folder: &Path) -> Result<Rules> {
    let path = folder.join("config.toml");
    let entries = read::toml(&path)?;
    let game = entries.iter().find(|entry| entry.path == ["game"]);
    let game = game.and_then(|entry| entry.value.as_str()?.parse().ok());
    game.ok_or_else(|| Error::in_file(&path, "names no game"))
}

fn columns<const N: usize>(path: &Path, names: [&str; N]) -> Result<Json> {
    let mut values = names.map(|_| Vec::new());
    if path.exists() {
        let mut table = read::table(path, &names)?;
        let places = table.columns(names);
        while let Some(row) = table.next_row()? {
            values.iter_mut().zip(places).try_for_each(|(column, place)| {
                row.number(place).map(|number| column.push(number))
            })?;
        }
    }
    Ok(Json::from_iter(names.into_iter().zip(values)))
}

impl RunFolder {
    pub fn open(folder: &Path, registry: &Registry) -> Result<RunFolder> {
        if !folder.join("checkpoints").is_dir() {
            return Err(Error::in_file(folder, "is not a run's folder; start `inarow run` first"));
        }
        let (game, playable) = match read_model(folder) {
            Ok((model, _)) => (model.rules(), Playable::Checkpoints),
            Err(_) if registry.plays_torchscript() => {
                (game_in_config(folder)?, Playable::TorchScript)
            }
            Err(_) => (game_in_config(folder)?, Playable::Nothing),
        };
        Ok(RunFolder { folder: folder.to_owned(), game, playable })
    }

    /// Those that can be played here, newest first.
    fn checkpoints(&self) -> Vec<String> {
        match self.playable {
            Playable::Checkpoints => self.generations(),
            Playable::TorchScript if self.folder.join(TORCHSCRIPT_MODEL).exists() => {
                vec![TORCHSCRIPT_MODEL.to_owned()]
            }
            _ => Vec::new(),
        }
    }

    fn generations(&self) -> Vec<String> {
        let paths = files::list(&self.folder.join("checkpoints")).unwrap_or_default();
        let names = paths
            .iter()
            .rev()
            .filter_map(|path| path.file_name()?.to_str()?.strip_suffix(".safetensors"));
        names.filter(|name| name.starts_with("gen-")).map(String::from).collect()
    }

    pub fn curves(&self) -> Result<Json> {
        let activity = Activity::of(&self.folder)?;
        Ok(json!({
            "game": self.game,
            "finished": activity == Activity::Finished,
            "activity": activity,
            "checkpoints": self.checkpoints(),
            "elo": columns(&self.folder.join("elo.csv"), ["generation", "seconds", "games", "elo", "low", "high", "rating_games", "policy_error"])?,
            "metrics": columns(&self.folder.join("metrics.csv"), ["seconds", "policy_loss", "value_loss", "game_length"])?,
        }))
    }
}

impl NetFiles for RunFolder {
    fn list(&self) -> Vec<(String, Rules)> {
        self.checkpoints().into_iter().map(|name| (name, self.game)).collect()
    }

    fn options_as_rated(&self) -> Result<Option<String>> {
        options_as_rated(&self.folder).map(Some)
    }

    fn path(&self, name: &str) -> PathBuf {
        match self.playable {
            Playable::Checkpoints => {
                self.folder.join("checkpoints").join(format!("{name}.safetensors"))
            }
            _ => self.folder.join(TORCHSCRIPT_MODEL),
        }
    }
}
