//! `cargo xtask`: everything between a fresh clone and a working program.

mod dist;
mod libtorch;
mod licences;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

type Result<T> = std::result::Result<T, String>;

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  setup        Find or install libtorch, and print its folder; after it, `cargo build --release` works
  demo         Set up, build, and learn Connect Four for a minute
  test [ARGS]  Set up, and run the tests; ARGS go to `cargo test`
  dist         Set up, and pack a full and a small archive into target/dist";

const PURE_CRATES: [&str; 4] = ["game", "search", "net", "engines"];

fn root() -> PathBuf {
    // Cargo sets this when it runs us, so a clone may move after it has been built.
    let manifest =
        std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    Path::new(&manifest).ancestors().nth(2).unwrap_or(Path::new(".")).to_owned()
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    match command.status().map_err(|error| format!("cannot run {program}: {error}"))? {
        status if status.success() => Ok(()),
        status => Err(format!("{program} failed ({status})")),
    }
}

fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    match command.output().map_err(|error| format!("cannot run {program}: {error}"))? {
        output if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        }
        output => {
            Err(format!("{program} failed: {}", String::from_utf8_lossy(&output.stderr).trim()))
        }
    }
}

/// Makes the folder for `path`, and then has `fill` write it.
fn create(path: &Path, fill: impl FnOnce() -> std::io::Result<()>) -> Result<()> {
    let made = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| fill());
    made.map_err(|error| format!("cannot write {}: {error}", path.display()))
}

fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    create(path, || std::fs::write(path, bytes))
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    create(to, || std::fs::copy(from, to).map(drop))
}

fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    // Build scripts watch the variables that cargo set for us, and would run again without them.
    let is_ours =
        |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| is_ours(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    command.current_dir(root()).args(arguments);
    command
}

/// Returns where libtorch is.
fn setup() -> Result<PathBuf> {
    let has_compiler = std::env::var_os("CXX").is_some()
        || ["c++", "g++", "clang++"].iter().any(|name| which::which(name).is_ok());
    if !has_compiler && !cfg!(windows) {
        return Err("a C++ compiler is needed. On Debian or Ubuntu: sudo apt install g++. \
                    On Fedora: sudo dnf install gcc-c++. On macOS: xcode-select --install"
            .to_owned());
    }
    libtorch::provide(&root())
}

fn demo() -> Result<()> {
    eprintln!("Building. The first build takes a few minutes.");
    run(&mut cargo(&["build", "--release"]))?;
    let mut folders = (1..).map(|n| {
        root().join("runs").join(if n == 1 { "demo".to_owned() } else { format!("demo-{n}") })
    });
    let out = folders.find(|folder| !folder.exists()).unwrap_or_default();
    let program = target().join("release/inarow");
    eprintln!("Learning Connect Four for a minute.");
    run(Command::new(program).args(["run", "connect4", "--minutes", "1", "--out"]).arg(out))
}

/// Without arguments, the pure crates are then tested again with overflow checks.
fn test(arguments: &[&str]) -> Result<()> {
    run(cargo(&["test", "--release", "--workspace"]).args(arguments))?;
    if !arguments.is_empty() {
        return Ok(());
    }
    let packages = PURE_CRATES.map(|name| format!("--package=inarow-{name}"));
    run(cargo(&["test", "--profile", "checked", "--tests"]).args(packages))
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let result = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["setup"] => setup().map(|prefix| println!("{}", prefix.display())),
        ["dist"] => setup().and_then(|prefix| dist::build(&prefix)),
        ["demo"] => setup().and_then(|_| demo()),
        ["test", ref rest @ ..] => setup().and_then(|_| test(rest)),
        ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    result.map_or_else(
        |cause| {
            eprintln!("error: {cause}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
