//! The opening rules, against counts that were computed apart from this code.

use std::collections::HashSet;

use inarow_game::{Cell, Choice, Opening, OpeningRule, Player, Position, Rules, Seat};
use rand::{SeedableRng, seq::IndexedRandom};

fn opening(rule: &str, words: &str) -> Result<Opening, String> {
    Opening::from_words(Rules::RENJU, rule.parse().unwrap(), words).map_err(|e| e.to_string())
}

/// Every way to so many stones, with nobody swapping.
fn placements(from: Opening, stones: usize) -> Vec<Position> {
    if from.position().ply() == stones {
        return vec![from.position().clone()];
    }
    let keep = Choice::Take(from.colour_of(from.seat_to_act()));
    let wanted = |choice: &Choice| matches!(choice, Choice::Stone(_)) || *choice == keep;
    let after = |choice| {
        let mut next = from.clone();
        next.choose(choice).unwrap();
        placements(next, stones)
    };
    from.legal_choices().into_iter().filter(wanted).flat_map(after).collect()
}

#[test]
fn the_central_squares_give_the_known_counts() {
    for (rule, stones, expected) in
        [("rif", 2, (8, 2)), ("yamaguchi", 3, (184, 26)), ("taraguchi10", 4, (8464, 998))]
    {
        let all = placements(opening(rule, "").unwrap(), stones);
        let distinct: HashSet<_> = all.iter().map(|at| at.canonical_hash().0).collect();
        assert_eq!((all.len(), distinct.len()), expected, "{rule}");
    }
}

#[test]
fn fifth_moves_are_told_apart_by_the_board_and_by_shape() {
    for (moves, expected) in [
        ("h8h9i9j8", [221, 221]),
        ("h8h9h10h7", [116, 116]),
        ("h8i9j10g7", [116, 116]),
        ("h8i9j8i7", [117, 70]),
        ("h8h9i8i9", [221, 118]),
    ] {
        let position = Position::from_notation(Rules::RENJU, moves).unwrap();
        let count = |are_twins: fn(&Position, Cell, Cell) -> bool| {
            let is_first = |&cell: &Cell| {
                !position
                    .legal_moves()
                    .any(|other| other < cell && are_twins(&position, cell, other))
            };
            position.legal_moves().filter(is_first).count()
        };
        let ways = [Position::are_twins_on_the_board, Position::are_twins_by_shape];
        assert_eq!(ways.map(count), expected, "{moves}");
    }
}

/// `O` for each choice of the opener and `R` for the responder's, and then who is Black.
#[test]
fn each_choice_falls_to_the_right_seat() {
    let ten: String = (1..=10).map(|row| format!("offer:a{row} ")).collect();
    for (rule, words, seats, black) in [
        ("swap", "a1 o15 h8 black i9", "OOORO", Seat::Responder),
        ("swap2", "h8 i9 j7 white g7 g8", "OOORRO", Seat::Opener),
        ("swap2", "h8 i9 j7 add-two g7 g8 black a1", "OOORRROR", Seat::Opener),
        ("swap2", "h8 i9 j7 add-two g7 g8 white a1 a2", "OOORRROOR", Seat::Responder),
        ("rif", "h8 h9 i9 black j8 offer:g7 offer:g8 g8 a1", "OOORORROO", Seat::Responder),
        ("yamaguchi", "h8 h9 i9 n=1 white j8 offer:g7 g7 a1", "OOOORRORR", Seat::Opener),
        ("Soosõrv-8", "h8 h9 i9 black j8 n=1 white offer:g7 g7", "OOOROOROR", Seat::Opener),
        (
            "taraguchi10",
            "h8 black h9 black i9 white k8 white l8 white a1",
            "ORORROORORR",
            Seat::Opener,
        ),
        (
            "taraguchi10",
            &format!("h8 white h9 black i9 white k8 offer-ten {ten} a3"),
            "ORROORROOOOOOOOOOOR",
            Seat::Opener,
        ),
    ] {
        let made = opening(rule, words).unwrap();
        let found: String = made.history().iter().map(|made| ["O", "R"][made.0.index()]).collect();
        assert_eq!(
            (found.as_str(), made.seat_of(Player::First)),
            (seats, black),
            "{rule}: {words}"
        );
        assert_eq!(made.task(), None);
    }
}

#[test]
fn what_a_rule_forbids_is_refused_with_the_reason() {
    for (rule, words, cause) in [
        ("swap", "h8 i9 j7 add-two", "choice 4 (add-two): the task is to take black or white"),
        ("swap2", "h8 h8", "taken"),
        ("rif", "h9", "on the centre"),
        ("rif", "h8 h9 h11", "central 5x5"),
        ("rif", "h8 h9 h10 white h7 g8 i8", "i8 is symmetric to the offer g8"),
        ("rif", "h8 h9 h10 white h7 g8 g8", "on offer already"),
        ("rif", "h8 h9 h10 white h7 h7", "empty cell"),
        ("rif", "h8 h9 h10 white h7 g8 g9 a1", "pick the fifth stone from g8 g9"),
        ("soosyrv8", "h8 h9 h10 white h7 n=9", "from 1 to 8"),
        ("taraguchi10", "h8 white h9 black i9 white k8 black m8", "central 9x9"),
    ] {
        let refusal = opening(rule, words).unwrap_err();
        assert!(refusal.contains(cause), "{words}: {refusal}");
    }
    assert!(Opening::new(Rules::GOMOKU, OpeningRule::Rif).is_err());
    assert!(Opening::new(Rules::CONNECT4, OpeningRule::Swap).is_err());
}

#[test]
fn any_legal_choices_end_and_read_back() {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    for &rule in OpeningRule::ALL.iter().cycle().take(120) {
        let mut made = Opening::new(Rules::RENJU, rule).unwrap();
        while made.task().is_some() {
            made.choose(*made.legal_choices().choose(&mut rng).unwrap()).unwrap();
        }
        assert_eq!(opening(rule.name(), &made.words()).unwrap().history(), made.history());
    }
}
