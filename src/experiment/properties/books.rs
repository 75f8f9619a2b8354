//! The logs against each other: the jobs, the tasks, the bill and the metrics must tell one story.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU32, Ordering};

use super::harness::{Run, anything, for_all};
use crate::execution::{Outcome, StopCause, TaskRecord};
use crate::scenario::Dice;
use crate::units::{Resources, Time};

#[test]
fn the_jobs_the_tasks_the_bill_and_the_metrics_agree() {
    let preempted = AtomicU32::new(0);
    for_all(60, anything, |text| {
        let run = Run::new(text).finished();
        every_job_ends_in_one_state(&run, text.contains("duration"));
        the_tasks_are_those_of_the_jobs(&run, text.contains("release_delay") && text.contains("'batch'\nbatch"));
        tasks_run_within_leases_and_overfill_no_machine(&run);
        the_tasks_add_up_to_the_cpu_time_used(&run);
        the_leases_add_up_to_the_bill(&run);
        let any = run.log.tasks.iter().any(|task| task.cause == Some(StopCause::Preempted));
        preempted.fetch_add(any.into(), Ordering::Relaxed);
    });
    assert!(preempted.into_inner() > 50, "the erratic scheduler must get its way for this to show anything");
}

fn every_job_ends_in_one_state(run: &Run, is_cut_off: bool) {
    let sim = &run.simulation.sim;
    let keys = BTreeSet::from_iter(run.log.jobs.iter().map(|job| job.spec.key));
    assert_eq!([keys.len(), run.log.jobs.len()], [sim.snapshot().jobs_submitted as usize; 2]);
    for job in &run.log.jobs {
        let times = [Some(job.spec.submit), job.eligible, job.started, job.all_started, job.ended];
        assert!(times.iter().flatten().is_sorted(), "{job:?}");
        match job.outcome.unwrap() {
            Outcome::Finished | Outcome::Killed => assert!(times.iter().all(Option::is_some), "{job:?}"),
            Outcome::StillHeld | Outcome::StillWaiting | Outcome::StillRunning => {
                assert!(is_cut_off || sim.waits_for_a_stand_in(), "{job:?} {:?}", sim.stuck())
            }
            _ => {}
        }
    }
}

fn the_tasks_are_those_of_the_jobs(run: &Run, lingers: bool) {
    let release_delay = if lingers { Time::from_secs_f64(0.5) } else { Time::ZERO };
    let (world, mut by_job) = (run.simulation.sim.world(), BTreeMap::<_, Vec<&TaskRecord>>::new());
    for task in &run.log.tasks {
        by_job.entry(task.job).or_default().push(task);
    }
    for job in &run.log.jobs {
        let tasks = by_job.remove(&job.spec.key).unwrap_or_default();
        assert_eq!(tasks.iter().map(|task| u64::from(task.tasks)).sum::<u64>(), job.tasks_started, "{job:?}");
        assert_eq!(tasks.iter().map(|task| task.start).min(), job.started, "{job:?}");
        assert!(
            tasks.iter().all(|task| task.end <= job.ended.map_or(Time::NEVER, |ended| ended + release_delay)),
            "{job:?}"
        );
        assert!(
            tasks.iter().all(|task| world.layout.set(job.spec.need.pools).allows(world.layout.pool_of(task.machine)))
        );
        if job.outcome == Some(Outcome::Finished) && world.workloads[job.spec.workload()].stages().is_empty() {
            let finished = tasks.iter().filter(|task| task.cause == Some(StopCause::Finished));
            let mut numbers =
                Vec::from_iter(finished.flat_map(|task| task.first.unwrap()..task.first.unwrap() + task.tasks));
            numbers.sort_unstable();
            assert_eq!(numbers, Vec::from_iter(0..job.spec.tasks), "each task must finish once: {job:?}");
        }
    }
    assert!(by_job.is_empty(), "a job was lost");
}

fn tasks_run_within_leases_and_overfill_no_machine(run: &Run) {
    let layout = &run.simulation.sim.world().layout;
    for task in &run.log.tasks {
        let (pool, number) = (usize::from(layout.pool_of(task.machine)), layout.number_of(task.machine));
        let mut own = run.log.leases.iter().filter(|lease| (lease.pool, lease.machine) == (pool, number));
        assert!(
            own.any(|lease| lease.ready.is_some_and(|ready| ready <= task.start) && task.end <= lease.end),
            "{task:?}"
        );
        let beside = run
            .log
            .tasks
            .iter()
            .filter(|other| other.machine == task.machine && (other.start..other.end).contains(&task.start));
        let held = beside.fold(Resources::NONE, |held, other| held + other.each * other.tasks);
        assert!(layout.pools[pool].capacity.covers(&held), "{task:?} is on an overfull machine");
    }
}

fn the_tasks_add_up_to_the_cpu_time_used(run: &Run) {
    let sim = &run.simulation.sim;
    let (world, totals) = (sim.world(), sim.totals());
    let mut by_pool = vec![0; world.pools.len()];
    for task in &run.log.tasks {
        let time = task.end.saturating_sub(task.start.max(world.warmup));
        by_pool[usize::from(world.layout.pool_of(task.machine))] +=
            u128::from((task.each * task.tasks).cpus.0) * u128::from(time.nanos());
    }
    assert_eq!(by_pool, Vec::from_iter(sim.pool_use().iter().map(|pool| pool.used.cpus)));
    assert_eq!(by_pool.iter().sum::<u128>(), totals.all.used.cpus);
    assert_eq!(sim.pool_use().iter().map(|pool| pool.capacity.cpus).sum::<u128>(), totals.capacity.cpus);
    assert!(totals.all.held_idle <= totals.all.used.cpus);
    assert!(totals.all.used.cpus + totals.all.locked_cpus <= totals.capacity.cpus);
    assert_eq!(totals.workloads.iter().map(|own| own.locked_cpus).sum::<u128>(), totals.all.locked_cpus);
}

fn the_leases_add_up_to_the_bill(run: &Run) {
    let (world, leases) = (run.simulation.sim.world(), &run.log.leases);
    let cost: f64 = leases.iter().filter_map(|lease| lease.cost).sum();
    let cost = cost + run.metric("commitment_paid").unwrap_or(0.0) - run.metric("commitment_covered").unwrap_or(0.0);
    assert!((run.metric("cost").unwrap() - cost).abs() < 1e-9);
    let up = |lease: &crate::pool::Lease| {
        let time = lease.ready.map_or(Time::ZERO, |ready| lease.end.saturating_sub(ready.max(world.warmup)));
        u128::from(world.pools[lease.pool].capacity.cpus.0) * u128::from(time.nanos())
    };
    assert_eq!(leases.iter().map(up).sum::<u128>(), run.simulation.sim.totals().capacity.cpus);
}

#[test]
fn the_cpu_time_used_is_the_work_done_and_the_work_lost() {
    let scenario = |dice: &mut Dice, _| {
        let saving = dice.lines(&[&["", "checkpoint.every = 4", "checkpoint.on_notice = true"], &["", "restarts = 1"]]);
        let pools = dice.pools(true, &["short", "deadline", "uniform"]);
        pools + &dice.plain_workload("w") + &saving + "deadline = 50\n[manager]\n" + &dice.options()
    };
    let lost = AtomicU32::new(0);
    for_all(60, scenario, |text| {
        let run = Run::new(text).finished();
        let sim = &run.simulation.sim;
        assert_eq!(sim.stuck(), None);
        // What a job that was given up has done is neither.
        if run.metric("jobs_abandoned") == Some(0.0) {
            let finished = run.log.jobs.iter().filter(|job| job.outcome == Some(Outcome::Finished)).map(|job| job.spec);
            let done: u128 = finished
                .map(|job| u128::from((job.need.each * job.tasks).cpus.0) * u128::from(job.runtime.nanos()))
                .sum();
            let totals = sim.totals().all;
            assert_eq!(totals.used.cpus, done + totals.lost_work);
            lost.fetch_add(u32::from(totals.lost_work > 0), Ordering::Relaxed);
        }
    });
    assert!(lost.into_inner() > 200, "the scenarios must lose work for this to show anything");
}
