//! The kernel in plain Rust, which the others are checked against.

use super::convolution::{Convolve, Layer};
use super::kernel::Kernel;
use super::tiles;
use super::vectors::{Bytes, Chain, Floats, GROUP, place_in_quad};

#[derive(Clone, Copy)]
pub(super) struct Portable;

impl Convolve for Portable {
    #[inline(always)]
    fn convolve(layer: &mut Layer<Self>) {
        tiles::convolve::<Self, 2, 1>(layer);
    }
}

impl Kernel for Portable {
    type Sums = [i32; GROUP];
    type Floats = Floats;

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
            let product = |lane: usize, input: usize| {
                i32::from(four[input]) * i32::from(quad.0[place_in_quad(lane, input)])
            };
            std::array::from_fn(|lane| {
                sums[lane] + (0..4).map(|input| product(lane, input)).sum::<i32>()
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
