//! Every option against every kind of engine: it changes the play, or it is refused.

use std::sync::Arc;

use inarow_base::seed;
use inarow_engines::{Blueprint, Entrant, GivenNet, Limits, Registry, starts};
use inarow_game::{Opening, OpeningRule, Rules};
use inarow_net::{Architecture, Model};
use rand::Rng;

/// A value that no kind has by default.
const OTHER_VALUES: &str = "sims=7 temperature=3 search=gumbel noise=0.5 considered=2 value_scale=9 \
    policy_temperature=0.5 exploration=9 tactics=false fours=0 graph=false optimism=0 reuse=false \
    first_play=5 children=2 dirichlet=0.5 prove=0 precision=f32 level=hard defence=3 style=attack \
    phase=0 depth=1 nodes=30 threats=0 top=2 choices=random lapses=1";
/// These name files, or set the clock and the memory, and have tests of their own.
const NOT_TRIED: [&str; 8] = ["model", "weights", "book", "name", "ms", "threads", "tree", "cache"];
const ENGINES: [&str; 11] = [
    "random:",
    "rules:",
    "table:",
    "table:defence=0,",
    "alphabeta:depth=3,",
    "uct:sims=60,",
    "hybrid:",
    "net:sims=0,",
    "net:sims=100,",
    "net:sims=30,search=gumbel,",
    "net:sims=60,noise=0.25,tactics=false,graph=false,",
];

fn rules() -> Rules {
    "gomoku:size=8".parse().unwrap()
}

fn registry() -> Registry {
    let mut architecture = Architecture::default();
    architecture.blocks = 1;
    let mut rng = seed::stream("weights", &[]);
    let model = Model::from_fn(rules(), architecture, |_, _| rng.random_range(-0.1..0.1));
    Registry::standard().with_net(GivenNet::Model(Arc::new(model.unwrap()), "seeded".into()))
}

/// Its first choice under Swap2 for game 0, and else all that it says in one game.
fn play(blueprint: &Blueprint, game: u64) -> String {
    let (mut engine, limits) = (blueprint.build(), Limits::default());
    let rng = &mut seed::stream("options", &[game]);
    if game == 0 {
        let opening = Opening::new(rules(), OpeningRule::Swap2).unwrap();
        return format!("{:?}", engine.decide(&opening, &limits, rng).unwrap());
    }
    let mut position = starts::random(rules(), 6, rng);
    let mut said = String::new();
    while !position.is_over() {
        let analysis = engine.think(&position, &limits, rng).unwrap();
        position.play(analysis.best).unwrap();
        said += &format!("{analysis:?}");
    }
    said
}

#[test]
fn an_option_changes_the_play_or_is_refused() {
    let registry = registry();
    let listed = registry.kinds().iter().flat_map(|kind| kind.options());
    for option in listed.chain(Registry::COMMON_OPTIONS) {
        let is_tried = OTHER_VALUES.contains(&format!("{}=", option.0));
        assert!(is_tried || NOT_TRIED.contains(&option.0), "{} is not tried", option.0);
    }
    let mut idle = Vec::new();
    for engine in ENGINES {
        let plain = registry.prepare(engine.trim_end_matches(','), rules()).unwrap();
        let mut plain_games = std::collections::HashMap::new();
        for option in OTHER_VALUES.split(' ') {
            let text = format!("{engine}{option}");
            let Ok(changed) = registry.prepare(&text, rules()) else { continue };
            let mut differs = |game| {
                *plain_games.entry(game).or_insert_with(|| play(&plain, game))
                    != play(&changed, game)
            };
            let games = if option.starts_with("choices") { 0..1 } else { 1..12 };
            if !games.into_iter().any(&mut differs) || changed.resolved() == plain.resolved() {
                idle.push(text);
            }
        }
    }
    assert!(idle.is_empty(), "these are taken and do nothing: {idle:?}");
}

#[test]
fn a_resolved_text_gives_the_same_player_and_resolves_to_itself() {
    let registry = registry();
    for engine in ENGINES {
        let typed = registry.prepare(&format!("{engine}name=mine"), rules()).unwrap();
        let again = registry.prepare(typed.resolved(), rules()).unwrap();
        assert_eq!((again.resolved(), play(&again, 1)), (typed.resolved(), play(&typed, 1)));
        assert!(!typed.resolved().contains("name="));
    }
}

#[test]
fn a_record_fills_in_what_is_left_out_and_refuses_what_differs() {
    let registry = registry();
    let prepare = |text| registry.prepare(text, rules()).unwrap();
    let first = prepare("net:sims=9,exploration=3,name=mine");
    let go_on = |text| Entrant::of(&first).go_on(&prepare(text), rules());
    for text in ["net", "net:exploration=3.0,cache=1", "net:reuse=on,lapses=0"] {
        let (today, has_changed) = go_on(text).unwrap();
        assert_eq!((today.name(), has_changed), ("mine", false));
        assert_eq!(play(&today, 1), play(&first, 1));
    }
    for (text, cause) in [
        ("net:exploration=2", "exploration was 3, now 2"),
        ("net:ms=5", "ms was unset, now 5"),
        ("net:lapses=0.5", "lapses was 0, now 0.5"),
        ("hybrid", "it was \"net:"),
    ] {
        let message = go_on(text).err().unwrap().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_timed_search_has_the_settings_of_a_counted_one() {
    let looks = std::sync::atomic::AtomicU64::new(0);
    let mut timed = Limits::default();
    timed.move_time = Some(std::time::Duration::from_millis(10));
    timed.clock = inarow_base::Clock::new(move || {
        std::time::Duration::from_millis(looks.fetch_add(1, std::sync::atomic::Ordering::Relaxed))
    });
    let position = starts::random(rules(), 3, &mut seed::stream("start", &[]));
    let think = |limits: &Limits| {
        let mut engine = registry().prepare("net:prove=0", rules()).unwrap().build();
        engine.think(&position, limits, &mut seed::stream("", &[])).unwrap()
    };
    let by_the_clock = think(&timed);
    let mut counted = Limits::default();
    counted.simulations = by_the_clock.simulations;
    assert_eq!(think(&counted), by_the_clock);
}
