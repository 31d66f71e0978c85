//! The few vector operations that the forward pass needs, for each instruction set.

use super::vectors::{Bytes, Chain, Floats, TILE};

/// Sixteen lanes. A value of an implementing type is proof that the CPU has its instructions.
pub(super) trait Kernel: Copy {
    type Sums: Copy;
    type Floats: Copy;
    /// Whether its registers hold the sums of a whole tile of a line net's rows.
    const HOLDS_A_TILE: bool = false;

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
    #[inline(always)]
    fn largest_of_each(self, [a, b, c, d]: [Self::Floats; TILE]) -> [f32; TILE] {
        [self.largest(a), self.largest(b), self.largest(c), self.largest(d)]
    }
    /// Rounds lanes from 0 to 127 to the nearest integer, ties to even.
    fn round(self, lanes: Self::Floats) -> Bytes;
}
