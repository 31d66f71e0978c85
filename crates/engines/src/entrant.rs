//! A player as stored work records it, and how that work goes on with it.

use std::collections::BTreeSet;

use inarow_base::spec::Spec;
use inarow_base::{Error, Result, VERSION};
use inarow_game::Rules;
use serde::{Deserialize, Serialize};

use crate::blueprint::Blueprint;
use crate::shipped;

/// These say where a file lies, which may change. The hash vouches for what is in it.
const PATHS: [&str; 4] = ["model", "weights", "book", "cmd"];
/// The revision in a record that cannot say how its engine played.
const UNKNOWN: &str = "unknown";

/// An engine that has been entered in a tournament, or has played a dataset.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entrant {
    /// What its games are stored under.
    pub name: String,
    /// Another name that means it: its text, since an option in that has been renamed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub also_named: Option<String>,
    /// As it was typed.
    pub engine: String,
    /// With every option spelled out.
    pub resolved: String,
    /// Of its program, model and other files; empty when it has none.
    pub hash: String,
    pub revision: String,
    /// The version of inarow that entered it.
    pub program: String,
}

impl Entrant {
    pub fn of(engine: &Blueprint) -> Entrant {
        Entrant {
            name: engine.name().to_owned(),
            also_named: None,
            engine: engine.description().to_owned(),
            resolved: engine.resolved().to_owned(),
            hash: engine.fingerprint(),
            revision: engine.revision().to_owned(),
            program: VERSION.to_owned(),
        }
    }

    /// `engine` under this name, with the recorded value for each option that it leaves out. Refuses
    /// an option or a file that differs from the record.
    ///
    /// Also returns whether it is another player all the same, as a release has changed its code or
    /// its shipped files. Its games must then be kept apart from the old ones.
    pub fn go_on(&self, engine: &Blueprint, rules: Rules) -> Result<(Blueprint, bool)> {
        let (recorded, asked) = (spec_of(&self.resolved), spec_of(engine.resolved()));
        let is_same_kind = recorded.name() == asked.name();
        let mut today = match &engine.remake {
            Some(remake) if is_same_kind => remake(&recorded)?,
            _ => engine.clone(),
        };
        today.name = self.name.clone();
        today.description = engine.description.clone();

        let is_unknown = self.revision == UNKNOWN;
        let hash = self.comparable(today.fingerprint());
        let is_excused = shipped::were_replaced(rules, &self.hash, &hash)
            || (is_unknown && self.hash.is_empty());
        let fault = if !is_same_kind {
            format!("it was {:?}", self.engine)
        } else if hash != self.hash && !is_excused {
            format!("its program or model has changed (hash {}, now {hash})", self.hash)
        } else {
            changed_options(&recorded, &spec_of(today.resolved()), is_unknown).join("; ")
        };
        if !fault.is_empty() {
            return Err(Error::failed(fault));
        }
        let has_changed = hash != self.hash || today.revision() != self.revision;
        Ok((today, has_changed))
    }

    /// Without the hash of a Python net's code, where the record has only that of its weights.
    fn comparable(&self, hash: String) -> String {
        match hash.split_once("+code-") {
            Some((weights, _)) if weights == self.hash => self.hash.clone(),
            _ => hash,
        }
    }
}

/// An engine without a kind may have any text, which then counts as its kind.
fn spec_of(text: &str) -> Spec {
    text.parse().unwrap_or_else(|_| Spec::new(text))
}

/// Where the record `has_gaps`, an option that it lacks is no change.
fn changed_options(recorded: &Spec, today: &Spec, has_gaps: bool) -> Vec<String> {
    let keys = today.options().map(|(key, _)| key.to_lowercase());
    let keys: BTreeSet<_> = keys.filter(|key| !PATHS.contains(&key.as_str())).collect();
    let change = |key: String| {
        let now = today.text(&key)?;
        match recorded.text(&key) {
            Some(was) if is_same_value(was, now) => None,
            None if has_gaps => None,
            was => Some(format!("{key} was {}, now {now}", was.unwrap_or("unset"))),
        }
    };
    keys.into_iter().filter_map(change).collect()
}

/// `1` is `1.0`, and `on` is `true`.
fn is_same_value(one: &str, other: &str) -> bool {
    let number = |text: &str| match text.to_lowercase().as_str() {
        "true" | "on" | "yes" => Some(1.0),
        "false" | "off" | "no" => Some(0.0),
        fraction if fraction.contains('.') => fraction.parse::<f32>().ok().map(f64::from),
        whole => whole.parse().ok(),
    };
    one.eq_ignore_ascii_case(other) || number(one).is_some_and(|one| Some(one) == number(other))
}
