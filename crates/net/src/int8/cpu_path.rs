//! Which kernel this CPU runs.

use std::fmt;
use std::sync::OnceLock;

use super::forward::{Job, forward};
use super::portable::Portable;

/// An instruction set that this CPU has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CpuPath(Path);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Path {
    #[cfg(target_arch = "x86_64")]
    Avx512(super::x86::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(super::x86::Avx2),
    #[cfg(target_arch = "aarch64")]
    NeonDot(super::neon::Neon<true>),
    #[cfg(target_arch = "aarch64")]
    Neon,
    #[cfg(all(target_arch = "wasm32", feature = "simd128"))]
    Simd128,
    Portable,
}

impl CpuPath {
    /// The environment variable that picks a path by name.
    pub const VARIABLE: &str = "INAROW_CPU";

    pub(super) const PORTABLE: CpuPath = CpuPath(Path::Portable);

    /// The fastest first.
    #[allow(clippy::vec_init_then_push, reason = "what is pushed depends on the target")]
    pub fn available() -> Vec<CpuPath> {
        let mut paths = Vec::new();
        #[cfg(target_arch = "x86_64")]
        {
            paths.extend(super::x86::Avx512::detect().map(Path::Avx512));
            paths.extend(super::x86::Avx2::detect().map(Path::Avx2));
        }
        #[cfg(target_arch = "aarch64")]
        {
            paths.extend(super::neon::Neon::detect().map(Path::NeonDot));
            paths.push(Path::Neon);
        }
        #[cfg(all(target_arch = "wasm32", feature = "simd128"))]
        paths.push(Path::Simd128);
        paths.push(Path::Portable);
        paths.into_iter().map(CpuPath).collect()
    }

    /// The path that `VARIABLE` names, else the fastest; an error when it names none of this CPU's.
    pub fn from_environment() -> Result<CpuPath, String> {
        let paths = CpuPath::available();
        let name = std::env::var(Self::VARIABLE).unwrap_or_default().to_lowercase();
        paths.iter().copied().find(|path| name.is_empty() || path.to_string() == name).ok_or_else(
            || {
                let names: Vec<_> = paths.iter().map(CpuPath::to_string).collect();
                format!("{} is {name:?}, but this CPU offers {}", Self::VARIABLE, names.join(", "))
            },
        )
    }

    /// Picked once for the process.
    pub fn chosen() -> CpuPath {
        static CHOSEN: OnceLock<CpuPath> = OnceLock::new();
        *CHOSEN.get_or_init(|| CpuPath::from_environment().unwrap_or(CpuPath::available()[0]))
    }

    pub(super) fn run(self, job: Job) -> [f32; 3] {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Path::Avx512(kernel) => kernel.run(job),
            #[cfg(target_arch = "x86_64")]
            Path::Avx2(kernel) => kernel.run(job),
            #[cfg(target_arch = "aarch64")]
            Path::NeonDot(kernel) => kernel.run(job),
            #[cfg(target_arch = "aarch64")]
            Path::Neon => super::neon::Neon::PLAIN.run(job),
            #[cfg(all(target_arch = "wasm32", feature = "simd128"))]
            Path::Simd128 => super::simd128::run(job),
            Path::Portable => forward(Portable, job),
        }
    }
}

impl fmt::Display for CpuPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            #[cfg(target_arch = "x86_64")]
            Path::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Path::Avx2(_) => "avx2",
            #[cfg(target_arch = "aarch64")]
            Path::NeonDot(_) => "neon-dot",
            #[cfg(target_arch = "aarch64")]
            Path::Neon => "neon",
            #[cfg(all(target_arch = "wasm32", feature = "simd128"))]
            Path::Simd128 => "simd128",
            Path::Portable => "portable",
        })
    }
}
