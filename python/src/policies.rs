//! Python callables behind the library's traits.

use std::sync::Arc;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use stratosim::{Result, SubmittedJob, Time};

use crate::errors::{InputError, call_python};
use crate::held::Held;
use crate::turn::Turn;
use crate::views::{Decision, JobView, Machine, PolicyContext, choice_named};

/// One run's own callable, which is made when it is first needed. So checking a scenario runs none of the user's code.
pub struct Instance {
    /// A `_policies.Policy`.
    policy: Arc<Py<PyAny>>,
    /// Of a scheduler, as JSON by name.
    options: Arc<[(String, String)]>,
    made: Option<Py<PyAny>>,
}

impl Instance {
    pub fn new(policy: Arc<Py<PyAny>>, options: Vec<(String, String)>) -> Self {
        Self { policy, options: options.into(), made: None }
    }

    fn get<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let made = match self.made.take() {
            Some(made) => made,
            None => self.policy.call_method1(py, "make", (self.options.to_vec(),))?,
        };
        Ok(self.made.insert(made).bind(py).clone())
    }

    fn gave(&self, answer: &Bound<'_, PyAny>, wanted: &str) -> PyErr {
        InputError::new_err(format!("{} returned {answer:?}, and must return {wanted}", self.policy.bind(answer.py())))
    }
}

impl Clone for Instance {
    fn clone(&self) -> Self {
        let copy =
            |made: &Py<PyAny>| call_python(|py| Ok(py.import("copy")?.call_method1("deepcopy", (made,))?.unbind()));
        Self { policy: self.policy.clone(), options: self.options.clone(), made: self.made.as_ref().map(copy) }
    }
}

#[derive(Clone)]
pub struct Scheduler {
    pub instance: Instance,
    pub starts_gangs: bool,
}

impl stratosim::Scheduler for Scheduler {
    fn schedule(&mut self, turn: &mut stratosim::Turn<'_>) -> Result<()> {
        call_python(|py| {
            let schedule = self.instance.get(py)?;
            Held::lend(py, turn, |held| {
                let answer = schedule.call1((Turn::over(py, held)?,))?;
                if !answer.is_none() {
                    self.instance.policy.call_method1(py, "check_answer", (answer,))?;
                }
                Ok(())
            })
        });
        Ok(())
    }

    fn starts_gangs(&self) -> bool {
        self.starts_gangs
    }
}

#[derive(Clone)]
pub struct Rule {
    pub instance: Instance,
    pub takes_context: bool,
}

impl stratosim::PlacementRule for Rule {
    fn pick_with<'a>(
        &mut self,
        job: &stratosim::JobView<'_>,
        context: &mut stratosim::PolicyContext<'_>,
        machines: &'a [stratosim::Machine<'a>],
    ) -> &'a stratosim::Machine<'a> {
        call_python(|py| {
            let (rule, job) = (self.instance.get(py)?, JobView::of(job));
            let offered = PyList::new(py, machines.iter().map(Machine::of))?;
            let answer = match self.takes_context {
                true => rule.call1((job, offered, PolicyContext::of(context)))?,
                false => rule.call1((job, offered))?,
            };
            let id = answer.cast::<Machine>().map(|machine| machine.get().id).ok();
            let chosen = machines.iter().find(|machine| Some(machine.id().index()) == id);
            chosen.ok_or_else(|| self.instance.gave(&answer, "one of the machines that it is given"))
        })
    }
}

impl stratosim::QueueOrder for Rule {
    fn rank_with(&mut self, job: &stratosim::JobView<'_>, context: &mut stratosim::PolicyContext<'_>) -> f64 {
        call_python(|py| {
            let (order, job) = (self.instance.get(py)?, JobView::of(job));
            let answer = match self.takes_context {
                true => order.call1((job, PolicyContext::of(context)))?,
                false => order.call1((job,))?,
            };
            let rank = answer.extract::<f64>().ok().filter(|rank| !rank.is_nan());
            rank.ok_or_else(|| self.instance.gave(&answer, "a number"))
        })
    }
}

impl stratosim::Selector for Instance {
    fn choose(&mut self, decision: &stratosim::Decision<'_>) -> Result<stratosim::Choice> {
        Ok(call_python(|py| {
            let answer = self.get(py)?.call1((Decision::of(py, decision)?,))?;
            let choice = answer.extract::<String>().ok().and_then(|name| choice_named(&name));
            choice.ok_or_else(|| self.gave(&answer, "\"two-level\" or \"shared-state\""))
        }))
    }
}

#[derive(Clone)]
pub struct Predictor {
    pub instance: Instance,
    pub learns: bool,
}

fn submitted<'py>(py: Python<'py>, job: &SubmittedJob<'_>) -> PyResult<Bound<'py, PyDict>> {
    let columns = PyDict::new(py);
    columns.set_item(intern!(py, "workload"), job.workload())?;
    columns.set_item(intern!(py, "job"), job.id())?;
    columns.set_item(intern!(py, "user"), job.user())?;
    for column in SubmittedJob::number_columns() {
        columns.set_item(column, job.number(column).unwrap_or(f64::NAN))?;
    }
    Ok(columns)
}

impl stratosim::RuntimePredictor for Predictor {
    fn predict(&mut self, job: &SubmittedJob<'_>) -> Result<Option<Time>> {
        Ok(call_python(|py| {
            let answer = self.instance.get(py)?.call1((submitted(py, job)?,))?;
            let seconds =
                answer.extract::<Option<f64>>().map_err(|_| self.instance.gave(&answer, "seconds or None"))?;
            Ok(seconds.filter(|seconds| !seconds.is_nan()).map(|seconds| Time::from_secs_f64(seconds.max(0.0))))
        }))
    }

    fn learn(&mut self, job: &SubmittedJob<'_>, runtime: Option<Time>) -> Result<()> {
        if let Some(runtime) = runtime.filter(|_| self.learns) {
            call_python(|py| {
                let arguments = (submitted(py, job)?, runtime.as_secs_f64());
                self.instance.get(py)?.call_method1(intern!(py, "learn"), arguments).map(drop)
            });
        }
        Ok(())
    }
}
