//! An engine that is ready to be built.

use std::sync::Arc;

use inarow_base::settings::Unused;
use inarow_base::spec::Spec;
use inarow_base::{Error, Result};
use inarow_game::OpeningRule;
use inarow_net::Model;
use inarow_search::{Evaluators, Settings};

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

type Remake = Arc<dyn Fn(&Spec) -> Result<Blueprint> + Send + Sync>;

/// An engine with its files loaded and its options checked. Each thread builds its own from it.
#[derive(Clone)]
pub struct Blueprint {
    pub(crate) name: String,
    pub(crate) description: String,
    /// Its kind and options; empty for an engine that has no kind.
    pub(crate) resolved: String,
    pub(crate) revision: &'static str,
    fingerprints: Vec<String>,
    /// Prepares it again, with the options of a record in place of the defaults.
    pub(crate) remake: Option<Remake>,
    /// The options that the others leave without effect.
    pub(crate) unused: Vec<Unused>,
    pub(crate) fixed_search: Option<FixedSearch>,
    pub(crate) net_search: Option<Arc<NetSearch>>,
    pub(crate) torchscript: Option<Arc<[u8]>>,
    pub(crate) evaluators: Option<Evaluators>,
    build: Build,
    /// The same engine, for when its net's batches can be filled from so many games at once.
    batched: Option<(Build, usize)>,
    needs_a_core: bool,
    watches_a_clock: bool,
    pub(crate) threads: usize,
    opening_rules: &'static [OpeningRule],
}

impl Blueprint {
    pub fn new<E: Engine + 'static>(build: impl Fn() -> E + Send + Sync + 'static) -> Blueprint {
        Blueprint {
            name: "custom".into(),
            description: "custom".into(),
            resolved: String::new(),
            revision: "",
            fingerprints: Vec::new(),
            remake: None,
            unused: Vec::new(),
            fixed_search: None,
            net_search: None,
            torchscript: None,
            evaluators: None,
            build: Arc::new(move || Box::new(build())),
            batched: None,
            needs_a_core: false,
            watches_a_clock: false,
            threads: 1,
            opening_rules: OpeningRule::ALL,
        }
    }

    /// Sets the name and the description both.
    pub fn named(self, name: &str) -> Blueprint {
        Blueprint { name: name.to_owned(), description: name.to_owned(), ..self }
    }

    /// Spells out the values that its options took, the defaults too, as in `mine:depth=3`.
    pub fn resolved_as(self, text: impl ToString) -> Blueprint {
        Blueprint { resolved: text.to_string(), ..self }
    }

    /// Adds the hash of a model, program or other file that decides how it plays.
    pub fn with_fingerprint(mut self, fingerprint: impl Into<Option<String>>) -> Blueprint {
        self.fingerprints.extend(fingerprint.into());
        // The registry could not make it so again.
        self.remake = None;
        self
    }

    pub(crate) fn with_unused(mut self, unused: Vec<Unused>) -> Blueprint {
        self.unused.extend(unused);
        self
    }

    /// For an engine that is too large to exist many times. Its games are never more than the threads.
    #[doc(hidden)]
    pub fn needing_a_core(self) -> Blueprint {
        Blueprint { needs_a_core: true, ..self }
    }

    /// For an engine that plays worse when it must share a core.
    pub fn watching_a_clock(self) -> Blueprint {
        Blueprint { watches_a_clock: true, needs_a_core: true, ..self }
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
        Blueprint { batched: Some((other.build, games_at_once)), ..self }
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
            most = most.max(engine.batched.as_ref().map(|&(_, games)| games));
        }
        most
    }

    #[doc(hidden)]
    pub fn build_batched(&self) -> Box<dyn Engine> {
        self.batched.as_ref().map_or_else(|| self.build(), |(build, _)| build())
    }

    /// How many games of these `engines` may be played at once, of `wanted`, if a clock times any
    /// of them. Each searching thread then needs a core to itself.
    #[doc(hidden)]
    pub fn games_on_the_clock(
        engines: &[&Blueprint],
        has_match_clock: bool,
        wanted: usize,
    ) -> Result<Option<usize>> {
        let is_timed = has_match_clock || engines.iter().any(|engine| engine.watches_a_clock);
        let widest = engines.iter().max_by_key(|engine| engine.threads);
        let Some(Blueprint { name, threads, .. }) = widest.filter(|_| is_timed) else {
            return Ok(None);
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        if *threads > cores {
            return Err(Error::usage(format!(
                "{name:?} searches on {threads} threads, and under a clock each needs one of the {cores} cores"
            )));
        }
        Ok(Some(wanted.min(cores / threads)))
    }

    /// For work on many positions: how many threads should think at once, if not the `wanted` ones,
    /// and what builds the engine of each.
    #[doc(hidden)]
    pub fn for_many_positions(
        &self,
        wanted: usize,
    ) -> Result<(Option<usize>, impl Fn() -> Box<dyn Engine> + Send + Sync + use<'_>)> {
        let in_a_batch = Blueprint::games_at_once([self]);
        let build = if in_a_batch.is_some() { Blueprint::build_batched } else { Blueprint::build };
        let on_the_clock = Blueprint::games_on_the_clock(&[self], false, wanted)?;
        Ok((in_a_batch.or(on_the_clock), move || build(self)))
    }

    /// Puts each engine inside another, which decides the moves.
    pub(crate) fn wrapped<E: Engine + 'static>(
        self,
        wrap: impl Fn(Box<dyn Engine>) -> E + Send + Sync + 'static,
    ) -> Blueprint {
        let inner = self.build.clone();
        let build: Build = Arc::new(move || Box::new(wrap(inner())));
        Blueprint {
            build,
            batched: None,
            fixed_search: None,
            net_search: None,
            torchscript: None,
            ..self
        }
    }

    #[doc(hidden)]
    pub fn fixed_search(&self) -> Option<&FixedSearch> {
        self.fixed_search.as_ref()
    }

    /// The net of a `net` engine.
    #[doc(hidden)]
    pub fn evaluators(&self) -> Option<&Evaluators> {
        self.evaluators.as_ref()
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

    /// Its text with every option that decides its play spelled out, and no `name=`. That gives the
    /// same player whatever the defaults become. For an engine without a kind, it is the description.
    pub fn resolved(&self) -> &str {
        if self.resolved.is_empty() { &self.description } else { &self.resolved }
    }

    /// Which code plays; see [`Kind::with_revision`](crate::Kind::with_revision).
    pub fn revision(&self) -> &str {
        self.revision
    }

    /// The hashes of its files, joined by `+`; empty when it has none.
    pub fn fingerprint(&self) -> String {
        self.fingerprints.join("+")
    }

    pub fn build(&self) -> Box<dyn Engine> {
        (self.build)()
    }
}
