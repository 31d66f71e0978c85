//! `inarow._native`: the library's seams, handed to the package in `python/inarow`.
//!
//! `python/inarow/_native.pyi` has the types of everything here.

#![cfg(feature = "python")]

mod backend;
mod datasets;
mod errors;
mod game_rows;
mod learning;
mod matches;
mod model_files;
mod nets;
mod own_search;
mod own_targets;
mod players;
mod position;
mod selfplay;
mod server;
mod task;
mod teaching;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::datasets::{BatchReader, Shards};
    #[pymodule_export]
    use crate::game_rows::write_games;
    #[pymodule_export]
    use crate::learning::{game_of_run, overview, run, sweep};
    #[pymodule_export]
    use crate::matches::{accuracy, rate, tournament, unguarded};
    #[pymodule_export]
    use crate::model_files::{
        describe_net, fingerprint, lines_of, model_bytes, pack, publish, read_file, read_model,
        script_for_device, unpack,
    };
    #[pymodule_export]
    use crate::own_search::Net;
    #[pymodule_export]
    use crate::players::{Player, model_in};
    #[pymodule_export]
    use crate::position::PyPosition;
    #[pymodule_export]
    use crate::selfplay::selfplay;
    #[pymodule_export]
    use crate::server::Server;
    #[pymodule_export]
    use crate::task::Task;
    #[pymodule_export]
    use crate::teaching::{relabel, train};

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        let logger = pyo3_log::Logger::new(module.py(), pyo3_log::Caching::Loggers)?;
        // A second import finds it installed.
        let _ = logger.filter(log::LevelFilter::Warn).set_prefix("inarow").install();
        module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
        module.add("PLANES", pyo3::types::PyTuple::new(module.py(), inarow_net::planes::NAMES)?)
    }
}
