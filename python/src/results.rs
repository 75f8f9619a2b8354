//! What an experiment gave.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::raised;
use crate::frames::to_columns;

#[pyclass(frozen, module = "stratosim._native")]
pub struct Results(pub stratosim::Results);

/// The table of pairs, the findings, the warnings and the report.
type Compared<'py> = (Bound<'py, PyDict>, Vec<String>, Vec<String>, String);

#[pymethods]
impl Results {
    /// For pickle.
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        stratosim::Results::from_bytes(bytes).map(Self).map_err(raised)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((self.0.to_bytes().map_err(raised)?,))
    }

    #[staticmethod]
    fn open(py: Python<'_>, folder: PathBuf) -> PyResult<Self> {
        py.detach(|| stratosim::Results::open(folder)).map(Self).map_err(raised)
    }

    fn axes(&self) -> Vec<String> {
        self.0.axes().to_vec()
    }

    fn points(&self) -> Vec<Vec<String>> {
        self.0.points().to_vec()
    }

    fn run_count(&self) -> usize {
        self.0.runs().count()
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings()
    }

    fn unmet_requirements(&self) -> Vec<String> {
        self.0.unmet_requirements()
    }

    fn table_names(&self) -> Vec<&'static str> {
        self.0.table_names()
    }

    fn table<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyDict>> {
        to_columns(py, &*py.detach(|| self.0.table(name)).map_err(raised)?)
    }

    fn report(&self, py: Python<'_>) -> PyResult<String> {
        py.detach(|| self.0.report()).map_err(raised)
    }

    fn compare<'py>(
        &self,
        py: Python<'py>,
        by: &str,
        metric: &str,
        workload: &str,
        highest_is_best: Option<bool>,
    ) -> PyResult<Compared<'py>> {
        let best =
            highest_is_best.map(|highest| if highest { stratosim::Best::Highest } else { stratosim::Best::Lowest });
        let found = py.detach(|| self.0.compare(by, workload, metric, best)).map_err(raised)?;
        Ok((
            to_columns(py, found.pairs())?,
            found.findings().to_vec(),
            found.warnings().to_vec(),
            found.report().to_owned(),
        ))
    }
}
