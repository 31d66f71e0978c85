use std::io::Cursor;
use std::path::Path;

use inarow_base::settings::{Layers, within};
use inarow_base::text::table::{Table, TableReader, text_cell};
use inarow_base::{Result, seed};
use inarow_data::store::{Lock, check_unchanged, files, read};
use rand::Rng;

fn rows(bytes: &[u8]) -> Result<Vec<(u64, String, String)>> {
    let mut reader =
        TableReader::new(Cursor::new(bytes.to_vec()), Path::new("t.csv"), &["a", "b"])?;
    let [a, b] = reader.columns(["a", "b"]);
    let mut rows = Vec::new();
    while let Some(row) = reader.next_row()? {
        rows.push((row.line(), row.get(a).to_owned(), row.get(b).to_owned()));
    }
    Ok(rows)
}

#[test]
fn csv_reads_alike_however_it_was_saved() {
    let utf16: Vec<u8> =
        "\u{feff}a\tb\r\né\t2\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved: [(&[u8], u64); 9] = [
        ("a,b\né,2".as_bytes(), 2),
        ("\u{feff}A;B\r\né;2\r\n".as_bytes(), 2),
        (b"b, a\r2, \xe9\r", 2),
        (&utf16, 2),
        ("My results,\n\na,b,\n\n,,\n\né,2,\n\n".as_bytes(), 7),
        ("sep=;\n\"a\";\"b\"\n\"é\";\"2\"\n".as_bytes(), 3),
        ("a,b\na,b\né,2\n".as_bytes(), 3),
        ("```csv\na,b\né,2\n```\n".as_bytes(), 3),
        ("id,a,b\n1,é,2\nTotal,,2\n".as_bytes(), 2),
    ];
    for (bytes, line) in saved {
        assert_eq!(rows(bytes).unwrap(), [(line, "é".into(), "2".into())], "{bytes:?}");
    }
}

#[test]
fn csv_faults_name_the_place() {
    let error = |bytes: &[u8]| rows(bytes).unwrap_err().to_string();
    assert_eq!(error(b""), "t.csv: no header row naming a, b; the file is empty");
    assert!(error(b"a,b\n1,2\n1,2,3\n").starts_with("t.csv, line 3: more cells"));
    assert!(error(b"a,b,A\n").contains("two columns"));
    assert!(error(&[b"a,b\n", &[b'x'; 2 << 20][..]].concat()).contains("limit of 1 MB"));
}

#[test]
fn formulas_stay_text_and_read_back() {
    for name in ["=cmd()", "'=x", "-1", "'plain", "a,\"b\""] {
        let mut table = Table::new(["a", "b"]);
        table.push([text_cell(name), "x".into()]);
        assert!(!table.csv().contains("\n=") && !table.csv().contains("\n-"));
        assert_eq!(rows(table.csv().as_bytes()).unwrap()[0].1, name);
    }
}

#[derive(serde::Serialize, serde::Deserialize, Debug, PartialEq, Default)]
struct Settings {
    name: String,
    train: Train,
}

#[derive(serde::Serialize, serde::Deserialize, Debug, PartialEq, Default)]
struct Train {
    rate: f64,
    steps: u32,
}

fn layers() -> Layers<Settings> {
    Layers::new(&Settings::default(), |s| within("rate", s.train.rate, 0.0..=1.0)).unwrap()
}

#[test]
fn toml_reads_alike_however_it_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("c.toml");
    files::publish(&path, "\u{feff}\r\n[Train]\r\nRATE = 1\r\n\r\nsteps = 1e3\r\n").unwrap();
    let mut layers = layers();
    layers.add_entries(read::toml(&path).unwrap(), &path).unwrap();
    layers.add_override("name=12").unwrap();
    let expected = Settings { name: "12".into(), train: Train { rate: 1.0, steps: 1000 } };
    assert_eq!(layers.finish().unwrap(), expected);
    let changed = check_unchanged(Path::new("d"), &Settings::default(), &expected).unwrap_err();
    assert!(changed.to_string().contains("train.steps was 0, now 1000"));
}

#[test]
fn toml_faults_name_the_line() {
    for (text, expected) in [
        ("\n[train]\nrat = 1", "line 3: unknown key \"train.rat\"; did you mean \"train.rate\""),
        ("steps = 1", "did you mean \"train.steps\""),
        ("[train]\nrate = 2", "line 2: train.rate = 2: rate must be from 0 to 1"),
        ("[train]\nrate = nan", "line 2"),
        ("[train]\nsteps = -1", "line 2"),
        ("[train]\nrate = \"x\"", "line 2: train.rate must be a number"),
        ("name = 'a'\nname = 'b'", "line 2: duplicate key"),
        ("name = 'a'\nNAME = 'b'", "line 2: name is given twice"),
    ] {
        let message = layers().add_text(text, Path::new("c.toml")).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn fuzzed_text_is_read_or_refused_by_name() {
    let pieces =
        ["a", "b", ",", ";", "\"", "\n", "\r", "=", "[", "]", ".", "train", "rate", "1", "é", "'"];
    let mut rng = seed::stream("fuzz", &[]);
    for _ in 0..5000 {
        let text: String =
            (0..rng.random_range(0..14)).map(|_| pieces[rng.random_range(0..16)]).collect();
        let results = [
            rows(format!("a,b\n{text}").as_bytes()).err(),
            layers().add_text(&text, Path::new("t.toml")).err(),
        ];
        assert!(
            results.iter().flatten().all(|error| error.to_string().starts_with("t.")),
            "{text:?}"
        );
    }
}

#[test]
fn a_lock_has_one_holder_and_a_dropped_draft_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let (lock, path) = (folder.path().join(".lock"), folder.path().join("f"));
    let held = Lock::take(&lock, &path).unwrap();
    assert!(Lock::take(&lock, &path).err().unwrap().to_string().contains("in use"));
    drop(held);
    assert!(Lock::take(&lock, &path).is_ok());
    files::publish(&path, "old").unwrap();
    drop(files::Draft::create(&path).unwrap());
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
}
