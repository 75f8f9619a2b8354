//! Quotas, devices, constraints and evictions, each held against the log of tasks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU32, Ordering};

use super::harness::{Run, cases, for_all, is_refused};
use super::tenants::{with_constraints, with_everything, with_ranks};
use crate::execution::{JobRecord, Outcome, StopCause, TaskRecord};
use crate::scenario::{Dice, Scope};
use crate::units::{Domain, Gpus, Time};

/// Each attempt that took some time, with its job.
fn attempts(run: &Run) -> Vec<(&TaskRecord, &JobRecord)> {
    let jobs = BTreeMap::from_iter(run.log.jobs.iter().map(|job| (job.spec.key, job)));
    run.log.tasks.iter().filter(|task| task.start < task.end).map(|task| (task, jobs[&task.job])).collect()
}

#[test]
fn no_quota_device_or_constraint_is_ever_broken() {
    let scenario = |dice: &mut Dice, stages| {
        let volatile = dice.0.below(2) == 0;
        let text = dice.anything(Scope { volatile, duration: true, stages });
        with_everything(dice, &text)
    };
    let held_by_a_quota = AtomicU32::new(0);
    for_all(40, scenario, |text| {
        let run = Run::new(text).finished();
        let attempts = attempts(&run);
        for (task, job) in &attempts {
            let running = attempts.iter().copied().filter(|(other, _)| (other.start..other.end).contains(&task.start));
            let running = Vec::from_iter(running);
            keeps_its_quota(&run, text, task, job, &running);
            keeps_its_constraints(&run, task, job, &running);
            fits_the_devices(&run, task, &running);
            keeps_out_of_the_reservation(&run, text, task, job);
        }
        held_by_a_quota
            .fetch_add(run.log.jobs.iter().any(|job| job.waited_for() == Some("quota")).into(), Ordering::Relaxed);
    });
    assert!(held_by_a_quota.into_inner() > 40, "quotas must bind for this to show anything");
}

fn keeps_its_quota(run: &Run, text: &str, task: &TaskRecord, job: &JobRecord, running: &[(&TaskRecord, &JobRecord)]) {
    let world = run.simulation.sim.world();
    let account = |job: &JobRecord| world.sharing.class_of(&job.spec).account;
    if text.contains("[quota.q]\ncpus = 5") {
        let own = running.iter().filter(|(_, other)| account(other) == account(job));
        assert!(own.map(|(task, job)| (job.spec.demand() * task.tasks).cpus.0).sum::<u64>() <= 5_000_000, "{job:?}");
    } else if text.contains("[quota.q]\njobs = 2") {
        let own = running.iter().filter(|(_, other)| other.spec.user == job.spec.user);
        assert!(BTreeSet::from_iter(own.map(|(task, _)| task.job)).len() <= 2, "{job:?}");
    } else if text.contains("[quota.q]\ntasks = 2") {
        let on_a = running.iter().filter(|(task, _)| world.layout.pool_of(task.machine) == 0);
        assert!(on_a.map(|(task, _)| task.tasks).sum::<u32>() <= 2, "{job:?}");
    } else if text.contains("[quota.q]\ncpus = 6") {
        let cpus = |attempts: &dyn Fn(&TaskRecord, &JobRecord) -> bool| -> u64 {
            let counted = running.iter().filter(|(task, job)| attempts(task, job));
            counted.map(|(task, job)| (job.spec.demand() * task.tasks).cpus.0).sum()
        };
        let is_exempt = |job: &JobRecord| world.sharing.class_of(&job.spec).terms.qos.as_deref() == Some("high");
        assert!(cpus(&|_, other| !is_exempt(other)) <= 6_000_000, "{job:?}");
        // A task that was placed earlier, by an agent that thinks or by evicting, may start after exempt ones have.
        if !is_exempt(job) && job.spec.demand().cpus.0 > 0 && !text.contains("think") && !text.contains("grace") {
            let before = cpus(&|other, its_job| other.start < task.start || !is_exempt(its_job));
            assert!(before <= 6_000_000, "{task:?}");
        }
    }
}

fn keeps_its_constraints(run: &Run, task: &TaskRecord, job: &JobRecord, running: &[(&TaskRecord, &JobRecord)]) {
    let world = run.simulation.sim.world();
    let (layout, terms) = (&world.layout, &world.sharing.class_of(&job.spec).terms);
    let pool = layout.shape_of(task.machine);
    match terms.requires.as_deref() {
        Some("fast") => assert_eq!(pool.name, "a"),
        Some(_) => assert!(["a", "b"].contains(&pool.name.as_str())),
        None => {}
    }
    let tasks_in = |domain: Domain, counts: &dyn Fn(&TaskRecord) -> bool| -> u32 {
        let near =
            running.iter().filter(|(other, _)| layout.domain_of(task.machine, domain).contains(&other.machine.0));
        near.filter(|(other, _)| counts(other)).map(|(other, _)| other.tasks).sum()
    };
    let is_own = |other: &TaskRecord| other.job == task.job;
    if terms.exclusive == Some(true) || pool.features.exclusive {
        assert_eq!(tasks_in(Domain::Machine, &|_| true), 1, "{task:?} is not alone");
    }
    if let Some(domain) = terms.apart {
        assert_eq!(tasks_in(domain, &is_own), 1, "{task:?} is not apart");
    }
    if let Some(domain) = terms.within {
        let all: u32 = running.iter().filter(|(other, _)| is_own(other)).map(|(other, _)| other.tasks).sum();
        assert_eq!(tasks_in(domain, &is_own), all, "{task:?} is not with the others");
    }
}

/// A machine has two devices, so every way to seat its tasks can be tried.
fn fits_the_devices(run: &Run, task: &TaskRecord, running: &[(&TaskRecord, &JobRecord)]) {
    if run.simulation.sim.world().layout.shape_of(task.machine).features.devices == 0 {
        return;
    }
    let one = Gpus::whole(1).0;
    let mut parts = Vec::new();
    for (other, job) in running.iter().filter(|(other, _)| other.machine == task.machine) {
        let gpus = job.spec.demand().gpus.0;
        parts.extend(std::iter::repeat_n(gpus.min(one), (gpus.div_ceil(one) * u64::from(other.tasks)) as usize));
    }
    let on_first = |seats: u32| -> u64 {
        parts.iter().enumerate().filter(|(at, _)| seats >> at & 1 == 1).map(|(_, part)| part).sum()
    };
    let all: u64 = parts.iter().sum();
    assert!((0..1 << parts.len()).map(on_first).any(|first| first <= one && all - first <= one), "{task:?}: {parts:?}");
}

fn keeps_out_of_the_reservation(run: &Run, text: &str, task: &TaskRecord, job: &JobRecord) {
    let world = run.simulation.sim.world();
    // A task that an agent has placed starts when the agent has finished thinking.
    let starts_at_once = !text.contains("think");
    if text.contains("[reservation.r]\nfrom = 40") && world.layout.pool_of(task.machine) < 2 && starts_at_once {
        // A job that was suspended goes by what is left of its limit, and so cannot outlast that.
        let may_have_resumed = job.preemptions > 0 && text.contains("'suspend'") && job.spec.limit.is_some();
        let reaches =
            if may_have_resumed { task.end } else { task.start + job.spec.limit.unwrap_or(Time::from_nanos(1)) };
        assert!(reaches <= Time::from_secs(40) || task.start >= Time::from_secs(55), "{task:?}");
    }
}

fn two_workloads(dice: &mut Dice, volatile: bool, keys: &str) -> String {
    let mut text = dice.pools(volatile, &["short"]);
    for name in ["x", "y"] {
        text += &(dice.plain_workload(name) + keys);
    }
    text + "[manager]\n" + &dice.options()
}

#[test]
fn work_is_conserved_across_evictions() {
    let scenario = |dice: &mut Dice, _| {
        let (volatile, saving) =
            (dice.0.below(2) == 0, dice.pick(&["", "checkpoint.every = 4\n", "checkpoint.on_notice = true\n"]));
        let text = two_workloads(dice, volatile, saving);
        with_ranks(dice, &text)
    };
    let evicted = AtomicU32::new(0);
    for_all(40, scenario, |text| {
        let run = Run::new(text).finished();
        assert_eq!(run.simulation.sim.stuck(), None);
        if run.metric("jobs_abandoned") == Some(0.0) {
            let finished = run.log.jobs.iter().filter(|job| job.outcome == Some(Outcome::Finished)).map(|job| job.spec);
            let work =
                finished.map(|job| u128::from((job.need.each * job.tasks).cpus.0) * u128::from(job.runtime.nanos()));
            let totals = run.simulation.sim.totals().all;
            assert_eq!(totals.used.cpus, work.sum::<u128>() + totals.lost_work);
            evicted.fetch_add((run.metric("preemptions") > Some(0.0)).into(), Ordering::Relaxed);
        }
    });
    assert!(evicted.into_inner() > 150, "jobs must be evicted for this to show anything");
}

#[test]
fn nobody_is_evicted_for_a_job_that_then_does_not_start() {
    let scenario = |dice: &mut Dice, _| {
        let text = two_workloads(dice, false, "");
        let text = if dice.0.below(2) == 0 { with_constraints(dice, &text) } else { text };
        with_ranks(dice, &text)
    };
    let evictions = AtomicU32::new(0);
    for_all(60, scenario, |text| {
        // It evicts for no reason.
        if text.contains("erratic") {
            return;
        }
        let run = Run::new(text).finished();
        let evicted = run.log.tasks.iter().filter(|task| task.cause == Some(StopCause::Preempted));
        let mut machines = BTreeMap::<_, Vec<_>>::new();
        evicted.for_each(|task| machines.entry((task.job, task.end)).or_default().push(task.machine));
        // Its other victims may have as long to leave as this one had.
        let grace = if text.contains("grace") { Time::from_secs(3) } else { Time::ZERO };
        for ((victim, left), machines) in &machines {
            let takes_its_place = |task: &TaskRecord| {
                task.job != *victim && machines.contains(&task.machine) && (*left..=*left + grace).contains(&task.start)
            };
            assert!(run.log.tasks.iter().any(takes_its_place), "{victim:?} left {machines:?} in vain at {left}");
        }
        evictions.fetch_add(machines.len() as u32, Ordering::Relaxed);
    });
    let evictions = evictions.into_inner();
    assert!(evictions > 1000, "only {evictions} jobs were evicted, which shows too little");
}

/// With exact estimates, a job that has a promise starts when it would have without the jobs behind it.
#[test]
fn backfilling_keeps_its_promises_under_constraints() {
    let mut overtaken = 0;
    for (case, backfill) in
        cases(150).flat_map(|case| ["easy", "conservative", "periodic"].map(|backfill| (case, backfill)))
    {
        let mut dice = Dice::new(case);
        let text = dice.pools(false, &[]) + &dice.plain_workload("w") + "[manager]\nkind = 'batch'\n";
        let text =
            with_constraints(&mut dice, &text) + &format!("batch = {{ backfill = '{backfill}', periodic.every = 1 }}");
        // Slurm passes over a job that lacks machines only for a reservation.
        if is_refused(&text) || (backfill == "periodic" && text.contains("reservation")) {
            continue;
        }
        let started = |text: &str| {
            BTreeMap::from_iter(
                Run::new(text).finished().log.jobs.iter().filter_map(|job| Some((job.spec.key.index, job.started?))),
            )
        };
        let all = started(&text);
        let is_overtaken = |(index, start): &(&u64, &Time)| all.range(**index..).any(|(_, other)| other < *start);
        let Some((head, start)) = all.iter().find(is_overtaken) else { continue };
        let alone = started(&text.replace("count = 30", &format!("count = {}", head + 1)));
        // A periodic plan is looked at only once a period.
        let slack = if backfill == "periodic" { Time::SECOND } else { Time::ZERO };
        assert!(
            *start <= alone[head] + slack,
            "case {case}: job {head} starts at {start} and not {}\n{text}",
            alone[head]
        );
        overtaken += 1;
    }
    assert!(overtaken > 150, "only {overtaken} runs backfilled, which shows too little");
}
