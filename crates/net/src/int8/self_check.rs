//! A kernel is trusted with a net only after it has given the portable kernel's bits with that net.

use inarow_game::{Position, Rules};

use super::cpu_path::CpuPath;
use super::forward::{Buffers, Job};
use super::pack::Packed;

/// A net reads any board, and this small one has lines of every kind.
const SAMPLE_MOVES: &str = "445566";

fn bits_on_sample(net: &Packed, mut buffers: Buffers, path: CpuPath) -> Vec<u32> {
    let position = Position::from_notation(Rules::CONNECT4, SAMPLE_MOVES).expect("legal moves");
    let moves: Vec<_> = position.legal_moves().collect();
    let mut logits = vec![0.0; moves.len()];
    let (buffers, position) = (&mut buffers, &position);
    let wdl = path.run(Job { net, buffers, position, moves: &moves, logits: &mut logits });
    logits.into_iter().chain(wdl).map(f32::to_bits).collect()
}

/// The `wanted` path, or else the next slower one that passes.
pub(super) fn trusted_path(net: &Packed, buffers: &Buffers, wanted: CpuPath) -> CpuPath {
    let candidates = CpuPath::available().into_iter().skip_while(|&path| path != wanted);
    first_that_agrees(candidates, |path| bits_on_sample(net, buffers.clone(), path))
}

fn first_that_agrees(
    candidates: impl Iterator<Item = CpuPath>,
    bits_on: impl Fn(CpuPath) -> Vec<u32>,
) -> CpuPath {
    let expected = bits_on(CpuPath::PORTABLE);
    for path in candidates {
        if bits_on(path) == expected {
            return path;
        }
        log::warn!(
            "the {path} kernel disagrees with the portable one on this CPU, so the next one is used; please report this"
        );
    }
    CpuPath::PORTABLE
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Architecture, Model, NetKind};

    #[test]
    fn a_kernel_that_differs_gives_way_to_the_next() {
        let paths = CpuPath::available();
        for (place, &faulty) in paths[..paths.len() - 1].iter().enumerate() {
            let bits_on = |path| vec![u32::from(path == faulty)];
            assert_eq!(
                first_that_agrees(paths[place..].iter().copied(), bits_on),
                paths[place + 1]
            );
        }
    }

    #[test]
    fn every_kernel_of_this_cpu_passes_with_either_kind_of_net() {
        for kind in [NetKind::Lines, NetKind::Plain] {
            let weight = |_: &_, index: usize| (index * 7919 % 201) as f32 / 2000.0 - 0.048;
            let net = Architecture { kind, ..Architecture::default() };
            let model = Model::from_fn(Rules::GOMOKU, net, weight).unwrap();
            for path in CpuPath::available() {
                assert_eq!(trusted_path(&Packed::new(&model), &Buffers::new(kind), path), path);
            }
        }
    }
}
