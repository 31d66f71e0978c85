//! One WebSocket, which takes one seat in one room.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{ConnectInfo, State as Shared};
use axum::http::StatusCode;
use axum::response::Response;
use inarow_game::{Opening, OpeningRule, Position, Rules};
use inarow_text::excerpt;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::mpsc::{self, Sender};
use tokio::time::{sleep, timeout};

use crate::guard::Allowance;
use crate::lock::locked;
use crate::menu::PEOPLE;
use crate::refusal::Refusal;
use crate::rooms::{Act, Answer, Ticket};
use crate::state::State;

const LARGEST_MESSAGE: usize = 1024;
const MESSAGES_A_SECOND: f64 = 50.0;
const TIME_TO_SIT: Duration = Duration::from_secs(30);
const TIME_TO_SEND: Duration = Duration::from_secs(10);
/// A socket that falls this many messages behind is dropped. Its seat is kept.
const BACKLOG: usize = 32;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase", deny_unknown_fields)]
enum Request {
    Create { game: Rules, opening_rule: Option<OpeningRule> },
    Join { code: String, token: Option<String> },
    Move { cell: usize },
    Choose { word: String },
    Next,
    Leave,
}

struct Visit {
    state: Arc<State>,
    address: IpAddr,
    allowance: Allowance,
    /// Given up once seated, so that the channel closes when the room lets go of it.
    outbox: Option<Sender<String>>,
    ticket: Option<Ticket>,
}

impl Visit {
    fn handle(&mut self, message: &[u8]) -> Answer<()> {
        if !self.allowance.take() {
            return Err("Too many messages. Wait a moment.".to_owned());
        }
        let request = serde_json::from_slice(message)
            .map_err(|error| format!("The message is malformed: {error}."))?;
        let guard = &self.state.guard;
        let mut rooms = locked(&self.state.rooms);
        let ticket = match (request, &self.outbox, &self.ticket) {
            (Request::Create { game, opening_rule }, Some(outbox), _) => {
                let under = |rule| Opening::new(game, rule).map_err(|cause| cause.to_string());
                let start = opening_rule
                    .map_or_else(|| Ok(Opening::settled(Position::new(game))), under)?;
                rooms.create(start, outbox)?
            }
            // Past the limit only a token still works, and its failure tells nothing of the code.
            (Request::Join { code, token }, Some(outbox), _)
                if !guard.may_try_a_code(self.address) =>
            {
                token
                    .and_then(|token| rooms.sit(&code, Some(&token), outbox).ok())
                    .ok_or("Too many wrong codes. Wait a minute.")?
            }
            (Request::Join { code, token }, Some(outbox), _) => rooms
                .sit(&code, token.as_deref(), outbox)
                .inspect_err(|_| guard.count_wrong_code(self.address))?,
            (Request::Create { .. } | Request::Join { .. }, ..) => {
                return Err("You have a seat already.".to_owned());
            }
            (_, _, None) => return Err("Create or join a room first.".to_owned()),
            (Request::Leave, _, Some(ticket)) => {
                rooms.leave(ticket);
                return Ok(());
            }
            (request, _, Some(ticket)) => {
                let act = match request {
                    Request::Move { cell } => Act::Cell(cell),
                    Request::Choose { word } => Act::Word(word),
                    _ => Act::NextGame,
                };
                if let Some((end, starter, seconds)) = rooms.act(ticket, act)? {
                    let state = self.state.clone();
                    let names = [PEOPLE[1 + starter], PEOPLE[2 - starter]];
                    tokio::task::spawn_blocking(move || {
                        state
                            .stats
                            .add(&end, names, seconds)
                            .inspect_err(|error| eprintln!("warning: a game was not kept: {error}"))
                    });
                }
                return Ok(());
            }
        };
        self.ticket = Some(ticket);
        self.outbox = None;
        Ok(())
    }
}

fn complaint(text: &str) -> String {
    json!({ "type": "error", "text": excerpt(text, 300) }).to_string()
}

async fn converse(mut socket: WebSocket, state: Arc<State>, address: IpAddr) {
    let (outbox, mut inbox) = mpsc::channel(BACKLOG);
    let allowance = Allowance::new(MESSAGES_A_SECOND, 2.0 * MESSAGES_A_SECOND);
    let mut visit = Visit { state, address, allowance, outbox: Some(outbox), ticket: None };
    let mut loitering = std::pin::pin!(sleep(TIME_TO_SIT));
    let mut is_open = true;
    while is_open {
        let reply = tokio::select! {
            biased;
            sent = inbox.recv() => sent,
            () = &mut loitering, if visit.ticket.is_none() => None,
            received = socket.recv() => match received {
                None | Some(Ok(Message::Close(_))) => None,
                Some(Ok(Message::Ping(_) | Message::Pong(_))) => continue,
                Some(Ok(message)) => match visit.handle(&message.into_data()) {
                    Ok(()) => continue,
                    Err(cause) => Some(complaint(&cause)),
                },
                Some(Err(_)) => {
                    is_open = false;
                    Some(complaint(&format!("The message is broken, or above the limit of {LARGEST_MESSAGE} bytes.")))
                }
            },
        };
        let Some(reply) = reply else { break };
        is_open &= matches!(timeout(TIME_TO_SEND, socket.send(reply.into())).await, Ok(Ok(())));
    }
    drop(inbox);
    visit.ticket.iter().for_each(|ticket| locked(&visit.state.rooms).notice_absence(ticket));
    let _ = timeout(TIME_TO_SEND, socket.send(Message::Close(None))).await;
}

pub async fn upgrade(
    Shared(state): Shared<Arc<State>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: WebSocketUpgrade,
) -> Result<Response, Refusal> {
    let full = |_| {
        Refusal(StatusCode::SERVICE_UNAVAILABLE, "The server has too many sockets open.".into())
    };
    let permit = state.sockets.clone().try_acquire_owned().map_err(full)?;
    let request = request
        .max_message_size(LARGEST_MESSAGE)
        .max_frame_size(LARGEST_MESSAGE)
        .read_buffer_size(LARGEST_MESSAGE)
        .write_buffer_size(0);
    Ok(request.on_upgrade(async move |socket| {
        converse(socket, state, peer.ip()).await;
        drop(permit);
    }))
}
