use inarow_game::{Position, Rules};
use inarow_net::{Architecture, CpuPath, FloatNet, Int8Net, Model, ModelError, Network, planes};
use rand::{Rng, SeedableRng, seq::IteratorRandom};
use rand_chacha::ChaCha8Rng;

fn random_model(rules: Rules, channels: usize, rng: &mut ChaCha8Rng) -> Model {
    let mut net = Architecture::default();
    (net.blocks, net.channels) = (2, channels);
    Model::from_fn(rules, net, |spec, _| {
        rng.random_range(-1.5..1.5) / ((spec.size() / spec.shape[0]).max(100) as f32).sqrt()
    })
    .unwrap()
}

fn outputs(net: &mut dyn Network, position: &Position) -> Vec<f32> {
    let moves: Vec<_> = position.legal_moves().collect();
    let mut logits = vec![0.0; moves.len()];
    let wdl = net.evaluate(position, &moves, &mut logits);
    [&logits[..], &wdl.0].concat()
}

#[test]
fn all_cpu_paths_give_the_same_bits_close_to_floats() {
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    for channels in [16, 32, 48, 64] {
        let model = random_model(Rules::GOMOKU, channels, &mut rng);
        let mut nets: Vec<_> =
            CpuPath::available().into_iter().map(|path| Int8Net::with_path(&model, path)).collect();
        for width in 3..=22 {
            let rules = format!("gomoku:width={width},height={}", 5 + width % 3).parse().unwrap();
            let mut position = Position::new(rules);
            for _ in 0..8 {
                position.play(position.legal_moves().choose(&mut rng).unwrap()).unwrap();
            }
            let answers: Vec<_> = nets.iter_mut().map(|net| outputs(net, &position)).collect();
            assert!(answers.iter().all(|answer| answer == &answers[0]), "{position:?}");
            let exact = outputs(&mut FloatNet::new(&model), &position);
            let size = exact.iter().fold(1.0f32, |top, x| top.max(x.abs()));
            for (found, exact) in answers[0].iter().zip(exact) {
                assert!((found - exact).abs() < 0.05 * size, "{found} for {exact} in {position:?}");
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
    let mut model = random_model(Rules::CONNECT4, 16, &mut rng);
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
