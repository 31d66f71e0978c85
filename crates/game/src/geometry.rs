//! Tables that depend on the rules alone, shared by all positions of a game.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use crate::line_bits::{Goal, LineSlot};
use crate::prospects::ProspectTables;
use crate::shape::Shaper;
use crate::{Cell, DIRECTIONS, Player, Rules};

/// k cells in a row.
pub(crate) struct Window {
    pub first: u16,
    pub step: u16,
}

/// The windows that hold one cell along one direction. Each begins a step after the one before.
#[derive(Clone, Copy, Default)]
pub(crate) struct Run {
    pub windows: u16,
    pub first: u16,
    pub step: u16,
}

pub(crate) struct Geometry {
    pub rules: Rules,
    pub windows: Vec<Window>,
    /// For each cell, the windows that hold it: those of each of its `runs` in turn.
    pub through: Vec<Vec<u16>>,
    pub runs: Vec<Vec<Run>>,
    /// For each cell, the windows that end next to it.
    pub beside: Vec<Vec<u16>>,
    /// For each window, the cells just past its two ends.
    pub flanks: Vec<[Option<Cell>; 2]>,
    pub slots: Vec<[LineSlot; 4]>,
    pub zobrist: Vec<[u64; 2]>,
    /// For each side.
    pub shapers: [Shaper; 2],
    pub prospects: Option<ProspectTables>,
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
        let mut flanks = Vec::new();
        let mut directions = Vec::new();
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
            directions.push((dx, dy));
            flanks.push([-1, k].map(at));
            (0..k).filter_map(at).for_each(|cell| through[cell.index()].push(id));
            [-1, k].into_iter().filter_map(at).for_each(|cell| beside[cell.index()].push(id));
        }
        let runs =
            through.iter_mut().map(|ids| sort_into_runs(ids, &windows, &directions)).collect();
        let slots = rules.cells().map(|cell| LineSlot::of(rules, cell)).collect();
        let zobrist =
            rules.cells().map(|cell| [0, 1].map(|side| zobrist_key(cell, side))).collect();
        let shapers = Player::BOTH.map(|side| Shaper::new(Goal::of(rules, side)));
        let prospects = ProspectTables::new(&shapers, rules.k());
        Geometry {
            rules,
            windows,
            through,
            runs,
            beside,
            flanks,
            slots,
            zobrist,
            shapers,
            prospects,
        }
    }
}

fn sort_into_runs(ids: &mut [u16], windows: &[Window], directions: &[(i32, i32)]) -> Vec<Run> {
    let direction = |id: &u16| directions[usize::from(*id)];
    ids.sort_by_key(|id| (direction(id), windows[usize::from(*id)].first));
    let run_of = |ids: &[u16]| {
        let Window { first, step } = windows[usize::from(ids[0])];
        Run { windows: ids.len() as u16, first, step }
    };
    ids.chunk_by(|a, b| direction(a) == direction(b)).map(run_of).collect()
}

/// SplitMix64's output function: fixed keys, with no generator to depend on.
fn zobrist_key(cell: Cell, side: u64) -> u64 {
    let mut z = (cell.index() as u64 * 2 + side + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}
