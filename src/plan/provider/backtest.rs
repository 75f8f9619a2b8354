//! Replays the history as its users chose, and as each of the paper's four variants would have.

use rayon::prelude::*;

use super::offers::{Curves, FEWEST_RUNS, Job, OfferGoal, Predictor, Trainer};
use super::past::Past;
use super::queues::{self, Placed, QueueReplay};
use crate::error::{Error, Result};

/// Each with whether it augments and whether it retrains.
const VARIANTS: [(&str, bool, bool); 4] = [
    ("plain", false, false),
    ("retrained", false, true),
    ("augmented", true, false),
    ("augmented-retrained", true, true),
];
/// The first third of a project's jobs only teach.
const TEACHING_PART: usize = 3;

/// The jobs of a project that one fit chooses for.
struct FitPeriod {
    project: usize,
    /// When it is fitted: as its first job is submitted.
    from_s: f64,
    runs: Vec<usize>,
}

pub(super) struct ChoiceBacktest {
    /// Each run as its user placed it, with the first submission at 0.
    actual: Vec<Placed>,
    /// From when each run may be learnt from.
    ends_s: Vec<f64>,
    /// By project, and then in order of time.
    periods: Vec<FitPeriod>,
    keep_machines: bool,
}

/// One way of choosing, over the runs that were replayed.
pub(super) struct Variant {
    pub(super) name: &'static str,
    pub(super) jobs: Vec<Placed>,
    pub(super) replay: QueueReplay,
    /// For each run of the history that it chose for: the run time that it expected, and how many runs it knew.
    pub(super) predictions: Vec<Option<(f64, usize)>>,
}

pub(super) struct BacktestOutcome {
    /// The runs that were replayed, each with whether it was tested or only taught.
    pub(super) runs: Vec<(usize, bool)>,
    /// The users' own choices first.
    pub(super) variants: Vec<Variant>,
}

/// What one fit made of one run.
#[derive(Clone, Copy)]
struct Decided {
    run: usize,
    offer: usize,
    predicted_s: f64,
    knew: usize,
}

/// Those on an offer that is still on sale, and so has a queue and a price.
fn replayable(past: &Past) -> Vec<usize> {
    let history = &past.history;
    (0..history.runs.len()).filter(|&run| history.offers[history.runs[run].offer].price.is_some()).collect()
}

impl ChoiceBacktest {
    pub(super) fn prepare(past: &Past, retrain_every: Option<usize>, keep_machines: bool) -> Result<Self> {
        let (history, replayed) = (&past.history, replayable(past));
        let recorded: Option<Vec<f64>> = past.timings.iter().map(|timing| timing.submit_s).collect();
        if recorded.is_none() && past.timings.iter().any(|timing| timing.submit_s.is_some()) {
            return Err(Error::input("some runs have a time of submission and some have none")
                .with_help("fill them all, or none"));
        }
        let origin = recorded.as_ref().map(|times| times[0]);
        let mut actual: Vec<Placed> = Vec::new();
        for (index, run) in history.runs.iter().enumerate() {
            // Without times, each job is submitted a second after the one before it has ended.
            let in_turn = || actual.last().map_or(0.0, |last| last.submit_s + last.runtime_s + 1.0);
            let submit_s = recorded.as_ref().map_or_else(in_turn, |times| times[index] - times[0]);
            actual.push(Placed { offer: run.offer, submit_s, runtime_s: run.runtime_s });
        }
        let end = |(job, timing): (&Placed, &super::past::Timing)| {
            (job.submit_s + job.runtime_s).max(timing.end_s.zip(origin).map_or(0.0, |(end, origin)| end - origin))
        };
        let ends_s = actual.iter().zip(&past.timings).map(end).collect();
        let mut backtest = Self { actual, ends_s, periods: Vec::new(), keep_machines };
        if !replayed.is_empty() {
            let simulated =
                queues::replay(&history.offers, &Vec::from_iter(replayed.iter().map(|&run| backtest.actual[run])))?;
            replayed
                .iter()
                .zip(simulated.ends_s)
                .for_each(|(&run, end)| backtest.ends_s[run] = end.max(backtest.ends_s[run]));
        }
        (0..history.projects.len()).for_each(|project| backtest.add_periods(past, project, &replayed, retrain_every));
        if backtest.periods.is_empty() {
            let error =
                Error::input("no project has a job on offer that was submitted after four of its others had finished");
            return Err(error.with_help("give a longer history, or leave the back-test out"));
        }
        Ok(backtest)
    }

    fn add_periods(&mut self, past: &Past, project: usize, replayed: &[usize], retrain_every: Option<usize>) {
        let is_own = |run: &usize| past.history.runs[*run].project == project;
        let own = Vec::from_iter(replayed.iter().copied().filter(is_own));
        let ends = crate::stats::sorted((0..self.actual.len()).filter(is_own).map(|run| self.ends_s[run]));
        let tested = &own[own.len() / TEACHING_PART..];
        let (every, mut next_fit) = (retrain_every.unwrap_or(tested.len().div_ceil(4)), FEWEST_RUNS);
        for &run in tested {
            let from_s = self.actual[run].submit_s;
            let finished = ends.partition_point(|end| *end <= from_s);
            if finished >= next_fit {
                next_fit = finished.saturating_add(every);
                self.periods.push(FitPeriod { project, from_s, runs: Vec::new() });
            }
            self.periods
                .last_mut()
                .filter(|period| period.project == project)
                .into_iter()
                .for_each(|period| period.runs.push(run));
        }
    }

    pub(super) fn fits(&self) -> usize {
        2 * self.periods.len()
    }

    /// What a period's fit chooses for the rest of its project's jobs if it is the first, or else for its own.
    fn decide(&self, past: &Past, index: usize, augment: bool, goal: OfferGoal, seed: u64) -> Vec<Decided> {
        let (history, FitPeriod { project, from_s, .. }) = (&past.history, &self.periods[index]);
        let finished = Vec::from_iter((0..self.ends_s.len()).filter(|&run| self.ends_s[run] <= *from_s));
        let knew = finished.len();
        let (predictor, _) =
            Predictor::train(&Trainer::new(history, finished, augment, seed), goal, Some(*project), &|| ());
        let periods = self.periods[index..].iter().take_while(|period| period.project == *project);
        let runs = periods.take(if self.is_first(index) { usize::MAX } else { 1 }).flat_map(|period| &period.runs);
        let decide = |&run: &usize| {
            let machines = self.keep_machines.then(|| history.offers[history.runs[run].offer].machines.into());
            let (project, known) = (history.projects[*project].clone(), history.runs[run].known.clone());
            let (offer, estimate) = predictor.choose(&Job { project, known, machines, ..Job::default() }).chosen?;
            Some(Decided { run, offer, predicted_s: estimate.runtime_s, knew })
        };
        runs.filter_map(decide).collect()
    }

    fn is_first(&self, index: usize) -> bool {
        index == 0 || self.periods[index - 1].project != self.periods[index].project
    }

    pub(super) fn run(
        &self,
        past: &Past,
        goal: OfferGoal,
        seed: u64,
        fitted: &(dyn Fn() + Sync),
    ) -> Result<BacktestOutcome> {
        let (history, replayed) = (&past.history, replayable(past));
        let decisions = [false, true].map(|augment| {
            let decide = |index| (self.decide(past, index, augment, goal, seed), fitted()).0;
            (0..self.periods.len()).into_par_iter().map(decide).collect::<Vec<_>>()
        });
        // How long a job would have taken elsewhere is judged with hindsight, by the curves of the whole history.
        let curves = Curves::fit(history, &Vec::from_iter(0..history.runs.len()));
        let scores = Vec::from_iter((0..history.projects.len()).map(|project| curves.log_scores(Some(project))));
        let variant = |name, decided: Vec<&Decided>| {
            let (mut placed, mut predictions) = (self.actual.clone(), vec![None; self.actual.len()]);
            for &Decided { run, offer, predicted_s, knew } in decided {
                let (job, scores) = (self.actual[run], &scores[history.runs[run].project]);
                placed[run] =
                    Placed { offer, runtime_s: job.runtime_s * libm::exp(scores[offer] - scores[job.offer]), ..job };
                predictions[run] = Some((predicted_s, knew));
            }
            let jobs = Vec::from_iter(replayed.iter().map(|&run| placed[run]));
            Ok(Variant { name, replay: queues::replay(&history.offers, &jobs)?, jobs, predictions })
        };
        let mut variants: Vec<Result<Variant>> = vec![variant("users", Vec::new())];
        for (name, augment, retrains) in VARIANTS {
            let counts = |index: usize, run: usize| {
                if retrains { self.periods[index].runs.binary_search(&run).is_ok() } else { self.is_first(index) }
            };
            let fits = decisions[usize::from(augment)].iter().enumerate();
            let decided = fits.flat_map(|(index, all)| all.iter().filter(move |decided| counts(index, decided.run)));
            variants.push(variant(name, decided.collect()));
        }
        let mut tested = vec![false; self.actual.len()];
        self.periods.iter().flat_map(|period| &period.runs).for_each(|&run| tested[run] = true);
        let runs = replayed.iter().map(|&run| (run, tested[run])).collect();
        Ok(BacktestOutcome { runs, variants: variants.into_iter().collect::<Result<_>>()? })
    }
}
