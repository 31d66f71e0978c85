//! The routes. Questions and answers are JSON, and a refusal is `{"error": TEXT}`.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{DefaultBodyLimit, State as Shared};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{MethodRouter, get, post};
use axum::{Router, middleware};
use inarow_base::{Cancel, Error, Result};
use inarow_engines::Limits;
use inarow_page::{ASSETS, Analyst, Finished, Malformed, Question, ROUTES, Record, read_request};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value as Json, json};

use crate::refusal::Refusal;
use crate::state::State;
use crate::{guard, socket};

const LARGEST_BODY: usize = 256 << 10;
/// The page sends the first 8 MB of a file, which take a third more as Base64.
const LARGEST_RECORD_BODY: usize = 11 << 20;

const BACKEND: &str = include_str!("../assets/backend.js");

/// Ends a search whose asker has gone, as the request is dropped then.
struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

fn read<Q: DeserializeOwned>(
    headers: &HeaderMap,
    body: Result<Bytes, BytesRejection>,
) -> Result<Q, Refusal> {
    // No form on another site can send this type.
    let kind = headers.get("content-type").and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    if !kind.split(';').next().is_some_and(|kind| kind.trim().to_lowercase().ends_with("json")) {
        let advice = "Send the request as JSON, with Content-Type: application/json.";
        return Err(Refusal(StatusCode::UNSUPPORTED_MEDIA_TYPE, advice.into()));
    }
    let body = body.map_err(|rejection| {
        let cause = match rejection.status() {
            StatusCode::PAYLOAD_TOO_LARGE => "The request is above the limit on its size.",
            _ => "The request broke off before its end.",
        };
        Refusal(rejection.status(), cause.into())
    })?;
    read_request(&body).map_err(|fault| match &fault {
        Malformed::Json(cause) if !cause.is_data() => {
            Refusal(StatusCode::BAD_REQUEST, fault.to_string())
        }
        _ => Refusal(StatusCode::UNPROCESSABLE_ENTITY, fault.to_string()),
    })
}

/// Answers off the sockets' thread. A `search` waits its turn, or is refused when too many wait.
fn route<Q: DeserializeOwned + Send + 'static>(
    search: bool,
    answer: impl Fn(&State, Q, &Cancel) -> Result<Json> + Copy + Send + Sync + 'static,
) -> MethodRouter<Arc<State>> {
    post(async move |Shared(state): Shared<Arc<State>>, headers: HeaderMap, body| {
        let question = read(&headers, body)?;
        let mut permits = None;
        if search {
            let advice = "The server is busy with other searches. Try again soon.";
            let busy = |_| Refusal(StatusCode::SERVICE_UNAVAILABLE, advice.into());
            permits = Some((
                state.admitted.clone().try_acquire_owned().map_err(busy)?,
                state.running.clone().acquire_owned().await,
            ));
        }
        let cancel = state.cancel.child();
        let _while_asked = CancelOnDrop(cancel.clone());
        // The permits go with the work, which takes a moment to end when the browser leaves.
        let work =
            tokio::task::spawn_blocking(move || (answer(&state, question, &cancel), permits).0);
        Ok::<_, Refusal>(axum::Json(work.await.map_err(Error::failed)??))
    })
}

fn setup(state: &State, _: IgnoredAny, _: &Cancel) -> Result<Json> {
    Ok(json!({ "game": state.game, "run": state.run.is_some(), "rooms": true, "models": false }))
}

fn keep(state: &State, game: Finished, _: &Cancel) -> Result<Json> {
    let (end, [opener, responder]) = game.checked(&state.menu)?;
    let add = || state.stats.add(&end, [&opener, &responder], game.seconds);
    state.stats.once_for(game.id.as_deref(), add).map(|()| json!({}))
}

fn tally(state: &State, asked: Question, _: &Cancel) -> Result<Json> {
    state.stats.tally(asked.game, asked.opening_rule)
}

fn curves(state: &State, _: IgnoredAny, _: &Cancel) -> Result<Json> {
    state.run.as_ref().ok_or_else(|| Error::usage("the server was started without --run"))?.curves()
}

fn pages() -> Router<Arc<State>> {
    let files =
        ASSETS.files().filter_map(|file| Some((file.path().to_str()?, file.contents_utf8()?)));
    files.chain([("backend.js", BACKEND)]).fold(Router::new(), |router, (name, text)| {
        let (path, kind) = match name.rsplit('.').next() {
            Some("html") => ("", "text/html; charset=utf-8"),
            Some("css") => (name, "text/css; charset=utf-8"),
            Some("js") => (name, "text/javascript; charset=utf-8"),
            _ => return router,
        };
        router.route(&format!("/{path}"), get(async move || ([("content-type", kind)], text)))
    })
}

pub fn routes(state: Arc<State>) -> Router {
    let with_questions = ROUTES.iter().fold(pages(), |router, kind| {
        let answer = kind.answer;
        let ask = move |state: &State, asked: Question, cancel: &Cancel| {
            let seed = getrandom::u64().map_err(Error::failed)?;
            let limits = Limits::cancelled_by(cancel);
            answer(&Analyst { menu: &state.menu, limits, seed }, &asked)
        };
        router.route(&format!("/api/{}", kind.name), route(kind.is_search, ask))
    });
    let open_record = route(true, |_, file: Record, _| file.open());
    let wrong_method = "Pages take GET, and the routes under /api/ take POST.";
    with_questions
        .route("/api/setup", route(false, setup))
        .route("/api/record", open_record.layer(DefaultBodyLimit::max(LARGEST_RECORD_BODY)))
        .route("/api/finished", route(false, keep))
        .route("/api/tally", route(true, tally))
        .route("/api/run", route(false, curves))
        .route("/api/room", get(socket::upgrade))
        .fallback(async || Refusal(StatusCode::NOT_FOUND, "There is no such page.".into()))
        .method_not_allowed_fallback(async move || {
            Refusal(StatusCode::METHOD_NOT_ALLOWED, wrong_method.into())
        })
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
        .layer(middleware::from_fn_with_state(state.guard.clone(), guard::admit))
        .with_state(state)
}
