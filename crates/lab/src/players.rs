//! The players of rating games, as they are recorded. Games of a player that has changed since must
//! not be pooled with its new ones, so it then plays under another name.

use std::time::Duration;

use inarow_base::{Error, Result, fingerprint};
use inarow_engines::{Blueprint, Registry, revisions};
use inarow_game::Rules;
use inarow_search::Settings as Search;
use inarow_zero::{Checkpoint, generation_name};
use serde::{Deserialize, Serialize};

use crate::effort::Effort;

pub(crate) const ANCHOR: &str = "table";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Players {
    /// What every checkpoint plays with.
    pub search: Search,
    /// Of the search's code.
    revision: String,
    /// The checkpoints before this one were rated by another revision.
    pub revised_at: u64,
    /// `random`, `table`, then the config's.
    rungs: Vec<Rung>,
    opponents: Vec<Rung>,
    /// That of `selfplay.opponent`.
    selfplay_opponent: Option<Rung>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Rung {
    /// With every option.
    engine: String,
    name: Option<String>,
    /// Of its code and files, where that is known.
    hash: Option<String>,
}

fn hash_of(engine: &Blueprint) -> String {
    fingerprint(format!("{} {}", engine.revision(), engine.fingerprint()).as_bytes())
}

impl Rung {
    fn new(text: &str, rules: Rules, registry: &Registry) -> Result<Rung> {
        let rung = registry.prepare(text, rules)?;
        let (name, hash) = (Some(rung.name().to_owned()), Some(hash_of(&rung)));
        Ok(Rung { engine: rung.resolved().to_owned(), name, hash })
    }
}

/// Without those whose name an earlier one has.
fn prepared(rungs: &mut [Rung], rules: Rules, registry: &Registry) -> Result<Vec<Blueprint>> {
    let mut prepared = Vec::<Blueprint>::new();
    for Rung { engine, name, hash } in rungs {
        let rung = registry.prepare(engine, rules)?;
        let mut name = name.as_deref().unwrap_or(rung.name()).to_owned();
        if *hash.get_or_insert_with(|| hash_of(&rung)) != hash_of(&rung) {
            name += &format!(" ({:.6})", hash_of(&rung));
        }
        if prepared.iter().all(|known| known.name() != name) {
            prepared.push(rung.named(&name));
        }
    }
    Ok(prepared)
}

impl Players {
    pub fn new(
        ladder: &[String],
        opponents: &[String],
        rules: Rules,
        registry: &Registry,
    ) -> Result<Players> {
        let rung = |text: &str| Rung::new(text, rules, registry);
        let rungs = ["random", ANCHOR].into_iter().chain(ladder.iter().map(String::as_str));
        let players = Players {
            search: Search::default(),
            revision: revisions::NET.to_owned(),
            revised_at: 0,
            rungs: rungs.map(rung).collect::<Result<_>>()?,
            opponents: opponents.iter().map(|text| rung(text)).collect::<Result<_>>()?,
            selfplay_opponent: None,
        };
        let all = || players.rungs.iter().chain(&players.opponents);
        let has_namesake =
            |one: &&Rung| all().any(|other| other.name == one.name && other.engine != one.engine);
        match all().find(has_namesake).and_then(|rung| rung.name.as_ref()) {
            Some(name) => Err(Error::usage(format!(
                "two engines are named {name:?}; tell them apart with name="
            ))),
            None => Ok(players),
        }
    }

    /// `text` is empty for none.
    pub fn with_selfplay_opponent(
        self,
        text: &str,
        rules: Rules,
        registry: &Registry,
    ) -> Result<Players> {
        let opponent = (!text.is_empty()).then(|| Rung::new(text, rules, registry));
        Ok(Players { selfplay_opponent: opponent.transpose()?, ..self })
    }

    pub fn selfplay_opponent(
        &self,
        rules: Rules,
        registry: &Registry,
    ) -> Result<Option<Blueprint>> {
        Ok(prepared(self.selfplay_opponent.clone().as_mut_slice(), rules, registry)?.pop())
    }

    /// For work that goes on, and has `next` as its next checkpoint to rate.
    pub fn note_revision(&mut self, next: u64) {
        if self.revision != revisions::NET {
            revisions::NET.clone_into(&mut self.revision);
            self.revised_at = next;
        }
    }

    pub fn checkpoint(
        &self,
        checkpoint: &Checkpoint,
        effort: Effort,
        cache_mb: usize,
    ) -> Blueprint {
        let player = match effort {
            Effort::Simulations(count) => checkpoint.player(&self.search, count, cache_mb),
            Effort::Milliseconds(time) => {
                checkpoint.timed_player(&self.search, Duration::from_millis(time.into()), cache_mb)
            }
        };
        match checkpoint.generation < self.revised_at {
            true => player.named(&format!(
                "{} ({})",
                generation_name(checkpoint.generation),
                self.revision
            )),
            false => player,
        }
    }

    pub fn rungs(&mut self, rules: Rules, registry: &Registry) -> Result<Vec<Blueprint>> {
        prepared(&mut self.rungs, rules, registry)
    }

    /// Without the table, which plays anyway.
    pub fn opponents(&mut self, rules: Rules, registry: &Registry) -> Result<Vec<Blueprint>> {
        let mut opponents = prepared(&mut self.opponents, rules, registry)?;
        opponents.retain(|opponent| opponent.name() != ANCHOR);
        Ok(opponents)
    }
}
