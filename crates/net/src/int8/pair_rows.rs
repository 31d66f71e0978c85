//! The weights that `pairs` multiplies by.

use super::vectors::{Aligned, Chain, GROUP, Weight};

/// Added to each difference of inputs, to make it an unsigned byte.
pub(super) const OFFSET: u8 = 128;

/// One kernel row's weights for the four products.
#[derive(Clone, Copy)]
pub(super) struct PairRow {
    pub chains: [Chain; 4],
    /// What takes `OFFSET` out again, for each cell and each two neighbouring weights of a quad.
    pub starts: [Aligned<[i16; 2 * GROUP]>; 2],
}

fn mix_taps([left, middle, right]: [i16; 3]) -> [i16; 4] {
    [left, (left + middle + right) / 2, (left - middle + right) / 2, right]
}

/// Whether one output's weights, by input and tap, stay bytes when mixed, and the products of two
/// neighbouring inputs of up to 255 add up within 16 bits.
pub(super) fn can_take(filter: &[i8]) -> bool {
    let mixed = |row: &[i8; 3]| mix_taps(row.map(i16::from));
    filter.as_chunks().0.chunks_exact(6).all(|rows| {
        let mut both = (0..3).flat_map(|dy| mixed(&rows[dy]).into_iter().zip(mixed(&rows[3 + dy])));
        both.all(|(one, other)| [one, other, one + other].iter().all(|weight| weight.abs() <= 127))
    })
}

impl PairRow {
    pub fn new(taps: &[Chain; 3]) -> PairRow {
        let mut row = PairRow {
            chains: [[Aligned([0; 4 * GROUP]); 4]; 4],
            starts: [Aligned([0; 2 * GROUP]); 2],
        };
        for (quad, at) in (0..4).flat_map(|quad| (0..4 * GROUP).map(move |at| (quad, at))) {
            let weights = taps.each_ref().map(|chain| chain[quad].0[at]);
            let mixed = mix_taps(weights.map(i16::from));
            for (chain, weight) in row.chains.iter_mut().zip(mixed) {
                chain[quad].0[at] = weight as Weight;
            }
            let offset_weights = [mixed[0] + mixed[2], mixed[3] - mixed[2]];
            for (starts, weight) in row.starts.iter_mut().zip(offset_weights) {
                let start = &mut starts.0[at / 2];
                *start = start.wrapping_sub(weight.wrapping_mul(OFFSET.into()));
            }
        }
        row
    }
}
