//! Ratings and SPRT against Ordo's and Fishtest's answers, and against simulation.

use std::path::Path;
use std::sync::LazyLock;

use inarow_arena::{Bound, Pair, Pentanomial, Ratings, Results, Sprt, Verdict};
use inarow_base::seed::{self, Stream};
use inarow_game::{Outcome, Player};
use rand::Rng;

const WIN: Outcome = Outcome::Win(Player::First);
const LOSS: Outcome = Outcome::Win(Player::Second);

fn known() -> Results {
    Results::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/known-ratings.csv")).unwrap()
}

#[track_caller]
fn assert_near(found: f64, wanted: f64, within: f64) {
    assert!((found - wanted).abs() <= within, "{found} is not {wanted}");
}

fn expected(lead: f64) -> f64 {
    1.0 / (1.0 + 10f64.powf(-lead / 400.0))
}

fn draw_game(lead: f64, rng: &mut Stream) -> Outcome {
    let p = expected(lead);
    let half_draws = 0.3 * p * (1.0 - p);
    match rng.random::<f64>() {
        x if x < p - half_draws => WIN,
        x if x < p + half_draws => Outcome::Draw,
        _ => LOSS,
    }
}

/// The widths are a plain sandwich estimate's, which the small-sample correction widens by under 1%.
#[test]
fn the_fit_agrees_with_ordo() {
    let [plain, full] =
        [false, true].map(|advantage| Ratings::fit(&known(), Some("A"), advantage).unwrap());
    let wanted = [
        ("B", 55.77, 57.01, 42.3),
        ("C", 128.40, 131.27, 42.8),
        ("D", 218.65, 223.51, 43.4),
        ("E", 334.82, 342.11, 46.4),
        ("F", 468.58, 478.53, 51.4),
    ];
    for (name, without, with, half_width) in wanted {
        let estimate = full.get(name).unwrap().estimate;
        assert_near(plain.get(name).unwrap().estimate.elo, without, 0.01);
        assert_near(estimate.elo, with, 0.01);
        assert_near(estimate.high - estimate.elo, half_width, 0.01 * half_width);
    }
    let advantage = full.advantage.unwrap();
    assert_near(advantage.elo, 56.37, 0.01);
    assert_near(advantage.high - advantage.elo, 19.6, 0.1);
}

#[test]
fn pair_statistics_agree_with_fishtest() {
    let rows = [
        ([34, 54, 63, 64, 75], [55.58, 28.28, 83.58], 0.99997, [0.0, 10.0], 2.5511),
        ([332, 433, 498, 333, 334], [-8.64, -18.98, 1.68], 0.05047, [0.0, 5.0], -1.9987),
        ([223, 9863, 21279, 10037, 246], [0.92, -0.29, 2.12], 0.93201, [0.5, 2.5], -3.0741),
        ([3, 0, 30, 0, 17], [99.95, 42.88, 162.85], 0.99976, [0.0, 35.0], 3.0365),
    ];
    for (counts, [elo, low, high], los, [elo0, elo1], llr) in rows {
        let (pairs, estimate) = (Pentanomial(counts), Pentanomial(counts).elo().unwrap());
        [(estimate.elo, elo), (estimate.low, low), (estimate.high, high)]
            .into_iter()
            .for_each(|(a, b)| assert_near(a, b, 0.02));
        assert_near(pairs.superiority().unwrap(), los, 1e-4);
        assert_near(pairs.llr(elo0, elo1), llr, 1e-3);
    }
    let sweep = Pentanomial([0, 0, 0, 0, 20]);
    assert_near(sweep.llr(0.0, 35.0), 1.9136, 1e-3);
    assert!(sweep.is_sweep() && sweep.elo().unwrap().high.is_finite());
}

#[test]
fn sweeps_are_bounds_and_leave_the_others_alone() {
    let (before, mut results) = (Ratings::fit(&known(), Some("A"), true).unwrap(), known());
    for _ in 0..10 {
        results.add_pair("giant", "F", [WIN, LOSS]).unwrap();
        results.add_pair("B", "dwarf", [WIN, LOSS]).unwrap();
        results.add_pair("giant", "aside", [WIN, LOSS]).unwrap();
        results.add_pair("X", "Y", [WIN, Outcome::Draw]).unwrap();
    }
    let after = Ratings::fit(&results, Some("A"), false).unwrap();
    let plain = Ratings::fit(&known(), Some("A"), false).unwrap();
    for player in &before.players {
        let (old, new) = (plain.get(&player.name).unwrap(), after.get(&player.name).unwrap());
        assert_near(new.estimate.elo, old.estimate.elo, 1e-6);
        assert_near(new.estimate.low, old.estimate.low, 1e-6);
        assert_eq!(new.bound, None);
    }
    let bounds = ["giant", "dwarf", "aside"].map(|name| after.get(name).unwrap().bound);
    assert_eq!(bounds, [Some(Bound::Lower), Some(Bound::Upper), Some(Bound::Either)]);
    assert_near(expected(after.get("giant").unwrap().estimate.elo - 468.58), 19.5 / 20.0, 1e-4);
    assert_eq!((after.get("X").unwrap().group, &after.anchors[1]), (2, &"X".to_owned()));
    assert!(after.warnings()[0].contains("group 2: X, Y"));
}

#[test]
fn any_small_set_of_results_gives_finite_figures() {
    let rng = &mut seed::stream("small results", &[]);
    for _ in 0..3000 {
        let mut results = Results::default();
        for _ in 0..rng.random_range(1..14) {
            let first = rng.random_range(0..5);
            let second = (first + rng.random_range(1..5)) % 5;
            results
                .add_game(&first.to_string(), &second.to_string(), draw_game(150.0, rng))
                .unwrap();
        }
        let ratings = Ratings::fit(&results, None, true).unwrap();
        for player in
            ratings.players.iter().filter(|player| !ratings.anchors.contains(&player.name))
        {
            let estimate = player.estimate;
            assert!(
                estimate.low < estimate.high && estimate.elo.abs() < 5000.0,
                "{results:?} {ratings:?}"
            );
        }
    }
}

/// An opening's lean shrinks every score towards a half, so the ratings to find are those that
/// the same openings give in the long run.
#[test]
fn intervals_cover_the_truth_with_lopsided_openings() {
    let strengths = [0.0, 40.0, 110.0, 200.0];
    let tournament = |pairs: usize, rng: &mut Stream| {
        let mut results = Results::default();
        for _ in 0..pairs {
            let lean = rng.random_range(-400.0..500.0);
            for (a, b) in (0..4).flat_map(|a| (a + 1..4).map(move |b| (a, b))) {
                let outcomes = [1.0, -1.0]
                    .map(|sign| draw_game(lean + sign * (strengths[a] - strengths[b]), rng));
                results
                    .add_pair(["0", "1", "2", "3"][a], ["0", "1", "2", "3"][b], outcomes)
                    .unwrap();
            }
        }
        Ratings::fit(&results, Some("0"), true).unwrap()
    };
    let rng = &mut seed::stream("coverage", &[]);
    let truth = tournament(200_000, rng);
    let covered: usize = (0..1000)
        .map(|_| {
            let found = tournament(50, rng);
            let covers = |name: &&str| {
                let estimate = found.get(name).unwrap().estimate;
                (estimate.low..=estimate.high).contains(&truth.get(name).unwrap().estimate.elo)
            };
            ["1", "2", "3"].into_iter().filter(covers).count()
        })
        .sum();
    println!("coverage {:.1}%", covered as f64 / 30.0);
    assert!((2790..=2910).contains(&covered), "{covered} of 3000");
}

#[test]
fn sprt_keeps_its_error_rates() {
    let rng = &mut seed::stream("sprt", &[]);
    for (lead, wrong) in [(0.0, Verdict::H1), (30.0, Verdict::H0)] {
        let verdicts = (0..1000).map(|_| {
            let mut state = Sprt::new(0.0, 30.0, 0.05, 0.05).unwrap().start();
            while state.verdict == Verdict::Undecided {
                state.add(
                    [0, 1]
                        .map(|_| 2.0 * draw_game(lead, rng).points_for(Player::First))
                        .iter()
                        .sum::<f64>() as usize,
                );
            }
            state.verdict
        });
        let errors = verdicts.filter(|&verdict| verdict == wrong).count();
        println!("at {lead} Elo: wrong in {errors} of 1000");
        assert!((20..=65).contains(&errors), "{errors}");
    }
}

/// Two games from the opening whose one stone is in row `opening`.
fn pair_from(opening: usize, names: [&str; 2], lead: f64, rng: &mut Stream) -> Pair {
    static BLANK: LazyLock<Pair> = LazyLock::new(|| {
        let game = serde_json::json!({
            "names": ["", ""], "result": "1-0", "reason": "", "detail": "", "moves": "",
            "opening": "", "start": 1, "length": 2, "microseconds": [0, 0]
        });
        serde_json::from_value(serde_json::json!({ "number": 0, "games": [game, game] })).unwrap()
    });
    let mut pair = BLANK.clone();
    let seatings = [(names, lead), ([names[1], names[0]], -lead)];
    for (game, (names, lead)) in pair.games.iter_mut().zip(seatings) {
        game.names = names.map(String::from);
        game.outcome = draw_game(lead, rng);
        game.moves = format!("a{opening}b{}", rng.random::<u8>());
    }
    pair
}

/// How far each of so many openings suits a player, in Elo: by up to `most` either way.
fn leans(openings: usize, most: f64, rng: &mut Stream) -> Vec<f64> {
    (0..openings).map(|_| rng.random_range(-most..=most)).collect()
}

/// Equal players, whom each opening suits in its own way, whoever the opponent is.
#[test]
fn intervals_cover_the_truth_with_few_openings_and_with_many() {
    let rng = &mut seed::stream("shared openings", &[]);
    let names = ["0", "1", "2", "3"];
    for (players, openings, pairs, most) in [
        (2, 2, 100, 200.0),
        (2, 4, 100, 200.0),
        (2, 10, 100, 200.0),
        (2, 10, 100, 0.0),
        (2, 26, 104, 200.0),
        (2, 100, 100, 200.0),
        (4, 5, 20, 200.0),
        (4, 20, 20, 200.0),
    ] {
        let is_covered = |_: &usize| {
            let leans: Vec<_> = (0..players).map(|_| leans(openings, most, rng)).collect();
            let mut played = Vec::new();
            for opening in (0..pairs).map(|number| number % openings) {
                for (a, b) in (0..players).flat_map(|a| (a + 1..players).map(move |b| (a, b))) {
                    let lead = leans[a][opening] - leans[b][opening];
                    played.push(pair_from(opening, [names[a], names[b]], lead, rng));
                }
            }
            let ratings = Ratings::fit(&Results::of_pairs(&played).unwrap(), None, true).unwrap();
            let estimate = ratings.get("1").unwrap().estimate;
            assert!(openings > 2 || estimate.high - estimate.elo > 400.0, "{estimate:?}");
            (estimate.low..=estimate.high).contains(&0.0)
        };
        let covered = (0..500).filter(is_covered).count();
        println!("{players} players, {openings} openings: {:.1}%", covered as f64 / 5.0);
        let most_covered = if openings > 2 { 490 } else { 500 };
        assert!((460..=most_covered).contains(&covered), "{covered} of 500");
    }
}

#[test]
fn an_opening_is_its_stones_in_any_order_and_the_empty_board_is_none() {
    let width = |games: [&str; 2], start| {
        let mut results = Results::default();
        for number in 0..200 {
            let outcome = [WIN, LOSS][number / 2 % 2];
            results.add_game_from(games[number % 2], start, ["a", "b"], outcome).unwrap();
        }
        Ratings::fit(&results, None, false).unwrap().get("b").unwrap().estimate.high
    };
    // The widest intervals that one observation, two, and 200 can give.
    let [one, two, all] = [1.0, 2.0, 200f64].map(|count| 681.0 / count.sqrt());
    assert_near(width(["h8i9j10a1", "J10 i9 h8 b2"], 3), one, 1.0);
    assert_near(width(["h8i9j10", "h8i9j11"], 3), two, 1.0);
    assert_near(width(["4536", "3541"], 3), one, 1.0);
    assert_near(width(["4454", "5444"], 3), two, 1.0);
    assert_near(width(["4454", "4454"], 0), all, 1.0);
}

#[test]
fn a_file_with_moves_and_start_has_the_clusters_of_its_pairs() {
    let rng = &mut seed::stream("a file of openings", &[]);
    let pairs: Vec<_> = (0..60).map(|n| pair_from(n % 3, ["a", "b"], 50.0, rng)).collect();
    let mut text = "first,second,result,moves,start\n".to_owned();
    for game in pairs.iter().flat_map(|pair| &pair.games) {
        text += &format!("{},{},{},1\n", game.names.join(","), game.outcome, game.moves);
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("games.csv"), text).unwrap();
    let [read, played] = [Results::read(folder.path()), Results::of_pairs(&pairs)]
        .map(|results| Ratings::fit(&results.unwrap(), None, true).unwrap());
    assert_eq!(read, played);
}

/// Many openings elsewhere do not make up for the two that join two fields.
#[test]
fn a_link_by_two_openings_stays_wide() {
    let rng = &mut seed::stream("a weak link", &[]);
    let mut pairs = Vec::new();
    for n in 0..100 {
        pairs.push(pair_from(n, ["a", "b"], 0.0, rng));
        pairs.push(pair_from(n % 2, ["b", "c"], 0.0, rng));
        pairs.push(pair_from(n, ["c", "d"], 0.0, rng));
    }
    let ratings = Ratings::fit(&Results::of_pairs(&pairs).unwrap(), None, true).unwrap();
    let [near, far] = ["b", "d"].map(|name| ratings.get(name).unwrap().estimate);
    assert!(near.high - near.elo < 60.0 && far.high - far.elo > 400.0, "{ratings}");
}

/// Plays a list of openings round and round, until the test ends.
fn verdict_from(leans: &[f64], lead: f64, bounds: [f64; 2], rng: &mut Stream) -> Verdict {
    let mut state = Sprt::new(bounds[0], bounds[1], 0.05, 0.05).unwrap().start();
    for (opening, lean) in leans.iter().enumerate().cycle() {
        state.add_pair(&pair_from(opening, ["a", "b"], lead + lean, rng), "a");
        if state.verdict != Verdict::Undecided || state.has_worn_out_its_openings() {
            break;
        }
    }
    state.verdict
}

#[test]
fn sprt_takes_an_opening_as_one_observation() {
    let rng = &mut seed::stream("sprt of shared openings", &[]);
    for openings in [2, 5, 12, 26] {
        let verdicts = (0..200).map(|_| {
            let leans = leans(openings, 250.0, rng);
            verdict_from(&leans, 0.0, [0.0, 60.0], rng)
        });
        let errors = verdicts.filter(|&verdict| verdict == Verdict::H1).count();
        println!("{openings} openings: wrong in {errors} of 200");
        assert!(errors <= 14, "{errors}");
    }
    for lead in [-2000.0, -300.0, 0.0, 300.0, 2000.0] {
        assert_eq!(verdict_from(&[0.0; 2], lead, [0.0, 100.0], rng), Verdict::Undecided);
    }
    assert_eq!(verdict_from(&leans(26, 100.0, rng), 200.0, [0.0, 20.0], rng), Verdict::H1);
}

#[test]
fn with_fresh_openings_sprt_is_that_of_the_counts() {
    let rng = &mut seed::stream("fresh openings", &[]);
    let mut state = Sprt::new(0.0, 5.0, 0.05, 0.05).unwrap().start();
    (0..100).for_each(|opening| state.add_pair(&pair_from(opening, ["a", "b"], 0.0, rng), "a"));
    assert_eq!((state.path.len(), state.llr), (100, state.pentanomial.llr(0.0, 5.0)));
}

#[test]
fn a_pair_column_pairs_games_in_any_order() {
    let folder = tempfile::tempdir().unwrap();
    let fit = |text: &str| {
        std::fs::write(folder.path().join("games.csv"), text).unwrap();
        Results::read(&folder.path().join("games.csv"))
            .map(|results| Ratings::fit(&results, Some("a"), false).unwrap())
    };
    let games = |pairs: bool| {
        let rows = (0..80).map(|n| {
            format!(
                "{};{};{}\r\n",
                ["a;b", "b;a"][n / 40],
                ["1-0", "0-1"][n % 2],
                if pairs { (n % 40).to_string() } else { String::new() }
            )
        });
        "\u{feff}My games\r\n\r\nFirst;Second;Result;Pair\r\n".to_owned()
            + &rows.collect::<String>()
    };
    // Every opening decides both its games, so the pairs are sure of equality and lone games are not.
    let [lone, paired] =
        [false, true].map(|pairs| fit(&games(pairs)).unwrap().get("b").unwrap().estimate.high);
    assert!(paired < lone / 4.0, "{paired} {lone}");
    let message = fit("first,second,result\na,b,1-0\na,b,2-0\n").unwrap_err().to_string();
    assert!(message.contains("line 3: unknown result"), "{message}");
}

fn add_games(
    results: &mut Results,
    [one, other]: [&str; 2],
    lead: f64,
    pairs: usize,
    rng: &mut Stream,
) {
    for _ in 0..pairs {
        results.add_pair(one, other, [draw_game(lead, rng), draw_game(-lead, rng)]).unwrap();
    }
}

#[test]
fn a_chain_of_500_clean_sweeps_is_a_sum_of_bounds() {
    let mut results = Results::default();
    for link in 0..500 {
        for _ in 0..5 {
            results.add_pair(&(link + 1).to_string(), &link.to_string(), [WIN, LOSS]).unwrap();
        }
    }
    let ratings = Ratings::fit(&results, Some("0"), true).unwrap();
    assert_near(ratings.players[0].estimate.elo, 500.0 * 400.0 * 19f64.log10(), 0.1);
    assert_eq!(ratings.players[0].bound, Some(Bound::Lower));
}

#[test]
fn several_anchors_keep_their_ratings_and_join_their_groups() {
    let mut results = Results::default();
    for anchor in ["low", "high"] {
        results.add_pair("between", anchor, [WIN, WIN]).unwrap();
    }
    results.add_pair("aside", "far", [WIN, Outcome::Draw]).unwrap();
    let anchors = [("low", 1000.0), ("high", 1400.0), ("far", 3000.0)];
    let ratings = Ratings::fit_anchored(&results, &anchors, false).unwrap();
    let elo = |name| ratings.get(name).unwrap().estimate.elo;
    anchors.iter().for_each(|&(name, known)| assert_near(elo(name), known, 1e-9));
    assert_near(elo("between"), 1200.0, 1e-4);
    assert_near(expected(elo("aside") - 3000.0), 0.75, 1e-6);
    assert!(ratings.players.iter().all(|player| player.group == 1));

    // Anchors that stand where the free fit puts them change nothing.
    let free = Ratings::fit(&known(), Some("A"), true).unwrap();
    let anchors = ["A", "F"].map(|name| (name, free.get(name).unwrap().estimate.elo));
    let held = Ratings::fit_anchored(&known(), &anchors, true).unwrap();
    assert_near(held.get("C").unwrap().estimate.elo, free.get("C").unwrap().estimate.elo, 1e-4);
}

/// Twenty checkpoints with a few games each, against the table and an earlier one.
fn learning_curve(truth: impl Fn(usize) -> f64, pairs: usize, rng: &mut Stream) -> [Ratings; 2] {
    let mut results = Results::default();
    for step in 1..=20 {
        add_games(&mut results, [&step.to_string(), "table"], truth(step), pairs, rng);
        if step > 1 {
            let names = [step, step / 2].map(|step| step.to_string());
            add_games(
                &mut results,
                [&names[0], &names[1]],
                truth(step) - truth(step / 2),
                pairs,
                rng,
            );
        }
    }
    let curve: Vec<_> = (1..=20).map(|step| (step.to_string(), f64::from(step).ln())).collect();
    let plain = Ratings::fit(&results, None, false).unwrap();
    [plain.smoothed(&results, &curve).unwrap(), plain]
}

#[test]
fn a_smoothed_curve_errs_less_covers_the_truth_and_still_shows_a_collapse() {
    let rng = &mut seed::stream("curves", &[]);
    let truth = |step: usize| 450.0 * (1.0 - 1.0 / (step as f64).sqrt());
    let mut squared_errors = [0.0; 2];
    let mut covered = 0;
    for _ in 0..100 {
        let fits = learning_curve(truth, 8, rng);
        for step in 1..=20 {
            let estimates = fits.each_ref().map(|fit| fit.get(&step.to_string()).unwrap().estimate);
            (0..2)
                .for_each(|fit| squared_errors[fit] += (estimates[fit].elo - truth(step)).powi(2));
            covered += usize::from((estimates[0].low..estimates[0].high).contains(&truth(step)));
        }
    }
    assert!(
        squared_errors[0] < squared_errors[1] / 3.0 && covered > 1860,
        "{squared_errors:?} {covered}"
    );

    let [smoothed, _] =
        learning_curve(|step| if step == 20 { -200.0 } else { truth(step) }, 20, rng);
    assert!(smoothed.get("20").unwrap().estimate.high < 0.0, "{smoothed}");
}

/// Every checkpoint meets the table on the same few openings, so their leans never average out.
#[test]
fn a_smoothed_curve_covers_the_truth_with_few_openings() {
    let rng = &mut seed::stream("curves of shared openings", &[]);
    let curve: Vec<_> = (1..=10).map(|step| (step.to_string(), f64::from(step).ln())).collect();
    let is_covered = |_: &usize| {
        let leans = leans(8, 300.0, rng);
        let mut played = Vec::new();
        for (name, _) in &curve {
            played.extend((0..24).map(|n| pair_from(n % 8, [name, "table"], leans[n % 8], rng)));
        }
        let results = Results::of_pairs(&played).unwrap();
        let plain = Ratings::fit(&results, None, false).unwrap();
        let estimate = plain.smoothed(&results, &curve).unwrap().get("5").unwrap().estimate;
        (estimate.low..=estimate.high).contains(&0.0)
    };
    let covered = (0..300).filter(is_covered).count();
    println!("a curve from 8 openings: {:.1}%", covered as f64 / 3.0);
    assert!((274..=296).contains(&covered), "{covered} of 300");
}

#[test]
fn many_late_draws_do_not_make_a_few_early_games_exact() {
    let mut results = Results::default();
    results.add_pair("early", "table", [WIN, Outcome::Draw]).unwrap();
    (0..5000).for_each(|_| results.add_pair("late", "table", [Outcome::Draw; 2]).unwrap());
    let curve = [("early".to_owned(), 0.0), ("late".to_owned(), 8.0)];
    let ratings = Ratings::fit(&results, None, false).unwrap().smoothed(&results, &curve).unwrap();
    assert!(ratings.get("early").unwrap().estimate.low < 0.0, "{ratings}");
}

#[test]
fn many_draws_get_a_note() {
    let mut results = known();
    let note = |results: &Results| Ratings::fit(results, None, false).unwrap().draw_note();
    assert_eq!(note(&results), None);
    (0..2000).for_each(|_| results.add_game("A", "B", Outcome::Draw).unwrap());
    assert!(note(&results).unwrap().contains("flatten"));
}
