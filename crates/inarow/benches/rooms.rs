//! The server under load: `cargo bench --bench rooms`. Memory is read on Linux only.

#[path = "../tests/cli/server.rs"]
mod server;

use std::process::Command;
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rand::Rng;
use serde_json::{Value, json};
use server::{Server, Socket};

const ROOMS: u64 = 200;
const MOVES: usize = 40;

fn seated(server: &Server) -> ([Socket; 2], Value) {
    let mut seats = [server.socket(), server.socket()];
    let code = seats[0].ask(json!({ "type": "create", "game": "gomoku" }))["code"].clone();
    seats[1].send(json!({ "type": "join", "code": code }));
    let [state, _] = seats.each_mut().map(Socket::read);
    (seats, state)
}

/// Random moves, about five a second. Returns how long each took to reach the other seat.
fn play(server: &Server, number: u64, start: &Barrier) -> Vec<Duration> {
    let ((mut seats, mut state), mut rng, mut times) =
        (seated(server), inarow::stream("rooms", &[number]), Vec::new());
    start.wait();
    while times.len() < MOVES && state["position"]["result"].is_null() {
        std::thread::sleep(Duration::from_millis(rng.random_range(0..400)));
        let (legal, mover) = (state["position"]["legal"].as_array().unwrap(), times.len() % 2);
        let (cell, sent) = (legal[rng.random_range(0..legal.len())].clone(), Instant::now());
        seats[mover].send(json!({ "type": "move", "cell": cell }));
        state = seats[1 - mover].read();
        times.push(sent.elapsed());
        assert_eq!(state["position"]["moves"][times.len() - 1]["cell"], cell, "a move was lost");
        seats[mover].read();
    }
    seats[0].send(json!({ "type": "leave" }));
    times
}

fn relay(server: &Server) {
    let (start, is_done) = (&Barrier::new(ROOMS as usize), AtomicBool::new(false));
    let mut times = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                let answer = server.ask(
                    "analyze",
                    json!({ "game": "gomoku", "moves": "h8i9", "engine": "net", "level": "hard" }),
                );
                assert!(answer["value"].is_number());
            }
        });
        let rooms: Vec<_> =
            (0..ROOMS).map(|number| scope.spawn(move || play(server, number, start))).collect();
        let times: Vec<_> = rooms.into_iter().map(|room| room.join()).collect();
        is_done.store(true, Ordering::Relaxed);
        times.into_iter().flat_map(Result::unwrap).collect::<Vec<_>>()
    });
    times.sort();
    println!(
        "{} moves in {ROOMS} rooms: median {:.1?}, 99% within {:.1?}",
        times.len(),
        times[times.len() / 2],
        times[times.len() * 99 / 100]
    );
}

fn churn(server: &Server) {
    for count in 1..=10_000 {
        let (mut seats, _) = seated(server);
        seats[0].ask(json!({ "type": "move", "cell": 112 }));
        assert_eq!(seats[0].ask(json!({ "type": "leave" }))["type"], "closed");
        if count == 1000 || count == 10_000 {
            let status = std::fs::read_to_string(format!("/proc/{}/status", server.child.id()))
                .unwrap_or_default();
            println!(
                "after {count} rooms: {}",
                status.lines().find(|line| line.starts_with("RssAnon")).unwrap_or_default()
            );
        }
    }
}

fn replies(server: &Server) {
    for (game, moves) in [("connect4", "4"), ("gomoku", "h8"), ("renju", "h8")] {
        let started = Instant::now();
        assert!(
            server.ask("move", json!({ "game": game, "moves": moves, "engine": "net" }))["move"]
                .is_string()
        );
        println!("the net's reply at {game}: {:.0?}", started.elapsed());
    }
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    for measure in [replies, relay, churn] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_inarow"));
        // All the players come from one address here.
        command.args(["serve", "--rate", "100000"]).current_dir(folder.path());
        measure(&Server::start(command));
    }
}
