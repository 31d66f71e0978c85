//! Archives for Linux that run wherever they are unpacked.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::licences;
use crate::shell::{Result, cargo, copy, output_of, read, root, run, target, write};

const PROGRAMS: [&str; 2] = ["inarow", "pbrain-inarow"];
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/inarow"),
    ("zsh", "share/zsh/site-functions/_inarow"),
    ("fish", "share/fish/vendor_completions.d/inarow.fish"),
];

/// Copies a program or library without the building machine's `paths`. Rust's messages, C++'s
/// assertions and conda's installer all leave some. Each is overwritten in place by as many bytes.
fn copy_without(paths: &[PathBuf], from: &Path, to: &Path) -> Result<()> {
    copy(from, to)?;
    let mut bytes = read(to)?;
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
    write(to, bytes)
}

/// The libraries under `prefix` that `program` loads, by the names it knows them by.
fn libraries(program: &Path, prefix: &Path) -> Result<BTreeSet<PathBuf>> {
    let listed = output_of(Command::new("ldd").arg(program))?;
    let paths = listed
        .lines()
        .filter_map(|line| Some(PathBuf::from(line.split_once(" => ")?.1.rsplit_once(" (")?.0)));
    Ok(paths.filter(|path| path.starts_with(prefix)).collect())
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

/// With `libtorch`, the archive can train.
fn archive(name: &str, libtorch: Option<&Path>) -> Result<()> {
    let features = if libtorch.is_some() { &[][..] } else { &["--no-default-features"] };
    run(cargo(&["build", "--release", "--locked", "--workspace", "--bins"]).args(features))?;
    let dist = target().join("dist");
    let built = target().join("release");
    let folder = dist.join(name);
    let _ = fs::remove_dir_all(&folder);
    let cargo_home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    let sysroot =
        PathBuf::from(output_of(Command::new("rustc").args(["--print", "sysroot"]))?.trim());
    let mut paths: Vec<_> = [
        libtorch.map(Path::to_owned),
        Some(target()),
        Some(root()),
        cargo_home,
        Some(sysroot),
        std::env::home_dir(),
    ]
    .into_iter()
    .flatten()
    .collect();
    paths.retain(|path| path.parent().is_some());
    paths.sort_by_key(|path| std::cmp::Reverse(path.as_os_str().len()));

    for program in PROGRAMS {
        copy_without(&paths, &built.join(program), &folder.join("bin").join(program))?;
        run(Command::new("strip").arg(folder.join("bin").join(program)))?;
    }
    let inarow = folder.join("bin/inarow");
    let share = folder.join("share/doc/inarow");
    if let Some(prefix) = libtorch {
        let libraries = libraries(&built.join("inarow"), prefix)?;
        for library in &libraries {
            let name = library.file_name().unwrap_or_default();
            let place = folder.join("lib/inarow");
            copy_without(&paths, library, &place.join(name))?;
            for other in other_names(library) {
                run(Command::new("ln").arg("-s").arg(name).arg(place.join(other)))?;
            }
        }
        write(&share.join("LICENSES-libraries.txt"), licences::of_libraries(prefix, &libraries)?)?;
    }
    write(&share.join("LICENSES-crates.txt"), licences::of_crates("inarow", "host-tuple")?)?;
    let documents = output_of(
        Command::new("find")
            .args(["README.md", "LICENSE", "docs", "configs", "-type", "f"])
            .current_dir(root()),
    )?;
    documents.lines().try_for_each(|path| copy(&root().join(path), &share.join(path)))?;
    for (shell, place) in COMPLETIONS {
        write(
            &folder.join(place),
            output_of(Command::new(&inarow).env_clear().args(["completions", shell]))?,
        )?;
    }
    run(Command::new(&inarow)
        .env_clear()
        .args(["man", "--out"])
        .arg(folder.join("share/man/man1")))?;

    let file = format!("{name}.tar.gz");
    run(Command::new("tar")
        .args(["--sort=name", "--owner=0", "--group=0", "--numeric-owner", "-czf", &file, name])
        .current_dir(&dist))?;
    println!("{}", dist.join(file).display());
    fs::remove_dir_all(&folder)
        .map_err(|error| format!("cannot remove {}: {error}", folder.display()))
}

pub fn build(libtorch: &Path) -> Result<()> {
    if !cfg!(target_os = "linux") {
        return Err("archives are made on Linux only; elsewhere use `cargo install`".to_owned());
    } else if !libtorch.join("conda-meta").is_dir() {
        return Err(
            "an archive needs conda-forge's libtorch, whose libraries and licences are listed; \
                    put micromamba on the PATH, unset LIBTORCH, remove .libtorch and try again"
                .to_owned(),
        );
    }
    let ending = format!("{}-{}-linux", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    // The full build comes last, so that it is the one left in the target folder.
    archive(&format!("inarow-small-{ending}"), None)?;
    archive(&format!("inarow-{ending}"), Some(libtorch))
}
