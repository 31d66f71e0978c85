use std::path::{Path, PathBuf};

use inarow_base::{Result, seed};
use inarow_data::records::{self, ForeignGame};
use inarow_data::{GameRecord, ShardReader, ShardWriter, openings, solved};
use inarow_game::{Outcome, Player, Position, Rules};
use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom};

fn random_game(rules: Rules, number: u64) -> Position {
    let (mut position, mut rng) = (Position::new(rules), seed::stream("game", &[number]));
    while let Some(cell) = position.legal_moves().choose(&mut rng) {
        position.play_unchecked(cell);
    }
    position
}

fn read_all(path: &Path, asked: Option<Rules>) -> Result<Vec<Result<ForeignGame>>> {
    let mut games = Vec::new();
    records::read_file(path, asked, |game| {
        games.push(game);
        Ok(())
    })?;
    Ok(games)
}

fn read_text(
    name: &str,
    content: impl AsRef<[u8]>,
    asked: Option<Rules>,
) -> Result<Vec<ForeignGame>> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    read_all(&folder.path().join(name), asked)?.into_iter().collect()
}

#[test]
fn the_encoding_that_an_sgf_names_counts_unless_the_file_is_utf8() {
    // The second byte of this name in Shift JIS is that of a backslash.
    let named = b"(;CA[Shift_JIS]PB[\x95\x5c];B[ee];W[ca])".as_slice();
    let converted = "(;CA[Shift_JIS]PB[表];B[ee];W[ca])".as_bytes();
    for bytes in [named, converted] {
        let game = read_text("a.sgf", bytes, None).unwrap().remove(0);
        assert_eq!((game.names[0].as_str(), game.moves.len()), ("表", 2));
    }
}

#[test]
fn sgf_and_psq_read_back() {
    for (number, game) in (0..).zip([
        "gomoku",
        "renju",
        "gomoku:size=20,rule=standard",
        "connect4",
        "mnk:width=6,height=4,k=4",
    ]) {
        let game = ForeignGame::new(
            &random_game(game.parse().unwrap(), number),
            None,
            ["a]\\(;".into(), "Zoë".into()],
        );
        assert_eq!(
            read_text("a.sgf", records::to_sgf(&game), None).unwrap(),
            std::slice::from_ref(&game)
        );
        let folder = tempfile::tempdir().unwrap();
        records::write_psq(folder.path(), 0, &game).unwrap();
        let path = folder.path().read_dir().unwrap().next().unwrap().unwrap().path();
        assert_eq!(read_all(&path, None).unwrap().remove(0).unwrap(), game);
    }
}

#[test]
fn every_format_puts_the_top_left_at_a15() {
    let files = [
        ("a.SGF", "\u{feff}(;GM[1]SZ[15]C[a \\] b]\r\n;B[aa](;W[bc])(;W[cc]))"),
        ("a.psq", "Piskvorky 15x15, 11:11, 0\r\n1,1,0\r\n\r\n2,3,5\r\n-1\r\n"),
        ("a.rec", "one\rtwo\r0,0,0\r1,2,7\r"),
        ("a.csv", "Our games\n\nNo;MOVES\n1;A15 B13\n"),
    ];
    for (name, content) in files {
        assert_eq!(
            Rules::GOMOKU
                .notation(&read_text(name, content, Some(Rules::GOMOKU)).unwrap()[0].moves),
            "a15b13",
            "{name}"
        );
    }
    let list =
        openings::parse("-7,-7, -6,-5\n# a note\nA15B13\n", Path::new("list"), Rules::GOMOKU)
            .unwrap();
    assert_eq!(openings::format(&list, Rules::GOMOKU), "a15b13\na15b13\n");
}

#[test]
fn faults_name_their_line() {
    let deep = format!("(;SZ[15]\n{}", "(;".repeat(100_000));
    for (name, content, cause) in [
        ("a.sgf", deep.as_str(), "limit of 1000"),
        ("a.sgf", "(;SZ[15];B[aa]\n;W[aa])", "taken"),
        ("a.psq", "Piskvorky 15x15, 11:11, 0\n16,1,0\n", "off the 15x15 board"),
        ("a.csv", "moves,result\nh8,2-1\n", "unknown result"),
    ] {
        let message = read_text(name, content, Some(Rules::GOMOKU)).unwrap_err().to_string();
        assert!(message.contains("line 2") && message.contains(cause), "{message}");
    }
    let message = openings::parse("44\n1212121\n", Path::new("list"), Rules::CONNECT4)
        .unwrap_err()
        .to_string();
    assert!(message.contains("line 2") && message.contains("already decided"), "{message}");
}

#[test]
fn the_renju_set_is_every_third_move_near_the_centre() {
    let key = |position: &Position| position.canonical_hash().0;
    let set = openings::read(Path::new(openings::RENJU_SET), Rules::RENJU).unwrap();
    let mut found: Vec<_> =
        set.iter().map(|moves| key(&Position::from_moves(Rules::RENJU, moves).unwrap())).collect();
    let thirds = ('f'..='j').flat_map(|x| {
        (6..=10).flat_map(move |y| ["h9", "i9"].map(|second| format!("h8{second}{x}{y}")))
    });
    let mut wanted: Vec<_> = thirds
        .filter_map(|moves| Position::from_notation(Rules::RENJU, &moves).ok())
        .map(|p| key(&p))
        .collect();
    found.sort();
    wanted.sort();
    wanted.dedup();
    assert_eq!((found.len(), found), (26, wanted));
}

#[test]
fn damaged_shards_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.jsonl.zst");
    let games: Vec<_> = (0..20)
        .map(|n| GameRecord::from_moves(&random_game(Rules::CONNECT4, n), 2, Outcome::Draw, ""))
        .collect();
    let mut writer = ShardWriter::create(&path).unwrap();
    games.iter().for_each(|game| writer.push(game).unwrap());
    writer.publish().unwrap();
    let whole = std::fs::read(&path).unwrap();
    let read = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        ShardReader::open(&path)?.collect::<Result<Vec<_>>>()
    };
    assert_eq!(read(&whole).unwrap(), games);
    for at in 0..whole.len() {
        assert!(read(&whole[..at]).unwrap_err().to_string().contains("a.jsonl.zst"));
        let mut flipped = whole.clone();
        flipped[at] ^= 4;
        assert!(read(&flipped).map_or(true, |read| read == games), "byte {at}");
    }
    let newer =
        String::from_utf8(games[0].to_json()).unwrap().replace("\"version\":1", "\"version\":2");
    for (text, cause) in [
        (newer, "upgrade inarow"),
        ("x".repeat(5 << 20), "limit of 4 MB"),
        (String::new(), "empty"),
    ] {
        let message = read(&zstd::encode_all(text.as_bytes(), 1).unwrap()).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

/// Whatever a reader makes of a mangled file, it does not panic, and what it returns is legal.
#[test]
fn mangled_files_are_refused_or_legal() {
    let end = random_game("renju:size=7".parse().unwrap(), 1);
    let (rules, sgf) =
        (end.rules(), records::to_sgf(&ForeignGame::new(&end, None, Default::default())));
    let line =
        String::from_utf8(GameRecord::from_moves(&end, end.ply() - 3, Outcome::Draw, "").to_json())
            .unwrap();
    let samples = [
        ("a.sgf", sgf.as_str()),
        ("a.sgf", "(;SZ[7:7]AB[aa][bb]AW[cc]QPR[dd,ee];W[]C[opening move])"),
        ("a.psq", "Piskvorky 7x7, 11:11, 1\n1,1,0\n2,2,3\na\nb\n-1\n1,Renju\n"),
        ("a.rec", "a\nb\n0,0,1\n3,3,1\n"),
        ("a.csv", "moves,result,start,game\na1b2,1-0,1,renju:size=7\n"),
        ("list", "0,0, 1,-1, 2,2\na1b2\n"),
        ("solved", "moves,c1,c2,c3\n12,1,0,-1\n"),
        ("line", line.as_str()),
    ];
    let pieces = [
        "",
        "[",
        "]",
        "(",
        ")",
        ";",
        ",",
        "\\",
        "\n",
        "\"",
        "-",
        "0",
        "9",
        "99999999999999999999",
        "-32768",
        "é",
        "\0",
        "zz",
        ":",
    ];
    let (mut rng, mut accepted) = (seed::stream("fuzz", &[]), 0);
    for _ in 0..12_000 {
        let (name, sample) = samples.choose(&mut rng).unwrap();
        let mut bytes = sample.as_bytes().to_vec();
        for _ in 0..rng.random_range(1..4) {
            let at = rng.random_range(0..=bytes.len());
            bytes.splice(
                at..bytes.len().min(at + rng.random_range(0..3)),
                pieces.choose(&mut rng).unwrap().bytes(),
            );
        }
        let small = "mnk:size=3,k=3,gravity=true".parse().unwrap();
        let games: Vec<_> = match *name {
            "list" => openings::parse(&String::from_utf8_lossy(&bytes), Path::new(name), rules)
                .into_iter()
                .flatten()
                .map(|moves| (rules, moves))
                .collect(),
            "solved" => solved::read(std::io::Cursor::new(bytes), Path::new(name), small)
                .into_iter()
                .flatten()
                .map(|row| (small, row.moves))
                .collect(),
            "line" => GameRecord::from_json(&bytes)
                .into_iter()
                .map(|game| (game.rules, game.moves))
                .collect(),
            _ => read_text(name, bytes, rng.random_bool(0.5).then_some(rules))
                .into_iter()
                .flatten()
                .map(|game| (game.rules, game.moves))
                .collect(),
        };
        accepted += games.len();
        games.iter().for_each(|(rules, moves)| drop(Position::from_moves(*rules, moves).unwrap()));
    }
    assert!(accepted > 1000, "{accepted}");
}

fn reference(folder: &str) -> Vec<PathBuf> {
    inarow_data::store::files::list(
        &Path::new(&std::env::var_os("INAROW_REFERENCE_DATA").unwrap()).join(folder),
    )
    .unwrap()
}

#[test]
#[ignore = "needs INAROW_REFERENCE_DATA"]
fn other_programs_records_read() {
    for path in reference("records") {
        let games = read_all(&path, None).unwrap();
        assert!(games.iter().any(Result::is_ok), "{path:?}: {games:?}");
        for game in games.iter().flatten().filter(|_| path.extension().unwrap() != "sgf") {
            assert_eq!(game.reason, "line", "{path:?}");
            let stem = path.file_stem().unwrap().to_str().unwrap();
            let named_winner = ["_1", "_2"].iter().position(|code| stem.ends_with(code));
            assert!(
                named_winner
                    .is_none_or(|side| game.outcome == Some(Outcome::Win(Player::BOTH[side]))),
                "{path:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs INAROW_REFERENCE_DATA"]
fn other_programs_openings_read() {
    for path in reference("openings") {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let game = [("renju", "renju"), ("standard", "gomoku:rule=standard")]
            .into_iter()
            .find(|(word, _)| name.contains(word));
        let list =
            openings::read(&path, game.map_or("gomoku:size=20", |game| game.1).parse().unwrap())
                .unwrap();
        let text = std::fs::read_to_string(&path).unwrap();
        assert_eq!(
            list.len(),
            text.lines().filter(|line| !line.trim().is_empty()).count(),
            "{name}"
        );
    }
}
