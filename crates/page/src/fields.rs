//! Reads a request's JSON, and says what is wrong with it in words for people.

use std::fmt::{self, Display};
use std::str::FromStr;

use inarow_base::text::excerpt;
use serde_json::{Map, Value as Json};

/// A request that does not have the form of its route.
#[derive(Debug)]
pub struct Malformed(String);

impl Malformed {
    pub fn new(cause: impl Display) -> Malformed {
        Malformed(cause.to_string())
    }
}

impl Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The request is malformed: {}.", self.0)
    }
}

impl From<Malformed> for inarow_base::Error {
    fn from(fault: Malformed) -> inarow_base::Error {
        inarow_base::Error::usage(fault)
    }
}

pub trait FromJson: Sized {
    fn from_json(json: &Json) -> Result<Self, Malformed>;
}

/// For a route that takes nothing.
impl FromJson for () {
    fn from_json(_: &Json) -> Result<(), Malformed> {
        Ok(())
    }
}

pub fn parse(bytes: &[u8]) -> Result<Json, Malformed> {
    serde_json::from_slice(bytes).map_err(|fault| match fault.is_eof() {
        true => Malformed::new("its JSON ends too soon"),
        false => Malformed(format!(
            "it stops being JSON at character {} of line {}",
            fault.column(),
            fault.line()
        )),
    })
}

/// The fields of a JSON object. One that is `null` counts as left out.
pub struct Fields<'a>(&'a Map<String, Json>);

impl<'a> Fields<'a> {
    /// Refuses any field but the `known` ones.
    pub fn of(json: &'a Json, known: &[&str]) -> Result<Fields<'a>, Malformed> {
        let listed = known.join(", ");
        let Some(fields) = json.as_object() else {
            return Err(Malformed(format!("it must be a JSON object, with the fields {listed}")));
        };
        match fields.keys().find(|key| !known.contains(&key.as_str())) {
            Some(key) => {
                Err(Malformed(format!("{:?} is none of its fields: {listed}", excerpt(key, 40))))
            }
            None => Ok(Fields(fields)),
        }
    }

    /// `read` gives the value, if that is of the `kind` that is named.
    pub fn optional<T>(
        &self,
        key: &str,
        kind: &str,
        read: impl FnOnce(&'a Json) -> Option<T>,
    ) -> Result<Option<T>, Malformed> {
        let value = self.0.get(key).filter(|value| !value.is_null());
        let wrong_kind = || Malformed(format!("{key:?} must be {kind}"));
        value.map(|value| read(value).ok_or_else(wrong_kind)).transpose()
    }

    pub fn required<T>(
        &self,
        key: &str,
        kind: &str,
        read: impl FnOnce(&'a Json) -> Option<T>,
    ) -> Result<T, Malformed> {
        self.optional(key, kind, read)?
            .ok_or_else(|| Malformed(format!("it needs {key:?}, as {kind}")))
    }

    /// Text that stands for a `T`.
    pub fn optional_text<T: FromStr<Err: Display>>(
        &self,
        key: &str,
    ) -> Result<Option<T>, Malformed> {
        self.optional(key, TEXT, Json::as_str)?.map(|text| meaning(key, text)).transpose()
    }

    pub fn text<T: FromStr<Err: Display>>(&self, key: &str) -> Result<T, Malformed> {
        meaning(key, self.required(key, TEXT, Json::as_str)?)
    }
}

const TEXT: &str = "text in quotes";

fn meaning<T: FromStr<Err: Display>>(key: &str, text: &str) -> Result<T, Malformed> {
    text.parse().map_err(|cause| Malformed(format!("in {key:?}, {cause}")))
}
