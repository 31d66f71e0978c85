//! Work that is killed at any moment must end as if it had been left alone.

use std::process::Stdio;
use std::time::Instant;

use rand::Rng;

use crate::learning::TINY;
use crate::{Sandbox, column};

/// Runs `line` with `OUT` as `whole`, then as other names with kills until `kills` have struck.
fn kill_and_compare<T: PartialEq>(
    sandbox: &Sandbox,
    line: &str,
    kills: usize,
    result: impl Fn(&str) -> T,
) {
    let time = |line: &str| {
        let started = Instant::now();
        sandbox.run(line);
        started.elapsed()
    };
    let (mut start_up, mut whole) = (time("--version"), time(&line.replace("OUT", "whole")));
    let (mut rng, mut struck) = (inarow::stream(line, &[]), 0);
    for attempt in 0..10 * kills {
        let (name, mut is_done) = (format!("killed{attempt}"), false);
        let (line, struck_before) = (line.replace("OUT", &name), struck);
        while !is_done && struck < kills {
            let mut command = sandbox
                .command(&format!("{line} --threads {}", [1, 2, 3, 8][rng.random_range(0..4)]));
            let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(
                start_up + whole.saturating_sub(start_up).mul_f64(rng.random_range(0.0..0.6)),
            );
            child.kill().unwrap();
            let status = child.wait().unwrap();
            assert!(
                status.success() || cfg!(windows) || status.code().is_none(),
                "{line}: {status}"
            );
            is_done = status.success();
            struck += usize::from(!is_done);
        }
        sandbox.run(&line);
        assert!(result(&name) == result("whole"), "{line}");
        if struck == kills {
            return;
        }
        if struck == struck_before {
            // The times were taken while the machine was slower.
            (start_up, whole) = (start_up / 2, whole / 2);
        }
    }
    panic!("only {struck} kills struck");
}

#[test]
fn selfplay_survives_kills() {
    let sandbox = Sandbox::new();
    kill_and_compare(
        &sandbox,
        "selfplay --game connect4 --engine uct:sims=20 --games 2000 --out OUT",
        15,
        |out| sandbox.games(out),
    );
}

#[test]
fn relabelling_survives_kills() {
    let sandbox = Sandbox::new();
    sandbox.run("selfplay --game connect4 --engine table --games 1100 --out data");
    let line = "dataset relabel data --engine uct:sims=20 --out OUT";
    kill_and_compare(&sandbox, line, 6, |out| {
        let shards = inarow::data::Dataset::open(&[sandbox.path(out)]).unwrap();
        shards.shards().iter().map(|shard| std::fs::read(shard).unwrap()).collect::<Vec<_>>()
    });
}

#[test]
fn tuning_survives_kills() {
    let sandbox = Sandbox::new();
    let line = "tune --game connect4 --engine uct:sims=20 --param exploration=0.1..3 --games 400 --out OUT";
    kill_and_compare(&sandbox, line, 6, |out| {
        ["path.csv", "match-400/games.csv"].map(|name| sandbox.text(&format!("{out}/{name}")))
    });
}

#[test]
fn train_survives_kills() {
    let sandbox = Sandbox::new();
    sandbox.run("selfplay --game connect4 --engine table --games 200 --out data");
    let line =
        "train --data data --blocks 1 --channels 16 --epochs 6 --patience 0 --out OUT.safetensors";
    kill_and_compare(&sandbox, line, 15, |out| sandbox.bytes(&format!("{out}.safetensors")));
}

fn kill_a_run(lag: u64, kills: usize) {
    let sandbox = Sandbox::new();
    let growth = "--set grow.channels=[[50,32]] --set grow.student=true --set grow.sims=[[100,12]]";
    let line =
        format!("run connect4 {TINY} {growth} --set selfplay.lag={lag} --generations 5 --out OUT");
    kill_and_compare(&sandbox, &line, kills, |out| {
        let elo = column(&sandbox.text(&format!("{out}/elo.csv")), "elo").concat();
        let models = ["model", "best", "teacher"]
            .map(|name| sandbox.bytes(&format!("{out}/{name}.safetensors")));
        (models, sandbox.games(out), elo)
    });
}

#[test]
fn a_run_survives_kills() {
    kill_a_run(0, 20);
}

#[test]
fn a_run_with_overlapping_stages_survives_kills() {
    kill_a_run(1, 50);
}

#[test]
fn a_tournament_survives_kills() {
    let sandbox = Sandbox::new();
    let line = "tournament --game connect4 --engine table --engine uct:sims=50 --engine rules --games 400 --out OUT";
    kill_and_compare(&sandbox, line, 5, |out| sandbox.text(&format!("{out}/games.csv")));
}

#[cfg(unix)]
#[test]
fn a_second_writer_is_refused_and_ctrl_c_stops_cleanly() {
    let sandbox = Sandbox::new();
    let line = format!("run connect4 {TINY} --generations 10000 --out run");
    let child = sandbox.command(&line).stderr(Stdio::piped()).spawn().unwrap();
    crate::wait_for(120, || sandbox.path("run/checkpoints/gen-0002.safetensors").exists());
    sandbox.refuses(&line, 1, "is in use");
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    assert!(
        String::from_utf8_lossy(&child.wait_with_output().unwrap().stderr)
            .contains("the same command goes on")
    );
    assert!(sandbox.run("dataset verify run").starts_with("OK"));
}

#[cfg(unix)]
#[test]
fn ctrl_c_does_not_promise_that_a_proof_goes_on() {
    use std::io::BufRead;

    let sandbox = Sandbox::new();
    let open_game = "h8h9i9g7i7i8j9g9g8\n".repeat(10_000);
    sandbox.write("many.txt", format!("h8a1i8a3j8a5\n{open_game}"));
    let line = "prove --game gomoku --positions many.txt --ms 200 --format json";
    for (flags, advice) in [("", "begins anew"), ("--sgf wins.sgf", "has the wins proven so far")] {
        let mut command = sandbox.command(&format!("{line} {flags}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut answers = std::io::BufReader::new(child.stdout.take().unwrap()).lines();
        answers.next();
        let interrupt = format!("kill -INT {}", child.id());
        std::process::Command::new("sh").args(["-c", &interrupt]).status().unwrap();
        answers.for_each(drop);
        let message = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
        assert!(message.contains(advice) && !message.contains("goes on"), "{message}");
    }
}
