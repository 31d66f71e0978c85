//! Tables that depend on the rules alone, shared by all positions of a game.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use crate::lines::LineSlot;
use crate::shape::Shaper;
use crate::{Cell, DIRECTIONS, Player, Rules};

/// k cells in a row.
pub(crate) struct Window {
    pub first: u16,
    pub step: u16,
}

pub(crate) struct Geometry {
    pub rules: Rules,
    pub windows: Vec<Window>,
    /// For each cell, the windows that hold it.
    pub through: Vec<Vec<u16>>,
    /// For each cell, the windows that end next to it.
    pub beside: Vec<Vec<u16>>,
    pub slots: Vec<[LineSlot; 4]>,
    pub zobrist: Vec<[u64; 2]>,
    /// For each side.
    pub shapers: [Shaper; 2],
}

const CACHED_GAMES: usize = 64;

impl Geometry {
    pub fn shared(rules: Rules) -> Arc<Geometry> {
        static CACHE: LazyLock<Mutex<HashMap<Rules, Arc<Geometry>>>> =
            LazyLock::new(Mutex::default);
        let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
        if cache.len() > CACHED_GAMES {
            cache.clear();
        }
        cache.entry(rules).or_insert_with(|| Arc::new(Geometry::new(rules))).clone()
    }

    fn new(rules: Rules) -> Geometry {
        let k = rules.k() as i32;
        let mut windows = Vec::new();
        let mut through = vec![Vec::new(); rules.cell_count()];
        let mut beside = through.clone();
        for (start, (dx, dy)) in rules.cells().flat_map(|cell| DIRECTIONS.map(|d| (cell, d))) {
            let (x, y) = rules.xy(start);
            let at = |i: i32| rules.cell(x + i * dx, y + i * dy);
            let Some(end) = at(k - 1) else { continue };
            let id = windows.len() as u16;
            let span = start.index().abs_diff(end.index()) as u16;
            windows
                .push(Window { first: start.min(end).index() as u16, step: span / (k as u16 - 1) });
            (0..k).filter_map(at).for_each(|cell| through[cell.index()].push(id));
            [-1, k].into_iter().filter_map(at).for_each(|cell| beside[cell.index()].push(id));
        }
        let slots = rules.cells().map(|cell| LineSlot::of(rules, cell)).collect();
        let zobrist =
            rules.cells().map(|cell| [0, 1].map(|side| zobrist_key(cell, side))).collect();
        let shapers = Player::BOTH.map(|side| Shaper::new(rules.k(), rules.needs_exactly_k(side)));
        Geometry { rules, windows, through, beside, slots, zobrist, shapers }
    }
}

/// SplitMix64's output function: fixed keys, with no generator to depend on.
fn zobrist_key(cell: Cell, side: u64) -> u64 {
    let mut z = (cell.index() as u64 * 2 + side + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}
