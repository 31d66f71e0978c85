//! The one place where a setting's key, default, range and help are written down.

use std::fmt::Display;
use std::ops::RangeInclusive;

use serde::{Serialize, de::DeserializeOwned};

/// Declares a struct of settings. Each field is `name: Type = default, rule;`, where the rule is a
/// range or another [`Rule`], and its doc comment is its help. `name as "key"` gives it another key.
///
/// A new setting needs a line in `migrate`, which says what older work did in its place.
///
/// ```
/// use inarow_base::settings::{Section, settings};
///
/// settings! {
///     pub struct Oven {
///         /// Degrees Celsius.
///         pub heat: u32 = 180, 50..=250;
///     }
/// }
/// assert_eq!(Oven { heat: 400 }.check().unwrap_err(), "heat must be from 50 to 250");
/// assert_eq!(Oven::declarations()[0].help, "Degrees Celsius.");
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! declare_settings {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {$(
            $(#[doc = $help:literal])*
            $(#[doc($hidden:ident)])?
            $(#[serde $options:tt])?
            $field_visibility:vis $field:ident $(as $key:literal)?: $type:ty = $default:expr, $rule:expr;
        )*}
    ) => {
        $(#[$attribute])*
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default)]
        $visibility struct $name {$(
            $(#[doc = $help])*
            $(#[doc($hidden)])?
            $(#[serde $options])?
            $(#[serde(rename = $key)])?
            $field_visibility $field: $type,
        )*}

        impl Default for $name {
            fn default() -> $name {
                $name { $($field: $default,)* }
            }
        }

        impl $crate::settings::Section for $name {
            fn check(&self) -> Result<(), String> {
                $(
                    let key = [$($key,)? stringify!($field)][0];
                    $crate::settings::Rule::<$type>::check(&$rule, key, &self.$field)?;
                )*
                Ok(())
            }

            fn declarations() -> Vec<$crate::settings::Declaration> {
                let mut declarations = Vec::new();
                $(
                    let key = [$($key,)? stringify!($field)][0];
                    let help = concat!($($help),*).trim();
                    declarations.extend($crate::settings::Rule::<$type>::declare(&$rule, key, help));
                )*
                declarations
            }
        }
    };
}

/// A struct that [`settings!`] has declared.
pub trait Section: Default + Serialize + DeserializeOwned {
    /// Says what is out of range.
    fn check(&self) -> Result<(), String>;

    /// Every setting, those of inner sections included.
    fn declarations() -> Vec<Declaration>;
}

/// What is known of a setting besides its value.
#[derive(Debug, Clone)]
pub struct Declaration {
    /// With its sections, as in `train.batch`.
    pub key: String,
    /// Such as `1 to 40`; empty where any value of its type will do.
    pub range: String,
    pub help: &'static str,
}

/// The values that a setting may take.
pub trait Rule<T> {
    fn check(&self, key: &str, value: &T) -> Result<(), String>;

    fn range(&self) -> String {
        String::new()
    }

    fn declare(&self, key: &str, help: &'static str) -> Vec<Declaration> {
        vec![Declaration { key: key.to_owned(), range: self.range(), help }]
    }
}

/// Says so unless `value` lies in `range`.
pub fn within<N: PartialOrd + Display>(
    name: &str,
    value: N,
    range: RangeInclusive<N>,
) -> Result<(), String> {
    match range.contains(&value) {
        true => Ok(()),
        false => Err(format!("{name} must be from {} to {}", range.start(), range.end())),
    }
}

/// Says so if a list has a value twice.
pub fn each_once<T: PartialEq + Display>(values: &[T]) -> Result<(), String> {
    match (0..values.len()).find(|&at| values[..at].contains(&values[at])) {
        Some(at) => Err(format!("{} is given twice", values[at])),
        None => Ok(()),
    }
}

impl<N: PartialOrd + Display + Copy> Rule<N> for RangeInclusive<N> {
    fn check(&self, key: &str, value: &N) -> Result<(), String> {
        within(key, *value, self.clone())
    }

    fn range(&self) -> String {
        format!("{} to {}", self.start(), self.end())
    }
}

/// Any value of the setting's type.
pub struct Any;

impl<T> Rule<T> for Any {
    fn check(&self, _: &str, _: &T) -> Result<(), String> {
        Ok(())
    }
}

/// A field that is no setting.
pub struct Unlisted;

impl<T> Rule<T> for Unlisted {
    fn check(&self, _: &str, _: &T) -> Result<(), String> {
        Ok(())
    }

    fn declare(&self, _: &str, _: &'static str) -> Vec<Declaration> {
        Vec::new()
    }
}

/// The multiples of a number, from itself up to a limit.
pub struct Multiples {
    pub of: usize,
    pub most: usize,
}

impl Rule<usize> for Multiples {
    fn check(&self, key: &str, value: &usize) -> Result<(), String> {
        let Multiples { of, most } = *self;
        match (of..=most).contains(value) && value.is_multiple_of(of) {
            true => Ok(()),
            false => Err(format!("{key} must be a multiple of {of}, from {of} to {most}")),
        }
    }

    fn range(&self) -> String {
        format!("{}, {}, … {}", self.of, 2 * self.of, self.most)
    }
}

/// A function that says what is wrong with a value.
pub struct Custom<F>(pub F);

impl<T, F: Fn(&T) -> Result<(), String>> Rule<T> for Custom<F> {
    fn check(&self, _: &str, value: &T) -> Result<(), String> {
        self.0(value)
    }
}

/// An inner section, whose keys follow the field's.
pub struct Nested;

impl<S: Section> Rule<S> for Nested {
    fn check(&self, _: &str, section: &S) -> Result<(), String> {
        section.check()
    }

    fn declare(&self, key: &str, _: &'static str) -> Vec<Declaration> {
        let qualify =
            |inner: Declaration| Declaration { key: format!("{key}.{}", inner.key), ..inner };
        S::declarations().into_iter().map(qualify).collect()
    }
}

/// An inner section with `#[serde(flatten)]`, whose keys stand beside the outer one's.
pub struct Flat;

impl<S: Section> Rule<S> for Flat {
    fn check(&self, _: &str, section: &S) -> Result<(), String> {
        section.check()
    }

    fn declare(&self, _: &str, _: &'static str) -> Vec<Declaration> {
        S::declarations()
    }
}
