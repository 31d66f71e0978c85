use inarow_base::fingerprint;
use inarow_base::seed::{self, Stream};
use inarow_engines::{Analysis, BookBuilder, Engine, EngineError, Limits, Registry, starts};
use inarow_game::{Outcome, Player, Position, Rules};
use rand::seq::SliceRandom;

const ALL: [&str; 9] = [
    "random",
    "rules",
    "table",
    "table:level=medium",
    "table:level=hard,style=attack,phase=4",
    "alphabeta:depth=2",
    "uct:sims=30",
    "hybrid",
    "net:sims=8",
];

fn engine(text: &str, rules: Rules) -> Box<dyn Engine> {
    Registry::standard().prepare(text, rules).unwrap().build()
}

fn choose(text: &str, rules: Rules, moves: &str) -> String {
    let position = Position::from_notation(rules, moves).unwrap();
    rules.move_name(
        engine(text, rules)
            .think(&position, &Limits::default(), &mut seed::stream("", &[]))
            .unwrap()
            .best,
    )
}

fn play_out(
    engines: &mut [Box<dyn Engine>; 2],
    mut position: Position,
    rng: &mut Stream,
) -> Position {
    engines.iter_mut().for_each(|engine| engine.new_game().unwrap());
    while !position.is_over() {
        let cell = engines[position.mover().index()]
            .think(&position, &Limits::default(), rng)
            .unwrap()
            .best;
        assert!(position.is_legal(cell), "{position:?} {cell:?}");
        position.play(cell).unwrap();
    }
    position
}

/// The share of the points that the first engine takes, over both colours.
fn score(mut engines: [Box<dyn Engine>; 2], rules: Rules, pairs: u64) -> f64 {
    let mut points = 0.0;
    for number in 0..pairs {
        let rng = &mut seed::stream("duel", &[number]);
        let start = starts::random(rules, 3, rng);
        for side in Player::BOTH {
            points +=
                play_out(&mut engines, start.clone(), rng).outcome().unwrap().points_for(side);
            engines.reverse();
        }
    }
    points / (2 * pairs) as f64
}

/// `table` is the zero of every Elo scale. If this fails, ratings no longer compare with old ones.
#[test]
fn the_table_is_frozen() {
    let signature = |game: &str| {
        let rules = game.parse().unwrap();
        let games = (0..40).map(|number| {
            let start = Position::from_moves(rules, &[]).unwrap();
            play_out(
                &mut [engine("table", rules), engine("table", rules)],
                start,
                &mut seed::stream("frozen", &[number]),
            )
            .notation()
        });
        let against_random = (0..40).map(|number| {
            play_out(
                &mut [engine("random", rules), engine("table", rules)],
                Position::new(rules),
                &mut seed::stream("frozen", &[number]),
            )
            .notation()
        });
        fingerprint(games.chain(against_random).collect::<Vec<_>>().join("\n").as_bytes())
    };
    let games = [
        "tictactoe",
        "connect4",
        "gomoku",
        "renju",
        "gomoku:size=9,rule=standard",
        "mnk:width=9,height=7,k=6",
    ];
    assert_eq!(
        games.map(signature),
        [
            "7de8b1059aec2e21",
            "53de8cceedcce827",
            "b3698a3326907364",
            "948a7b05297f9c1f",
            "13c7080bafb05fe0",
            "80b8c53cf8d4c7c8"
        ]
    );
}

/// The textbook player: a weight for every window through a cell, by the stones already in it.
struct WindowSums;

impl Engine for WindowSums {
    fn think(
        &mut self,
        at: &Position,
        _: &Limits,
        rng: &mut Stream,
    ) -> Result<Analysis, EngineError> {
        let (rules, k) = (at.rules(), at.rules().k() as i32);
        let worth = |cell| {
            let ((x, y), mut sum) = (rules.xy(cell), 0);
            for ((dx, dy), first) in inarow_game::DIRECTIONS
                .into_iter()
                .flat_map(|d| (1 - k..=0).map(move |first| (d, first)))
            {
                let window: Option<Vec<_>> =
                    (first..first + k).map(|i| rules.cell(x + i * dx, y + i * dy)).collect();
                let Some(window) = window else { continue };
                let count =
                    |side| window.iter().filter(|&&cell| at.stone(cell) == Some(side)).count();
                sum += match (count(at.mover()), count(!at.mover())) {
                    (0, 0) => 7,
                    (own, 0) => [800_000, 15_000, 800, 35][k as usize - 1 - own],
                    (0, other) => [100_000, 1_800, 400, 15][k as usize - 1 - other],
                    _ => 0,
                };
            }
            sum
        };
        let mut moves: Vec<_> = at.legal_moves().collect();
        moves.shuffle(rng);
        Ok(Analysis::new(moves.into_iter().max_by_key(|&cell| worth(cell)).unwrap()))
    }
}

#[test]
fn the_table_beats_the_textbook_window_player() {
    for rules in [Rules::GOMOKU, Rules::CONNECT4] {
        let score = score([engine("table", rules), Box::new(WindowSums)], rules, 200);
        println!("{rules}: {score}");
        assert!(score > 0.6, "{rules}: {score}");
    }
}

#[test]
fn stronger_rungs_win() {
    for pair in [
        ["rules", "random"],
        ["table", "rules"],
        ["table:level=medium", "table"],
        ["alphabeta:depth=2", "table"],
        ["uct:sims=100", "random"],
        ["net:sims=16", "table"],
        ["hybrid", "table"],
    ] {
        let rules = "gomoku:size=11".parse().unwrap();
        let score = score(pair.map(|text| engine(text, rules)), rules, 20);
        assert!(score > 0.6, "{pair:?}: {score}");
    }
}

#[test]
fn every_engine_plays_every_game_legally_and_repeats() {
    for game in
        ["tictactoe", "connect4:width=11,height=4", "renju:size=7", "gomoku:size=8,rule=standard"]
    {
        let rules = game.parse().unwrap();
        for text in ALL {
            let mut engines = [engine(text, rules), engine("random", rules)];
            let mut game = |number| {
                play_out(&mut engines, Position::new(rules), &mut seed::stream("legal", &[number]))
                    .notation()
            };
            let games: Vec<_> = (0..6).map(&mut game).collect();
            assert_eq!(game(0), games[0], "{text} remembers an earlier game");
        }
    }
}

#[test]
fn wins_are_taken_threats_blocked_and_fouls_avoided() {
    for text in &ALL[1..] {
        assert_eq!(choose(text, Rules::CONNECT4, "121212"), "1", "{text}");
        assert_eq!(choose(text, Rules::CONNECT4, "17171"), "1", "{text}");
        assert_eq!(choose(text, Rules::GOMOKU, "h8a1i8a3k8a5l8"), "j8", "{text}");
        // Column 4 lies beneath the first player's winning cell.
        assert_ne!(choose(text, Rules::CONNECT4, "2113273"), "4", "{text}");
        assert_ne!(choose(text, Rules::RENJU, "g8a1i8a3h7a5h9a7"), "h8", "{text}");
    }
    assert_eq!(choose("table", Rules::GOMOKU, "g8a1i8a3h7o5h9o7"), "h8");
    assert_eq!(choose("rules", Rules::TICTACTOE, ""), "b2");
    assert!(["a1", "a3", "c1", "c3"].contains(&choose("rules", Rules::TICTACTOE, "b2").as_str()));
    assert!(["3", "6"].contains(&choose("rules", Rules::CONNECT4, "445").as_str()));
}

#[test]
fn a_book_matches_up_to_symmetry_and_move_order() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("book.csv");
    let mut builder = BookBuilder::new(Rules::GOMOKU, 4);
    builder.add_game(
        Position::from_notation(Rules::GOMOKU, "h8i9j7b1").unwrap().moves(),
        3,
        Outcome::Draw,
    );
    std::fs::write(&path, builder.finish(1).csv()).unwrap();
    let text = format!("table:book={}", path.display());
    assert_eq!(choose(&text, Rules::GOMOKU, "f7g9h8"), "n1");
    assert_eq!(choose(&text, Rules::GOMOKU, "h8"), choose("table", Rules::GOMOKU, "h8"));
    for rules in [Rules::CONNECT4, Rules::GOMOKU] {
        let analysis = engine("random:book=shipped", rules).think(
            &Position::new(rules),
            &Limits::default(),
            &mut seed::stream("", &[]),
        );
        assert_eq!(analysis.unwrap().depth, Some(0));
    }
}

#[test]
fn bad_weights_and_books_are_refused_with_their_line() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    for (option, content, cause) in [
        ("weights", "four.own = 1\nopen_tree.own = 2", "open_three.own"),
        ("weights", "four.own = 1\nFour.Own = 2", "twice"),
        ("weights", "four.own = 1\nfive.own = \"many\"", "must be a number"),
        ("weights", "four.own = 1\nfive.own = nan", "must be from"),
        ("book", "moves,move\nh8,h8", "taken"),
        ("book", "moves,move,weight\nh8,h9,lots", "not a number"),
    ] {
        std::fs::write(&path, content).unwrap();
        let message = Registry::standard()
            .prepare(&format!("table:{option}={}", path.display()), Rules::GOMOKU)
            .err()
            .unwrap()
            .to_string();
        assert!(message.contains("line 2") && message.contains(cause), "{message}");
    }
    std::fs::write(&path, "moves,move\n").unwrap();
    let empty =
        Registry::standard().prepare(&format!("table:book={}", path.display()), Rules::GOMOKU);
    assert!(empty.err().unwrap().to_string().contains("holds no moves"));
}

#[test]
fn gumbel_halves_under_a_clock() {
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
    static MILLISECONDS: AtomicU64 = AtomicU64::new(0);

    /// Each evaluation takes one.
    struct Ticking;
    impl inarow_search::Evaluator for Ticking {
        fn evaluate(
            &mut self,
            _: &Position,
            _: &[inarow_game::Cell],
            logits: &mut [f32],
        ) -> Result<f32, inarow_search::EvalError> {
            MILLISECONDS.fetch_add(1, Relaxed);
            logits.fill(0.0);
            Ok(0.0)
        }
    }
    let mut limits = Limits::default();
    limits.move_time = Some(std::time::Duration::from_millis(1600));
    limits.clock =
        inarow_base::Clock::new(|| std::time::Duration::from_millis(MILLISECONDS.load(Relaxed)));
    let mut settings = inarow_search::Settings::default();
    settings.selection = inarow_search::Selection::Gumbel;
    let mut engine = inarow_engines::Searcher::new(Ticking, settings, 1_000_000_000);
    let position = Position::from_notation(Rules::GOMOKU, "h8i9g9").unwrap();
    let analysis = engine.think(&position, &limits, &mut seed::stream("", &[]));
    let visits = analysis.unwrap().candidates.into_iter().filter_map(|candidate| candidate.visits);
    let mut visits: Vec<_> = visits.collect();
    visits.sort_unstable_by(|a, b| b.cmp(a));
    // Four rounds of equal time give the last two 1 + 2 + 4 + 8 times the visits of the first out.
    assert!((12..=18).contains(&(visits[1] / visits[15])), "{visits:?}");
}
