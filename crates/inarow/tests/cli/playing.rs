//! The terminal game, and the server's routes.

use serde_json::{Value, json};

use crate::server::Server;
use crate::{Sandbox, column};

fn typed(flags: &str, input: &[u8]) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("input", input);
    let output = sandbox
        .command(&format!("play {flags}"))
        .stdin(std::fs::File::open(sandbox.path("input")).unwrap())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_terminal_asks_again_takes_back_and_ends_politely() {
    let input = [&b"undo\r\nzz\n\xff\n"[..], &[b'a'; 9000], b"\nA1\nb2\nundo\nhint\n"].concat();
    let text = typed("--game tictactoe --engine perfect", &input);
    for expected in [
        "no move of yours",
        "is not a move",
        "The engine plays b2",
        "b2 is taken",
        "your chances: 50%",
        "--moves ''",
    ] {
        assert!(text.contains(expected), "{expected}: {text}");
    }
    assert_eq!(text.matches("Try again").count(), 4);
    assert!(typed("--moves 121212", b"1\n").ends_with("You win. Moves: 1212121\n"));
    assert!(typed("--moves 121212 --side O", b"").contains("The engine wins"));
    assert!(
        typed("--game renju --moves g8a1i8a3h7a5h9a7", b"h8\nQuit\nh1\n")
            .contains("h8 is forbidden")
    );
}

#[test]
fn every_engine_on_offer_moves_and_analyses() {
    let sandbox = Sandbox::new();
    let server = Server::start(sandbox.command("serve --engine table:style=attack,name=mine"));
    for (game, moves, block, count) in
        [("tictactoe", "a1b2a2", "a3", 9), ("renju", "h8h7h9a1h10a3h11", "h12", 8)]
    {
        let offers = server.ask("engines", json!({ "game": game }));
        assert_eq!(offers.as_array().unwrap().len(), count);
        for engine in offers
            .as_array()
            .unwrap()
            .iter()
            .map(|offer| &offer["name"])
            .filter(|name| *name != "random")
        {
            let question = json!({ "game": game, "moves": moves, "engine": engine });
            assert_eq!(server.ask("move", question.clone())["move"], block, "{engine}");
            assert_eq!(server.ask("analyze", question)["candidates"][0]["name"], block);
        }
    }
    let double = json!({ "game": "connect4", "moves": "4455", "engine": "net" });
    assert_eq!(server.ask("analyze", double.clone())["forced"].as_array().unwrap().len(), 3);
    assert_eq!(server.ask("chances", double).as_array().unwrap().len(), 5);
    let fouled = server.ask("position", json!({ "game": "renju", "moves": "g8a1i8a3h7a5h9a7" }));
    assert_eq!(
        (&fouled["forbidden"], fouled["legal"].as_array().unwrap().len()),
        (&json!([112]), 216)
    );
    let record = json!({ "game": "connect4", "name": "A.SGF", "text": "(;SZ[9]\r\n;B[ee];W[aa])" });
    assert_eq!(server.ask("record", record), json!({ "game": "gomoku:size=9", "moves": "e5a9" }));
}

#[test]
fn finished_games_are_kept_for_rate_and_import() {
    let sandbox = Sandbox::new();
    let server = Server::start(sandbox.command("serve"));
    let finish = |moves: &str, players: [&str; 2]| {
        server.ask(
            "finished",
            json!({ "game": "connect4", "moves": moves, "players": players, "seconds": 2 }),
        )
    };
    finish("1212121", ["human", "net"]);
    sandbox.write(
        "played/connect4.csv",
        format!("\u{feff}{}", sandbox.text("played/connect4.csv").trim().replace('\n', "\r\n")),
    );
    for players in [["net", "human"], ["human", "human"], ["rules", "rules"]] {
        assert_eq!(finish("1212121", players), json!({}));
    }
    assert!(
        finish("12", ["human", "net"])["error"].is_string()
            && finish("1212121", ["=1+1", "net"])["error"].is_string()
    );
    assert_eq!(
        server.ask("tally", json!({ "game": "connect4" })),
        json!([{ "engine": "net (normal)", "wins": 1, "draws": 0, "losses": 1 }])
    );
    assert_eq!(column(&sandbox.run("rate played/connect4.csv --format csv"), "name").len(), 6);
    assert!(sandbox.run("dataset import played --out data").contains("4 games"));
}

#[test]
fn other_sites_paths_and_floods_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.run("model export connect4 --out m.safetensors");
    let server = Server::start(sandbox.command("serve --rate 10 --allow-host Lab.example"));
    assert!(server.address.starts_with("127.0.0.1:"));
    for (head, status) in [
        ("GET /", 200),
        ("GET /\r\nHost: lab.example:80", 200),
        ("GET /\r\nSec-Fetch-Site: cross-site\r\nSec-Fetch-Mode: navigate", 200),
        ("GET /\r\nOrigin: https://lab.example:8443", 200),
        ("GET /\r\nOrigin: http://localhost:1", 403),
        ("GET /\r\nHost: other.example", 403),
        ("GET /main.js\r\nSec-Fetch-Site: same-site", 403),
        ("POST /api/setup\r\nOrigin: http://other.example", 403),
        ("GET /api/room\r\nOrigin: null\r\nUpgrade: websocket", 403),
        ("GET /../m.safetensors", 404),
    ] {
        assert_eq!(server.request(head, "").0, status, "{head}");
    }
    let refusal =
        |question: Value| server.ask("move", question)["error"].as_str().unwrap().to_owned();
    for engine in ["net:model=m.safetensors", "net:sims=1000000000", "gomocup", "../m"] {
        assert!(
            refusal(json!({ "game": "connect4", "engine": engine })).contains("offers no engine")
        );
    }
    assert!(
        refusal(json!({ "game": "connect4", "engine": "net", "moves": "48" })).contains("move 2")
    );
    assert!(
        refusal(json!({ "game": "connect4", "engine": "net", "level": "1e9" }))
            .contains("beginner")
    );
    assert!(refusal(json!({ "game": "connect4", "moves": "1".repeat(270_000) })).contains("limit"));
    let from = |server: &Server, address: u32| {
        server
            .request(
                &format!(
                    "GET /\r\nX-Forwarded-For: 1.1.1.1, {}",
                    std::net::Ipv4Addr::from(address)
                ),
                "",
            )
            .0
    };
    assert!((0..5000).any(|address| from(&server, address) == 429));
    let proxied = Server::start(sandbox.command("serve --rate 1 --behind-proxy"));
    assert!((0..5000).any(|_| from(&proxied, 1) == 429) && from(&proxied, 2) == 200);
    sandbox.refuses(
        &format!("serve --port {}", server.address.split(':').nth(1).unwrap()),
        1,
        "another --port",
    );
    sandbox.refuses("serve --engine table:level=hard,name=net", 2, "is taken");
    sandbox.refuses("serve --run .", 1, "not a run's folder");
}
