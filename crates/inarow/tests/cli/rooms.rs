use serde_json::{Value, json};

use crate::Sandbox;
use crate::server::{Server, Socket};

#[track_caller]
fn refuses(socket: &mut Socket, message: impl ToString, cause: &str) {
    let reply = socket.ask(message);
    assert!(reply["type"] == "error" && reply["text"].as_str().unwrap().contains(cause), "{reply}");
}

fn step(cell: usize) -> Value {
    json!({ "type": "move", "cell": cell })
}

/// Sends from one seat, and returns the state as each seat then gets it.
fn act(seats: &mut [Socket; 2], seat: usize, message: Value) -> [Value; 2] {
    seats[seat].send(message);
    seats.each_mut().map(Socket::read)
}

#[test]
fn a_match_is_the_best_of_three_with_colours_alternating() {
    let sandbox = Sandbox::new();
    let server = Server::start(sandbox.command("serve"));
    let mut seats = [server.socket(), server.socket()];
    let code = seats[0].ask(json!({ "type": "create", "game": "tictactoe" }))["code"].clone();
    let mut states = act(
        &mut seats,
        1,
        json!({ "type": "join", "code": code.as_str().unwrap().to_lowercase() }),
    );
    for (game, score) in [[1.0, 0.0], [1.0, 1.0], [2.0, 1.0]].into_iter().enumerate() {
        assert_eq!(
            (&states[game % 2]["side"], &states[0]["number"]),
            (&json!(0), &json!(game + 1))
        );
        for (ply, cell) in [0, 3, 1, 4, 2].into_iter().enumerate() {
            states = act(&mut seats, (game + ply) % 2, step(cell));
        }
        assert_eq!((&states[0]["score"], &states[1]["over"]), (&json!(score), &json!(game == 2)));
        assert_eq!(
            act(&mut seats, 0, json!({ "type": "next" }))[1]["position"]["line"],
            json!([0, 1, 2])
        );
        states = act(&mut seats, 1, json!({ "type": "next" }));
    }
    assert_eq!((&states[1]["score"], &states[1]["side"]), (&json!([0.0, 0.0]), &json!(0)));
    assert_eq!(act(&mut seats, 0, json!({ "type": "leave" }))[1]["type"], "closed");
    let played =
        || std::fs::read_to_string(sandbox.path("played/tictactoe.csv")).unwrap_or_default();
    crate::wait_for(30, || played().contains("tictactoe,Player 2,Player 1,1-0,line,a1a2b1b2c1,"));
}

#[test]
fn mistakes_change_nothing_and_a_seat_needs_its_token() {
    let sandbox = Sandbox::new();
    let server = Server::start(sandbox.command("serve --rooms 1"));
    let (mut seats, mut third) = ([server.socket(), server.socket()], server.socket());
    let room = seats[0].ask(json!({ "type": "create", "game": "connect4" }));
    let join = |token: &Value| json!({ "type": "join", "code": room["code"], "token": token });
    refuses(&mut seats[0], step(0), "both seats");
    act(&mut seats, 1, join(&Value::Null));
    refuses(&mut seats[1], step(0), "not your turn");
    refuses(&mut seats[0], step(7), "no stone beneath");
    refuses(&mut seats[0], step(1 << 40), "off the board");
    refuses(&mut seats[0], "{", "malformed");
    refuses(&mut seats[0], json!({ "type": "next" }), "not finished");
    refuses(&mut third, step(0), "join a room first");
    refuses(&mut third, join(&Value::Null), "full");
    refuses(&mut third, join(&json!("")), "not a seat of yours");
    refuses(&mut third, json!({ "type": "create", "game": "gomoku" }), "no room free");
    assert_eq!(
        act(&mut seats, 0, step(3))[1]["position"]["moves"],
        json!([{ "cell": 3, "name": "4" }])
    );

    refuses(&mut seats[0], "x".repeat(2000), "limit of 1024 bytes");
    assert_eq!(seats[1].read()["opponent"], "away");
    seats[0] = server.socket();
    let [back, other] = act(&mut seats, 0, join(&room["token"]));
    assert_eq!(
        (&back["side"], &back["position"], &other["opponent"]),
        (&json!(0), &other["position"], &json!("here"))
    );
    assert_ne!(other["token"], room["token"]);

    let guess = json!({ "type": "join", "code": "AAAAAAAA" });
    refuses(&mut third, &guess, "no room with that code");
    assert!(
        (0..20)
            .any(|_| third.ask(&guess)["text"].as_str().unwrap().contains("Too many wrong codes"))
    );
    assert_eq!(server.socket().ask(join(&room["token"]))["type"], "room");
    assert!(
        (0..5000).any(|_| third.ask("?")["text"].as_str().unwrap().contains("Too many messages"))
    );
}

#[test]
fn an_idle_room_closes() {
    let sandbox = Sandbox::new();
    let server = Server::start(sandbox.command("serve --idle-minutes 0.002"));
    let mut socket = server.socket();
    let code = socket.ask(json!({ "type": "create", "game": "gomoku" }))["code"].clone();
    assert!(socket.read()["text"].as_str().unwrap().contains("idle"));
    refuses(
        &mut server.socket(),
        json!({ "type": "join", "code": code }),
        "no room with that code",
    );
}
