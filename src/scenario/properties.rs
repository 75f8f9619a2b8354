//! What must hold for any scenario, tried on random ones under every manager.

use std::collections::BTreeSet;

use super::{Dice, Scenario};
use crate::engine::Seed;
use crate::execution::{JobRecord, Outcome};
use crate::manager::ManagerKind;
use crate::pool::Lease;
use crate::sim::{Pause, Recording, Sim};
use crate::units::Time;

const MANAGERS: [&str; 7] = [
    "kind = 'monolithic'",
    "kind = 'two-level'",
    "kind = 'shared-state'",
    "kind = 'switching'\nswitching = { every = 7, selector = 'coin' }",
    "kind = 'batch'\nbatch.backfill = 'none'",
    "kind = 'batch'\nbatch.backfill = 'easy'",
    "kind = 'batch'\nbatch.backfill = 'conservative'",
];

/// A run with all that it has recorded.
#[derive(Clone)]
struct Run {
    sim: Sim,
    jobs: Vec<JobRecord>,
    leases: Vec<Lease>,
}

impl Run {
    fn new(text: &str) -> Self {
        let setup = Scenario::parse(text)
            .and_then(|scenario| scenario.setup(0))
            .unwrap_or_else(|error| panic!("{error}\n{text}"));
        Self {
            sim: Sim::new(
                &setup.world,
                Seed { seed: 1, replication: 1 },
                Recording { wait_causes: true, ..Recording::default() },
            ),
            jobs: Vec::new(),
            leases: Vec::new(),
        }
    }

    fn step_to(&mut self, time: Time) {
        loop {
            let pause = self.sim.advance(time).unwrap();
            self.jobs.append(&mut self.sim.records().jobs);
            self.leases.append(&mut self.sim.records().leases);
            match pause {
                Pause::Choice => self.sim.choose(if self.sim.kind_in_force() == ManagerKind::TwoLevel {
                    ManagerKind::SharedState
                } else {
                    ManagerKind::TwoLevel
                }),
                Pause::Records | Pause::Decision => {}
                Pause::Reached | Pause::Ended => return,
            }
        }
    }

    fn finished(mut self) -> Self {
        self.step_to(Time::DAY);
        assert!(self.sim.has_ended(), "it goes on for ever: {:?}", self.sim.open_jobs().next());
        self.jobs.extend(self.sim.open_jobs());
        self.leases.extend(self.sim.open_leases());
        self
    }

    fn outcome(&self) -> String {
        format!("{:?} {:?} {:?}", self.jobs, self.leases, self.sim.totals())
    }
}

/// Calls `check` on random scenarios under every manager, and shows the scenario if it panics.
fn for_all(cases: u64, scenario: impl Fn(&mut Dice) -> String, check: impl Fn(&str) + std::panic::RefUnwindSafe) {
    for case in 0..cases {
        let common = scenario(&mut Dice::new(case));
        for text in MANAGERS.map(|manager| format!("{common}{manager}\n")) {
            assert!(std::panic::catch_unwind(|| check(&text)).is_ok(), "case {case}:\n{text}");
        }
    }
}

fn half_volatile(dice: &mut Dice) -> String {
    let volatile = dice.0.below(2) == 0;
    dice.anything(volatile)
}

#[test]
fn no_machine_is_overfull_or_used_when_gone_and_stepping_and_forking_change_nothing() {
    for_all(30, half_volatile, |text| {
        let whole = Run::new(text).finished().outcome();
        let mut stepped = Run::new(text);
        for step in 0..200 {
            stepped.step_to(Time::from_nanos(750_000_000) * step);
            stepped.sim.audit();
            if step == 50 {
                assert_eq!(stepped.clone().finished().outcome(), whole);
            }
        }
        assert_eq!(stepped.finished().outcome(), whole);
    });
}

#[test]
fn every_job_ends_in_exactly_one_state_and_the_bill_adds_up() {
    for_all(200, half_volatile, |text| {
        let run = Run::new(text).finished();
        let keys = BTreeSet::from_iter(run.jobs.iter().map(|job| job.spec.key));
        assert_eq!([keys.len(), run.jobs.len()], [run.sim.snapshot().jobs_submitted as usize; 2]);
        for job in &run.jobs {
            let times = [Some(job.spec.submit), job.eligible, job.started, job.all_started, job.ended];
            match job.outcome.unwrap() {
                Outcome::Finished | Outcome::Killed => assert!(times.is_sorted(), "{job:?}"),
                Outcome::StillHeld | Outcome::StillWaiting | Outcome::StillRunning => {
                    assert!(text.contains("duration"), "{job:?} {:?}", run.sim.stuck())
                }
                _ => {}
            }
        }
        let rows: f64 = run.leases.iter().filter_map(|lease| lease.cost).sum();
        assert!((run.sim.totals().bill.cost.unwrap() - rows).abs() < 1e-9);
    });
}

#[test]
fn the_cpu_time_used_is_the_work_done_and_the_work_lost() {
    let scenario = |dice: &mut Dice| {
        let saving = dice.lines(&[&["", "checkpoint.every = 4", "checkpoint.on_notice = true"], &["", "restarts = 1"]]);
        dice.pools(true) + &dice.plain_workload("w") + &saving + "[manager]\n" + &dice.options()
    };
    let lost = std::sync::atomic::AtomicU32::new(0);
    for_all(100, scenario, |text| {
        let run = Run::new(text).finished();
        let finished = run.jobs.iter().filter(|job| job.outcome == Some(Outcome::Finished)).map(|job| job.spec);
        let done: u128 =
            finished.map(|job| u128::from((job.need.each * job.tasks).cpus.0) * u128::from(job.runtime.nanos())).sum();
        assert_eq!(run.sim.stuck(), None);
        let totals = run.sim.totals().all;
        assert_eq!(totals.used.cpus, done + totals.lost_work);
        lost.fetch_add(u32::from(totals.lost_work > 0), std::sync::atomic::Ordering::Relaxed);
    });
    assert!(lost.into_inner() > 250, "the scenarios must lose work for this to show anything");
}

#[test]
fn a_replication_has_the_same_jobs_under_every_manager() {
    for case in 0..15 {
        let common = Dice::new(case).anything(true);
        let jobs = MANAGERS.map(|manager| {
            let mut jobs =
                Vec::from_iter(Run::new(&format!("{common}{manager}")).finished().jobs.iter().map(|job| job.spec));
            jobs.sort_by_key(|job| job.key);
            jobs
        });
        assert!(jobs.iter().all(|own| *own == jobs[0] && !own.is_empty()));
    }
}

/// One workload of mixed jobs on mixed machines, whose estimates are exact or too long.
fn batch_scenario(dice: &mut Dice, options: &str) -> String {
    let placement = dice.pick(&["first-fit", "best-fit", "worst-fit", "random"]);
    dice.pools(false)
        + &dice.plain_workload("w")
        + options
        + &format!("\n[manager]\nkind = 'batch'\nplacement = '{placement}'\n")
}

/// When `head` fits at the latest, machine by machine, given what is running and not the jobs backfilled just now.
fn shadow(sim: &Sim, head: &JobRecord) -> Time {
    let expected = |job: &JobRecord| job.started.unwrap() + job.spec.limit.unwrap_or(job.spec.runtime);
    let mut holdings = sim.holdings();
    holdings.retain(|(job, ..)| job.started < Some(sim.now()) || job.spec.key < head.spec.key);
    let fits_at = |time: &Time| {
        let mut free = sim.capacities();
        holdings
            .iter()
            .filter(|(job, ..)| expected(job) > *time)
            .for_each(|(_, machine, amount)| free[machine.index()] -= *amount);
        free.iter().map(|free| free.slots(&head.spec.need.each)).sum::<u32>() >= head.spec.tasks
    };
    holdings.iter().map(|(job, ..)| expected(job)).chain([sim.now()]).filter(fits_at).min().unwrap()
}

#[test]
fn easy_never_delays_the_head_of_the_queue() {
    let mut overtaken = 0;
    for case in 0..1000 {
        let mut dice = Dice::new(case);
        let limit = dice.pick(&["", "limit = { dist = 'uniform', min = 5, max = 60 }"]);
        let text = batch_scenario(&mut dice, limit) + dice.pick(&["", "batch.backfill_order = 'shortest'"]);
        let jobs = Run::new(&text).finished().jobs;
        let mut run = Run::new(&text);
        for time in BTreeSet::from_iter(jobs.iter().flat_map(|job| [job.eligible, job.ended]).flatten()) {
            run.step_to(time);
            let waiting = jobs.iter().filter(|job| job.spec.submit <= time && job.started > Some(time));
            if let Some(head) = waiting.min_by_key(|job| job.spec.key) {
                assert!(
                    head.started <= Some(shadow(&run.sim, head)),
                    "case {case}: {head:?} is late at {time}\n{text}"
                );
                overtaken +=
                    jobs.iter().filter(|job| job.started == Some(time) && job.spec.key > head.spec.key).count();
            }
        }
    }
    assert!(overtaken > 1000, "only {overtaken} jobs were backfilled, which shows too little");
}

#[test]
fn under_conservative_backfilling_no_job_delays_an_earlier_one() {
    for case in 0..200 {
        let text = batch_scenario(&mut Dice::new(case), "") + "batch.backfill = 'conservative'";
        let all = Run::new(&text).finished().jobs;
        for early in Run::new(&text.replace("count = 30", "count = 15")).finished().jobs {
            let same = all.iter().find(|job| job.spec.key == early.spec.key).unwrap();
            assert_eq!(same.started, early.started, "case {case}:\n{text}");
        }
    }
}

#[test]
fn a_mangled_scenario_is_run_or_refused_but_never_panics() {
    const JUNK: [&str; 16] = [
        "0",
        "-1",
        "1e300",
        "nan",
        "inf",
        "''",
        "'x'",
        "[]",
        "{}",
        "[[]]",
        "true",
        "'250y'",
        "4294967295",
        "0.0000001",
        "{ dist = 'pareto' }",
        "'\u{e9}\u{301}'",
    ];
    let mut refused = 0;
    for case in 0..1000 {
        let mut dice = Dice::new(case);
        let text = dice.anything(true) + dice.pick(&MANAGERS) + "\n[sweep]\nseed = { from = 1, to = 2, step = 1 }";
        let values = Vec::from_iter(
            text.match_indices("= ").map(|(at, _)| at + 2).filter(|at| !text[*at..].starts_with(['{', '['])),
        );
        let from = values[dice.0.below(values.len())];
        let until = text[from..].find([',', '\n', '}']).map_or(text.len(), |length| from + length);
        let mangled = format!("{}{}{}", &text[..from], dice.pick(&JUNK), &text[until..]);
        let tried = std::panic::catch_unwind(|| {
            let mut sim = Sim::new(
                &Scenario::parse(&mangled)?.setup(0)?.world,
                Seed { seed: 1, replication: 1 },
                Recording::default(),
            );
            (0..20).try_for_each(|_| sim.advance(Time::from_secs(50)).map(|_| sim.records().clear()))
        });
        refused += u32::from(tried.unwrap_or_else(|_| panic!("case {case}:\n{mangled}")).is_err());
    }
    assert!((300..1000).contains(&refused), "{refused} were refused");
}
