//! Softmax, with the same bits on every platform.

/// Sums and maxima run in so many lanes, which the compiler turns into vectors.
const LANES: usize = 8;

/// Turns logits into probabilities.
pub fn softmax(logits: &mut [f32]) {
    let top = fold(logits, f32::MIN, |a, b| if a > b { a } else { b });
    logits.iter_mut().for_each(|logit| *logit = exp(*logit - top));
    let sum = fold(logits, 0.0, |a, b| a + b);
    logits.iter_mut().for_each(|weight| *weight /= sum);
}

fn fold(values: &[f32], start: f32, join: impl Fn(f32, f32) -> f32 + Copy) -> f32 {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut lanes = [start; LANES];
    for chunk in chunks {
        lanes = std::array::from_fn(|lane| join(lanes[lane], chunk[lane]));
    }
    lanes.iter().chain(rest).copied().fold(start, join)
}

/// For `x` up to 0. Unlike a library's it has no branch, so many are worked out at once.
#[inline(always)]
fn exp(x: f32) -> f32 {
    /// Adding it rounds to a whole number, and leaves that in the lowest bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    const LEAST: f32 = -80.0;
    // e^x = 2^whole * e^rest, and the rest is small enough for a short Taylor series.
    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * std::f32::consts::LN_2;
    let terms = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let series = terms.into_iter().fold(1.0 / 720.0, |sum, term| sum * rest + term);
    let power = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    if x < LEAST { 0.0 } else { power * series }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_is_the_librarys_to_five_digits() {
        for x in (0..80_000).map(|step| step as f32 / -1000.0) {
            assert!((exp(x) / libm::expf(x) - 1.0).abs() < 1e-5, "{x}");
        }
        assert_eq!([0.0, -100.0, f32::NEG_INFINITY].map(exp), [1.0, 0.0, 0.0]);
    }

    #[test]
    fn one_logit_that_is_no_number_spoils_every_probability() {
        for (place, bad) in (0..11).flat_map(|place| [(place, f32::NAN), (place, f32::INFINITY)]) {
            let mut logits = [1.0; 11];
            logits[place] = bad;
            softmax(&mut logits);
            assert!(logits.iter().all(|probability| probability.is_nan()));
        }
    }
}
