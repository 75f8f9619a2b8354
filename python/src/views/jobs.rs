//! A job, and the handle that names it.

use std::hash::{DefaultHasher, Hash, Hasher};

use pyo3::IntoPyObjectExt;
use pyo3::basic::CompareOp;
use pyo3::prelude::*;
use stratosim::Time;

use super::memory::mib;

/// What actions and events call a job by. It equals its `JobView`, and handles sort as their jobs began to wait.
#[pyclass(frozen, module = "stratosim")]
pub struct JobHandle(pub stratosim::JobHandle);

/// Of a `JobView` or a `JobHandle`.
pub fn handle_of(job: &Bound<'_, PyAny>) -> PyResult<stratosim::JobHandle> {
    match job.cast::<JobHandle>() {
        Ok(handle) => Ok(handle.get().0),
        Err(_) => Ok(job.cast::<JobView>()?.get().handle),
    }
}

fn hash_of(handle: stratosim::JobHandle) -> u64 {
    let mut hasher = DefaultHasher::new();
    handle.hash(&mut hasher);
    hasher.finish()
}

#[pymethods]
impl JobHandle {
    fn __richcmp__(&self, other: &Bound<'_, PyAny>, operator: CompareOp) -> PyResult<Py<PyAny>> {
        compare(self.0, other, operator)
    }

    fn __hash__(&self) -> u64 {
        hash_of(self.0)
    }

    fn __deepcopy__(this: Py<Self>, _memo: &Bound<'_, PyAny>) -> Py<Self> {
        this
    }
}

fn compare(own: stratosim::JobHandle, other: &Bound<'_, PyAny>, operator: CompareOp) -> PyResult<Py<PyAny>> {
    let py = other.py();
    handle_of(other).map_or_else(|_| Ok(py.NotImplemented()), |other| operator.matches(own.cmp(&other)).into_py_any(py))
}

/// A job as it stood when it was read. It does not show the run time behind a limit or an estimate.
///
/// Two readings of one job are equal, and jobs sort as they began to wait.
#[pyclass(frozen, module = "stratosim")]
pub struct JobView {
    handle: stratosim::JobHandle,
    /// Its id in the logs.
    #[pyo3(get)]
    id: String,
    /// The name of its workload.
    #[pyo3(get)]
    workload: String,
    /// Whose job it is.
    #[pyo3(get)]
    user: Option<String>,
    /// The account that it runs under.
    #[pyo3(get)]
    account: Option<String>,
    /// Its quality of service.
    #[pyo3(get)]
    qos: Option<String>,
    /// The partition of the scenario that it is in.
    #[pyo3(get)]
    partition: Option<String>,
    /// Whether its tasks may be evicted.
    #[pyo3(get)]
    is_preemptible: bool,
    /// How often it has been evicted.
    #[pyo3(get)]
    preemptions: u32,
    /// 0 if it was given none.
    #[pyo3(get)]
    priority: i64,
    /// How many tasks it has.
    #[pyo3(get)]
    tasks: u32,
    /// How many of them need a place.
    #[pyo3(get)]
    tasks_waiting: u32,
    /// How many of them are running.
    #[pyo3(get)]
    tasks_running: u32,
    /// Whether its tasks must start all at once.
    #[pyo3(get)]
    is_gang: bool,
    /// Of each task.
    #[pyo3(get)]
    cpus: f64,
    /// Of each task.
    #[pyo3(get)]
    memory_mib: f64,
    /// Of each task.
    #[pyo3(get)]
    gpus: f64,
    /// When it was submitted.
    #[pyo3(get)]
    submit_s: f64,
    /// How long ago its wait began or, if no task is waiting, how long it waited to start.
    #[pyo3(get)]
    waited_s: f64,
    /// After how long each task is killed.
    #[pyo3(get)]
    limit_s: Option<f64>,
    /// Its estimate, or else its limit. With neither, its true run time.
    #[pyo3(get)]
    estimate_s: f64,
    /// When its running tasks will all have ended, by its estimate. None if none runs.
    #[pyo3(get)]
    expected_end_s: Option<f64>,
    /// How long until its deadline; 0 once that has passed.
    #[pyo3(get)]
    time_to_deadline_s: Option<f64>,
}

impl JobView {
    pub fn of(job: &stratosim::JobView<'_>) -> Self {
        let expected_end = if job.tasks_running() > 0 { job.expected_end() } else { None };
        Self {
            handle: job.handle(),
            id: job.id(),
            workload: job.workload().to_owned(),
            user: job.user().map(str::to_owned),
            account: job.account().map(str::to_owned),
            qos: job.qos().map(str::to_owned),
            partition: job.partition().map(str::to_owned),
            is_preemptible: job.is_preemptible(),
            preemptions: job.preemptions(),
            priority: job.priority(),
            tasks: job.tasks(),
            tasks_waiting: job.tasks_waiting(),
            tasks_running: job.tasks_running(),
            is_gang: job.is_gang(),
            cpus: job.cpus(),
            memory_mib: mib(job.memory_bytes()),
            gpus: job.gpus(),
            submit_s: job.submit().as_secs_f64(),
            waited_s: job.waited().as_secs_f64(),
            limit_s: job.limit().map(Time::as_secs_f64),
            estimate_s: job.estimate().as_secs_f64(),
            expected_end_s: expected_end.map(Time::as_secs_f64),
            time_to_deadline_s: job.time_to_deadline().map(Time::as_secs_f64),
        }
    }
}

#[pymethods]
impl JobView {
    /// What events call it by.
    #[getter]
    fn handle(&self) -> JobHandle {
        JobHandle(self.handle)
    }

    fn __richcmp__(&self, other: &Bound<'_, PyAny>, operator: CompareOp) -> PyResult<Py<PyAny>> {
        compare(self.handle, other, operator)
    }

    fn __hash__(&self) -> u64 {
        hash_of(self.handle)
    }

    fn __deepcopy__(this: Py<Self>, _memo: &Bound<'_, PyAny>) -> Py<Self> {
        this
    }

    fn __repr__(&self) -> String {
        let Self { id, workload, tasks, cpus, estimate_s, .. } = self;
        format!("JobView(id={id:?}, workload={workload:?}, tasks={tasks}, cpus={cpus}, estimate_s={estimate_s})")
    }
}
