//! `cargo xtask`: everything between a fresh clone and a working program.

mod dist;
mod libtorch;
mod licences;
mod shell;
#[cfg(feature = "web")]
mod site;
#[cfg(feature = "web")]
mod wasm;
mod web;

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use shell::{Result, cargo, root, run, target};

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  setup        Find or install libtorch, and print its folder; after it, `cargo build --release` works
  demo         Set up, build, and learn Connect Four for a minute
  test [ARGS]  Set up, and run the tests; ARGS go to `cargo test`
  dist         Set up, and pack a full and a small archive into target/dist
  site --out DIR [--model FILE]...
               Write the page as a static site, with the engine as WebAssembly and any models of your own
  npm --out DIR
               Write that engine as an npm package";

const PURE_CRATES: [&str; 5] = ["game", "base", "search", "net", "engines"];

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
        [command @ ("site" | "npm"), ref rest @ ..] => web::run(command, rest),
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
