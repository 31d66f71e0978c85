//! `inarow.Position`.

use inarow_game::{Cell, MAX_SIDE, Outcome, Player, Position, Rules};
use inarow_net::planes;
use ndarray::{Array1, Array2, Array3};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArray3};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyString, PyType};

use crate::errors::{exception, value_error};

pub fn rules_of(game: &str) -> PyResult<Rules> {
    game.parse::<Rules>().map_err(exception)
}

/// Making a string takes longer than playing a move, so each cell's name is made once.
pub fn name<'py>(py: Python<'py>, rules: Rules, cell: Cell) -> Bound<'py, PyString> {
    static NAMES: PyOnceLock<Vec<Py<PyString>>> = PyOnceLock::new();
    let (x, y) = rules.xy(cell);
    if rules.gravity() {
        return PyString::new(py, rules.column_name(x as usize).encode_utf8(&mut [0; 4]));
    }
    let names = NAMES.get_or_init(py, || {
        let of = |at| format!("{}{}", rules.column_name(at % MAX_SIDE), at / MAX_SIDE + 1);
        (0..MAX_SIDE * MAX_SIDE).map(|at| PyString::new(py, &of(at)).unbind()).collect()
    });
    names[y as usize * MAX_SIDE + x as usize].bind(py).clone()
}

/// A number could be a column from 0, a column from 1 or a cell, so it is refused.
pub fn move_text<'a>(given: &'a Bound<PyAny>) -> PyResult<&'a str> {
    match given.cast::<PyString>() {
        Ok(text) => text.to_str(),
        Err(_) => Err(PyTypeError::new_err(format!(
            "a move is text, as legal_moves() gives it, such as '4' or 'h8', and not {given:?}; \
             move_at(cell) names the move on a cell"
        ))),
    }
}

/// Moves or cells, given as one text or as a list.
fn joined(given: Option<&Bound<PyAny>>) -> PyResult<String> {
    let Some(given) = given else { return Ok(String::new()) };
    match given.extract::<Vec<Bound<PyAny>>>() {
        Ok(list) => Ok(list.iter().map(move_text).collect::<PyResult<Vec<_>>>()?.join(" ")),
        Err(_) => move_text(given).map(String::from),
    }
}

/// A colour, or the number that `Position.to_move` gives.
fn side_of(given: &Bound<PyAny>) -> PyResult<Player> {
    let by_number =
        given.extract::<usize>().ok().and_then(|index| Player::BOTH.get(index).copied());
    let side = by_number.or_else(|| Player::parse(&given.to_string()));
    side.ok_or_else(|| value_error(format!("to_move must be 'black' or 'white', not {given:?}")))
}

/// A board, and the moves that led to it.
///
/// `game` is `tictactoe`, `connect4`, `gomoku`, `renju` or `caro`, with any options, as in `gomoku:size=9`.
/// `moves` are cells such as `h8i9`, or under gravity columns from 1, such as `4453`.
///
/// `black` and `white` set up stones before those moves, as cells such as `h8i9`, with `to_move`
/// `"black"` or `"white"`. Without `to_move`, the numbers of stones say whose turn it is.
///
/// A move is text. In arrays a cell has the index `row * width + column`, and row 0 is the bottom.
#[pyclass(name = "Position", module = "inarow", from_py_object)]
#[derive(Clone)]
pub struct PyPosition(pub Position);

impl PyPosition {
    fn names<'py>(
        &self,
        py: Python<'py>,
        cells: impl Iterator<Item = Cell>,
    ) -> PyResult<Bound<'py, PyList>> {
        let mut names = Vec::with_capacity(self.0.rules().cell_count());
        names.extend(cells.map(|cell| name(py, self.0.rules(), cell)));
        PyList::new(py, names)
    }
}

#[pymethods]
impl PyPosition {
    #[new]
    #[pyo3(signature = (game, moves = None, *, black = None, white = None, to_move = None))]
    fn new(
        game: &str,
        moves: Option<&Bound<PyAny>>,
        black: Option<&Bound<PyAny>>,
        white: Option<&Bound<PyAny>>,
        to_move: Option<&Bound<PyAny>>,
    ) -> PyResult<PyPosition> {
        let rules = rules_of(game)?;
        if [moves, black, white, to_move].iter().all(Option::is_none) {
            return Ok(PyPosition(Position::new(rules)));
        }
        let to_move = to_move.map(side_of).transpose()?;
        let start = Position::from_stones(rules, &joined(black)?, &joined(white)?, to_move)
            .map_err(value_error)?;
        Position::from_pasted(rules, &(start.notation() + &joined(moves)?))
            .map(PyPosition)
            .map_err(value_error)
    }

    /// The game, in the form that every function takes.
    #[getter]
    fn game(&self) -> String {
        self.0.rules().to_string()
    }

    /// The board's columns.
    #[getter]
    fn width(&self) -> usize {
        self.0.rules().width()
    }

    /// The board's rows.
    #[getter]
    fn height(&self) -> usize {
        self.0.rules().height()
    }

    /// The stones in a row that win.
    #[getter]
    fn k(&self) -> usize {
        self.0.rules().k()
    }

    /// Whether stones fall down their column.
    #[getter]
    fn gravity(&self) -> bool {
        self.0.rules().gravity()
    }

    /// The moves so far, without any stones that were set up.
    #[getter]
    fn moves<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        self.names(py, self.0.moves()[self.0.stones_set_up()..].iter().copied())
    }

    /// 0 if the first player is to move, and 1 if the second is.
    #[getter]
    fn to_move(&self) -> usize {
        self.0.mover().index()
    }

    /// `"1-0"`, `"0-1"` or `"1/2-1/2"`, and `None` while the game goes on.
    #[getter]
    fn result(&self) -> Option<String> {
        self.0.outcome().map(String::from)
    }

    /// 0 for the first player, 1 for the second, and `None` if neither has won.
    #[getter]
    fn winner(&self) -> Option<usize> {
        match self.0.outcome()? {
            Outcome::Win(player) => Some(player.index()),
            Outcome::Draw => None,
        }
    }

    /// A 64-bit hash of the stones and the side to move, for tables of positions.
    #[getter]
    fn key(&self) -> u64 {
        self.0.hash()
    }

    /// Empty once the game is over. Renju's forbidden points are left out.
    fn legal_moves<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        self.names(py, self.0.legal_moves())
    }

    /// Plays a move in place, and returns this position. A forbidden point is played, and loses.
    #[pyo3(signature = (r#move, /))]
    fn play<'py>(
        mut this: PyRefMut<'py, Self>,
        r#move: &Bound<PyAny>,
    ) -> PyResult<PyRefMut<'py, Self>> {
        let text = move_text(r#move)?;
        let cell = this.0.parse_move(text).map_err(value_error)?;
        this.0.play(cell).map_err(|cause| value_error(format!("{text} is illegal: {cause}")))?;
        Ok(this)
    }

    /// Takes back the last move, and returns it.
    fn undo<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyString>> {
        let cell = self.0.undo().ok_or_else(|| value_error("there is no move to take back"))?;
        Ok(name(py, self.0.rules(), cell))
    }

    /// A position that changes apart from this one.
    fn copy(&self) -> PyPosition {
        self.clone()
    }

    /// The index of the cell that a move here would fill.
    #[pyo3(signature = (r#move, /))]
    fn cell_of(&self, r#move: &Bound<PyAny>) -> PyResult<usize> {
        Ok(self.0.parse_move(move_text(r#move)?).map_err(value_error)?.index())
    }

    /// The move on the cell with this index. Under gravity, that is its column.
    fn move_at<'py>(&self, py: Python<'py>, cell: i64) -> PyResult<Bound<'py, PyString>> {
        let rules = self.0.rules();
        inarow_base::settings::within("cell", cell, 0..=rules.cell_count() as i64 - 1)
            .map_err(value_error)?;
        Ok(name(py, rules, Cell::from_index(cell as usize)))
    }

    /// A net's input: float32 `[32, height, width]`, for the side to move. `inarow.PLANES` names them.
    fn planes<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray3<f32>> {
        let bytes = planes::encode_planar(&self.0);
        let shape = (planes::COUNT, self.height(), self.width());
        let planes = Array3::from_shape_vec(shape, bytes.into_iter().map(f32::from).collect());
        planes.expect("each plane has every cell").into_pyarray(py)
    }

    /// int8 `[height, width]`: 1 for the first player's stones, -1 for the second's, and else 0.
    fn board<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<i8>> {
        let stone =
            |(row, column)| match self.0.stone(Cell::from_index(row * self.width() + column)) {
                Some(Player::First) => 1,
                Some(Player::Second) => -1,
                None => 0,
            };
        Array2::from_shape_fn((self.height(), self.width()), stone).into_pyarray(py)
    }

    /// For each cell, whether a legal move fills it.
    fn legal_mask<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<bool>> {
        let mut mask = Array1::from_elem(self.0.rules().cell_count(), false);
        self.0.legal_moves().for_each(|cell| mask[cell.index()] = true);
        mask.into_pyarray(py)
    }

    fn __eq__(&self, other: &PyPosition) -> bool {
        let (one, other) = (&self.0, &other.0);
        (one.rules(), one.mover()) == (other.rules(), other.mover())
            && one.rules().cells().all(|cell| one.stone(cell) == other.stone(cell))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String, String)) {
        (py.get_type::<PyPosition>(), (self.game(), self.0.notation()))
    }

    fn __repr__(&self) -> String {
        format!("Position({:?}, {:?})", self.game(), self.0.notation())
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn _repr_svg_(&self) -> String {
        inarow_lab::report::position_svg(&self.0)
    }
}
