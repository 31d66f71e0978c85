//! `targets=`.

use inarow_base::Result;
use inarow_data::GameRecord;
use inarow_zero::replay::{GameTargets, OwnTargets};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::errors::Raised;
use crate::game_rows::GameRow;

/// An `inarow._targets.Targets`.
pub struct PythonTargets {
    pub targets: Py<PyAny>,
    pub raised: Raised,
}

impl OwnTargets for PythonTargets {
    fn of_game(&self, record: &GameRecord) -> Result<GameTargets> {
        let row = GameRow::of(record);
        self.raised.call(|py| {
            let (numbers, weights): (PyReadonlyArray2<f32>, Option<PyReadonlyArray1<f32>>) = self
                .targets
                .bind(py)
                .call_method1("of_game", (pythonize(py, &row)?,))?
                .extract()?;
            let weights = weights.map(|weights| weights.as_array().to_owned());
            Ok(GameTargets { numbers: numbers.as_array().to_owned(), weights })
        })
    }
}
