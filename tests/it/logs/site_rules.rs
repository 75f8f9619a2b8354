//! `import --site`: reservations, limits and QOS.

use super::small_site::*;

fn daily(from: &str, until: &str) -> String {
    format!("ReservationName=r StartTime={from} EndTime={until}\n   Nodes=n[1-4] Flags=DAILY Accounts=Lab\n")
}

#[test]
fn a_repeating_reservation_that_is_under_way_at_time_0_holds_until_its_end() {
    let sandbox = site("");
    jobs(&sandbox, "User|Account|Reservation|NCPUS", &["bob|a||1", "ann|a|r|1", "cy|lab||1"]);
    for (from, until) in [("03-02", "03-03"), ("04-10", "04-11")] {
        sandbox.write("site/r", daily(&format!("2025-{from}T23:00:00"), &format!("2025-{until}T02:00:00")));
        assert_eq!(starts(&sandbox), [120, 0, 0]);
        assert_eq!(written(&sandbox, "reservation.r.from"), r#""23h""#);
    }
    sandbox.write("site/r", daily("2025-03-02T23:00:00", "2025-03-03T00:00:00"));
    assert_eq!(starts(&sandbox), [0, 23 * 60, 0]);
    sandbox.write("site/r", daily("2025-03-02T23:00:00", "2025-03-03T23:00:00"));
    assert_says(&listed(&sandbox), &["repeats with no gap"]);
}

#[test]
fn a_limit_on_nodes_counts_tasks_only_where_no_two_share_a_node() {
    let sandbox = site("PartitionName=whole Nodes=ALL OverSubscribe=EXCLUSIVE\n");
    sandbox.write("site/q", "Name|Priority|MaxTRESPU\nnormal|0|node=1\n");
    let cases: [(&[&str], &[u32], bool); 5] = [
        (&["u|p|1", "u|p|1", "u|p|1"], &[0, 0, 0], true),
        (&["u|p|4", "u|p|4", "u|p|4"], &[0, 0, 10], true),
        (&["u|p|5", "u|p|5"], &[0, 10], false),
        (&["u|whole|1", "u|whole|1"], &[0, 10], false),
        (&["u|whole|1", "u|whole|1", "v|p|1", "v|p|1"], &[0, 10, 0, 0], true),
    ];
    for (rows, expected, is_approximate) in cases {
        jobs(&sandbox, "User|Partition|NCPUS", rows);
        assert_eq!(starts(&sandbox), expected, "{rows:?}");
        assert_eq!(listed(&sandbox).contains("node=1 where jobs share nodes"), is_approximate, "{rows:?}");
    }
    sandbox.write("site/q", "Name|Priority|MaxTRESPU\nnormal|0|cpu=6,node=2\n");
    listed(&sandbox);
    let caps = ["cpus", "memory"].map(|key| written(&sandbox, &format!("quota.normal-per-user.{key}")));
    assert_eq!(caps, ["6", r#""16000MiB""#]);
}

#[test]
fn a_users_association_for_a_partition_takes_the_place_of_the_general_one() {
    let sandbox = site("PartitionName=Q Nodes=ALL\n");
    sandbox.write("site/a", "Account|User|Partition|MaxJobs\na|||\na|u||1\na|u|q|5\na|v||1\n");
    let rows = ["u|a|Q|1", "u|a|Q|1", "u|a|p|1", "u|a|p|1", "v|a|Q|1", "v|a|p|1"];
    jobs(&sandbox, "User|Account|Partition|NCPUS", &rows);
    assert_eq!(starts(&sandbox), [0, 0, 0, 10, 0, 10]);
}

#[test]
fn a_users_limit_that_reaches_into_an_account_below_is_listed() {
    let sandbox = site("");
    sandbox.write("site/a", "Account|User|ParentName|MaxJobs\nsci||root|\nsci|u||1\nlab||sci|\nlab|u||\n");
    jobs(&sandbox, "User|Account|NCPUS", &["u|sci|1", "u|lab|1"]);
    assert_says(&listed(&sandbox), &["limits in `sci`", "`lab`", "user u"]);
}

#[test]
fn qos_and_accounts_match_in_any_case() {
    let sandbox = site("PartitionName=q Nodes=ALL QOS=PartQ\n");
    sandbox.write("site/q", "Name|Priority|MaxJobsPU\nnormal|0|\npartq|0|1\n");
    sandbox.write("site/a", "Account|User|GrpJobs\nLab||1\nlab|v|\na|u|\n");
    let rows = ["u|a|Normal|q|1", "u|a|normal|q|1", "v|LAB|normal|p|1", "v|lab|normal|p|1"];
    jobs(&sandbox, "User|Account|QOS|Partition|NCPUS", &rows);
    assert_eq!(starts(&sandbox), [0, 10, 0, 10]);
    assert_eq!(warnings(&sandbox), "");
    sandbox.write("site/q", "Name|Priority\nnormal|0\n");
    assert_says(&warnings(&sandbox), &["a QOS that no file lists (`partq`)"]);
}

#[test]
fn only_preemption_by_qos_needs_the_qos_for_its_victims() {
    let settings = "AccountingStorageEnforce=none\nPreemptMode=REQUEUE\n";
    let said = |by: &str, more: &str| warnings(&site(&format!("{settings}PreemptType=preempt/{by}\n{more}")));
    assert_eq!(said("partition_prio", ""), "");
    assert_says(&said("partition_prio", "PriorityWeightQOS=5\n"), &["none has a priority:"]);
    assert_says(&said("qos", ""), &["none has a victim:"]);
}
