//! Archives for Linux that run wherever they are unpacked.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::licences;
use crate::shell::{cargo, root, target};

const PROGRAMS: [&str; 2] = ["inarow", "pbrain-inarow"];
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/inarow"),
    ("zsh", "share/zsh/site-functions/_inarow"),
    ("fish", "share/fish/vendor_completions.d/inarow.fish"),
];

/// Copies a program or library without the building machine's `paths`. Rust's messages, C++'s
/// assertions and conda's installer all leave some. Each is overwritten in place by as many bytes.
fn copy_without(sh: &Shell, paths: &[PathBuf], from: &Path, to: &Path) -> Result<()> {
    let mut bytes = sh.read_binary_file(from)?;
    let mut overwrite = |old: String, new: String| {
        let places: Vec<_> = memchr::memmem::find_iter(&bytes, &old).collect();
        places.into_iter().for_each(|at| bytes[at..at + new.len()].copy_from_slice(new.as_bytes()));
    };
    for path in paths.iter().map(|path| path.display().to_string()) {
        // Ends the search path for libraries after its relative entry.
        overwrite(format!("inarow:{path}/lib\0"), format!("inarow{}", "\0".repeat(path.len() + 5)));
        // Nobody can put a file beneath /dev/null.
        let blank: String =
            "/dev/null".chars().chain(std::iter::repeat('/')).take(path.len()).collect();
        overwrite(format!("{path}/"), blank.clone());
        overwrite(format!("{path}\0"), blank);
    }
    sh.write_file(to, bytes)?;
    Ok(fs::set_permissions(to, from.metadata()?.permissions())?)
}

/// The longest come first, as they may begin with the others.
fn paths_of_this_machine(sh: &Shell, libtorch: Option<&Path>) -> Result<Vec<PathBuf>> {
    let mut paths = vec![target(), root(), cmd!(sh, "rustc --print sysroot").read()?.into()];
    paths.extend(libtorch.map(Path::to_owned));
    paths.extend(std::env::var_os("CARGO_HOME").map(PathBuf::from));
    paths.extend(std::env::home_dir());
    paths.retain(|path| path.parent().is_some());
    paths.sort_by_key(|path| std::cmp::Reverse(path.as_os_str().len()));
    Ok(paths)
}

/// The libraries under `prefix` that `program` loads, by the names it knows them by.
fn libraries(sh: &Shell, program: &Path, prefix: &Path) -> Result<BTreeSet<PathBuf>> {
    let listed = cmd!(sh, "ldd {program}").read()?;
    let path_in = |line: &str| Some(PathBuf::from(line.split_once(" => ")?.1.rsplit_once(" (")?.0));
    Ok(listed.lines().filter_map(path_in).filter(|path| path.starts_with(prefix)).collect())
}

/// ldd lists a file once, though it may be loaded by several names, as BLAS and LAPACK are.
fn other_names(library: &Path) -> Vec<OsString> {
    let neighbours = fs::read_dir(library.with_file_name("")).into_iter().flatten().flatten();
    let same =
        neighbours.filter(|entry| entry.path().canonicalize().ok() == library.canonicalize().ok());
    same.map(|entry| entry.file_name())
        .filter(|name| Some(name.as_os_str()) != library.file_name())
        .collect()
}

fn add_manuals(sh: &Shell, folder: &Path) -> Result<()> {
    let share = sh.create_dir(folder.join("share/doc/inarow"))?;
    cmd!(sh, "cp -R README.md LICENSE docs configs {share}").quiet().run()?;
    sh.write_file(
        share.join("LICENSES-crates.txt"),
        licences::of_crates(sh, "inarow", "host-tuple")?,
    )?;
    let inarow = folder.join("bin/inarow");
    for (shell, place) in COMPLETIONS {
        let script = cmd!(sh, "{inarow} completions {shell}").env_clear().read()?;
        sh.write_file(folder.join(place), script + "\n")?;
    }
    Ok(cmd!(sh, "{inarow} man --out {folder}/share/man/man1").env_clear().quiet().run()?)
}

/// With `libtorch`, the archive can train.
fn archive(sh: &Shell, name: &str, libtorch: Option<&Path>) -> Result<()> {
    let features = libtorch.is_none().then_some("--no-default-features");
    cargo(sh, "build --release --locked --workspace --bins").args(features).run()?;
    let dist = target().join("dist");
    let built = target().join("release");
    let folder = dist.join(name);
    sh.remove_path(&folder)?;
    let paths = paths_of_this_machine(sh, libtorch)?;
    for program in PROGRAMS {
        let copy = folder.join("bin").join(program);
        copy_without(sh, &paths, &built.join(program), &copy)?;
        cmd!(sh, "strip {copy}").quiet().run()?;
    }
    if let Some(prefix) = libtorch {
        let libraries = libraries(sh, &built.join("inarow"), prefix)?;
        let place = folder.join("lib/inarow");
        for library in &libraries {
            let name = library.file_name().unwrap_or_default();
            copy_without(sh, &paths, library, &place.join(name))?;
            for other in other_names(library) {
                cmd!(sh, "ln -s {name} {place}/{other}").quiet().run()?;
            }
        }
        let licences = licences::of_libraries(prefix, &libraries)?;
        sh.write_file(folder.join("share/doc/inarow/LICENSES-libraries.txt"), licences)?;
    }
    add_manuals(sh, &folder)?;
    let file = dist.join(format!("{name}.tar.gz"));
    let tar = cmd!(
        sh,
        "tar --sort=name --owner=0 --group=0 --numeric-owner -czf {file} -C {dist} {name}"
    );
    tar.quiet().run()?;
    println!("{}", file.display());
    Ok(sh.remove_path(folder)?)
}

pub fn build(sh: &Shell, libtorch: &Path) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "archives are made on Linux only; use `cargo install`");
    ensure!(
        libtorch.join("conda-meta").is_dir(),
        "an archive needs conda-forge's libtorch, whose libraries and licences are listed; \
         put micromamba on the PATH, unset LIBTORCH, remove .libtorch and try again"
    );
    let ending = format!("{}-{}-linux", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    // The full build comes last, so that it is the one left in the target folder.
    archive(sh, &format!("inarow-small-{ending}"), None)?;
    archive(sh, &format!("inarow-{ending}"), Some(libtorch))
}
