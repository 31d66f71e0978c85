/// Lets this package's programs find libtorch with no `LD_LIBRARY_PATH`. Shared by the build
/// scripts of the packages that link it.
fn link_libtorch() {
    println!("cargo:rerun-if-env-changed=LIBTORCH");
    let Some(prefix) = std::env::var_os("LIBTORCH") else { return };
    // The link's target, so that the program outlives the clone.
    let Ok(libraries) = std::path::Path::new(&prefix).join("lib").canonicalize() else { return };
    let link = |argument: &str| println!("cargo:rustc-link-arg={argument}");
    match std::env::var("CARGO_CFG_TARGET_OS").unwrap_or_default().as_str() {
        "windows" => {}
        "linux" => {
            // The first place is that of an unpacked archive. An RPATH, unlike a RUNPATH, wins over
            // LD_LIBRARY_PATH, which on a cluster often holds another libtorch.
            link(&format!("-Wl,--disable-new-dtags,-rpath,$ORIGIN/../lib/inarow:{}", libraries.display()));
            // Nothing calls this library by name, so the linker would drop it.
            if libraries.join("libtorch_cuda.so").exists() {
                link(&format!("-L{}", libraries.display()));
                link("-Wl,--push-state,--no-as-needed,-ltorch_cuda,--pop-state");
            }
        }
        _ => link(&format!("-Wl,-rpath,{}", libraries.display())),
    }
}
