//! Weight files, and the score that they give to each mix of four shapes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use inarow_base::settings::{LARGEST_TOML_MB, Layers, within};
use inarow_base::spec::Spec;
use inarow_base::text::decode_file;
use inarow_base::{Files, Result, fingerprint};
use inarow_game::{Cell, Player, Position, Shape};
use serde::{Deserialize, Serialize};

const SHAPES: [(Shape, &str); 8] = [
    (Shape::Overline, "overline"),
    (Shape::Five, "five"),
    (Shape::OpenFour, "open_four"),
    (Shape::Four, "four"),
    (Shape::OpenThree, "open_three"),
    (Shape::ClosedThree, "closed_three"),
    (Shape::OpenTwo, "open_two"),
    (Shape::ClosedTwo, "closed_two"),
];
const DOUBLES: [&str; 6] =
    ["four_four", "four_three", "four_two", "three_three", "three_two", "two_two"];
/// For each window that the stone leaves lacking 1, 2 and 3.
const WINDOWS: [&str; 3] = ["four_window", "three_window", "two_window"];
const LARGEST_WEIGHT: f64 = 1e9;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Weight {
    own: f64,
    opponent: f64,
}

type WeightFile = BTreeMap<String, Weight>;

/// The four shapes of a cell as base-9 digits.
pub(crate) type Mix = u16;
pub(crate) const DIGITS: [Mix; 4] = [1, 9, 81, 729];

#[inline]
pub(crate) fn mix(shapes: [Shape; 4]) -> Mix {
    shapes.iter().zip(DIGITS).map(|(&shape, digit)| shape as Mix * digit).sum()
}

/// Scores as `[own, opponent]`.
#[derive(Clone)]
pub(crate) struct Weights {
    by_mix: Vec<[i64; 2]>,
    windows: [[i64; 2]; 3],
}

/// Scores are kept as whole thousandths, so that sums are exact in any order.
pub(crate) const UNIT: f64 = 1000.0;

/// The double that a cell's two best shapes make. A "two" is an open two or a closed three.
fn double(best: Shape, second: Shape) -> Option<&'static str> {
    let class = |shape| match shape {
        Shape::Four => Some(0),
        Shape::OpenThree => Some(1),
        Shape::ClosedThree | Shape::OpenTwo => Some(2),
        _ => None,
    };
    Some(DOUBLES[[0, 2, 3][class(best)?] + class(second)?])
}

/// A file of weights that the user has named.
pub(crate) struct UserWeights {
    path: PathBuf,
    bytes: Vec<u8>,
}

impl UserWeights {
    /// The file of the option `weights`, if it is given.
    pub fn read(spec: &Spec, files: &dyn Files) -> Result<Option<UserWeights>> {
        let Some(path) = spec.text("weights").map(PathBuf::from) else { return Ok(None) };
        let bytes = files.read(&path, LARGEST_TOML_MB)?;
        Ok(Some(UserWeights { path, bytes }))
    }

    pub fn fingerprint(&self) -> String {
        fingerprint(&self.bytes)
    }
}

impl Weights {
    /// Those of the static evaluation, as against those that order moves.
    pub fn evaluation(file: Option<&UserWeights>) -> Result<Arc<Weights>> {
        Weights::load(include_str!("../../../configs/tables/evaluation.toml"), file).map(Arc::new)
    }

    /// Reads `shipped`, and over it the user's `file`, which may leave entries out.
    pub fn load(shipped: &str, file: Option<&UserWeights>) -> Result<Weights> {
        let names = SHAPES.iter().map(|shape| shape.1).chain(DOUBLES).chain(WINDOWS);
        let zeros: WeightFile = names.map(|name| (name.to_owned(), Weight::default())).collect();
        let mut layers = Layers::new(&zeros, |file| {
            let mut values = file.values().flat_map(|weight| [weight.own, weight.opponent]);
            values.try_for_each(|value| within("a weight", value, -LARGEST_WEIGHT..=LARGEST_WEIGHT))
        })?;
        layers.add_text(shipped, Path::new("the shipped table"))?;
        if let Some(file) = file {
            layers.add_text(&decode_file(&file.bytes), &file.path)?;
        }
        Ok(Weights::new(&layers.finish()?))
    }

    fn new(file: &WeightFile) -> Weights {
        let get =
            |name: &str| [file[name].own, file[name].opponent].map(|w| (w * UNIT).round() as i64);
        let all: Vec<_> = SHAPES
            .iter()
            .map(|&(shape, name)| (shape, get(name)))
            .chain([(Shape::None, [0; 2])])
            .collect();
        let mut by_mix = vec![[0; 2]; Shape::COUNT.pow(4)];
        for number in 0..by_mix.len() {
            let picked = DIGITS.map(|digit| all[number / usize::from(digit) % Shape::COUNT]);
            let mut shapes = picked.map(|entry| entry.0);
            let score = &mut by_mix[usize::from(mix(shapes))];
            shapes.sort();
            for part in
                picked.map(|entry| entry.1).into_iter().chain(double(shapes[3], shapes[2]).map(get))
            {
                *score = [score[0] + part[0], score[1] + part[1]];
            }
        }
        Weights { by_mix, windows: WINDOWS.map(get) }
    }

    #[inline]
    pub fn of_mix(&self, mix: Mix) -> [i64; 2] {
        self.by_mix[usize::from(mix)]
    }

    /// What a stone of `player` on `cell` is worth to the side to move, in thousandths: as a gain
    /// when that is `player`, and otherwise as a loss prevented.
    #[inline]
    pub fn of_cell(&self, position: &Position, cell: Cell, player: Player) -> i64 {
        let windows = position.live_windows(cell, player);
        if windows == [0; 4] || position.is_foul(cell, player) {
            return 0;
        }
        let role = usize::from(player != position.mover());
        let room =
            windows[1..].iter().zip(&self.windows).map(|(&n, weight)| i64::from(n) * weight[role]);
        self.of_mix(mix(position.shapes(cell, player)))[role] + room.sum::<i64>()
    }
}
