//! From text such as `net:sims=400` to engines.

use std::sync::Arc;

use inarow_base::settings::{Unused, refuse_unused};
use inarow_base::spec::{Spec, SpecError};
use inarow_base::system::Disk;
use inarow_base::{Error, Files, Result};
use inarow_game::Rules;

use crate::blueprint::Blueprint;
use crate::habits::Habits;
use crate::kind::{Kind, MS, OptionInfo};
use crate::models::{GivenNet, Models, TorchScriptLoader};
use crate::{alphabeta, hybrid, net, perfect, revisions, searcher, simple, table};

const LONGEST_NAME: usize = 300;
/// The options that change no move.
const BESIDE_THE_PLAY: [&str; 3] = ["name", "cache", "log"];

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
            simple::random_kind().with_revision(revisions::RANDOM),
            simple::rules_kind().with_revision(revisions::RULES),
            table::kind(files.clone()).with_revision(revisions::TABLE),
            alphabeta::kind(files.clone()).with_revision(revisions::ALPHABETA),
            searcher::uct_kind().with_revision(revisions::UCT),
            perfect::kind().with_revision(revisions::PERFECT),
        ];
        Registry { kinds, files, plays_torchscript: torchscript.is_some() }.with_models(models)
    }

    /// Its `net` and `hybrid` then play with `given`, in place of a file.
    #[doc(hidden)]
    pub fn with_net(self, given: GivenNet) -> Registry {
        let files = self.files.clone();
        self.with_models(Models { files, torchscript: None, given: Some(given) })
    }

    fn with_models(self, models: Models) -> Registry {
        self.with(hybrid::kind(models.clone()).with_revision(revisions::HYBRID))
            .with(net::kind(models).with_revision(revisions::NET))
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
        let name = spec.text("name").unwrap_or(text).trim().to_owned();
        let mut blueprint = self.prepare_spec(&spec, rules)?;
        Registry::check_name(&name)?;
        refuse_unused(spec.options().map(|(key, _)| key.to_lowercase()), &blueprint.unused)?;
        blueprint.name = name;
        blueprint.description = text.trim().to_owned();
        let registry = self.clone();
        blueprint.remake = Some(Arc::new(move |recorded| {
            registry.prepare_spec(&overlaid(recorded, &spec), rules)
        }));
        Ok(blueprint)
    }

    fn prepare_spec(&self, spec: &Spec, rules: Rules) -> Result<Blueprint> {
        let Some(kind) = self.kinds.iter().find(|kind| kind.name() == spec.name()) else {
            let names: Vec<_> = self.kinds.iter().map(Kind::name).collect();
            return Err(SpecError::unknown("engine", spec.name(), &names).into());
        };
        check_keys(spec, &[kind.options(), Self::COMMON_OPTIONS].concat())?;
        let mut blueprint = kind.prepare(spec, rules)?;
        if spec.text(MS.0).is_some() {
            blueprint = blueprint.watching_a_clock();
        }
        blueprint.threads =
            spec.text("threads").and_then(|text| text.parse().ok()).unwrap_or(1).max(1);

        let habits = Habits::read(spec, rules, self.files.as_ref())?;
        let spelled_out = overlaid(&Spec::new(spec.name()), &blueprint.resolved.parse()?);
        let mut others = spec.clone();
        others.retain(|key| spelled_out.text(key).is_none());
        let mut resolved = overlaid(&spelled_out, &others);
        habits.spell_out(&mut resolved);
        resolved.retain(|key| !BESIDE_THE_PLAY.contains(&key));
        resolved.retain(|key| Unused::reason_for(key, &blueprint.unused).is_none());
        Ok(habits.given_to(blueprint).resolved_as(resolved))
    }
}

/// Refuses an unknown key. One that is a word of an option's meaning most likely stands for that option.
fn check_keys(spec: &Spec, options: &[OptionInfo]) -> Result<(), SpecError> {
    let keys: Vec<_> = options.iter().map(|option| option.0).collect();
    for (key, _) in spec.options().filter(|(key, _)| !keys.contains(&key.to_lowercase().as_str())) {
        let is_meant =
            |option: &&OptionInfo| option.2.split([' ', ',', ':']).any(|word| word == key);
        if let Some(meant) = options.iter().find(is_meant) {
            return Err(SpecError::suggesting(
                &format!("{} option", spec.name()),
                key,
                Some(meant.0),
            ));
        }
    }
    spec.check_keys(&keys)
}

/// `below`, with the options of `above` in place of its own.
fn overlaid(below: &Spec, above: &Spec) -> Spec {
    let mut both = below.clone();
    above.options().for_each(|(key, value)| both.set(key, value));
    both
}
