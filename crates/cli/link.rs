/// Lets this package's programs find libtorch with no `LD_LIBRARY_PATH`. Shared by the build
/// scripts of the packages that link it.
fn link_libtorch() {
    println!("cargo:rerun-if-env-changed=LIBTORCH");
    let Some(prefix) = std::env::var_os("LIBTORCH") else { return };
    // The link's target, so that the program outlives the clone.
    let Ok(libraries) = std::path::Path::new(&prefix).join("lib").canonicalize() else { return };
    let system = std::env::var("CARGO_CFG_TARGET_OS").unwrap_or_default();
    if system != "windows" {
        println!("cargo:rustc-link-arg=-Wl,-rpath,{}", libraries.display());
    }
}
