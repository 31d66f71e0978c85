//! One suite for every game, against published counts and naive scans.

use std::collections::HashSet;

use inarow_game::{
    Cell, DIRECTIONS, Ending, Outcome, Player, Position, Rules, Shape, Tactic, perft,
};
use rand::{SeedableRng, seq::IteratorRandom};
use rand_chacha::ChaCha8Rng;

const GAMES: [&str; 11] = [
    "tictactoe",
    "connect4",
    "connect4:width=11,height=4",
    "gomoku:size=9",
    "gomoku:size=8,rule=standard",
    "renju:size=7",
    "gomoku:size=8,rule=caro",
    "gomoku:size=8,rule=caro6",
    "mnk:width=6,height=5,k=4",
    "mnk:width=5,height=5,k=3,gravity=true,rule=standard",
    "mnk:width=22,height=3,k=7",
];

fn position(game: &str, moves: &str) -> Position {
    Position::from_notation(game.parse().unwrap(), moves).unwrap()
}

fn for_random_positions(mut check: impl FnMut(&mut Position)) {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for game in GAMES {
        for _ in 0..25 {
            let mut position = position(game, "");
            while let Some(cell) = position.legal_moves().choose(&mut rng) {
                position.play(cell).unwrap();
                check(&mut position);
            }
            assert!(position.is_over());
        }
    }
}

/// Counts from OpenSpiel 2.0.2.
#[test]
fn perft_matches_published_counts() {
    let tables: [(&str, &[u64]); 3] = [
        ("connect4", &[7, 49, 343, 2401, 16807, 117649, 823536, 5673234]),
        ("tictactoe", &[9, 72, 504, 3024, 15120, 54720, 148176, 200448, 127872]),
        ("mnk:width=4,height=3,k=3", &[12, 132, 1320, 11880, 95040, 622944, 3499200]),
    ];
    for (game, counts) in tables {
        for (depth, &count) in (1..).zip(counts) {
            assert_eq!(perft(&mut position(game, ""), depth), count, "{game} at {depth}");
        }
    }
}

fn visit(position: &mut Position, depth: usize, seen: &mut impl FnMut(&Position) -> bool) {
    if seen(position) && depth > 0 {
        for cell in position.legal_moves().collect::<Vec<_>>() {
            position.play_unchecked(cell);
            visit(position, depth - 1, seen);
            position.undo();
        }
    }
}

#[test]
fn hashes_count_distinct_positions() {
    let (mut all, mut canonical) = (HashSet::new(), HashSet::new());
    visit(&mut position("tictactoe", ""), 9, &mut |p| {
        canonical.insert(p.canonical_hash().0);
        all.insert(p.hash())
    });
    assert_eq!((all.len(), canonical.len()), (5478, 765));

    let mut by_ply = vec![HashSet::new(); 9];
    visit(&mut position("connect4", ""), 8, &mut |p| by_ply[p.ply()].insert(p.hash()));
    let counts: Vec<_> = by_ply.iter().map(HashSet::len).collect();
    assert_eq!(counts, [1, 7, 49, 238, 1120, 4263, 16422, 54859, 184275], "OEIS A212693");
}

fn naive_live_windows(position: &Position, cell: Cell, player: Player) -> [u8; 5] {
    let rules = position.rules();
    let ((x, y), k) = (rules.xy(cell), rules.k() as i32);
    let mut by_lack = [0; 5];
    for (dx, dy) in DIRECTIONS {
        let stone = |i: i32| rules.cell(x + i * dx, y + i * dy).map(|cell| position.stone(cell));
        for first in 1 - k..=0 {
            let window: Vec<_> = (first..first + k).map(stone).collect();
            let overlong = [first - 1, first + k].iter().any(|&i| stone(i) == Some(Some(player)));
            let enclosed = [first - 1, first + k].iter().all(|&i| stone(i) == Some(Some(!player)));
            let dead = window.contains(&None)
                || window.contains(&Some(Some(!player)))
                || (enclosed && rules.is_caro());
            let lack = window.iter().filter(|&&stone| stone == Some(None)).count();
            if !(dead || overlong && rules.needs_exactly_k(player)) && lack <= 4 {
                by_lack[lack] += 1;
            }
        }
    }
    by_lack
}

#[test]
fn window_counts_and_wins_match_a_naive_scan() {
    for_random_positions(|position| {
        let last = *position.moves().last().unwrap();
        let won = naive_live_windows(position, last, !position.mover())[0] > 0;
        assert_eq!(won, matches!(position.ending(), Some(Ending::Line(_))), "{position:?}");
        assert_eq!(won, position.winning_line().len() >= position.rules().k());
        position.undo();
        let rules = position.rules();
        for cell in rules.cells() {
            let ((x, y), k) = (rules.xy(cell), rules.k() as i32);
            let windows =
                DIRECTIONS.into_iter().flat_map(|step| (1 - k..=0).map(move |first| (step, first)));
            let empty = windows.filter(|&((dx, dy), first)| {
                (first..first + k).all(|i| {
                    rules
                        .cell(x + i * dx, y + i * dy)
                        .is_some_and(|at| position.stone(at).is_none())
                })
            });
            assert_eq!(usize::from(position.empty_windows(cell)), empty.count(), "{position:?}");
            for player in Player::BOTH {
                let mut counts = [0; 8];
                for shape in position.shapes(cell, player) {
                    counts[shape.min(Shape::Five) as usize] += 1;
                }
                assert_eq!(position.prospects(cell).shape_counts(player), counts, "{position:?}");
                let naive = naive_live_windows(position, cell, player);
                assert_eq!(position.live_windows(cell, player), naive[1..], "{position:?}");
            }
        }
        for (player, lack) in [(Player::First, 1), (Player::Second, 2), (Player::First, 4)] {
            let scanned = position
                .open_cells()
                .filter(|&cell| position.live_windows(cell, player)[lack - 1] > 0);
            assert!(position.open_cells_lacking(player, lack).eq(scanned), "{position:?}");
        }
        position.play_unchecked(last);
    });
}

#[test]
fn mirroring_commutes_with_playing_and_notation_round_trips() {
    for_random_positions(|position| {
        let rules = position.rules();
        let again = Position::from_notation(rules, &position.notation().to_uppercase()).unwrap();
        assert_eq!((again.hash(), again.ending()), (position.hash(), position.ending()));
        let (canonical, to_canonical) = position.canonical_hash();
        assert_eq!(position.transformed(to_canonical).hash(), canonical);
        for &symmetry in rules.symmetries() {
            let moves: Vec<_> =
                position.moves().iter().map(|&c| symmetry.apply(rules, c)).collect();
            let image = Position::from_moves(rules, &moves).unwrap();
            assert_eq!((image.ending(), image.canonical_hash().0), (position.ending(), canonical));
            assert_eq!(image.transformed(symmetry.inverse()).moves(), position.moves());
        }
    });
}

#[test]
fn tactics_match_two_plies_of_search() {
    let mut listed = Vec::new();
    for_random_positions(|position| {
        let mover = position.mover();
        let (mut wins, mut safe) = (Vec::new(), Vec::new());
        for cell in position.legal_moves().collect::<Vec<_>>() {
            position.play_unchecked(cell);
            if position.ending() == Some(Ending::Line(mover)) {
                wins.push(cell);
            } else if position.winning_moves(!mover).next().is_none() {
                safe.push(cell);
            }
            position.undo();
        }
        match position.tactics(&mut listed) {
            Tactic::Win => assert_eq!(listed, wins),
            Tactic::Open => assert_eq!((&listed, wins.len()), (&safe, 0), "{position:?}"),
            Tactic::Lost => assert!(wins.is_empty() && safe.is_empty() && !listed.is_empty()),
        }
    });
}

/// Generated positions on which Rapfi and the Python package `renju` agree.
#[test]
fn forbidden_points_match_the_reference() {
    let lines: Vec<_> = include_str!("forbidden.jsonl").lines().collect();
    assert_eq!(lines.len(), 400);
    for line in lines {
        let row: serde_json::Value = serde_json::from_str(line).unwrap();
        let position = position("renju", row["moves"].as_str().unwrap());
        let found: HashSet<_> =
            position.forbidden_points().map(|c| Rules::RENJU.move_name(c)).collect();
        let expected: HashSet<String> = serde_json::from_value(row["forbidden"].clone()).unwrap();
        assert_eq!(found, expected, "{position:?}");
    }
}

#[test]
fn an_overline_depends_on_the_rule() {
    let moves = "a1a15b1c15c1e15e1g15f1i15d1";
    assert_eq!(position("gomoku", moves).outcome(), Some(Outcome::Win(Player::First)));
    assert_eq!(position("gomoku:rule=standard", moves).outcome(), None);
    assert_eq!(position("renju", moves).ending(), Some(Ending::Foul));
}

#[test]
fn black_with_only_fouls_left_loses() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let stuck = std::iter::repeat_with(|| {
        let mut position = position("renju:size=7", "");
        while let Some(cell) = position.legal_moves().choose(&mut rng) {
            position.play_unchecked(cell);
        }
        position
    })
    .take(20_000)
    .find(|position| position.ending() == Some(Ending::OnlyFouls))
    .unwrap();
    assert_eq!(stuck.outcome(), Some(Outcome::Win(Player::Second)));
    assert_eq!(stuck.forbidden_points().count(), 49 - stuck.ply());
}

#[test]
fn games_print_as_they_parse_and_mistakes_are_named() {
    for game in GAMES {
        assert_eq!(game.parse::<Rules>().unwrap().to_string(), game);
    }
    let error = |game: &str| game.parse::<Rules>().unwrap_err().to_string();
    assert!(!error("pente").contains("did you mean") && error("pente").contains("valid: "));
    assert!(error("conect4").contains("did you mean \"connect4\""));
    assert!(error("gomoku:size=23").contains("3 to 22"));
    assert!(error("gomoku:size=4").contains("k must be"));
    let error = |game, moves| Position::from_notation(game, moves).unwrap_err().to_string();
    assert_eq!(error(Rules::CONNECT4, "4444444"), "move 7 (4) is illegal: the column is full");
    assert_eq!(error(Rules::GOMOKU, "h8 i9, h8"), "move 3 (h8) is illegal: the cell is taken");
    assert!(error(Rules::GOMOKU, "h8é1").starts_with("move 2"));
}

/// The rows of Gomocup's judge, from the edge on, with the result under its rules 9 and 8.
#[test]
fn caro_rows_win_as_gomocup_says() {
    for (row, expected) in [
        (".XXXXX.", [true, true]),
        ("OXXXXX.", [true, true]),
        ("OXXXXXO", [false, false]),
        ("OXXXXX.O", [true, true]),
        ("XXXXXO", [true, true]),
        (".XXXXXX.", [false, true]),
        ("OXXXXXXO", [false, true]),
    ] {
        for (game, wins) in ["gomoku:rule=caro", "gomoku:rule=caro6"].into_iter().zip(expected) {
            let rules: Rules = game.parse().unwrap();
            assert_eq!(rules.to_string(), game);
            let cells = |mark| row.match_indices(mark).map(|at| Cell::from_index(at.0)).collect();
            let [mut black, white]: [Vec<_>; 2] = ['X', 'O'].map(cells);
            let whole = Position::set_up(rules, &black, &white, Player::Second).unwrap();
            let last = black.remove(2);
            let mut played = Position::set_up(rules, &black, &white, Player::First).unwrap();
            played.play(last).unwrap();
            assert_eq!([whole.is_over(), played.is_over()], [wins; 2], "{row} in {game}");
        }
    }
}

#[test]
fn blocks_are_the_moves_that_leave_no_winning_cell() {
    let mut with_two_answers = 0;
    for_random_positions(|position| {
        let attacker = !position.mover();
        let threats: Vec<_> = position.winning_moves(attacker).collect();
        if threats.is_empty() || position.is_over() {
            return;
        }
        let holds = |&cell: &Cell| {
            let mut after = position.clone();
            after.play_unchecked(cell);
            !after.winning_moves(attacker).any(|win| threats.contains(&win))
        };
        let mut blocks = Vec::new();
        position.add_blocks(&mut blocks);
        blocks.sort();
        assert_eq!(blocks, Vec::from_iter(position.legal_moves().filter(holds)), "{position:?}");
        with_two_answers += usize::from(blocks.len() == 2);
    });
    assert!(with_two_answers > 10);
}

#[test]
fn a_set_up_is_the_position_that_moves_reach() {
    for_random_positions(|position| {
        let rules = position.rules();
        let of = |side| rules.cells().filter(|&cell| position.stone(cell) == Some(side)).collect();
        let [black, white]: [Vec<_>; 2] = Player::BOTH.map(of);
        let same = Position::set_up(rules, &black, &white, position.mover()).unwrap();
        assert_eq!((same.hash(), same.ending()), (position.hash(), position.ending()));
        assert_eq!(same.canonical_hash().0, position.canonical_hash().0);
        assert_eq!(same.winning_line().is_empty(), position.winning_line().is_empty());
        assert!(same.legal_moves().eq(position.legal_moves()));

        let mut other = Position::set_up(rules, &black, &white, !position.mover()).unwrap();
        assert_ne!(other.hash(), same.hash());
        assert_eq!(other.moves_since(&same), None);
        let reply = other.legal_moves().next();
        reply.iter().for_each(|&cell| other.play_unchecked(cell));
        let again = Position::from_pasted(rules, &other.notation()).unwrap();
        assert_eq!((again.hash(), again.mover()), (other.hash(), other.mover()));
        let (canonical, symmetry) = other.canonical_hash();
        assert_eq!(other.transformed(symmetry).hash(), canonical);
        assert_eq!((other.undo(), other.undo()), (reply, None));
    });
}

#[test]
fn a_wrong_set_up_is_explained() {
    for (game, black, white, cause) in [
        ("gomoku", "h8 H8", "a1", "h8 is given twice"),
        ("gomoku", "h8", "h16", "\"h16\" is not a cell from a1 to o15"),
        ("gomoku", "h8h9", "", "the side to move must be given"),
        ("connect4", "d2", "", "d2 has no stone beneath it"),
        ("tictactoe", "a1a2a3", "b1b2b3", "both sides"),
    ] {
        let refusal = Position::from_stones(game.parse().unwrap(), black, white, None).unwrap_err();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
}
