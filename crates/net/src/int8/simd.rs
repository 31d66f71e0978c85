//! The few vector operations that the forward pass needs, for each instruction set.

use std::fmt;
use std::sync::OnceLock;

use super::pack::Chain;
use super::plain::Layer;
use super::{Bytes, Floats, GROUP, Job, forward, tiles};

/// Sixteen lanes. A value of an implementing type is proof that the CPU has its instructions.
pub(super) trait Kernel: Copy {
    type Sums: Copy;
    type Floats: Copy;

    /// Runs a 3x3 convolution in the way that suits the instructions.
    fn convolve(layer: &mut Layer<Self>);
    fn zero(self) -> Self::Sums;
    /// Adds to each lane the dot products of inputs, each below 128, with its weights. The terms are
    /// one kernel row.
    fn dot<const N: usize>(self, sums: Self::Sums, terms: [(&Bytes, &Chain); N]) -> Self::Sums;
    fn to_floats(self, sums: Self::Sums) -> Self::Floats;
    fn splat(self, value: f32) -> Self::Floats;
    fn load(self, lanes: &Floats) -> Self::Floats;
    fn store(self, lanes: Self::Floats) -> Floats;
    fn add(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    fn mul(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// `a` where it is greater, else `b`.
    fn max(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// The largest lane; none is negative.
    fn largest(self, lanes: Self::Floats) -> f32;
    /// Rounds lanes from 0 to 127 to the nearest integer, ties to even.
    fn round(self, lanes: Self::Floats) -> Bytes;
}

/// An instruction set that this CPU has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CpuPath(Path);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Path {
    #[cfg(target_arch = "x86_64")]
    Avx512(super::x86::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(super::x86::Avx2),
    Portable,
}

impl CpuPath {
    /// The environment variable that picks a path by name.
    pub const VARIABLE: &str = "INAROW_CPU";

    /// The fastest first.
    pub fn available() -> Vec<CpuPath> {
        let mut paths = Vec::new();
        #[cfg(target_arch = "x86_64")]
        {
            paths.extend(super::x86::Avx512::detect().map(Path::Avx512));
            paths.extend(super::x86::Avx2::detect().map(Path::Avx2));
        }
        paths.into_iter().chain([Path::Portable]).map(CpuPath).collect()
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
            Path::Portable => "portable",
        })
    }
}

#[derive(Clone, Copy)]
struct Portable;

impl Kernel for Portable {
    type Sums = [i32; GROUP];
    type Floats = Floats;

    #[inline(always)]
    fn convolve(layer: &mut Layer<Self>) {
        tiles::convolve::<Self, 2, 1>(layer);
    }

    #[inline(always)]
    fn zero(self) -> Self::Sums {
        [0; GROUP]
    }

    #[inline(always)]
    fn dot<const N: usize>(self, sums: Self::Sums, terms: [(&Bytes, &Chain); N]) -> Self::Sums {
        let steps = terms
            .into_iter()
            .flat_map(|(inputs, weights)| inputs.as_chunks::<4>().0.iter().zip(weights));
        steps.fold(sums, |sums, (four, quad)| {
            let product = |at: usize| i32::from(four[at % 4]) * i32::from(quad.0[at]);
            std::array::from_fn(|lane| {
                sums[lane] + (4 * lane..4 * lane + 4).map(product).sum::<i32>()
            })
        })
    }

    #[inline(always)]
    fn to_floats(self, sums: Self::Sums) -> Floats {
        sums.map(|sum| sum as f32)
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Floats {
        [value; GROUP]
    }

    #[inline(always)]
    fn load(self, lanes: &Floats) -> Floats {
        *lanes
    }

    #[inline(always)]
    fn store(self, lanes: Floats) -> Floats {
        lanes
    }

    #[inline(always)]
    fn add(self, a: Floats, b: Floats) -> Floats {
        std::array::from_fn(|i| a[i] + b[i])
    }

    #[inline(always)]
    fn mul(self, a: Floats, b: Floats) -> Floats {
        std::array::from_fn(|i| a[i] * b[i])
    }

    #[inline(always)]
    fn max(self, a: Floats, b: Floats) -> Floats {
        std::array::from_fn(|i| if a[i] > b[i] { a[i] } else { b[i] })
    }

    #[inline(always)]
    fn largest(self, lanes: Floats) -> f32 {
        lanes.into_iter().fold(0.0, f32::max)
    }

    #[inline(always)]
    fn round(self, lanes: Floats) -> Bytes {
        // Adding 2^23 leaves the rounded integer in the lowest bits.
        lanes.map(|lane| (lane + 8_388_608.0).to_bits() as u8)
    }
}
