//! Observing a run and acting on it.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use stratosim::{Action, MachineId, Time};

use crate::errors::{Refusal, refused, time};
use crate::held::Held;
use crate::views::{Event, JobView, MachineView, Totals, draw_seed, handle_of, mib, mib_or_infinity, python_random};

type JobColumn = (&'static str, fn(&stratosim::JobView<'_>) -> f64);
type MachineColumn = (&'static str, fn(&stratosim::MachineView<'_>) -> f64);

const JOB_COLUMNS: [JobColumn; 13] = [
    ("tasks", |job| job.tasks().into()),
    ("tasks_waiting", |job| job.tasks_waiting().into()),
    ("tasks_running", |job| job.tasks_running().into()),
    ("cpus", |job| job.cpus()),
    ("memory_mib", |job| mib(job.memory_bytes())),
    ("gpus", |job| job.gpus()),
    ("priority", |job| job.priority() as f64),
    ("submit_s", |job| job.submit().as_secs_f64()),
    ("waited_s", |job| job.waited().as_secs_f64()),
    ("limit_s", |job| seconds(job.limit())),
    ("estimate_s", |job| job.estimate().as_secs_f64()),
    ("expected_end_s", |job| seconds(job.expected_end())),
    ("time_to_deadline_s", |job| seconds(job.time_to_deadline())),
];

const MACHINE_COLUMNS: [MachineColumn; 9] = [
    ("is_up", |machine| machine.is_up().into()),
    ("speed", |machine| machine.speed()),
    ("tasks", |machine| machine.tasks().into()),
    ("cpus", |machine| machine.cpus()),
    ("memory_mib", |machine| mib_or_infinity(machine.memory_bytes())),
    ("gpus", |machine| machine.gpus()),
    ("free_cpus", |machine| machine.free_cpus()),
    ("free_memory_mib", |machine| mib_or_infinity(machine.free_memory_bytes())),
    ("free_gpus", |machine| machine.free_gpus()),
];

static JOB_TYPE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
static MACHINE_TYPE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

fn seconds(time: Option<Time>) -> f64 {
    time.map_or(f64::NAN, Time::as_secs_f64)
}

/// A structured array with a field of floats for each name.
fn records<'py>(
    py: Python<'py>,
    cells: Vec<f64>,
    dtype: &PyOnceLock<Py<PyAny>>,
    names: impl Iterator<Item = &'static str>,
) -> PyResult<Bound<'py, PyAny>> {
    let fields = || (Vec::from_iter(names.map(|name| (name, "f8"))),);
    let dtype = dtype.get_or_try_init(py, || py.import("numpy")?.call_method1("dtype", fields()).map(Bound::unbind))?;
    PyArray1::from_vec(py, cells).call_method1("view", (dtype,))
}

fn job_cells<'a>(jobs: impl Iterator<Item = stratosim::JobView<'a>>) -> Vec<f64> {
    jobs.flat_map(|job| JOB_COLUMNS.map(|(_, value)| value(&job))).collect()
}

fn machine_at<'a>(run: &stratosim::Observation<'a>, index: i64) -> PyResult<stratosim::MachineView<'a>> {
    let found = u32::try_from(index).ok().and_then(|index| run.machine(MachineId::from_index(index)));
    found.ok_or_else(|| Refusal::new_err(format!("there is no machine with index {index}")))
}

/// A run as it stands: each reading shows what has been done since the last. It tells nothing of the future but the
/// jobs' estimates.
#[pyclass(frozen, subclass, module = "stratosim")]
pub struct Observation(pub Held);

impl Observation {
    fn read<T>(&self, read: impl FnOnce(stratosim::Observation<'_>) -> PyResult<T>) -> PyResult<T> {
        self.0.with_turn(|turn| read(turn.observe()))
    }
}

#[pymethods]
impl Observation {
    /// The time in the run, in seconds.
    #[getter]
    fn now(&self) -> PyResult<f64> {
        self.read(|run| Ok(run.now().as_secs_f64()))
    }

    /// What happened between the last decision and this one, in order.
    #[getter]
    fn events(&self) -> PyResult<Vec<Event>> {
        self.read(|run| Ok(run.events().iter().map(Event::of).collect()))
    }

    /// The jobs with a task that needs a place, in the order in which they first began to wait.
    #[getter]
    fn waiting(&self) -> PyResult<Vec<JobView>> {
        self.read(|run| Ok(run.waiting().map(|job| JobView::of(&job)).collect()))
    }

    /// The jobs with a task that is running, in the same order. A job can be on both lists.
    #[getter]
    fn running(&self) -> PyResult<Vec<JobView>> {
        self.read(|run| Ok(run.running().map(|job| JobView::of(&job)).collect()))
    }

    /// Every machine that could exist, up or not, pool after pool.
    #[getter]
    fn machines(&self) -> PyResult<Vec<MachineView>> {
        self.read(|run| Ok(run.machines().map(MachineView::of).collect()))
    }

    /// The CPUs that are neither used nor held, on the machines that take tasks.
    #[getter]
    fn free_cpus(&self) -> PyResult<f64> {
        self.read(|run| Ok(run.free_cpus()))
    }

    /// What the run has added up to.
    #[getter]
    fn totals(&self) -> PyResult<Totals> {
        self.read(|run| Ok(Totals::of(run.totals())))
    }

    /// A job as it stands now, or None if it is over.
    fn job(&self, job: &Bound<'_, PyAny>) -> PyResult<Option<JobView>> {
        let job = handle_of(job)?;
        self.read(|run| Ok(run.job(job).map(|job| JobView::of(&job))))
    }

    /// One machine as it stands now.
    fn machine(&self, machine: i64) -> PyResult<MachineView> {
        self.read(|run| machine_at(&run, machine).map(MachineView::of))
    }

    /// Where a job's tasks run: each machine's id, and how many.
    fn machines_of(&self, job: &Bound<'_, PyAny>) -> PyResult<Vec<(usize, u32)>> {
        let job = handle_of(job)?;
        self.read(|run| {
            Ok(run
                .job(job)
                .iter()
                .flat_map(stratosim::JobView::machines)
                .map(|(id, tasks)| (id.index(), tasks))
                .collect())
        })
    }

    /// How many tasks like those of a job could start on a machine now.
    fn room_for(&self, job: &Bound<'_, PyAny>, on: i64) -> PyResult<u32> {
        let job = handle_of(job)?;
        self.read(|run| machine_at(&run, on).map(|machine| run.job(job).map_or(0, |job| machine.room_for(&job))))
    }

    /// Whether a task of a job could run on a machine, were it up and running no other.
    fn could_hold(&self, job: &Bound<'_, PyAny>, on: i64) -> PyResult<bool> {
        let job = handle_of(job)?;
        self.read(|run| machine_at(&run, on).map(|machine| run.job(job).is_some_and(|job| machine.could_hold(&job))))
    }

    /// The numbers of `waiting` as a structured array, a row a job. NaN stands for None.
    fn waiting_array<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        records(
            py,
            self.read(|run| Ok(job_cells(run.waiting())))?,
            &JOB_TYPE,
            JOB_COLUMNS.into_iter().map(|(name, _)| name),
        )
    }

    /// The same of `running`.
    fn running_array<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        records(
            py,
            self.read(|run| Ok(job_cells(run.running())))?,
            &JOB_TYPE,
            JOB_COLUMNS.into_iter().map(|(name, _)| name),
        )
    }

    /// The same of `machines`, so a row's index is its machine's id.
    fn machines_array<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let row = |machine: stratosim::MachineView<'_>| MACHINE_COLUMNS.map(|(_, value)| value(&machine));
        let cells = self.read(|run| Ok(run.machines().flat_map(row).collect()))?;
        records(py, cells, &MACHINE_TYPE, MACHINE_COLUMNS.into_iter().map(|(name, _)| name))
    }
}

/// A scheduler's hold on the run while time stands still. An action takes effect at once, or raises `Refusal` and
/// changes nothing.
#[pyclass(frozen, extends = Observation, module = "stratosim")]
pub struct Turn {
    held: Held,
    random: PyOnceLock<Py<PyAny>>,
}

impl Turn {
    pub fn over(py: Python<'_>, held: Held) -> PyResult<Bound<'_, Self>> {
        let turn = Self { held: held.clone(), random: PyOnceLock::new() };
        Bound::new(py, PyClassInitializer::from(Observation(held)).add_subclass(turn))
    }

    fn act(&self, action: Action<'_>) -> PyResult<()> {
        self.held.with_turn(|turn| turn.act(action).map_err(refused))
    }
}

fn task_count(tasks: i64) -> PyResult<u32> {
    u32::try_from(tasks).map_err(|_| Refusal::new_err(format!("{tasks} is no number of tasks")))
}

/// Of a machine that is too full, it says what is free and what a task needs.
fn explained(refusal: stratosim::Refusal, run: &stratosim::Observation<'_>, job: stratosim::JobHandle) -> PyErr {
    let stratosim::Refusal::MachineTooFull(machine) = refusal else { return refused(refusal) };
    let Some((machine, job)) = run.machine(machine).zip(run.job(job)) else { return refused(refusal) };
    let amounts = |cpus: f64, memory_mib: f64, gpus: f64| format!("cpus={cpus}, memory_mib={memory_mib}, gpus={gpus}");
    Refusal::new_err(format!(
        "{refusal}: it has {}, and each task of the job `{}` needs {}, so there is room for {}\n\
         help: `room_for(job, on=machine)` says how many tasks fit",
        amounts(machine.free_cpus(), mib_or_infinity(machine.free_memory_bytes()), machine.free_gpus()),
        job.id(),
        amounts(job.cpus(), mib(job.memory_bytes()), job.gpus()),
        machine.room_for(&job),
    ))
}

/// As many as fit, which of a gang is all or none.
fn place_what_fits(turn: &mut stratosim::Turn<'_>, job: stratosim::JobHandle) -> Result<u32, stratosim::Refusal> {
    let view = turn.observe().job(job).ok_or(stratosim::Refusal::StaleJob)?;
    let least = if view.is_gang() { view.tasks_waiting().max(1) } else { 1 };
    let tasks = turn.room_for(job);
    if tasks < least { Ok(0) } else { turn.act(Action::Place { job, tasks }).map(|()| tasks) }
}

#[pymethods]
impl Turn {
    /// Starts a job's waiting tasks where `manager.placement` puts them, and returns how many started.
    ///
    /// By default that is as many as fit, which of a gang is all or none. With `tasks`, it is just so many or `Refusal`.
    #[pyo3(signature = (job, tasks = None))]
    fn place(&self, job: &Bound<'_, PyAny>, tasks: Option<i64>) -> PyResult<u32> {
        let job = handle_of(job)?;
        match tasks.map(task_count).transpose()? {
            Some(tasks) => self.act(Action::Place { job, tasks }).map(|()| tasks),
            None => self.held.with_turn(|turn| place_what_fits(turn, job).map_err(refused)),
        }
    }

    /// Starts `tasks` of a job on one machine or, given pairs of a machine and a number, so many on each.
    #[pyo3(signature = (job, on, tasks = 1))]
    fn start(&self, job: &Bound<'_, PyAny>, on: &Bound<'_, PyAny>, tasks: i64) -> PyResult<()> {
        let pairs: Vec<(i64, i64)> = match on.extract() {
            Ok(machine) => vec![(machine, tasks)],
            Err(_) => on.try_iter()?.map(|pair| pair?.extract()).collect::<PyResult<_>>()?,
        };
        let job = handle_of(job)?;
        self.held.with_turn(|turn| {
            let checked = |(machine, tasks)| Ok((machine_at(&turn.observe(), machine)?.id(), task_count(tasks)?));
            let on = pairs.into_iter().map(checked).collect::<PyResult<Vec<_>>>()?;
            turn.act(Action::Start { job, on: &on }).map_err(|refusal| explained(refusal, &turn.observe(), job))
        })
    }

    /// Stops a job's running tasks after `grace_s`. They wait again, and go on from their last checkpoint.
    #[pyo3(signature = (job, grace_s = 0.0))]
    fn preempt(&self, job: &Bound<'_, PyAny>, grace_s: f64) -> PyResult<()> {
        self.act(Action::Preempt { job: handle_of(job)?, grace: time("`grace_s`", grace_s)? })
    }

    /// Evicts for a job's waiting tasks as `[manager.preemption]` says. They start once the victims have left.
    fn make_room(&self, job: &Bound<'_, PyAny>) -> PyResult<()> {
        self.act(Action::MakeRoom { job: handle_of(job)? })
    }

    /// Abandons a job's waiting tasks.
    fn give_up(&self, job: &Bound<'_, PyAny>) -> PyResult<()> {
        self.act(Action::GiveUp { job: handle_of(job)? })
    }

    /// Asks for a turn later, whose events have a `woke` with this token.
    #[pyo3(signature = (delay_s, token = 0))]
    fn wake_after(&self, delay_s: f64, token: u64) -> PyResult<()> {
        self.act(Action::WakeAfter { delay: time("`delay_s`", delay_s)?, token })
    }

    /// Makes a job the head of a batch queue with `order = "external"`, until it has started.
    fn pick(&self, job: &Bound<'_, PyAny>) -> PyResult<()> {
        self.act(Action::Pick { job: handle_of(job)? })
    }

    /// How many of a job's waiting tasks `place` has a place for now or, with `on`, how many like them fit that machine.
    #[pyo3(signature = (job, on = None))]
    fn room_for(this: PyRef<'_, Self>, job: &Bound<'_, PyAny>, on: Option<i64>) -> PyResult<u32> {
        if let Some(machine) = on {
            return this.as_super().room_for(job, machine);
        }
        let job = handle_of(job)?;
        this.held.with_turn(|turn| Ok(turn.room_for(job)))
    }

    /// A `random.Random` that depends on the seed and the replication alone. Any other makes a run unrepeatable.
    #[getter]
    fn random(&self, py: Python<'_>) -> PyResult<&Py<PyAny>> {
        self.random.get_or_try_init(py, || python_random(py, self.held.with_turn(|turn| Ok(draw_seed(turn.random())))?))
    }

    /// A `Simulation` in which to try things out. Every decision in it is yours, beginning with the rest of this one.
    ///
    /// It knows the true future: the same jobs will arrive and take as long, and the same machines will fail. Its metrics
    /// leave out the jobs that are over.
    fn look_ahead<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let fork = crate::simulation::Simulation(Held::new(self.held.with_turn(|turn| Ok(turn.look_ahead()))?));
        py.import("stratosim")?.getattr("Simulation")?.call_method1("_over", (fork,))
    }
}
