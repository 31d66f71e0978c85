//! The `name:key=value,key=value` syntax that games and engines share.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::text::excerpt;

/// What is wrong with a game or engine description.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SpecError(String);

impl SpecError {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    /// An unknown name, answered with the nearest valid one if that is close.
    pub fn unknown(what: &str, found: &str, valid: &[&str]) -> Self {
        let distances = valid.iter().filter_map(|&name| Some((slips(found, name)?, name)));
        let nearest = distances.min_by_key(|&(slips, _)| slips).map(|(_, name)| name);
        let Self(mut message) = Self::suggesting(what, found, nearest);
        if (1..=20).contains(&valid.len()) {
            message += &format!(" (valid: {})", valid.join(", "));
        }
        Self(message)
    }

    /// An unknown name, where the caller knows what is `meant`.
    pub fn suggesting(what: &str, found: &str, meant: Option<&str>) -> Self {
        let question = meant.map(|name| format!("; did you mean {name:?}?"));
        Self(format!("unknown {what} {found:?}{}", question.unwrap_or_default()))
    }
}

/// The slips of typing between `typed` and `name`, if the one may stand for the other: as a
/// misspelling, as a part of it, or as the key in a section.
fn slips(typed: &str, name: &str) -> Option<usize> {
    let [typed, name] = [typed, name].map(|text| excerpt(text, 100).to_lowercase());
    let [typed_key, key] = [&typed, &name].map(|text| text.rsplit('.').next().unwrap_or(text));
    let allowed = typed_key.chars().count().max(key.chars().count()).div_ceil(4);
    let in_key = strsim::damerau_levenshtein(typed_key, key);
    let in_all = strsim::damerau_levenshtein(&typed, &name);
    let is_part = typed_key.len().min(key.len()) >= 3
        && (key.contains(typed_key) || typed_key.starts_with(key));
    (in_key <= allowed || is_part).then_some(in_key + in_all)
}

/// A parsed description. Names and keys ignore case.
///
/// A value runs up to the next `,key=`, so most paths need no quotes; one that does can be put in
/// double quotes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Spec {
    name: String,
    options: Vec<(String, String)>,
}

impl FromStr for Spec {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let (name, mut rest) = text.trim().split_once(':').unwrap_or((text.trim(), ""));
        let mut spec = Spec::new(name);
        while !rest.trim().is_empty() {
            let Some((key, tail)) = split_key(rest) else {
                return Err(SpecError(format!("expected key=value at {rest:?} in {text:?}")));
            };
            let (value, tail) = split_value(tail).ok_or_else(|| {
                SpecError(format!("a quote after {key}= is not closed properly in {text:?}"))
            })?;
            if spec.text(key).is_some() {
                return Err(SpecError(format!("option {key:?} is given twice in {text:?}")));
            }
            spec.options.push((key.to_owned(), value.to_owned()));
            rest = tail;
        }
        Ok(spec)
    }
}

/// The text that parses to it again.
impl Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.name)?;
        for (place, (key, value)) in self.options().enumerate() {
            let separator = if place == 0 { ':' } else { ',' };
            let quote = if split_value(value) == Some((value, "")) { "" } else { "\"" };
            write!(f, "{separator}{key}={quote}{value}{quote}")?;
        }
        Ok(())
    }
}

fn split_key(text: &str) -> Option<(&str, &str)> {
    let (key, tail) = text.split_once('=')?;
    let key = key.trim();
    let is_word = key.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    (is_word && !key.is_empty()).then_some((key, tail))
}

fn split_value(text: &str) -> Option<(&str, &str)> {
    if let Some(quoted) = text.strip_prefix('"') {
        let (value, tail) = quoted.split_once('"')?;
        return Some((value, if tail.is_empty() { tail } else { tail.strip_prefix(',')? }));
    }
    let end = text.match_indices(',').find(|&(at, _)| split_key(&text[at + 1..]).is_some());
    Some(end.map_or((text.trim(), ""), |(at, _)| (text[..at].trim(), &text[at + 1..])))
}

impl Spec {
    pub fn new(name: &str) -> Spec {
        Spec { name: name.trim().to_lowercase(), options: Vec::new() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Sets an option to any text, with no need for quoting.
    pub fn set(&mut self, key: &str, value: &str) {
        match self.options.iter_mut().find(|(name, _)| name.eq_ignore_ascii_case(key)) {
            Some(option) => option.1 = value.to_owned(),
            None => self.options.push((key.to_owned(), value.to_owned())),
        }
    }

    /// Keeps the options whose key, in lower case, is `wanted`.
    pub fn retain(&mut self, wanted: impl Fn(&str) -> bool) {
        self.options.retain(|(key, _)| wanted(&key.to_lowercase()));
    }

    /// Every option as typed, in order.
    pub fn options(&self) -> impl Iterator<Item = (&str, &str)> {
        self.options.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// Refuses any key outside `valid`. An entry such as `info.KEY` admits every `info.` key.
    pub fn check_keys(&self, valid: &[&str]) -> Result<(), SpecError> {
        let admits = |entry: &str, key: &str| match entry.strip_suffix("KEY") {
            Some(prefix) => key.starts_with(prefix) && key.len() > prefix.len(),
            None => entry == key,
        };
        let is_valid = |key: &str| valid.iter().any(|entry| admits(entry, &key.to_lowercase()));
        match self.options().find(|(key, _)| !is_valid(key)) {
            Some((key, _)) => Err(SpecError::unknown(&format!("{} option", self.name), key, valid)),
            None => Ok(()),
        }
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.options().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
    }

    pub fn number<T>(&self, key: &str, range: RangeInclusive<T>) -> Result<Option<T>, SpecError>
    where
        T: FromStr + PartialOrd + Display,
    {
        let Some(text) = self.text(key) else { return Ok(None) };
        match text.parse() {
            Ok(value) if range.contains(&value) => Ok(Some(value)),
            _ => Err(SpecError(format!(
                "{}: {key} must be a number from {} to {}, not {text:?}",
                self.name,
                range.start(),
                range.end()
            ))),
        }
    }

    pub fn choice<T: Copy>(
        &self,
        key: &str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>, SpecError> {
        let Some(text) = self.text(key) else { return Ok(None) };
        match choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)) {
            Some(&(_, value)) => Ok(Some(value)),
            None => {
                let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
                Err(SpecError::unknown(&format!("{key} value"), text, &names))
            }
        }
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>, SpecError> {
        let yes = ["true", "on", "yes", "1"].map(|word| (word, true));
        let no = ["false", "off", "no", "0"].map(|word| (word, false));
        self.choice(key, &[yes, no].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_may_hold_commas_spaces_and_quotes() {
        let spec: Spec = r#"Gomocup:cmd=/a b,c/x,MS=5,name="x,y=z""#.parse().unwrap();
        assert_eq!(spec.name(), "gomocup");
        assert_eq!(spec.text("cmd"), Some("/a b,c/x"));
        assert_eq!(spec.number("ms", 0..=9), Ok(Some(5)));
        assert_eq!(spec.text("name"), Some("x,y=z"));
        assert_eq!(spec.to_string().parse(), Ok(spec));
    }

    #[test]
    fn mistakes_are_explained() {
        let error = |text: &str| text.parse::<Spec>().unwrap_err().to_string();
        assert!(error("net:sims").contains("key=value"));
        assert!(error("net:a=1,A=2").contains("twice"));
        assert!(error("net:a=\"1").contains("quote"));
        let spec: Spec = "net:simz=3".parse().unwrap();
        let message = spec.check_keys(&["model", "sims"]).unwrap_err().to_string();
        assert!(message.contains("did you mean \"sims\""), "{message}");
    }
}
