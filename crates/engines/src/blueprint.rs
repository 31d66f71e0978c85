//! An engine that is ready to be built.

use std::sync::Arc;

use inarow_base::{Error, Result};
use inarow_game::OpeningRule;
use inarow_net::Model;
use inarow_search::Settings;

use crate::engine::Engine;

/// What a `net` engine searches with, for a caller that runs the searches itself.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct NetSearch {
    pub model: Model,
    pub settings: Settings,
    pub simulations: u32,
}

/// A search of a fixed size, which plays its best move. Only such searches can share batches.
#[derive(Debug, Clone)]
pub struct FixedSearch {
    pub settings: Settings,
    pub simulations: u32,
}

type Build = Arc<dyn Fn() -> Box<dyn Engine> + Send + Sync>;

/// The same engine, for when its net's batches can be filled from this many games at once.
#[derive(Clone)]
struct Batched {
    games_at_once: usize,
    build: Build,
}

/// An engine with its files loaded and its options checked. Each thread builds its own from it.
#[derive(Clone)]
pub struct Blueprint {
    name: String,
    description: String,
    fingerprints: Vec<String>,
    fixed_search: Option<FixedSearch>,
    net_search: Option<Arc<NetSearch>>,
    torchscript: Option<Arc<[u8]>>,
    build: Build,
    batched: Option<Batched>,
    needs_a_core: bool,
    opening_rules: &'static [OpeningRule],
}

impl Blueprint {
    pub fn new<E: Engine + 'static>(build: impl Fn() -> E + Send + Sync + 'static) -> Blueprint {
        let build = Arc::new(move || Box::new(build()) as Box<dyn Engine>);
        Blueprint {
            name: "custom".into(),
            description: "custom".into(),
            fingerprints: vec![],
            fixed_search: None,
            net_search: None,
            torchscript: None,
            build,
            batched: None,
            needs_a_core: false,
            opening_rules: OpeningRule::ALL,
        }
    }

    /// Sets the name and the description both.
    pub fn named(self, name: &str) -> Blueprint {
        self.described(name, name)
    }

    /// Adds the hash of a model, program or other file that decides how it plays.
    pub fn with_fingerprint(mut self, fingerprint: impl Into<Option<String>>) -> Blueprint {
        self.fingerprints.extend(fingerprint.into());
        self
    }

    /// For an engine that watches a clock, or is too large to exist many times. Its games are
    /// never more than the threads.
    #[doc(hidden)]
    pub fn needing_a_core(self) -> Blueprint {
        Blueprint { needs_a_core: true, ..self }
    }

    /// For an engine that cannot be asked for the choices of every opening rule.
    pub fn negotiating_only(self, opening_rules: &'static [OpeningRule]) -> Blueprint {
        Blueprint { opening_rules, ..self }
    }

    pub fn check_negotiates(&self, rule: OpeningRule) -> Result<()> {
        if self.opening_rules.contains(&rule) {
            return Ok(());
        }
        let known: Vec<_> = self.opening_rules.iter().map(|rule| rule.name()).collect();
        Err(Error::usage(format!(
            "{:?} cannot negotiate under {rule}: its protocol has commands only for {}. Start the games from --openings instead",
            self.name,
            known.join(" and ")
        )))
    }

    pub(crate) fn batched_as(self, other: Blueprint, games_at_once: usize) -> Blueprint {
        Blueprint { batched: Some(Batched { games_at_once, build: other.build }), ..self }
    }

    /// How many games of these `engines` should be played at once to fill their batches, if any
    /// has batches and all can bear it. They are then made with `build_batched`.
    #[doc(hidden)]
    pub fn games_at_once<'a>(engines: impl IntoIterator<Item = &'a Blueprint>) -> Option<usize> {
        let mut most = None;
        for engine in engines {
            if engine.needs_a_core {
                return None;
            }
            most = most.max(engine.batched.as_ref().map(|batched| batched.games_at_once));
        }
        most
    }

    #[doc(hidden)]
    pub fn build_batched(&self) -> Box<dyn Engine> {
        self.batched.as_ref().map_or_else(|| self.build(), |batched| (batched.build)())
    }

    pub(crate) fn described(self, name: &str, description: &str) -> Blueprint {
        Blueprint { name: name.to_owned(), description: description.to_owned(), ..self }
    }

    pub(crate) fn with_fixed_search(self, fixed_search: Option<FixedSearch>) -> Blueprint {
        Blueprint { fixed_search, ..self }
    }

    pub(crate) fn with_model(self, model: Model) -> Blueprint {
        let search = self.fixed_search.clone().map(|FixedSearch { settings, simulations }| {
            Arc::new(NetSearch { model, settings, simulations })
        });
        Blueprint { net_search: search, ..self }
    }

    pub(crate) fn with_torchscript(self, bytes: Arc<[u8]>) -> Blueprint {
        Blueprint { torchscript: Some(bytes), ..self }
    }

    /// Puts each engine inside another, which decides the moves.
    pub(crate) fn wrapped<E: Engine + 'static>(
        self,
        wrap: impl Fn(Box<dyn Engine>) -> E + Send + Sync + 'static,
    ) -> Blueprint {
        let fingerprints = self.fingerprints.clone();
        let Blueprint { needs_a_core, opening_rules, .. } = self;
        let wrapped = Blueprint::new(move || wrap(self.build()));
        Blueprint { fingerprints, needs_a_core, opening_rules, ..wrapped }
    }

    #[doc(hidden)]
    pub fn fixed_search(&self) -> Option<&FixedSearch> {
        self.fixed_search.as_ref()
    }

    /// The bytes of its `.pt` file, if it plays one.
    #[doc(hidden)]
    pub fn torchscript(&self) -> Option<&[u8]> {
        self.torchscript.as_deref()
    }

    /// Only for `net` with a model of ours and a count of simulations, and no clock, book or temperature.
    pub fn net_search(&self) -> Option<&NetSearch> {
        self.net_search.as_deref()
    }

    /// Its `name=`, or else its description.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text it was made from.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The hashes of its files, joined by `+`; empty when it has none.
    pub fn fingerprint(&self) -> String {
        self.fingerprints.join("+")
    }

    pub fn build(&self) -> Box<dyn Engine> {
        (self.build)()
    }
}
