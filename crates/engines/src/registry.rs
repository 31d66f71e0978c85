//! From text such as `net:sims=400` to engines.

use std::sync::Arc;
use std::time::Duration;

use inarow_game::Rules;
use inarow_game::spec::{Spec, SpecError};
use inarow_support::{Error, Result};

use crate::book::{Book, Booked};
use crate::{
    Engine, ModelLoader, NetSearch, alphabeta, hybrid, net, perfect, searcher, simple, table,
};

const LONGEST_NAME: usize = 300;

/// An option's key, default and meaning.
#[derive(Debug, Clone, Copy)]
pub struct OptionInfo(pub &'static str, pub &'static str, pub &'static str);

type Prepare = dyn Fn(&Spec, Rules) -> Result<Blueprint> + Send + Sync;

/// A kind of engine: its name, its options, and how to make one.
#[derive(Clone)]
pub struct Kind {
    name: &'static str,
    about: &'static str,
    options: Vec<OptionInfo>,
    prepare: Arc<Prepare>,
}

impl Kind {
    /// `prepare` gets a spec whose keys are all among `options`. It should refuse a game that the
    /// engine cannot play.
    pub fn new(
        name: &'static str,
        about: &'static str,
        options: &[OptionInfo],
        prepare: impl Fn(&Spec, Rules) -> Result<Blueprint> + Send + Sync + 'static,
    ) -> Kind {
        Kind { name, about, options: options.to_vec(), prepare: Arc::new(prepare) }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn about(&self) -> &'static str {
        self.about
    }

    pub fn options(&self) -> &[OptionInfo] {
        &self.options
    }
}

/// An engine with its files loaded and its options checked. Each thread builds its own from it.
#[derive(Clone)]
pub struct Blueprint {
    name: String,
    description: String,
    fingerprints: Vec<String>,
    net_search: Option<Arc<NetSearch>>,
    build: Arc<dyn Fn() -> Box<dyn Engine> + Send + Sync>,
}

impl Blueprint {
    pub fn new<E: Engine + 'static>(build: impl Fn() -> E + Send + Sync + 'static) -> Blueprint {
        let build = Arc::new(move || Box::new(build()) as Box<dyn Engine>);
        Blueprint {
            name: "custom".into(),
            description: "custom".into(),
            fingerprints: vec![],
            net_search: None,
            build,
        }
    }

    /// Sets the name and the description both.
    pub fn named(self, name: &str) -> Blueprint {
        Blueprint { name: name.to_owned(), description: name.to_owned(), ..self }
    }

    /// Adds the hash of a model, program or other file that decides how it plays.
    pub fn with_fingerprint(mut self, fingerprint: impl Into<Option<String>>) -> Blueprint {
        self.fingerprints.extend(fingerprint.into());
        self
    }

    pub(crate) fn with_net_search(self, search: Option<NetSearch>) -> Blueprint {
        Blueprint { net_search: search.map(Arc::new), ..self }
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

/// The kinds of engine that a program knows.
#[derive(Clone)]
pub struct Registry {
    kinds: Vec<Kind>,
}

impl Registry {
    /// Options that every engine takes.
    pub const COMMON_OPTIONS: &[OptionInfo] = &[
        OptionInfo("name", "as typed", "its name in results"),
        OptionInfo("book", "none", "an opening book: a CSV file, or `shipped`"),
    ];

    /// Every engine of this crate.
    pub fn standard() -> Registry {
        Registry::with_model_loader(net::refuse_torchscript)
    }

    /// The same, with a loader for models that end in `.pt`.
    #[doc(hidden)]
    pub fn with_model_loader(loader: ModelLoader) -> Registry {
        let kinds = vec![
            simple::random_kind(),
            simple::rules_kind(),
            table::kind(),
            alphabeta::kind(),
            searcher::uct_kind(),
            hybrid::kind(loader),
            perfect::kind(),
            net::kind(loader),
        ];
        Registry { kinds }
    }

    /// Adds a kind, in place of any with its name.
    pub fn with(mut self, kind: Kind) -> Registry {
        self.kinds.retain(|known| known.name != kind.name);
        self.kinds.push(kind);
        self
    }

    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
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
        let Some(kind) = self.kinds.iter().find(|kind| kind.name == spec.name()) else {
            let names: Vec<_> = self.kinds.iter().map(Kind::name).collect();
            return Err(SpecError::unknown("engine", spec.name(), &names).into());
        };
        let keys: Vec<_> = kind.options.iter().chain(Self::COMMON_OPTIONS).map(|o| o.0).collect();
        spec.check_keys(&keys)?;
        let name = spec.text("name").unwrap_or(text).trim();
        if !(1..=LONGEST_NAME).contains(&name.chars().count()) || name.contains(char::is_control) {
            return Err(Error::usage(format!(
                "an engine's name must be one line of 1 to {LONGEST_NAME} characters; set name="
            )));
        }
        let mut blueprint = (kind.prepare)(&spec, rules)?;
        if let Some(source) = spec.text("book") {
            let (book, fingerprint) = Book::load(source, rules)?;
            let (book, inner) = (Arc::new(book), blueprint.build);
            blueprint.build =
                Arc::new(move || Box::new(Booked { book: book.clone(), inner: inner() }));
            blueprint.fingerprints.push(fingerprint);
            blueprint.net_search = None;
        }
        Ok(Blueprint { name: name.to_owned(), description: text.trim().to_owned(), ..blueprint })
    }
}

pub(crate) const MS: OptionInfo = OptionInfo("ms", "no limit", "milliseconds a move");

pub(crate) fn move_time(spec: &Spec) -> Result<Option<Duration>> {
    Ok(spec.number(MS.0, 1..=86_400_000)?.map(Duration::from_millis))
}
