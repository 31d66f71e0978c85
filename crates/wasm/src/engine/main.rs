//! The engine as WebAssembly. `assets/inarow.js` wraps it for users, and `cargo xtask npm` and
//! `cargo xtask site` build it.
#![no_main]

mod library;
mod nets;
mod tally;

use std::sync::Arc;
use std::time::Duration;

use inarow_base::{Clock, Error, Result};
use inarow_engines::{Limits, Registry, shipped};
use inarow_game::Rules;
use inarow_page::{Analyst, Menu, ROUTES, read_request};
use serde_json::Value as Json;
use wasm_bindgen::prelude::*;

use library::LastEngine;
use nets::Nets;

// Every JavaScript host has these two.
#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = Date)]
    fn now() -> f64;
    #[wasm_bindgen(js_namespace = Math)]
    fn random() -> f64;
}

fn limits() -> Limits {
    let mut limits = Limits::default();
    limits.clock = Clock::new(|| Duration::from_millis(now() as u64));
    limits
}

#[wasm_bindgen]
pub struct Host {
    nets: Arc<Nets>,
    registry: Registry,
    menu: Menu,
    last_engine: LastEngine,
}

#[wasm_bindgen]
impl Host {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Result<Host, JsError> {
        let nets = Arc::new(Nets::default());
        let registry = Registry::hosted(nets.clone(), None);
        let menu = Menu::new(registry.clone(), &[], None, Some(nets.clone()))?;
        Ok(Host { nets, registry, menu, last_engine: LastEngine::default() })
    }

    /// The name of the shipped model that plays `game`, if one does.
    pub fn model_for(&self, game: &str) -> Result<Option<String>, JsError> {
        Ok(shipped::model_name(game.parse::<Rules>()?).map(String::from))
    }

    /// Makes a model the default of the game that it has learned, and of those that share its net.
    pub fn add_shipped_model(&self, bytes: Vec<u8>) -> Result<(), JsError> {
        let rules = inarow_net::Model::from_bytes(&bytes)?.rules();
        let no_default =
            || JsError::new(&format!("{rules} has no default model; give this one a name"));
        shipped::supplied::add(shipped::model_name(rules).ok_or_else(no_default)?.into(), bytes);
        Ok(())
    }

    /// Returns the game that the model has learned.
    pub fn add_model(&mut self, name: &str, bytes: Vec<u8>) -> Result<String, JsError> {
        self.last_engine = LastEngine::default();
        Ok(self.nets.add(name, bytes)?.to_string())
    }

    /// Offers a model of this game before its bytes are there.
    pub fn announce_model(&self, name: &str, game: &str) -> Result<(), JsError> {
        Ok(self.nets.announce(name, game.parse()?)?)
    }

    /// Both the question and the answer are JSON.
    pub fn ask(&mut self, route: &str, question: &str) -> Result<String, JsError> {
        Ok(self.answer(route, question.as_bytes())?.to_string())
    }
}

impl Host {
    fn answer(&mut self, route: &str, question: &[u8]) -> Result<Json> {
        if let Some(kind) = ROUTES.iter().find(|kind| kind.name == route) {
            let analyst = Analyst { menu: &self.menu, limits: limits(), seed: random().to_bits() };
            return (kind.answer)(&analyst, &read_request(question)?);
        }
        match route {
            "finished" => tally::entry(&self.menu, &read_request(question)?),
            "think" => library::think(
                &self.registry,
                &mut self.last_engine,
                read_request(question)?,
                limits(),
            ),
            "prove" => library::prove(read_request(question)?, limits()),
            _ => Err(Error::usage(format!("there is no route {route:?}"))),
        }
    }
}
