//! From text such as `net:sims=400` to engines.

use std::sync::Arc;

use inarow_base::spec::{Spec, SpecError};
use inarow_base::system::Disk;
use inarow_base::{Error, Files, Result};
use inarow_game::{OpeningRule, Rules};

use crate::blueprint::Blueprint;
use crate::book::Book;
use crate::habits::WithHabits;
use crate::kind::{Kind, MS, OptionInfo};
use crate::models::{GivenNet, Models, TorchScriptLoader};
use crate::{alphabeta, hybrid, net, perfect, searcher, simple, table};

const LONGEST_NAME: usize = 300;

/// The kinds of engine that a program knows.
#[derive(Clone)]
pub struct Registry {
    kinds: Vec<Kind>,
    files: Arc<dyn Files>,
    plays_torchscript: bool,
}

impl Registry {
    /// Options that every engine takes.
    pub const COMMON_OPTIONS: &[OptionInfo] = &[
        OptionInfo("name", "as typed", "its name in results"),
        OptionInfo("book", "none", "an opening book: a CSV file, or `shipped`"),
        OptionInfo("choices", "own", "under an opening rule: own, or random"),
        OptionInfo(
            "lapses",
            "0",
            "the share of moves that only add to a row of its own, blind to threats",
        ),
    ];

    /// Every engine of this crate, reading its files from the disk.
    pub fn standard() -> Registry {
        Registry::hosted(Arc::new(Disk), None)
    }

    /// The same with other files, and perhaps a loader for models that end in `.pt`.
    #[doc(hidden)]
    pub fn hosted(files: Arc<dyn Files>, torchscript: Option<TorchScriptLoader>) -> Registry {
        let models = Models { files: files.clone(), torchscript, given: None };
        let kinds = vec![
            simple::random_kind(),
            simple::rules_kind(),
            table::kind(files.clone()),
            alphabeta::kind(files.clone()),
            searcher::uct_kind(),
            hybrid::kind(models.clone()),
            perfect::kind(),
            net::kind(models),
        ];
        Registry { kinds, files, plays_torchscript: torchscript.is_some() }
    }

    /// Its `net` and `hybrid` then play with `given`, in place of a file.
    #[doc(hidden)]
    pub fn with_net(self, given: GivenNet) -> Registry {
        let models = Models { files: self.files.clone(), torchscript: None, given: Some(given) };
        self.with(hybrid::kind(models.clone())).with(net::kind(models))
    }

    #[doc(hidden)]
    pub fn plays_torchscript(&self) -> bool {
        self.plays_torchscript
    }

    /// Adds a kind, in place of any with its name.
    pub fn with(mut self, kind: Kind) -> Registry {
        self.kinds.retain(|known| known.name() != kind.name());
        self.kinds.push(kind);
        self
    }

    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    #[doc(hidden)]
    pub fn check_name(name: &str) -> Result<()> {
        if (1..=LONGEST_NAME).contains(&name.chars().count()) && !name.contains(char::is_control) {
            return Ok(());
        }
        Err(Error::usage(format!(
            "an engine's name must be one line of 1 to {LONGEST_NAME} characters; set name="
        )))
    }

    pub fn prepare(&self, text: &str, rules: Rules) -> Result<Blueprint> {
        self.prepare_with(text, &[], rules)
    }

    /// The same with further options, which stay out of the engine's description.
    pub fn prepare_with(
        &self,
        text: &str,
        options: &[(&str, &str)],
        rules: Rules,
    ) -> Result<Blueprint> {
        let mut spec: Spec = text.parse()?;
        options.iter().for_each(|(key, value)| spec.set(key, value));
        let Some(kind) = self.kinds.iter().find(|kind| kind.name() == spec.name()) else {
            let names: Vec<_> = self.kinds.iter().map(Kind::name).collect();
            return Err(SpecError::unknown("engine", spec.name(), &names).into());
        };
        let keys: Vec<_> = kind.options().iter().chain(Self::COMMON_OPTIONS).map(|o| o.0).collect();
        spec.check_keys(&keys)?;
        let name = spec.text("name").unwrap_or(text).trim();
        Registry::check_name(name)?;
        let mut blueprint = kind.prepare(&spec, rules)?;
        if spec.text(MS.0).is_some() {
            blueprint = blueprint.needing_a_core();
        }
        let load = |source| Book::load(source, rules, self.files.as_ref());
        let (book, fingerprint) = spec.text("book").map(load).transpose()?.unzip();
        let book = book.map(Arc::new);
        let chooses_at_random =
            spec.choice("choices", &[("own", false), ("random", true)])? == Some(true);
        let lapses = spec.number("lapses", 0.0..=1.0)?.unwrap_or(0.0);
        if book.is_some() || chooses_at_random || lapses > 0.0 {
            let habits =
                move |inner| WithHabits { book: book.clone(), chooses_at_random, lapses, inner };
            blueprint = blueprint.wrapped(habits).with_fingerprint(fingerprint);
        }
        if chooses_at_random {
            blueprint = blueprint.negotiating_only(OpeningRule::ALL);
        }
        Ok(blueprint.described(name, text.trim()))
    }
}
