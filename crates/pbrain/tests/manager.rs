//! The `gomocup` engine against our own brain, and against scripts that misbehave.
#![cfg(unix)]

use std::ops::ControlFlow;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use inarow_arena::{Controls, Fixture, Game, Match};
use inarow_engines::Registry;
use inarow_game::Rules;

const BRAIN: &str = env!("CARGO_BIN_EXE_pbrain-inarow");

fn games(engine: &str, rules: Rules, pairs: usize) -> Vec<Game> {
    let registry = Registry::standard().with(inarow_gomocup::kind(Default::default()));
    let [outside, ours] = [engine, "random"].map(|text| registry.prepare(text, rules).unwrap());
    let fixtures: Vec<_> = (0..pairs).map(|number| Fixture::new(&outside, &ours, number)).collect();
    let mut openings =
        inarow_arena::openings::Generator::new(rules, 0).unwrap().generate(2).unwrap();
    openings.push(Vec::new());
    let mut games = Vec::new();
    let played = Match::new(rules, &openings, &Controls::default(), 0).play(&fixtures, |pair| {
        games.extend(pair.games);
        Ok(ControlFlow::Continue(()))
    });
    played.map(|()| games).unwrap()
}

fn script(folder: &Path, body: &str) -> String {
    let path = folder.join("my engine, v2.sh");
    std::fs::write(&path, body).unwrap();
    format!("gomocup:cmd=sh,args='{}',dir={}", path.display(), folder.display())
}

fn outside_wins(game: &Game) -> bool {
    let side = game.names.iter().position(|name| name != "random").unwrap();
    game.reason == "line" && game.outcome.points_for(inarow_game::Player::BOTH[side]) == 1.0
}

#[test]
fn our_brain_wins_through_the_protocol_under_every_rule() {
    let folder = tempfile::tempdir().unwrap();
    let (link, log) = (folder.path().join("a b,c"), folder.path().join("log"));
    std::os::unix::fs::symlink(BRAIN, &link).unwrap();
    for game in ["gomoku:size=20", "gomoku:width=9,height=12,rule=standard", "renju"] {
        let engine = format!(
            "gomocup:cmd={},args=--engine table,threads=1,info.colour=red,log={}",
            link.display(),
            log.display()
        );
        assert!(games(&engine, game.parse().unwrap(), 3).iter().all(outside_wins), "{game}");
    }
    let log = std::fs::read_to_string(log).unwrap();
    for line in [
        "> RECTSTART 9,12",
        "> INFO rule 4",
        "> INFO thread_num 1",
        "> INFO colour red",
        "> BEGIN",
        "< OK",
        "> END",
    ] {
        assert!(log.contains(line), "{line}");
    }
}

#[test]
fn chatter_floods_and_line_endings_are_harmless() {
    let folder = tempfile::tempdir().unwrap();
    let body = format!(
        "echo Welcome; head -c 3000000 /dev/zero >&2; head -c 100000 /dev/zero | tr '\\0' x; echo\n\
         '{BRAIN}' --engine table | while read -r line; do printf 'MESSAGE 1,2\\r\\nDEBUG\\n\\n%s\\r' \"$line\"; done"
    );
    assert!(games(&script(folder.path(), &body), Rules::GOMOKU, 2).iter().all(outside_wins));
}

#[test]
fn a_program_that_drops_commands_after_its_move_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    // Like Rapfi at its worst: it never hears the first command that follows a move.
    let body = format!(
        "while read -r line; do\n\
           if [ -e deaf.$$ ]; then rm deaf.$$; else echo \"$line\"; fi\n\
           case $line in END*) exit;; esac\n\
         done | '{BRAIN}' --engine table | while read -r line; do\n\
           case $line in [0-9]*) touch deaf.$$;; esac; echo \"$line\" | sed s/inarow/Rapfi/\n\
         done"
    );
    assert!(games(&script(folder.path(), &body), Rules::GOMOKU, 2).iter().all(outside_wins));
}

#[test]
fn each_fault_has_its_reason_and_leaves_no_process() {
    for (on_move, reason) in [
        ("sleep 600", "timeout"),
        ("yes DEBUG", "timeout"),
        ("exit 3", "crash"),
        ("echo 15,0", "illegal-move"),
        ("echo 7,7", "illegal-move"),
        ("echo ERROR no", "refusal"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let body = format!(
            "sleep 600 & echo $! >> pids; echo $$ >> pids\n\
             while read -r line; do case $line in START*) echo OK;; BEGIN*|TURN*|DONE*) {on_move};; esac; done"
        );
        let limits = match reason {
            "timeout" => ",ms=50,margin=400",
            // It is known as such only once the time is up.
            "refusal" => ",ms=2000",
            _ => ",ms=30000",
        };
        let games = games(&(script(folder.path(), &body) + limits), Rules::GOMOKU, 2);
        for game in &games {
            assert_eq!(game.reason, reason, "{on_move}: {}", game.detail);
            assert_ne!(game.names[game.forfeiter().unwrap().index()], "random");
        }
        let pids = std::fs::read_to_string(folder.path().join("pids")).unwrap();
        assert_eq!(pids.lines().count(), 2 * games.len(), "each game gets a new process");
        let is_gone =
            |pid| std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default().is_empty();
        let have_gone = |_| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            pids.lines().all(is_gone)
        };
        assert!((0..3000).any(have_gone), "{on_move}");
    }
}

#[test]
fn what_cannot_work_is_refused_before_play() {
    let folder = tempfile::tempdir().unwrap();
    let plain = folder.path().join("plain");
    std::fs::write(&plain, "").unwrap();
    std::fs::set_permissions(&plain, std::fs::Permissions::from_mode(0o644)).unwrap();
    for (text, rules, cause) in [
        ("gomocup:cmd=/no/such/program".to_owned(), Rules::GOMOKU, "does not exist"),
        (format!("gomocup:cmd={}", plain.display()), Rules::GOMOKU, "not a program"),
        (format!("gomocup:cmd={BRAIN}"), Rules::CONNECT4, "five in a row"),
        ("gomocup".to_owned(), Rules::GOMOKU, "needs cmd"),
    ] {
        let message = Registry::standard()
            .with(inarow_gomocup::kind(Default::default()))
            .prepare(&text, rules)
            .err()
            .unwrap()
            .to_string();
        assert!(message.contains(cause), "{message}");
    }
}
