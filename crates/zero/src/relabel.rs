//! Gives stored games the policies and values of another engine.
//!
//! A game's random stream comes from the seed and its place in the data, so threads and kills
//! change nothing. A shard's worth of games is in memory at a time.

use std::path::{Path, PathBuf};

use inarow_base::{Cancel, Error, IoContext, Result, seed};
use inarow_data::store::{Folder, Record, VersionedFile, read};
use inarow_data::{Dataset, GAMES_PER_SHARD, GameRecord, SHARD_SUFFIX, ShardWriter, parallel};
use inarow_engines::{Blueprint, Engine, Limits};
use inarow_game::{Position, Rules};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::roster::Roster;
use crate::selfplay::label;

#[derive(Serialize, Deserialize)]
struct Manifest {
    #[serde(flatten)]
    roster: Roster,
    game: Rules,
    seed: u64,
    /// The hashes of the shards that the games come from. More may be added.
    sources: Vec<String>,
}

fn manifest_file(path: &Path) -> VersionedFile {
    VersionedFile { path: path.to_owned(), format: "inarow-relabel", version: 1 }
}

impl Record for Manifest {
    const FILE_NAME: &str = "relabel.json";
    const FOLDER_KIND: &str = "a relabelled dataset";

    fn read(path: &Path) -> Result<Manifest> {
        manifest_file(path).load()
    }

    fn write(&self, path: &Path) -> Result<()> {
        manifest_file(path).store(self)
    }

    fn identity(&self) -> impl Serialize {
        json!({ "game": self.game, "seed": self.seed })
    }
}

/// A claim on the folder that gets the games with their new labels.
pub struct Job<'a> {
    dataset: &'a Dataset,
    /// In the order of the record.
    sources: Vec<&'a PathBuf>,
    engine: Blueprint,
    seed: u64,
    folder: Folder<Manifest>,
}

/// What one call of [`Job::run`] did.
#[derive(Debug, Clone, Copy, Default)]
pub struct Relabelled {
    pub games: u64,
    pub evaluations: u64,
    /// Those that an earlier call had done.
    pub games_done_before: u64,
}

fn piece_path(folder: &Path, [source, piece]: [u64; 2]) -> PathBuf {
    folder.join(format!("labels-{source:07}-{piece:05}{SHARD_SUFFIX}"))
}

impl<'a> Job<'a> {
    /// Without a `seed`, it is the folder's, or else 0.
    pub fn open(
        dataset: &'a Dataset,
        engine: &Blueprint,
        seed: Option<u64>,
        out: &Path,
    ) -> Result<Job<'a>> {
        let game = dataset.first_rules()?;
        let folder = Folder::<Manifest>::claim(out)?;
        // The folder may lie inside one that the games come from.
        let own = out.canonicalize().reading(out)?;
        let is_own = |shard: &&PathBuf| shard.canonicalize().is_ok_and(|it| it.starts_with(&own));
        let (written, given): (Vec<_>, Vec<_>) = dataset.shards().iter().partition(is_own);
        if given.is_empty() && !written.is_empty() {
            return Err(Error::usage("the new labels need a folder of their own"));
        }

        let mut engine = engine.clone().named(engine.name());
        let seed = seed.or(Manifest::peek(out)?.map(|begun| begun.seed)).unwrap_or(0);
        let mut manifest =
            Manifest { roster: Roster::of(&engine), game, seed, sources: Vec::new() };
        // Until a game has its labels, everything is free to change.
        if Dataset::open(&[out.to_owned()]).is_ok() {
            manifest = folder.resume_or_begin(manifest)?;
            engine = manifest.roster.go_on(&engine, game, out)?;
        }
        // A shard that has given no game yet may be left out, or mended.
        while let Some(last) = manifest.sources.len().checked_sub(1)
            && !piece_path(out, [last as u64, 0]).exists()
        {
            manifest.sources.pop();
        }
        let sources = in_recorded_order(given, &mut manifest.sources, out)?;
        folder.save(&manifest)?;
        Ok(Job { dataset, sources, engine, seed, folder })
    }

    /// The shards that the games come from.
    pub fn shards(&self) -> u64 {
        self.sources.len() as u64
    }

    /// Works on the current rayon pool, and calls `after_shard` for each of its `shards`.
    pub fn run(&self, cancel: &Cancel, mut after_shard: impl FnMut()) -> Result<Relabelled> {
        let mut done = Relabelled::default();
        for (source, path) in (0..).zip(&self.sources) {
            let mut piece = 0;
            let mut games = Vec::new();
            self.dataset.read_shard(path, |game| {
                // A full piece waits for the next game, as a shard's checksum comes at its end.
                if games.len() == GAMES_PER_SHARD {
                    self.write_piece(
                        [source, piece],
                        &std::mem::take(&mut games),
                        cancel,
                        &mut done,
                    )?;
                    piece += 1;
                }
                games.push(game);
                Ok(())
            })?;
            self.write_piece([source, piece], &games, cancel, &mut done)?;
            after_shard();
        }
        Ok(done)
    }

    fn write_piece(
        &self,
        [source, piece]: [u64; 2],
        games: &[GameRecord],
        cancel: &Cancel,
        done: &mut Relabelled,
    ) -> Result<()> {
        let path = piece_path(self.folder.path(), [source, piece]);
        if path.exists() {
            done.games_done_before += games.len() as u64;
            return Ok(());
        }
        let relabel_one = |engine: &mut Box<dyn Engine>, place: usize| {
            let numbers = [self.seed, source, piece, place as u64];
            relabel(&games[place], engine.as_mut(), &numbers, cancel).map_err(|cause| match cause {
                Error::Interrupted => cause,
                _ => Error::in_file(
                    self.sources[source as usize],
                    format!("game {}: {cause}", games[place].number),
                ),
            })
        };
        let (threads, build) = self.engine.for_many_positions(rayon::current_num_threads())?;
        let threads = threads.map(|threads| threads.min(games.len()));
        let labelled =
            parallel::on_threads(threads, || parallel::collect(games.len(), build, relabel_one))?;

        let mut shard = ShardWriter::create(&path)?;
        for mut game in labelled {
            game.labeller = self.engine.name().to_owned();
            game.model = self.engine.fingerprint();
            done.games += 1;
            done.evaluations += game.evaluations;
            shard.push(&game)?;
        }
        shard.publish()
    }
}

/// The `given` shards, with those that are `recorded` first. Adds the others to the record.
fn in_recorded_order<'a>(
    given: Vec<&'a PathBuf>,
    recorded: &mut Vec<String>,
    out: &Path,
) -> Result<Vec<&'a PathBuf>> {
    let hashed = given.into_iter().map(|path| Ok((read::fingerprint(path)?, path)));
    let mut given = hashed.collect::<Result<std::collections::VecDeque<_>>>()?;
    let mut ordered = Vec::new();
    for hash in recorded.iter() {
        let place = given.iter().position(|(known, _)| known == hash);
        let (_, path) = place.and_then(|place| given.remove(place)).ok_or_else(|| {
            Error::failed(format!(
                "{} was made from other games; give those again, or choose another folder",
                out.display()
            ))
        })?;
        ordered.push(path);
    }
    for (hash, path) in given {
        recorded.push(hash);
        ordered.push(path);
    }
    Ok(ordered)
}

/// The engine thinks about each searched position in turn, as it would in self-play.
fn relabel(
    game: &GameRecord,
    engine: &mut dyn Engine,
    numbers: &[u64],
    cancel: &Cancel,
) -> Result<GameRecord> {
    let rng = &mut seed::stream("relabel", numbers);
    let mut limits = Limits::cancelled_by(cancel);
    limits.wants_policy = true;
    engine.new_game()?;
    let mut labelled = game.clone();
    labelled.evaluations = 0;
    let mut position = Position::new(game.rules);
    for (ply, _) in game.positions() {
        cancel.check()?;
        game.moves[position.ply()..ply].iter().for_each(|&cell| position.play_unchecked(cell));
        let analysis = engine.think(&position, &limits, rng)?;
        if !position.is_legal(analysis.best) {
            return Err(Error::failed(format!("the engine's move {} is illegal", ply + 1)));
        }
        labelled.searches[ply - game.start()] = label(analysis.best, &analysis);
        labelled.evaluations += analysis.evaluations;
    }
    Ok(labelled)
}
