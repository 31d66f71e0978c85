//! The engine that is tuned.

use inarow_base::spec::Spec;
use inarow_base::{Error, Result};
use inarow_engines::{Blueprint, Registry};
use inarow_game::Rules;

use super::parameter::Parameter;

pub struct Subject {
    pub spec: Spec,
    pub parameters: Vec<Parameter>,
    pub rules: Rules,
    pub registry: Registry,
}

impl Subject {
    /// Its text with these `values`, one for each parameter.
    pub fn text_with(&self, values: &[f64]) -> String {
        let mut spec = self.spec.clone();
        for (parameter, &value) in self.parameters.iter().zip(values) {
            spec.set(&parameter.name, &parameter.text_of(value));
        }
        spec.to_string()
    }

    pub fn prepare(&self, values: &[f64], name: &str) -> Result<Blueprint> {
        self.registry.prepare_with(&self.text_with(values), &[("name", name)], self.rules)
    }

    pub fn values_at(&self, places: &[f64]) -> Vec<f64> {
        let pairs = self.parameters.iter().zip(places);
        pairs.map(|(parameter, &place)| parameter.value_at(place)).collect()
    }

    /// Those that `engine` has, as far as they lie in the ranges. One that it does not tell starts in the middle.
    pub fn values_of(&self, engine: &Blueprint) -> Result<Vec<f64>> {
        let resolved: Spec = engine.resolved().parse()?;
        let value = |parameter: &Parameter| {
            let given = resolved.text(&parameter.name).and_then(|text| text.parse::<f64>().ok());
            given
                .map_or(parameter.value_at(0.5), |value| value.clamp(parameter.low, parameter.high))
        };
        Ok(self.parameters.iter().map(value).collect())
    }

    /// Tries each parameter at both its bounds. One whose bounds were written as whole numbers
    /// stays whole if the engine refuses a fraction, or passes it on unread.
    pub fn check(&mut self) -> Result<()> {
        let middle = self.values_at(&vec![0.5; self.parameters.len()]);
        for place in 0..self.parameters.len() {
            let Parameter { name, low, high, is_whole } = self.parameters[place].clone();
            if self.parameters[place + 1..]
                .iter()
                .any(|other| other.name.eq_ignore_ascii_case(&name))
            {
                return Err(Error::usage(format!("the parameter {name} is given twice")));
            }
            let with = |subject: &Subject, value| {
                let mut values = middle.clone();
                values[place] = value;
                subject.prepare(&values, "trial")
            };
            if with(self, low)?.resolved() == with(self, high)?.resolved() {
                return Err(Error::usage(format!("{name} changes no move, so it cannot be tuned")));
            }
            if is_whole && !name.to_lowercase().starts_with("info.") {
                self.parameters[place].is_whole = false;
                self.parameters[place].is_whole = with(self, low + 0.5).is_err();
            }
        }
        Ok(())
    }
}
