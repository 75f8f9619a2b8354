//! The scenarios whose cost should not grow with their size.

pub(crate) const MANAGERS: [&str; 4] = ["monolithic", "two-level", "shared-state", "batch"];
pub(crate) const RULES: [&str; 5] = ["first-fit", "best-fit", "worst-fit", "random", "packed"];

/// Task sizes whose CPUs and memory vary apart, so that machines are left with odd scraps of each.
pub(crate) const THIRTY_SIZES: &str = r#"
cpus = { dist = "empirical", values = [0.25, 0.5, 1, 2, 4] }
memory = { dist = "empirical", values = ["512MiB", "1GiB", "2GiB", "4GiB", "8GiB", "16GiB"] }
"#;

/// With the same means, and no two jobs alike.
pub(crate) const ALL_SIZES: &str = r#"
cpus = { dist = "uniform", min = 0.1, max = 3 }
memory = { dist = "uniform", min = "256MiB", max = "10.25GiB" }
"#;

const JOBS: &str = r#"
tasks = { dist = "exponential", mean = 4 }
runtime = { dist = "exponential", mean = "100s" }
"#;

/// 400,000 jobs at 70% of the CPUs, which on 100,000 machines is four times as many tasks as run at once.
pub(crate) fn mixed_sizes(machines: u32, kind: &str, rule: &str, sizes: &str) -> String {
    // A job has 4.52 tasks of 1.55 CPUs for 100 s.
    let gap = 4.52 * 1.55 * 100.0 / (0.7 * 8.0 * f64::from(machines));
    format!(
        "manager = {{ kind = '{kind}', placement = '{rule}', think.job = {} }}
        pool.cell = {{ machines = {machines}, cpus = 8, memory = '32GiB' }}
        [workload.w]
        count = 400000
        agents = 4
        gap = {{ dist = 'exponential', mean = {gap} }}
        {sizes}{JOBS}",
        gap / 5.0
    )
}

/// So many jobs submitted at once to 100 machines.
pub(crate) fn long_queue(jobs: u32, kind: &str) -> String {
    format!(
        "manager.kind = '{kind}'
        pool.cell = {{ machines = 100, cpus = 8, memory = '32GiB' }}
        [workload.w]
        count = {jobs}
        gap = 0
        {THIRTY_SIZES}{JOBS}"
    )
}

pub(crate) const ONE_TASK: &str = "gap = { dist = 'exponential', mean = 0.0139 }";
pub(crate) const SEVERAL_TASKS: &str =
    "gap = { dist = 'exponential', mean = 0.146 }\ntasks = { dist = 'exponential', mean = 10 }";

/// 400,000 jobs at 90% of 1,000 machines.
pub(crate) fn no_thinking(kind: &str, sizes: &str) -> String {
    format!(
        "manager.kind = '{kind}'
        pool.cell = {{ machines = 1000, cpus = 8 }}
        [workload.w]
        count = 400000
        runtime = {{ dist = 'exponential', mean = 100 }}
        {sizes}"
    )
}

/// The set-up of Sparrow's own simulations: a million tasks of 100 ms at 80% of 10,000 machines.
pub(crate) fn sparrow(binding: &str) -> String {
    format!(
        "manager = {{ kind = 'sampling', sampling = {{ binding = '{binding}', delay = '500us' }} }}
        pool.cell = {{ machines = 10000, cpus = 4 }}
        [workload.w]
        count = 10000
        gap = {{ dist = 'exponential', mean = '312500ns' }}
        tasks = 100
        runtime = {{ dist = 'exponential', mean = '100ms' }}"
    )
}
