//! The routes. Questions and answers are JSON, and a refusal is `{"error": TEXT}`.

use std::sync::Arc;

use axum::extract::rejection::JsonRejection;
use axum::extract::{DefaultBodyLimit, State as Shared};
use axum::http::StatusCode;
use axum::routing::{MethodRouter, get, post};
use axum::{Router, middleware};
use inarow_base::{Error, Result};
use inarow_game::{Opening, OpeningRule, Position, Rules};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::menu::{Level, PEOPLE};
use crate::record::{self, Record};
use crate::refusal::Refusal;
use crate::state::State;
use crate::{analysis, guard, socket, view};

const LARGEST_BODY: usize = 256 << 10;
const LONGEST_GAME_SECONDS: f64 = 1e7;

macro_rules! assets {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../assets/", $name)))),*] };
}
const ASSETS: &[(&str, &str)] = &assets![
    "index.html",
    "style.css",
    "main.js",
    "api.js",
    "dom.js",
    "board.js",
    "chart.js",
    "play.js",
    "analysis.js",
    "choices.js",
    "editor.js",
    "explorer.js",
    "review.js",
    "files.js",
    "room.js",
    "run.js"
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Question {
    game: Rules,
    /// With one, `moves` lists its choices too.
    opening_rule: Option<OpeningRule>,
    #[serde(default)]
    moves: String,
    #[serde(default)]
    engine: String,
    #[serde(default)]
    level: Level,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Finished {
    game: Rules,
    opening_rule: Option<OpeningRule>,
    moves: String,
    /// The opener and the responder: engines, or `human`.
    players: [String; 2],
    #[serde(default)]
    level: Level,
    seconds: f64,
}

#[derive(Deserialize)]
struct Nothing {}

fn game_of(rules: Rules, rule: Option<OpeningRule>, moves: &str) -> Result<Opening> {
    match rule {
        Some(rule) => Opening::from_words(rules, rule, moves).map_err(Error::usage),
        None => Ok(Opening::replaying(&Position::from_pasted(rules, moves).map_err(Error::usage)?)),
    }
}

impl Question {
    fn opening(&self) -> Result<Opening> {
        game_of(self.game, self.opening_rule, &self.moves)
    }

    fn position(&self) -> Result<Position> {
        Ok(self.opening()?.position().clone())
    }
}

fn keep(state: &State, game: Finished) -> Result<Json> {
    let end = game_of(game.game, game.opening_rule, &game.moves)?;
    inarow_settings::within("seconds", game.seconds, 0.0..=LONGEST_GAME_SECONDS)
        .map_err(Error::Usage)?;
    let label = |name: &str| {
        if name == PEOPLE[0] {
            Ok(name.to_owned())
        } else {
            state.menu.label(game.game, name, game.level)
        }
    };
    let names = [label(&game.players[0])?, label(&game.players[1])?];
    let names = if names == [PEOPLE[0]; 2] {
        [PEOPLE[1], PEOPLE[2]]
    } else {
        [names[0].as_str(), &names[1]]
    };
    state.stats.add(&end, names, game.seconds).map(|()| json!({}))
}

/// Answers off the sockets' thread. A `search` waits its turn, or is refused when too many wait.
fn route<Q: DeserializeOwned + Send + 'static>(
    search: bool,
    answer: fn(&State, Q) -> Result<Json>,
) -> MethodRouter<Arc<State>> {
    post(
        async move |Shared(state): Shared<Arc<State>>,
                    body: Result<axum::Json<Q>, JsonRejection>| {
            let question =
                body.map_err(|rejection| Refusal(rejection.status(), rejection.body_text()))?.0;
            let mut permits = None;
            if search {
                let busy = |_| {
                    Refusal(
                        StatusCode::SERVICE_UNAVAILABLE,
                        "The server is busy with other searches. Try again soon.".into(),
                    )
                };
                permits = Some((
                    state.admitted.clone().try_acquire_owned().map_err(busy)?,
                    state.running.clone().acquire_owned().await,
                ));
            }
            // The permits go with the work, which goes on even if the browser leaves.
            let work = tokio::task::spawn_blocking(move || (answer(&state, question), permits).0);
            Ok::<_, Refusal>(axum::Json(work.await.map_err(Error::failed)??))
        },
    )
}

pub fn routes(state: Arc<State>) -> Router {
    let pages = ASSETS.iter().fold(Router::new(), |router, &(name, text)| {
        let (path, kind) = match name.rsplit('.').next() {
            Some("html") => ("", "text/html; charset=utf-8"),
            Some("css") => (name, "text/css; charset=utf-8"),
            _ => (name, "text/javascript; charset=utf-8"),
        };
        router.route(&format!("/{path}"), get(async move || ([("content-type", kind)], text)))
    });
    let offers = |state: &State, asked: Question| {
        Ok(state
            .menu
            .offers(asked.game)
            .into_iter()
            .map(|(name, levels)| json!({ "name": name, "levels": levels }))
            .collect())
    };
    pages
        .route(
            "/api/setup",
            route(false, |state, _: Nothing| {
                Ok(json!({ "game": state.game, "run": state.menu.run.is_some() }))
            }),
        )
        .route("/api/engines", route(false, offers))
        .route("/api/position", route(false, |_, asked: Question| Ok(view::of(&asked.opening()?))))
        .route(
            "/api/move",
            route(true, |state, asked: Question| {
                analysis::choose(&state.menu, &asked.opening()?, &asked.engine, asked.level)
            }),
        )
        .route(
            "/api/analyze",
            route(true, |state, asked: Question| {
                analysis::examine(&state.menu, &asked.position()?, &asked.engine, asked.level)
            }),
        )
        .route(
            "/api/chances",
            route(true, |state, asked: Question| {
                analysis::chances(&state.menu, &asked.position()?, &asked.engine)
            }),
        )
        .route(
            "/api/proof",
            route(true, |state, asked: Question| analysis::proof(&state.menu, &asked.position()?)),
        )
        .route(
            "/api/review",
            route(true, |state, asked: Question| {
                analysis::review(&state.menu, &asked.opening()?, &asked.engine)
            }),
        )
        .route(
            "/api/record",
            route(true, |_, file: Record| file.open())
                .layer(DefaultBodyLimit::max(record::LARGEST_BODY)),
        )
        .route("/api/finished", route(false, keep))
        .route(
            "/api/tally",
            route(true, |state, asked: Question| state.stats.tally(asked.game, asked.opening_rule)),
        )
        .route(
            "/api/run",
            route(false, |state, _: Nothing| {
                state
                    .menu
                    .run
                    .as_ref()
                    .ok_or_else(|| Error::usage("the server was started without --run"))?
                    .curves()
            }),
        )
        .route("/api/room", get(socket::upgrade))
        .fallback(async || Refusal(StatusCode::NOT_FOUND, "There is no such page.".into()))
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
        .layer(middleware::from_fn_with_state(state.guard.clone(), guard::admit))
        .with_state(state)
}
