//! One episode of `PickJob`. A whole step is one call, since it is meant to cost little more than Python's own part.

use numpy::ndarray::Array2;
use numpy::{PyArray1, PyArray2};
use pyo3::prelude::*;
use stratosim::{Action, JobHandle};

use crate::episode::{Episode, Step, scaled_seconds, share};
use crate::errors::{Refusal, guarded, refused};
use crate::scenario::Scenario;

const COLUMNS: usize = 8;
const FITS: usize = 6;

#[pyclass(module = "stratosim._native")]
pub struct JobPicker {
    episode: Episode,
    window: usize,
    /// Of the whole cluster: CPUs, bytes of memory and GPUs.
    capacity: [f64; 3],
    /// The jobs of the last observation.
    rows: Vec<JobHandle>,
}

#[pymethods]
impl JobPicker {
    /// At its first decision.
    #[new]
    fn new(scenario: &Scenario, point: usize, replication: u64, objective: &str, window: usize) -> PyResult<Self> {
        let mut episode = Episode::new(scenario, point, replication, objective)?;
        episode.next_decision()?;
        let mut capacity = [0.0; 3];
        for machine in episode.run.observe().machines() {
            let own = [machine.cpus(), machine.memory_bytes().unwrap_or(0) as f64, machine.gpus()];
            capacity = std::array::from_fn(|resource| capacity[resource] + own[resource]);
        }
        Ok(Self { episode, window, capacity, rows: Vec::new() })
    }

    fn observe<'py>(&mut self, py: Python<'py>) -> Bound<'py, PyArray2<f32>> {
        let (run, [cpus, memory, gpus]) = (self.episode.run.observe(), self.capacity);
        let (mut cells, free_cpus) = (Array2::<f32>::zeros((self.window, COLUMNS)), run.free_cpus());
        let (rows, _) = cells.as_slice_mut().unwrap_or_default().as_chunks_mut::<COLUMNS>();
        let mut may_fit = Vec::with_capacity(self.window.min(1024));
        let shown = if self.episode.run.has_ended() { 0 } else { self.window };
        self.rows.clear();
        for (row, job) in rows.iter_mut().zip(run.waiting().take(shown)) {
            let tasks = f64::from(job.tasks_waiting());
            let own_cpus = job.cpus() * tasks;
            // Allowing for rounding, since the cluster itself is asked below.
            if own_cpus <= free_cpus + 1e-6 {
                may_fit.push(self.rows.len());
            }
            *row = [
                1.0,
                scaled_seconds(job.waited()),
                scaled_seconds(job.estimate()),
                share(own_cpus, cpus),
                share(job.memory_bytes() as f64 * tasks, memory),
                share(job.gpus() * tasks, gpus),
                0.0,
                share(free_cpus, cpus),
            ];
            self.rows.push(job.handle());
        }
        let fit = self.episode.run.turn().which_fit(&Vec::from_iter(may_fit.iter().map(|row| self.rows[*row])));
        may_fit.into_iter().zip(fit).for_each(|(row, fits)| rows[row][FITS] = fits.into());
        PyArray2::from_owned_array(py, cells)
    }

    fn step<'py>(&mut self, py: Python<'py>, row: i64) -> PyResult<Step<'py>> {
        self.episode.check_goes_on()?;
        let job = *usize::try_from(row).ok().and_then(|row| self.rows.get(row)).ok_or_else(|| {
            let last = self.rows.len().saturating_sub(1);
            Refusal::new_err(format!(
                "row {row} is masked: only rows 0 to {last} hold a waiting job. See `action_masks()`"
            ))
        })?;
        self.episode.run.act(Action::Pick { job }).map_err(refused)?;
        self.episode.next_decision()?;
        let observation = self.observe(py);
        Ok(self.episode.outcome(observation))
    }

    fn mask<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<bool>> {
        PyArray1::from_iter(py, (0..self.window).map(|row| row < self.rows.len()))
    }

    /// Each row's submission, estimate and CPUs in all. They are 0 where it holds no job.
    fn raw<'py>(&self, py: Python<'py>) -> [Bound<'py, PyArray1<f64>>; 3] {
        let run = self.episode.run.observe();
        let mut columns = [(); 3].map(|()| vec![0.0; self.window]);
        for (row, job) in self.rows.iter().filter_map(|job| run.job(*job)).enumerate() {
            columns[0][row] = job.submit().as_secs_f64();
            columns[1][row] = job.estimate().as_secs_f64();
            columns[2][row] = job.cpus() * f64::from(job.tasks_waiting());
        }
        columns.map(|column| PyArray1::from_vec(py, column))
    }

    fn has_ended(&self) -> bool {
        self.episode.run.has_ended()
    }

    fn fork(&self) -> PyResult<crate::simulation::Simulation> {
        self.episode.fork()
    }

    fn __deepcopy__(&self, _memo: &Bound<'_, PyAny>) -> PyResult<Self> {
        guarded(|| Ok(Self { episode: self.episode.clone(), rows: self.rows.clone(), ..*self }))
    }
}
