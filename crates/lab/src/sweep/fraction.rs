//! A fractional factorial design: a part of a grid that still tells every factor's main effect.
//!
//! Of the factors with two values, the first few run through all their combinations. Each further
//! one takes the parity of some of those. Any two factors then meet in every combination equally often.

/// Whether each combination of `two_valued` factors is run, in a grid that is halved so many times.
/// Bit `n` of a combination is the value of factor `n`.
pub fn design(two_valued: u32, halvings: u32) -> Result<impl Fn(u32) -> bool, String> {
    let free = two_valued.saturating_sub(halvings);
    let mut sets: Vec<u32> = (0..1 << free).filter(|set: &u32| set.count_ones() > 1).collect();
    if sets.len() < halvings as usize {
        return Err(format!(
            "this fraction leaves too few runs to tell {two_valued} keys of the grid apart; only keys with two values are thinned"
        ));
    }
    // With odd sets, no main effect is mixed up with what two other factors do together. One set
    // alone does best if it is the largest.
    let is_worse = |set: u32| halvings > 1 && set.count_ones().is_multiple_of(2);
    sets.sort_by_key(|&set| (is_worse(set), set.count_zeros()));
    sets.truncate(halvings as usize);
    Ok(move |combination: u32| {
        let has_parity = |(factor, set): (u32, &u32)| {
            (combination & set).count_ones() % 2 == combination >> factor & 1
        };
        (free..).zip(&sets).all(has_parity)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_two_factors_meet_in_every_way_equally_often() {
        for (factors, halvings) in [(3, 1), (5, 1), (7, 4), (8, 4), (15, 11)] {
            let is_run = design(factors, halvings).unwrap();
            let runs: Vec<u32> = (0..1 << factors).filter(|&one| is_run(one)).collect();
            assert_eq!(runs.len(), 1 << (factors - halvings));
            for (one, other) in (0..factors).flat_map(|one| (0..one).map(move |other| (one, other)))
            {
                let mut counts = [0; 4];
                for run in &runs {
                    counts[(2 * (run >> one & 1) + (run >> other & 1)) as usize] += 1;
                }
                assert_eq!(counts, [runs.len() / 4; 4]);
            }
        }
        assert!(design(2, 1).is_err() && design(8, 5).is_err() && design(0, 1).is_err());
    }
}
