use crate::Position;

/// The number of sequences of exactly `depth` legal moves. A finished game is not continued.
pub fn perft(position: &mut Position, depth: usize) -> u64 {
    match depth {
        0 => 1,
        1 => position.legal_moves().count() as u64,
        _ => {
            let moves: Vec<_> = position.legal_moves().collect();
            let count_after = |cell| {
                position.play_unchecked(cell);
                let count = perft(position, depth - 1);
                position.undo();
                count
            };
            moves.into_iter().map(count_after).sum()
        }
    }
}
