//! Quotas, and fairness.

use super::*;

#[test]
fn a_job_over_its_quota_waits_aside_and_one_that_can_never_be_within_it_is_rejected() {
    let ran = run(&format!(
        "{ALL_KINDS}pool.p = {{ machines = 1, cpus = 8 }}
        quota.q = {{ cpus = 2, each = 'user' }}
        workload.w = {{ runtime = 10, cpus = 2, user = 'a', jobs = [{{}}, {{}}, {{ user = 'b' }}, {{ cpus = 3 }}] }}"
    ));
    assert_eq!(ran.starts(3), [0.0, 10.0, 0.0]);
    assert_eq!(ran.job("2").texts("waited_for"), ["quota"; 4]);
    assert_eq!(ran.job("4").texts("reason"), ["it could never be within its quota"; 4]);
}

#[test]
fn an_accounts_quota_covers_those_below_it() {
    let ran = run(&format!(
        "{ALL_KINDS}pool.p = {{ machines = 1, cpus = 8 }}
        account = {{ faculty = {{}}, physics.parent = 'faculty' }}
        quota.q = {{ jobs = 1, accounts = 'faculty' }}
        workload.w = {{ runtime = 10, jobs = [{{ account = 'faculty' }}, {{ account = 'physics' }}, {{ account = 'other' }}] }}"
    ));
    assert_eq!(ran.starts(3), [0.0, 10.0, 0.0]);
}

#[test]
fn an_exempt_job_counts_against_a_quota_but_is_neither_held_back_nor_evicted_by_it() {
    let scenario = format!(
        "{ALL_KINDS}pool.p = {{ machines = 1, cpus = 4 }}
        partition = {{ main.default = true, debug = {{}} }}
        quota.q = {{ cpus = 2, workloads = 'w', exempt = {{ qos = 'free', partitions = 'debug' }} }}
        quota.other = {{ cpus = 9, workloads = 'late' }}
        manager.preemption = {{}}
        workload.w = {{ runtime = 10, jobs = [{{ qos = 'free', cpus = 3 }}, {{}}, {{ partition = 'debug' }}] }}
        workload.late.jobs = [{{ id = 'late', submit = 5, runtime = 1 }}]"
    );
    let ran = run(&scenario);
    assert_eq!(ran.starts(3), [0.0, 10.0, 0.0]);
    assert_eq!(ran.job("2").texts("waited_for"), ["quota"; 4]);
    assert_eq!(ran.job("late").numbers("start_s"), [10.0; 4]);
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", &scenario).refuses("check s.toml --set quota.q.borrow=true", &["exempt", "`borrow`"]);
    assert!(sandbox.succeeds("check s.toml --set quota.q.exempt.qos=fre").stderr.contains("did you mean `free`"));
}

#[test]
fn what_was_borrowed_is_given_back_whatever_the_priorities() {
    let ran = run(&format!(
        "{ALL_KINDS}pool.p = {{ machines = 1, cpus = 2 }}
        quota.q = {{ cpus = 1, each = 'account', borrow = true }}
        manager.preemption = {{}}
        workload.w = {{ runtime = 100, account = 'a', priority = 9, jobs = [
            {{}}, {{ submit = 1 }}, {{ submit = 10, account = 'b', priority = 0 }}, {{ submit = 11, account = 'b', priority = 0 }},
        ] }}"
    ));
    assert_eq!(ran.starts(3), [0.0, 1.0, 10.0]);
    assert_eq!(["1", "2", "3"].map(|id| ran.job(id).number("preemptions")), [0.0, 1.0, 0.0]);
}

#[test]
fn no_machine_is_launched_for_a_job_over_its_quota() {
    let ran = run(&format!(
        "{ALL_KINDS}pool.p = {{ scale.max = 9, cpus = 1, boot = 5 }}
        quota.q.jobs = 2
        workload.w = {{ runtime = 10, jobs = [{{}}, {{}}, {{}}, {{}}] }}"
    ));
    assert_eq!(ran.starts(4), [5.0, 5.0, 15.0, 15.0]);
    assert!(ran.machines().numbers("machine").iter().all(|machine| *machine <= 2.0));
}

#[test]
fn fairness_is_jains_index_of_the_users_slowdowns() {
    let ran = run("pool.p = { machines = 1, cpus = 1 }
        output.by = ['account', 'qos']
        workload.w = { runtime = 100, jobs = [{ user = 'a', account = 'x' }, { user = 'b', account = 'y', qos = 'low' }] }");
    assert_eq!(ran.all().number("fairness"), 3.0 * 3.0 / (2.0 * 5.0));
    let groups = ran.0.csv("out/breakdown.csv");
    assert_eq!(["x", "y", "low"].map(|group| groups.with("group", group).number("wait_mean_s")), [0.0, 100.0, 100.0]);
}

#[test]
fn an_axis_may_still_have_the_name_of_a_newer_table_or_metric() {
    for axis in ["quota", "partition", "fairness", "account"] {
        let ran = run(&format!(
            "pool.p = {{ machines = 1, cpus = 1 }}\nworkload.w.jobs = [{{ runtime = 1 }}]
            [sweep.{axis}]\none = {{}}\ntwo = {{ 'pool.p.machines' = 2 }}"
        ));
        assert_eq!(ran.all().texts(axis), ["one", "two"]);
        assert_eq!(ran.jobs().texts(axis), ["one", "two"]);
    }
}

#[test]
fn machines_are_launched_for_the_head_although_an_older_job_could_borrow_those_that_are_up() {
    let ran = run("manager = { kind = 'batch', batch.backfill = 'none' }
        pool.p = { machines = 2, cpus = 2, scale = { min = 2, max = 3 } }
        quota.q = { cpus = 1, accounts = 'small', borrow = true }
        workload.w = { runtime = 10, cpus = 2, jobs = [{ account = 'small' }, { account = 'large', tasks = 3 }] }");
    assert_eq!(ran.starts(2), [10.0, 0.0]);
}
