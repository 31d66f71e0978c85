//! Finds or installs the one libtorch that tch is built for, and links it into the clone.

use std::env::var_os;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::shell::{Result, run};

pub const VERSION: &str = "2.13.0";
/// `.cargo/config.toml` sets LIBTORCH to this.
const LINK: &str = ".libtorch";

fn version_at(prefix: &Path) -> Option<String> {
    let text =
        fs::read_to_string(prefix.join("share/cmake/Torch/TorchConfigVersion.cmake")).ok()?;
    Some(text.split_once("set(PACKAGE_VERSION \"")?.1.split(['"', '+']).next()?.to_owned())
}

fn is_right(prefix: &Path) -> bool {
    version_at(prefix).as_deref() == Some(VERSION)
}

fn on_path(names: &[&str]) -> Vec<PathBuf> {
    names.iter().filter_map(|name| which::which(name).ok()).collect()
}

/// The folder of this Python's `torch`, found without importing it.
fn torch_of(python: &Path) -> Option<PathBuf> {
    let script =
        "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])";
    let output = Command::new(python)
        .args(["-c", script])
        .output()
        .ok()
        .filter(|output| output.status.success())?;
    let package = PathBuf::from(String::from_utf8_lossy(&output.stdout).trim());
    // conda keeps the libraries at the top of its environment.
    let prefix = package.ancestors().take(5).find(|prefix| is_right(prefix))?;
    Some(prefix.to_owned())
}

fn cache() -> Result<PathBuf> {
    let set = |name| var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let base = set("XDG_CACHE_HOME")
        .or_else(|| set("LOCALAPPDATA"))
        .or_else(|| Some(std::env::home_dir()?.join(".cache")));
    Ok(base
        .ok_or("there is no home folder to install libtorch in; set XDG_CACHE_HOME")?
        .join("inarow"))
}

/// Runs `install` unless it has already finished for `folder`. Other clones wait their turn.
fn install_once(folder: &Path, install: impl FnOnce() -> Result<()>) -> Result<()> {
    let failed = |error: std::io::Error| format!("cannot write {}: {error}", folder.display());
    let lock = fs::create_dir_all(cache()?)
        .and_then(|()| fs::File::create(folder.with_file_name("lock")))
        .map_err(failed)?;
    lock.lock().map_err(failed)?;
    let finished = folder.join(".installed");
    if finished.exists() {
        return Ok(());
    } else if folder.exists() {
        fs::remove_dir_all(folder).map_err(failed)?;
    }
    install()?;
    fs::write(finished, "").map_err(failed)
}

fn by_conda(conda: Option<&PathBuf>) -> Result<PathBuf> {
    let folder = cache()?.join(format!("libtorch-{VERSION}"));
    install_once(&folder, || {
        let conda = conda.ok_or("micromamba, mamba and conda are not on the PATH")?;
        eprintln!(
            "Installing libtorch from conda-forge into {} (600 MB, once for each user).",
            folder.display()
        );
        let package = format!("libtorch={VERSION}=cpu_generic*");
        run(Command::new(conda)
            .args([
                "create",
                "--yes",
                "--quiet",
                "--override-channels",
                "-c",
                "conda-forge",
                &package,
                "-p",
            ])
            .arg(&folder))
    })?;
    Ok(if cfg!(windows) { folder.join("Library") } else { folder })
}

fn by_pip(python: Option<&PathBuf>) -> Result<PathBuf> {
    let folder = cache()?.join(format!("torch-{VERSION}"));
    let private = folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    install_once(&folder, || {
        let python = python.ok_or("Python is not on the PATH")?;
        eprintln!(
            "Installing PyTorch with pip into {}. On Linux that takes about 5 GB, as it includes CUDA; \
             with micromamba on the PATH, 600 MB would do.",
            folder.display()
        );
        run(Command::new(python).args(["-m", "venv"]).arg(&folder))
            .map_err(|cause| cause + "; on Debian or Ubuntu: sudo apt install python3-venv")?;
        run(Command::new(&private).args([
            "-m",
            "pip",
            "install",
            "--no-cache-dir",
            &format!("torch=={VERSION}"),
        ]))
    })?;
    torch_of(&private).ok_or_else(|| {
        format!("{} holds no PyTorch {VERSION}; remove it and try again", folder.display())
    })
}

fn find(link: &Path) -> Result<PathBuf> {
    if let Some(given) =
        var_os("LIBTORCH").map(PathBuf::from).filter(|given| !given.ends_with(LINK))
    {
        return match version_at(&given) {
            Some(version) if version == VERSION => Ok(given),
            Some(version) => Err(format!(
                "LIBTORCH names libtorch {version}, and {VERSION} is needed; unset it to have that installed"
            )),
            None => Err(format!(
                "LIBTORCH names {}, which holds no libtorch; unset it to have one installed",
                given.display()
            )),
        };
    }
    let pythons = on_path(&["python3", "python"]);
    if let Some(present) = is_right(link)
        .then(|| link.to_owned())
        .or_else(|| pythons.iter().find_map(|python| torch_of(python)))
    {
        return Ok(present);
    }
    by_conda(on_path(&["micromamba", "mamba", "conda"]).first()).or_else(|no_conda| {
        eprintln!("No libtorch from conda: {no_conda}.");
        by_pip(pythons.first()).map_err(|no_pip| {
            format!(
                "cannot install libtorch: {no_conda}, and {no_pip}. Install micromamba (see the Mamba project's \
                 installation guide) or Python (sudo apt install python3-venv), or set LIBTORCH to a libtorch {VERSION}"
            )
        })
    })
}

#[cfg(unix)]
fn make_link(target: &Path, link: &Path) -> Result<()> {
    let _ = fs::remove_file(link);
    std::os::unix::fs::symlink(target, link)
        .map_err(|error| format!("cannot write {}: {error}", link.display()))
}

/// A junction needs no special rights.
#[cfg(not(unix))]
fn make_link(target: &Path, link: &Path) -> Result<()> {
    let _ = fs::remove_dir(link);
    run(Command::new("cmd").args(["/C", "mklink", "/J"]).arg(link).arg(target))
}

/// Returns where libtorch is.
pub fn provide(root: &Path) -> Result<PathBuf> {
    let link = root.join(LINK);
    let prefix = find(&link)?
        .canonicalize()
        .map_err(|error| format!("cannot read libtorch's folder: {error}"))?;
    if link.canonicalize().ok().as_ref() != Some(&prefix) {
        make_link(&prefix, &link)?;
    }
    Ok(prefix)
}
