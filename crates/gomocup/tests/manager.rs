//! The `gomocup` engine against our own brain, and against scripts that misbehave.
#![cfg(unix)]

use std::ops::ControlFlow;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use inarow_arena::{Controls, Fixture, Game, Match};
use inarow_engines::Registry;
use inarow_game::{Choice, Opening, OpeningRule, Rules};

const BRAIN: &str = env!("CARGO_BIN_EXE_pbrain-inarow");

fn games(engine: &str, rules: Rules, pairs: usize) -> Vec<Game> {
    games_under(&Controls::default(), engine, rules, pairs)
}

fn games_under(controls: &Controls, engine: &str, rules: Rules, pairs: usize) -> Vec<Game> {
    let registry = Registry::standard().with(inarow_gomocup::kind(Default::default()));
    let [outside, ours] = [engine, "random"].map(|text| registry.prepare(text, rules).unwrap());
    let fixtures: Vec<_> = (0..pairs).map(|number| Fixture::new(&outside, &ours, number)).collect();
    let mut openings =
        inarow_arena::openings::Generator::new(rules, 0).unwrap().generate(2).unwrap();
    openings.push(Vec::new());
    let mut games = Vec::new();
    let played = Match::new(rules, &openings, controls, 0).play(&fixtures, |pair| {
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
    for game in ["gomoku:size=20", "gomoku:width=9,height=12,rule=standard", "renju", "caro"] {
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
fn an_increment_is_sent_and_lets_the_clock_grow() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let mut controls = Controls::default();
    (controls.game_ms, controls.increment_ms) = (10_000, 50_000);
    let engine = format!("gomocup:cmd={BRAIN},args=--engine table,log={}", log.display());
    assert!(games_under(&controls, &engine, Rules::GOMOKU, 1).iter().all(outside_wins));
    let log = std::fs::read_to_string(log).unwrap();
    let times_left = log.lines().filter_map(|line| line.split_once("> INFO time_left "));
    let most = times_left.map(|(_, ms)| ms.parse::<u64>().unwrap()).max().unwrap();
    assert!(log.contains("> INFO time_increment 50000") && most > 100_000, "{log}");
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
    // It never hears the first command that follows a move.
    let body = format!(
        "while read -r line; do\n\
           if [ -e deaf.$$ ]; then rm deaf.$$; else echo \"$line\"; fi\n\
           case $line in END*) exit;; esac\n\
         done | '{BRAIN}' --engine table | while read -r line; do\n\
           case $line in [0-9]*) touch deaf.$$;; esac; echo \"$line\"\n\
         done"
    );
    assert!(games(&script(folder.path(), &body), Rules::GOMOKU, 2).iter().all(outside_wins));
}

/// Our brain, behind `shell`, which sees each command as `$line`. `moved.$$` holds the time of the
/// last move, and what goes to `&3` reaches the manager.
fn filtered(folder: &Path, shell: &str) -> String {
    let body = format!(
        "echo $$ >> pids\n\
         {{ while read -r line; do\n{shell}\necho \"$line\"; case $line in END*) exit;; esac\n\
         done | '{BRAIN}' --engine table | while read -r said; do\n\
           case $said in [0-9]*) date +%s%N > moved.$$;; esac; echo \"$said\"\n\
         done; }} 3>&1"
    );
    script(folder, &body)
}

fn launches(folder: &Path) -> usize {
    std::fs::read_to_string(folder.join("pids")).unwrap().lines().count()
}

#[test]
fn no_way_of_not_listening_loses_a_game_or_costs_time() {
    let is_deaf = "[ -e moved.$$ ] && [ $(($(date +%s%N) - $(cat moved.$$))) -lt 150000000 ]";
    for shell in [
        format!("{is_deaf} && continue"),
        format!("{is_deaf} && continue; case $line in ABOUT*) line=WHAT;; esac"),
        format!("{is_deaf} && continue; case $line in ABOUT*) continue;; esac"),
        format!("case $line in TURN*) {is_deaf} && continue;; esac"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let games = games(&(filtered(folder.path(), &shell) + ",ms=100"), Rules::GOMOKU, 1);
        assert!(games.iter().all(outside_wins), "{shell}: {games:?}");
        let game = &games[0];
        let microseconds = game.microseconds[0] / game.moves_by(inarow_game::Player::First) as u64;
        assert!(microseconds < 120_000, "{shell}: {microseconds}");
    }
}

#[test]
fn a_new_game_is_a_restart_or_else_a_new_process() {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    // As in Piskvork's template, a second START leaves the stones where they are.
    let start = "START*) [ -e moved.$$ ] && echo OK >&3 && continue;;";
    for (restart, expected) in [("", 1), ("line=WHAT", 4), ("continue", 4)] {
        let folder = tempfile::tempdir().unwrap();
        let engine =
            filtered(folder.path(), &format!("case $line in {start} RESTART*) {restart};; esac"));
        assert!(one_thread.install(|| games(&engine, Rules::GOMOKU, 2)).iter().all(outside_wins));
        assert_eq!(launches(folder.path()), expected, "{restart}");
    }
}

#[test]
fn not_knowing_about_leaves_the_whole_time_to_start() {
    let folder = tempfile::tempdir().unwrap();
    let engine =
        filtered(folder.path(), "case $line in ABOUT*) line=WHAT;; START*) sleep 4;; esac");
    assert!(games(&engine, Rules::GOMOKU, 1).iter().all(outside_wins));
}

#[test]
fn few_programs_wait_beside_those_that_play() {
    let folder = tempfile::tempdir().unwrap();
    let engine = filtered(folder.path(), "");
    let registry = Registry::standard().with(inarow_gomocup::kind(Default::default()));
    let prepare = |text: &str| registry.prepare(text, Rules::GOMOKU).unwrap();
    let host = prepare("random");
    let guests: Vec<_> = (0..12).map(|n| prepare(&format!("{engine},name=guest{n}"))).collect();
    let fixtures: Vec<_> = guests.iter().map(|guest| Fixture::new(&host, guest, 0)).collect();
    let mut most_alive = 0;
    let count_the_living = |_| {
        let pids = std::fs::read_to_string(folder.path().join("pids")).unwrap();
        let alive = pids.lines().filter(|pid| Path::new("/proc").join(pid).exists());
        most_alive = alive.count().max(most_alive);
        Ok(ControlFlow::Continue(()))
    };
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let controls = Controls::default();
    let conditions = Match::new(Rules::GOMOKU, &[], &controls, 0);
    one_thread.install(|| conditions.play(&fixtures, count_the_living)).unwrap();
    assert!(most_alive <= 4 && launches(folder.path()) == 12, "{most_alive}");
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

#[test]
fn swap2_goes_through_the_protocol_with_every_answer() {
    let registry = Registry::standard().with(inarow_gomocup::kind(Default::default()));
    let engines = [
        &format!("gomocup:cmd={BRAIN},args=--engine 'table:choices=random'"),
        "table:choices=random",
    ];
    let [outside, ours] = engines.map(|text| registry.prepare(text, Rules::GOMOKU).unwrap());
    let fixtures: Vec<_> = (0..20).map(|number| Fixture::new(&outside, &ours, number)).collect();
    let mut kinds = std::collections::HashSet::new();
    let controls = Controls::default();
    let conditions = Match::new(Rules::GOMOKU, &[], &controls, 0).under(OpeningRule::Swap2);
    let played = conditions.play(&fixtures, |pair| {
        for game in pair.games {
            assert_eq!(game.forfeiter(), None, "{game:?}");
            let colour = game.opening.rsplit(' ').next().unwrap().to_owned();
            kinds.insert((game.opener, game.start, colour));
        }
        Ok(ControlFlow::Continue(()))
    });
    played.unwrap();
    assert!(kinds.len() >= 7, "{kinds:?}");
}

#[test]
fn a_program_that_needs_owners_in_swap2board_gets_them() {
    let folder = tempfile::tempdir().unwrap();
    let body = r#"while read -r line; do case "$line" in
        START*|RESTART*) echo OK;;
        ABOUT*) echo 'name="owners"';;
        SWAP2BOARD*) answer="0,0 1,1 2,2";;
        ?*,?*,[12]?) answer=SWAP;;
        DONE*) echo "$answer";;
        esac; done"#;
    let registry = Registry::standard().with(inarow_gomocup::kind(Default::default()));
    let mut engine = registry.prepare(&script(folder.path(), body), Rules::GOMOKU).unwrap().build();
    let opening = Opening::from_words(Rules::GOMOKU, OpeningRule::Swap2, "h8 h9 i9").unwrap();
    let decision =
        engine.decide(&opening, &Default::default(), &mut inarow_base::seed::stream("", &[]));
    assert_eq!(decision.unwrap().choices, [Choice::Take(inarow_game::Player::First)]);
}
