//! Files of a run that are lost or damaged are made again, or the run refuses to go on.

use std::fs;
use std::path::Path;

use inarow_data::store::files;
use tempfile::tempdir;

use crate::{open, outcome, text, try_open};

const SETTINGS: &str = "selfplay.games=300 selfplay.sims=1 selfplay.balance=1 rating.games=0.01 replay.share=1 replay.uses=0.1";

fn learn(generations: u64, folder: &Path) -> inarow_base::Result<()> {
    try_open(&format!("{SETTINGS} generations={generations}"), folder)?.learn(|_| ())
}

fn flip_a_bit(path: &Path) {
    let mut bytes = fs::read(path).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(path, bytes).unwrap();
}

#[test]
fn what_can_be_made_again_ends_as_if_nothing_had_happened() {
    let after = |harm: fn(&Path)| {
        let folder = tempdir().unwrap();
        learn(2, folder.path()).unwrap();
        harm(folder.path());
        learn(3, folder.path()).unwrap();
        (outcome(folder.path()), text(folder.path(), "best.txt"))
    };
    let harms: [fn(&Path); 5] = [
        |run| files::remove(&files::list(&run.join("shards/gen-0001")).unwrap()[0]).unwrap(),
        |run| files::remove(&run.join("shards/gen-0002")).unwrap(),
        |run| flip_a_bit(&run.join("checkpoints/gen-0002.txt")),
        |run| files::remove(&run.join("checkpoints/gen-0002.txt")).unwrap(),
        |run| ["model.txt", "best.txt"].iter().for_each(|name| flip_a_bit(&run.join(name))),
    ];
    let unharmed = after(|_| ());
    for (number, harm) in harms.into_iter().enumerate() {
        assert!(after(harm) == unharmed, "harm {number}");
    }
}

#[test]
fn games_that_cannot_be_played_again_are_named() {
    let folder = tempdir().unwrap();
    learn(3, folder.path()).unwrap();
    files::remove(&folder.path().join("shards/gen-0002")).unwrap();
    files::remove(&folder.path().join("checkpoints/gen-0001.txt")).unwrap();
    let model = text(folder.path(), "model.txt");
    let refusal = learn(4, folder.path()).unwrap_err().to_string();
    assert!(refusal.contains("gen-0002: the run played 300 games here"), "{refusal}");
    assert_eq!(text(folder.path(), "model.txt"), model);
}

#[test]
fn an_earlier_checkpoint_that_is_damaged_never_plays() {
    let folder = tempdir().unwrap();
    open("generations=2 selfplay.lag=1", folder.path()).learn(|_| ()).unwrap();
    flip_a_bit(&folder.path().join("checkpoints/gen-0001.txt"));
    let refusal = open("generations=3", folder.path()).learn(|_| ()).unwrap_err().to_string();
    assert!(refusal.contains("gen-0001.txt: damaged"), "{refusal}");
}
