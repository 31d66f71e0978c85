use inarow_game::{Position, Rules};
use inarow_net::{
    Architecture, CpuPath, FloatNet, Int8Net, Model, ModelError, NetKind, Network, planes,
};
use rand::{Rng, SeedableRng, seq::IteratorRandom};
use rand_chacha::ChaCha8Rng;

fn random_model(rules: Rules, kind: NetKind, channels: usize, rng: &mut ChaCha8Rng) -> Model {
    let mut net = Architecture::default();
    (net.kind, net.blocks, net.channels) = (kind, 2, channels);
    Model::from_fn(rules, net, |spec, _| {
        // As in a trained net, weights that read a sum are small, or it would drown the rest.
        let reads_board = kind == NetKind::Lines
            && ["lines.10.weight", "hidden.weight"].iter().any(|name| spec.name.ends_with(name));
        let size = if reads_board {
            0.05
        } else if spec.name.contains("lines") {
            0.4
        } else {
            1.5
        };
        rng.random_range(-size..size) / ((spec.size() / spec.shape[0]).max(100) as f32).sqrt()
    })
    .unwrap()
}

fn outputs(net: &mut dyn Network, position: &Position) -> Vec<f32> {
    let moves: Vec<_> = position.legal_moves().collect();
    let mut logits = vec![0.0; moves.len()];
    let wdl = net.evaluate(position, &moves, &mut logits);
    [&logits[..], &wdl.0].concat()
}

fn random_position(game: &str, plies: usize, rng: &mut ChaCha8Rng) -> Position {
    let mut position = Position::new(game.parse().unwrap());
    for _ in 0..plies {
        position.play(position.legal_moves().choose(rng).unwrap()).unwrap();
        if position.is_over() {
            position.undo();
        }
    }
    position
}

fn assert_close(found: &[f32], exact: &[f32], tolerance: f32, position: &Position) {
    let size = exact.iter().fold(1.0f32, |top, x| top.max(x.abs()));
    for (found, exact) in found.iter().zip(exact) {
        assert!((found - exact).abs() < tolerance * size, "{found} for {exact} in {position:?}");
    }
}

fn check_all_paths(model: &Model, positions: &[Position]) {
    // A line net adds up a dozen rounded lines at a cell, and random weights then mostly cancel.
    let tolerance = if model.architecture().kind == NetKind::Lines { 0.12 } else { 0.07 };
    let mut nets: Vec<_> =
        CpuPath::available().into_iter().map(|path| Int8Net::with_path(model, path)).collect();
    for position in positions {
        let answers: Vec<_> = nets.iter_mut().map(|net| outputs(net, position)).collect();
        assert!(answers.iter().all(|answer| answer == &answers[0]), "{position:?}");
        assert_close(
            &answers[0],
            &outputs(&mut FloatNet::new(model), position),
            tolerance,
            position,
        );
    }
}

#[test]
fn all_cpu_paths_give_the_same_bits_close_to_floats() {
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    let games = ["gomoku:", "connect4:", "renju:", "mnk:k=3,", "gomoku:rule=standard,", "mnk:k=7,"];
    // ARM is tested under an emulator, which is slow.
    let widest = if cfg!(target_arch = "aarch64") { 11 } else { 22 };
    let positions: Vec<_> = (3..=widest)
        .map(|width| {
            let game = format!(
                "{}width={width},height={}",
                games[width % games.len()],
                [7, 8, 9, 7, 22][width % 5]
            );
            random_position(&game, width * width % 37, &mut rng)
        })
        .collect();
    for kind in [NetKind::Plain, NetKind::Lines] {
        for channels in [16, 32, 48, 64, 80] {
            check_all_paths(&random_model(Rules::GOMOKU, kind, channels, &mut rng), &positions);
        }
    }
}

/// Equal weights and equal channels make the largest sums that AVX2's 16 bits must hold. When only a
/// few of a filter's weights are set, they make the largest single products.
#[test]
fn no_sum_overflows() {
    for kind in [NetKind::Plain, NetKind::Lines] {
        let few: [&[usize]; 4] = [&[], &[3, 12], &[4, 13], &[3, 4, 5]];
        for (sign, few) in few.into_iter().flat_map(|few| [(1.0, few), (-1.0, few)]) {
            let mut net = Architecture::default();
            (net.kind, net.blocks) = (kind, 1);
            let weight = |spec: &inarow_net::TensorSpec, at| match &spec.shape[..] {
                [_] => 1.0,
                [_, inputs, 3, 3] if !few.is_empty() && !few.contains(&(at % (9 * inputs))) => 0.0,
                _ if spec.name.starts_with("blocks") => sign * 1e-3,
                _ => 1e-3,
            };
            check_all_paths(
                &Model::from_fn(Rules::CONNECT4, net, weight).unwrap(),
                &[Position::new(Rules::CONNECT4)],
            );
        }
    }
}

#[test]
fn a_line_net_answers_every_mirror_image_alike() {
    let mut rng = ChaCha8Rng::seed_from_u64(5);
    let mut net = FloatNet::new(&random_model(Rules::GOMOKU, NetKind::Lines, 16, &mut rng));
    for (game, plies) in
        [("gomoku:size=10", 0), ("gomoku", 1), ("renju:size=9", 30), ("connect4", 13)]
    {
        let position = random_position(game, plies, &mut rng);
        let (rules, expected) = (position.rules(), outputs(&mut net, &position));
        for &symmetry in rules.symmetries() {
            let moves: Vec<_> =
                position.legal_moves().map(|cell| symmetry.apply(rules, cell)).collect();
            let mut logits = vec![0.0; moves.len()];
            let wdl = net.evaluate(&position.transformed(symmetry), &moves, &mut logits);
            assert_close(&[&logits[..], &wdl.0].concat(), &expected, 1e-4, &position);
        }
    }
}

#[test]
fn the_focus_holds_every_cell_of_a_threat_and_is_never_empty() {
    let mut rng = ChaCha8Rng::seed_from_u64(6);
    let focus = planes::NAMES.iter().position(|&name| name == "focus").unwrap();
    for game in ["gomoku", "tictactoe", "mnk:size=12,k=9", "renju:size=8"] {
        for plies in [0, 1, 2, 5, 8, 30, 60, 200] {
            let position = random_position(game, plies, &mut rng);
            let mut cells = vec![[0; planes::COUNT]; position.rules().cell_count()];
            planes::encode(&position, &mut cells);
            assert!(cells.iter().any(|cell| cell[focus] == 1), "{position:?}");
            for cell in &cells {
                let is_threat = [4, 5, 6, 8, 9, 10].iter().any(|&plane| cell[plane] > 0);
                assert!(cell[focus] >= u8::from(is_threat) && cell[focus] + cell[1] + cell[2] <= 1);
            }
        }
    }
}

#[test]
fn planes_say_what_their_names_say() {
    let position = Position::from_notation(Rules::CONNECT4, "44556").unwrap();
    let planar = planes::encode_planar(&position);
    let cells = |name: &str| {
        let plane = planes::NAMES.iter().position(|&known| known == name).unwrap();
        (0..42).filter(|cell| planar[plane * 42 + cell] > 0).collect::<Vec<_>>()
    };
    assert_eq!(cells("own_stones"), [10, 11]);
    assert_eq!(cells("other_stones"), [3, 4, 5]);
    assert_eq!(cells("other_lack_1"), [2, 6]);
    assert_eq!(cells("open"), [0, 1, 2, 6, 12, 17, 18]);
    assert_eq!(cells("own_row")[0], 7);
    assert_eq!(cells("own_open_fours"), [9, 12]);
    assert_eq!(cells("odd_depth")[..4], [7, 8, 9, 13]);
    assert!(cells("first_to_move").is_empty());
}

fn with_header_edit(bytes: &[u8], from: &str, to: &str) -> Vec<u8> {
    let length = u64::from_le_bytes(bytes[..8].try_into().unwrap()) as usize;
    let header = std::str::from_utf8(&bytes[8..8 + length]).unwrap().replace(from, to);
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &bytes[8 + length..]].concat()
}

#[test]
fn a_model_round_trips_and_a_bad_one_is_refused() {
    let mut rng = ChaCha8Rng::seed_from_u64(4);
    let mut model = random_model(Rules::CONNECT4, NetKind::Plain, 16, &mut rng);
    model.set_note("command", "by hand");
    let bytes = model.to_bytes();
    assert_eq!(Model::from_bytes(&bytes).unwrap(), model);
    assert!(model.check_plays("connect4:width=9".parse().unwrap()).is_ok());
    assert!(matches!(model.check_plays(Rules::GOMOKU), Err(ModelError::OtherGame { .. })));

    let error = |bytes: &[u8]| Model::from_bytes(bytes).unwrap_err().to_string();
    assert!(error(&bytes[..bytes.len() - 1]).contains("cut off"));
    assert!(error(&[]).contains("cut off"));
    assert!(error(&with_header_edit(&bytes, r#"version\":1"#, r#"version\":2"#)).contains("newer"));
    let absurd = with_header_edit(&bytes, r#"channels\":16"#, r#"channels\":16000000000"#);
    assert!(error(&absurd).contains("channels must be"));
    assert!(
        error(&[&bytes[..bytes.len() - 4], &f32::NAN.to_le_bytes()].concat()).contains("finite")
    );
    for _ in 0..2000 {
        let mut fuzzed = bytes.clone();
        fuzzed[rng.random_range(0..1500)] = b"0123456789,[]{}\"\xff"[rng.random_range(0..17)];
        if let Ok(read) = Model::from_bytes(&fuzzed) {
            assert!(
                read.architecture().parameter_count() <= model.architecture().parameter_count()
            );
        }
    }
}

#[test]
fn the_focus_of_an_empty_gomoku_board_is_its_centre() {
    let focus = planes::NAMES.iter().position(|&name| name == "focus").unwrap();
    for (game, centre) in [("gomoku", &[112][..]), ("gomoku:size=8", &[27, 28, 35, 36])] {
        let rules: Rules = game.parse().unwrap();
        let planar = planes::encode_planar(&Position::new(rules));
        let plane = planar.chunks(rules.cell_count()).nth(focus).unwrap();
        assert_eq!((0..plane.len()).filter(|&at| plane[at] == 1).collect::<Vec<_>>(), centre);
    }
}

#[test]
fn a_fresh_net_values_a_full_board() {
    let full = Position::from_notation(Rules::TICTACTOE, "b2a1c1a3a2c2b1b3c3").unwrap();
    for kind in [NetKind::Lines, NetKind::Plain] {
        let model = random_model(Rules::TICTACTOE, kind, 16, &mut ChaCha8Rng::seed_from_u64(1));
        let exact = FloatNet::new(&model).evaluate(&full, &[], &mut []);
        let rounded = Int8Net::new(&model).evaluate(&full, &[], &mut []);
        assert!((exact.value() - rounded.value()).abs() < 0.1, "{kind:?}");
    }
}
