//! Finished games, in a CSV file for each kind of game and opening rule, as ratings mean nothing across kinds.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use inarow_base::text::table::{moves_cell, text_cell, write_row};
use inarow_base::{Error, IoContext, Result};
use inarow_data::store::{Lock, check_version, files, read};
use inarow_game::{Opening, OpeningRule, Outcome, Player, Rules};
use inarow_page::PEOPLE;
use serde_json::{Value as Json, json};

use crate::lock::locked;

const REMEMBERED_IDS: usize = 10_000;
const FORMAT_VERSION: u64 = 1;
const HEADER: &str = "game,first,second,result,reason,moves,seconds,version";
const MORE_UNDER_AN_OPENING_RULE: &str = ",opener,opening";
const BOM: &[u8] = "\u{feff}".as_bytes();
const LARGEST_FILE_MB: u64 = 64;

pub struct Stats {
    folder: PathBuf,
    /// Of the newest games.
    ids: Mutex<VecDeque<String>>,
}

/// What the file lacks: its header if it is new, or a last line break that a spreadsheet has dropped.
fn before_the_next_row(path: &Path, rule: Option<OpeningRule>) -> Result<String> {
    let mut file = File::options().create(true).append(true).read(true).open(path).writing(path)?;
    let length = file.metadata().reading(path)?.len();
    if length == 0 {
        return Ok(format!("{HEADER}{}\n", rule.map_or("", |_| MORE_UNDER_AN_OPENING_RULE)));
    } else if length > LARGEST_FILE_MB << 20 {
        let cause = format!("is past the limit of {LARGEST_FILE_MB} MB; move it away");
        return Err(Error::in_file(path, cause));
    }
    let mut head = Vec::new();
    file.by_ref().take((BOM.len() + HEADER.len()) as u64).read_to_end(&mut head).reading(path)?;
    if !head.strip_prefix(BOM).unwrap_or(&head).starts_with(HEADER.as_bytes()) {
        let advice = "to be added to; restore that, or move it away";
        return Err(Error::in_file(path, format!("must begin with the line {HEADER} {advice}")));
    }
    let mut last = [0];
    file.seek(SeekFrom::End(-1)).and_then(|_| file.read_exact(&mut last)).reading(path)?;
    Ok(if last == *b"\n" { "" } else { "\n" }.to_owned())
}

impl Stats {
    pub fn new(folder: PathBuf) -> Stats {
        Stats { folder, ids: Mutex::default() }
    }

    /// A page sends a game again when the answer was lost. With an `id`, it is added only once.
    pub fn once_for(&self, id: Option<&str>, add: impl FnOnce() -> Result<()>) -> Result<()> {
        let Some(id) = id else { return add() };
        let mut ids = locked(&self.ids);
        if !ids.iter().any(|known| known == id) {
            add()?;
            ids.push_front(id.to_owned());
            ids.truncate(REMEMBERED_IDS);
        }
        Ok(())
    }

    fn path(&self, rules: Rules, rule: Option<OpeningRule>) -> PathBuf {
        let game = rules.to_string().replace([':', ','], "-").replace('=', "");
        self.folder.join(rule.map_or(format!("{game}.csv"), |rule| format!("{game}-{rule}.csv")))
    }

    /// `names` are the opener's and the responder's.
    pub fn add(&self, game: &Opening, names: [&str; 2], seconds: f64) -> Result<()> {
        let end = game.position();
        let ending = end.ending().ok_or_else(|| Error::usage("the game is not finished"))?;
        let path = self.path(end.rules(), game.rule());
        let _lock = Lock::wait(&self.folder.join(".lock"), &self.folder)?;
        let mut bytes = before_the_next_row(&path, game.rule())?.into_bytes();
        // A rating needs two names.
        let second =
            if names[0] == names[1] { format!("{} 2", names[1]) } else { names[1].to_owned() };
        let names = [names[0], &second].map(text_cell);
        let [black, white] = Player::BOTH.map(|colour| names[game.seat_of(colour).index()].clone());
        let choices = game.rule().map(|_| [names[0].clone(), game.words()]);
        let row = [
            end.rules().to_string(),
            black,
            white,
            ending.outcome().to_string(),
            ending.name().to_owned(),
            moves_cell(&end.notation()),
            format!("{seconds:.1}"),
            FORMAT_VERSION.to_string(),
        ];
        write_row(&mut bytes, row.into_iter().chain(choices.into_iter().flatten()))
            .writing(&path)?;
        files::append(&path, &bytes)
    }

    /// The wins, draws and losses of `human` against each engine.
    pub fn tally(&self, rules: Rules, rule: Option<OpeningRule>) -> Result<Json> {
        let (path, mut tallies) = (self.path(rules, rule), BTreeMap::<String, [u64; 3]>::new());
        if path.exists() {
            let mut table = read::table(&path, &["first", "second", "result"])?;
            let [first, second, result, version] =
                table.columns(["first", "second", "result", "version"]);
            while let Some(row) = table.next_row()? {
                check_version(row.number(version)?.unwrap_or(1.0) as u64, FORMAT_VERSION)
                    .map_err(|cause| row.error(cause))?;
                let outcome =
                    Outcome::parse(row.get(result)).ok_or_else(|| row.error("unknown result"))?;
                let names = [row.get(first), row.get(second)];
                if let Some(side) = Player::BOTH
                    .into_iter()
                    .find(|side| names[side.index()].eq_ignore_ascii_case(PEOPLE[0]))
                {
                    tallies.entry(names[(!side).index()].to_string()).or_default()
                        [(1.0 - outcome.value_for(side)) as usize] += 1;
                }
            }
        }
        let rows = tallies.into_iter().map(|(engine, [wins, draws, losses])| json!({ "engine": engine, "wins": wins, "draws": draws, "losses": losses }));
        Ok(rows.collect())
    }
}
