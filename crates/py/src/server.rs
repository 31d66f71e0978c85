//! `inarow.serve`.

use std::path::PathBuf;
use std::sync::Mutex;
use std::thread::JoinHandle;

use inarow_base::{Cancel, Result};
use inarow_server::Options;
use pyo3::prelude::*;

use crate::errors::{exception, locked};
use crate::players::registry;
use crate::position::rules_of;

#[pyclass(frozen, module = "inarow._native")]
pub struct Server {
    #[pyo3(get)]
    url: String,
    cancel: Cancel,
    thread: Mutex<Option<JoinHandle<Result<()>>>>,
}

#[pymethods]
impl Server {
    #[new]
    fn new(
        run: Option<PathBuf>,
        game: Option<&str>,
        engines: Vec<String>,
        port: u16,
    ) -> PyResult<Server> {
        let cancel = Cancel::new();
        let game = game.map(rules_of).transpose()?;
        let options =
            Options { run, game, engines, port, ..Options::new(registry(&cancel), &cancel) };
        let server = inarow_server::Server::bind(options).map_err(exception)?;
        let url = server.url().map_err(exception)?;
        let thread = std::thread::Builder::new().spawn(|| server.run())?;
        Ok(Server { url, cancel, thread: Mutex::new(Some(thread)) })
    }

    fn stop(&self, py: Python) -> PyResult<()> {
        self.cancel.cancel();
        let thread = locked(&self.thread).take();
        let ended = py.detach(|| thread.and_then(|thread| thread.join().ok()));
        ended.unwrap_or(Ok(())).map_err(exception)
    }
}
