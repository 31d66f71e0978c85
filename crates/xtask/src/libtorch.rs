//! Finds or installs the one libtorch that tch is built for, and links it into the clone.

use std::env::var_os;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use xshell::{Shell, cmd};

const VERSION: &str = "2.13.0";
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
fn torch_of(sh: &Shell, python: &Path) -> Option<PathBuf> {
    let script =
        "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])";
    let package = PathBuf::from(cmd!(sh, "{python} -c {script}").ignore_stderr().read().ok()?);
    // conda keeps the libraries at the top of its environment.
    package.ancestors().take(5).find(|prefix| is_right(prefix)).map(Path::to_owned)
}

/// Has `install` fill the user's folder of this `name`, unless it has done so before. Other clones
/// wait their turn.
fn install_once(
    sh: &Shell,
    name: &str,
    install: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let cache = var_os("XDG_CACHE_HOME").filter(|value| !value.is_empty()).map(PathBuf::from);
    let cache = cache.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let cache =
        cache.context("there is no home folder to install libtorch in; set XDG_CACHE_HOME")?;
    let cache = sh.create_dir(cache.join("inarow"))?;
    let lock = fs::File::create(cache.join("lock")).and_then(|file| file.lock().map(|()| file));
    let _lock = lock.with_context(|| format!("cannot write {}", cache.display()))?;
    let folder = cache.join(format!("{name}-{VERSION}"));
    let finished = folder.join(".installed");
    if !finished.exists() {
        sh.remove_path(&folder)?;
        install(&folder)?;
        sh.write_file(finished, "")?;
    }
    Ok(folder)
}

fn by_conda(sh: &Shell) -> Result<PathBuf> {
    install_once(sh, "libtorch", |folder| {
        let condas = on_path(&["micromamba", "mamba", "conda"]);
        let conda = condas.first().context("micromamba, mamba and conda are not on the PATH")?;
        let place = folder.display();
        eprintln!(
            "Installing libtorch from conda-forge into {place} (600 MB, once for each user)."
        );
        let create = cmd!(sh, "{conda} create --yes --quiet --override-channels -c conda-forge");
        let package = format!("libtorch={VERSION}=cpu_generic*");
        Ok(create.arg(package).arg("-p").arg(folder).quiet().run()?)
    })
}

fn by_pip(sh: &Shell, python: Option<&PathBuf>) -> Result<PathBuf> {
    let folder = install_once(sh, "torch", |folder| {
        let python = python.context("Python is not on the PATH")?;
        eprintln!(
            "Installing PyTorch with pip into {}. On Linux that takes about 5 GB, as it includes CUDA; \
             with micromamba on the PATH, 600 MB would do.",
            folder.display()
        );
        cmd!(sh, "{python} -m venv {folder}").run()?;
        let private = folder.join("bin/python");
        Ok(cmd!(sh, "{private} -m pip install --no-cache-dir torch=={VERSION}").run()?)
    })?;
    torch_of(sh, &folder.join("bin/python")).with_context(|| {
        format!("{} holds no PyTorch {VERSION}; remove it and try again", folder.display())
    })
}

fn find(sh: &Shell, link: &Path) -> Result<PathBuf> {
    let given = var_os("LIBTORCH").map(PathBuf::from);
    if let Some(given) = given.filter(|given| !given.ends_with(LINK)) {
        let found = match version_at(&given) {
            Some(version) if version == VERSION => return Ok(given),
            Some(version) => format!("libtorch {version}, and {VERSION} is needed"),
            None => format!("{}, which holds no libtorch", given.display()),
        };
        bail!("LIBTORCH names {found}; unset it to have the right one installed");
    } else if is_right(link) {
        return Ok(link.to_owned());
    }
    let pythons = on_path(&["python3", "python"]);
    if let Some(present) = pythons.iter().find_map(|python| torch_of(sh, python)) {
        return Ok(present);
    }
    by_conda(sh).or_else(|no_conda| {
        eprintln!("No libtorch from conda: {no_conda}.");
        by_pip(sh, pythons.first()).map_err(|no_pip| {
            anyhow!(
                "cannot install libtorch: {no_conda}, and {no_pip}. Install micromamba (see the Mamba project's \
                 installation guide) or Python (sudo apt install python3-venv), or set LIBTORCH to a libtorch {VERSION}"
            )
        })
    })
}

/// Returns where libtorch is.
pub fn provide(sh: &Shell, root: &Path) -> Result<PathBuf> {
    let link = root.join(LINK);
    let prefix = find(sh, &link)?.canonicalize().context("cannot read libtorch's folder")?;
    if link.canonicalize().ok().as_ref() != Some(&prefix) {
        cmd!(sh, "ln -sfn {prefix} {link}").quiet().run()?;
    }
    Ok(prefix)
}
