//! The `stratosim` command, inside Python.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use stratosim::Command;

use crate::errors::{call_python, guarded};
use crate::plugins::Plugins;
use crate::watch::Watch;
use crate::workers;

/// Prints as the binary does, and gives the exit status. `load` makes `Plugins` of the files of `--plugin`.
#[pyfunction]
pub fn command_line(
    py: Python<'_>,
    program: Vec<OsString>,
    arguments: Vec<OsString>,
    load: Py<PyAny>,
    workers: Option<Py<PyAny>>,
) -> PyResult<u8> {
    let load = move |files: &[PathBuf]| {
        Ok(call_python(|py| Ok(load.bind(py).call1((files.to_vec(),))?.cast::<Plugins>()?.borrow().0.clone())))
    };
    let mut command = Command::new(arguments).started_by(program).loading_plugins(load);
    if let Some(class) = workers {
        command = command.on_workers(workers::starter(class));
    }
    guarded(|| Ok(py.detach(|| command.run())))
}

/// Prints nothing, and gives its warnings.
#[pyfunction]
pub fn capture(
    py: Python<'_>,
    watch: &Watch,
    arguments: Vec<OsString>,
    document: Option<String>,
    plugins: &Plugins,
) -> PyResult<Vec<String>> {
    let mut command = Command::new(arguments).plugins(&plugins.0);
    if let Some(text) = document {
        command = command.reading(text);
    }
    Ok(watch.over(py, || command.capture())?.warnings().to_vec())
}
