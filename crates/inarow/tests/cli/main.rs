//! The `inarow` command, as users run it.

mod accuracy;
mod analysis;
#[cfg(feature = "torch")]
mod cluster;
mod datasets;
mod inputs;
#[cfg(feature = "torch")]
mod kills;
mod layers;
#[cfg(feature = "torch")]
mod learning;
#[cfg(feature = "torch")]
mod library;
mod playing;
mod real_play;
mod relabelling;
mod results;
mod rooms;
mod server;
mod stored;
#[cfg(feature = "torch")]
mod sweeps;
mod tournaments;
#[cfg(feature = "torch")]
mod training;
mod tuning;

use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

/// A scratch folder to run commands in.
struct Sandbox(tempfile::TempDir);

impl Sandbox {
    fn new() -> Sandbox {
        Sandbox(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_inarow"));
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path());
        command
    }

    /// Its standard output.
    #[track_caller]
    fn run(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        assert!(status.success(), "{line}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    #[track_caller]
    fn refuses(&self, line: &str, code: i32, cause: &str) {
        let output = self.command(line).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "{line}: {message}");
        assert!(message.contains(cause) && !message.contains("panicked"), "{line}: {message}");
    }

    /// Every line of every shard under a folder, sorted.
    fn games(&self, folder: &str) -> Vec<String> {
        let dataset = inarow::data::Dataset::open(&[self.path(folder)]).unwrap();
        let text = |shard| {
            String::from_utf8(zstd::decode_all(std::fs::File::open(shard).unwrap()).unwrap())
                .unwrap()
        };
        let mut lines: Vec<_> = dataset
            .shards()
            .iter()
            .map(text)
            .collect::<String>()
            .lines()
            .map(String::from)
            .collect();
        lines.sort();
        lines
    }
}

/// Each game of tic-tac-toe as far as it was given. A new search may play on otherwise.
fn starts_of(games: &[String]) -> Vec<String> {
    let start_of = |line: &String| {
        let game = json_of(line);
        game["moves"].as_str().unwrap()[..2 * game["start"].as_u64().unwrap() as usize].to_owned()
    };
    games.iter().map(start_of).collect()
}

/// A column of a CSV that holds no quotes.
fn column<'a>(csv: &'a str, name: &str) -> Vec<&'a str> {
    let at = csv.lines().next().unwrap().split(',').position(|known| known == name).unwrap();
    csv.lines().skip(1).map(|line| line.split(',').nth(at).unwrap()).collect()
}

fn numbers(csv: &str, name: &str) -> Vec<f64> {
    column(csv, name).iter().map(|cell| cell.parse().unwrap()).collect()
}

fn json_of(text: &str) -> serde_json::Value {
    serde_json::from_str(text).unwrap()
}

fn last_number(csv: &str, name: &str) -> f64 {
    column(csv, name).last().unwrap().parse().unwrap()
}

/// For what another process does in its own time.
#[track_caller]
fn wait_for_some<T>(most_seconds: u64, look: impl Fn() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(most_seconds);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "it did not come in {most_seconds} s");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
fn wait_for(most_seconds: u64, condition: impl Fn() -> bool) {
    wait_for_some(most_seconds, || condition().then_some(()));
}
