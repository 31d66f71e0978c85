//! `cargo xtask`: everything between a fresh clone and a working program.

mod dist;
mod libtorch;
mod licences;
mod shell;
#[cfg(feature = "web")]
mod web;

use std::path::PathBuf;
use std::process::{ExitCode, exit};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use shell::{cargo, root, target};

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

/// Returns where libtorch is.
fn setup(sh: &Shell) -> Result<PathBuf> {
    let is_on_path = ["c++", "g++", "clang++"].iter().any(|name| which::which(name).is_ok());
    ensure!(
        is_on_path || std::env::var_os("CXX").is_some(),
        "a C++ compiler is needed. On Debian or Ubuntu: sudo apt install g++. \
         On Fedora: sudo dnf install gcc-c++. On macOS: xcode-select --install"
    );
    libtorch::provide(sh, &root())
}

fn demo(sh: &Shell) -> Result<()> {
    eprintln!("Building. The first build takes a few minutes.");
    cargo(sh, "build --release").run()?;
    let later_names = (2..).map(|number| format!("demo-{number}"));
    let names = std::iter::once("demo".to_owned()).chain(later_names);
    let out = names.map(|name| root().join("runs").join(name)).find(|folder| !folder.exists());
    let program = target().join("release/inarow");
    eprintln!("Learning Connect Four for a minute.");
    Ok(cmd!(sh, "{program} run connect4 --minutes 1 --out {out...}").quiet().run()?)
}

/// `site` and `npm` need crates that no other command should wait for. So this builds xtask with
/// them, and lets that do the work.
#[cfg(not(feature = "web"))]
fn with_web_feature(words: &[&str]) -> Result<()> {
    let here = Shell::new()?;
    let again = cargo(&here, "run --quiet --bin xtask --features xtask/web --manifest-path");
    let again = again.arg(root().join("Cargo.toml")).arg("--").args(words);
    // It tells of any failure itself.
    exit(std::process::Command::from(again).status()?.code().unwrap_or(1))
}

fn run(words: &[&str]) -> Result<()> {
    let sh = &Shell::new()?;
    sh.change_dir(root());
    match words {
        ["setup"] => println!("{}", setup(sh)?.display()),
        ["dist"] => dist::build(sh, &setup(sh)?)?,
        ["demo"] => setup(sh).and_then(|_| demo(sh))?,
        ["test", arguments @ ..] => {
            setup(sh)?;
            cargo(sh, "test --workspace").args(arguments).run()?;
        }
        #[cfg(feature = "web")]
        [command @ ("site" | "npm"), arguments @ ..] => web::run(sh, command, arguments)?,
        #[cfg(not(feature = "web"))]
        ["site" | "npm", ..] => with_web_feature(words)?,
        ["help" | "--help" | "-h"] => println!("{USAGE}"),
        _ => {
            eprintln!("{USAGE}");
            exit(2);
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let Err(cause) = run(&Vec::from_iter(words.iter().map(String::as_str))) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {cause:#}");
    ExitCode::FAILURE
}
