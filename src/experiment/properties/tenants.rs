//! Lays the features of a shared cluster over a random scenario.
//!
//! The checker of users' schedulers goes without them, since a scheduler need not know of any.

use crate::scenario::Dice;

fn add_keys(text: &str, table: &str, keys: &str) -> String {
    text.replacen(&format!("[{table}]\n"), &format!("[{table}]\n{keys}"), 1)
}

/// Labels, racks, devices and reservations, and jobs that go by them.
pub(super) fn with_constraints(dice: &mut Dice, text: &str) -> String {
    let mut text =
        text.replace("values = [0, 1] }", dice.pick(&["values = [0, 1] }", "values = [0, 0.4, 0.7, 1, 2] }"]));
    for (pool, labels) in [("pool.a", "labels = ['any', 'fast']"), ("pool.b", "labels = 'any'")] {
        let lists: [&[&str]; 4] = [
            &[labels],
            &["", "rack = 2"],
            &["", "", "", "exclusive = true", "fill_order = 1"],
            &["", "gpu_sharing = 'device'"],
        ];
        text = add_keys(&text, pool, &dice.lines(&lists));
    }
    if dice.0.below(2) == 0 {
        text = text.replace("repair = 9 }", "repair = 9, of = 'rack' }").replace("machine = 1, at", "rack = 1, at");
    }
    for workload in ["workload.w", "workload.x", "workload.y"] {
        let lists: [&[&str]; 4] = [
            &["", "", "requires = 'fast'", "requires = 'any & (fast | any)'"],
            &["", "", "within = 'rack'", "within = 'pool'"],
            &["", "", "apart = 'machine'", "apart = 'rack'"],
            &["", "", "", "exclusive = true"],
        ];
        text = add_keys(&text, workload, &dice.lines(&lists));
    }
    let reservation = dice.pick(&[
        "",
        "",
        "[reservation.r]\nfrom = 40\nuntil = 55\npools = ['a', 'b']\n",
        "[reservation.r]\nfrom = 20\nuntil = 70\npools = 'a'\nmachines = 1\nusers = 'u'\n",
    ]);
    text.replace("[manager]\n", &format!("{reservation}[manager]\n"))
}

/// Priorities, quotas, orders and preemption. `text` must end within `[manager]`.
pub(super) fn with_ranks(dice: &mut Dice, text: &str) -> String {
    let mut text = text.to_owned();
    for (workload, terms) in
        [("workload.x", "priority = 5\naccount = 'p'\nqos = 'high'"), ("workload.y", "account = 'q'\nqos = 'low'")]
    {
        let lists: [&[&str]; 3] = [
            &[terms],
            &["", "", "gang = true"],
            &["", "", "placement = 'best-fit'", "placement = 'least-fragmentation'"],
        ];
        text = add_keys(&text, workload, &dice.lines(&lists));
    }
    let tables = dice.lines(&[
        &["[qos.low]\n[qos.high]\npriority = 9\npreempts = 'low'"],
        &[
            "",
            "",
            "[quota.q]\ncpus = 5\neach = 'account'",
            "[quota.q]\njobs = 2\neach = 'user'",
            "[quota.q]\ntasks = 2\npools = 'a'",
            "[quota.q]\ncpus = 6\nexempt.qos = 'high'",
        ],
        &["", "", "[quota.lent]\ncpus = 4\neach = 'account'\nborrow = true"],
    ]);
    text = text.replace("[manager]\n", &format!("{tables}[manager]\n"));
    if !text.contains("batch.order") {
        text += dice.pick(&["", "batch.order = 'priority'\n", MULTIFACTOR]);
    }
    text + &dice.lines(&[
        &["", "order = 'priority'", "order = 'dominant-share'", "order = 'least-service'"],
        &[
            "",
            "preemption.mode = 'requeue'",
            "preemption.mode = 'requeue'",
            "preemption.mode = 'suspend'",
            "preemption.mode = 'cancel'",
        ],
        &["", "", "preemption.grace = 3"],
        &["", "", "preemption.protect = 4"],
        &["", "", "", "preemption.by = 'qos'"],
    ])
}

const MULTIFACTOR: &str = "batch.order = 'multifactor'
batch.multifactor = { age = 100, size = 50, qos = 80, fair_share = 100, max_age = 60, every = 7 }
";

/// All of those, and the rest of what bears on the books. `text` is from [`Dice::anything`].
pub(super) fn with_everything(dice: &mut Dice, text: &str) -> String {
    let mut text = if dice.0.below(3) > 0 { with_constraints(dice, text) } else { text.to_owned() };
    if dice.0.below(4) > 0 {
        text = with_ranks(dice, &text);
    }
    text = add_keys(&text, "workload.x", dice.pick(&["", "", "across_racks = 1.5\n", "speed_on = { fast = 2 }\n"]));
    text = add_keys(&text, "workload.y", dice.pick(&["", "", "", "preemptible = false\n"]));
    text = text.replace("every = 4, cost = 1", dice.pick(&["every = 4, cost = 1", "every = 4, cost = 1, restore = 1"]));
    text + &dice.lines(&[
        &["", "batch.requeue_delay = 3"],
        &["", "batch.release_delay = 0.5"],
        &["", "batch.random_phase = true"],
    ])
}

/// The pairs of those that are refused by name.
pub(super) fn is_a_refused_pair(error: &str) -> bool {
    [
        "cannot run gangs",
        "cannot be suspended",
        "cannot promise the fractions",
        "cannot stand beside `within",
        "no pool that the jobs may use",
    ]
    .iter()
    .any(|words| error.contains(words))
}
