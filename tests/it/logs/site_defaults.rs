//! `import --site`: what Slurm takes for granted, and what it would not read.

use super::small_site::*;

fn with_settings(settings: &str) -> crate::support::Sandbox {
    let sandbox = site("");
    sandbox.write("site/slurm.conf", ["ClusterName=c\n", settings, NODES, PARTITION].concat());
    sandbox
}

#[test]
fn memory_is_a_limit_by_default_unless_jobs_get_whole_nodes() {
    for (settings, is_a_limit) in [
        ("", true),
        ("SelectType=select/cons_tres\n", true),
        ("SelectType=select/cons_res\nSelectTypeParameters=CR_Core\n", false),
        ("SelectType=select/linear\n", false),
    ] {
        let sandbox = with_settings(settings);
        assert_eq!(listed(&sandbox).contains("SelectType is not set"), settings.is_empty(), "{settings}");
        assert_eq!(written(&sandbox, "pool.n").contains("memory"), is_a_limit, "{settings}");
    }
}

#[test]
fn a_setting_that_lifts_a_limit_or_oversubscribes_is_listed() {
    let more = "OverTimeLimit=UNLIMITED\nSchedulerParameters=sched_interval=-1\nSelectTypeParameters=CR_Memory
DownNodes=n1 Reason=fan\nDownNodes=n2\nPartitionName=q Nodes=ALL OverSubscribe=SOMETIMES\n";
    let all =
        ["OverTimeLimit=UNLIMITED", "sched_interval=-1", "CR_MEMORY", "DownNodes=n1", "DownNodes=n2", "SOMETIMES"];
    assert_says(&listed(&site(more)), &all);
}

#[test]
fn a_requeued_job_waits_for_its_credential_and_the_rest_of_auth_info_is_never_shown() {
    let sandbox = site("AuthInfo=socket=/secret,cred_expire=1200\n");
    assert_eq!(listed(&sandbox), "");
    assert_eq!(written(&sandbox, "manager.batch.requeue_delay"), r#""1201s""#);
}

#[test]
fn only_jobs_that_would_be_requeued_or_cancelled_are_protected() {
    for (mode, own, is_protected, is_listed) in [
        ("REQUEUE", "", true, false),
        ("SUSPEND,GANG", "", false, false),
        ("SUSPEND,GANG", "PreemptMode=CANCEL", true, true),
    ] {
        let settings = "PreemptType=preempt/partition_prio\nPreemptExemptTime=60\n";
        let sandbox = site(&format!("{settings}PreemptMode={mode}\nPartitionName=q Nodes=ALL {own}\n"));
        assert_eq!(listed(&sandbox).contains("PreemptExemptTime"), is_listed, "{mode} {own}");
        assert_eq!(written(&sandbox, "manager.preemption").contains("protect"), is_protected, "{mode} {own}");
    }
}

#[test]
fn sockets_are_those_of_a_board_and_an_infinite_weight_fills_last() {
    let sandbox = site("NodeName=big Boards=2 Sockets=2 CoresPerSocket=4 Weight=INFINITE\n");
    sandbox.succeeds(IMPORT);
    assert_eq!(written(&sandbox, "pool.big.cpus"), "16");
    assert_eq!(written(&sandbox, "pool.big.fill_order"), u32::MAX.to_string());
    assert_eq!(starts(&sandbox), [0]);
}

#[test]
fn a_node_set_goes_by_features_and_not_by_gpu_models() {
    let nodes = "NodeName=named CPUs=4 Features=a100\nNodeName=card CPUs=4 Gres=gpu:a100:1\n";
    let sandbox = site(&format!("{nodes}NodeSet=s Feature=a100\nPartitionName=q Nodes=s\n"));
    sandbox.succeeds(IMPORT);
    assert_eq!(written(&sandbox, "partition.q.pools"), r#"["named"]"#);
    site("NodeSet=s Nodes=n[1-\nPartitionName=q Nodes=s\n").refuses(IMPORT, &["line 7", "hosts"]);
}

#[test]
fn sinfos_short_word_for_exclusive_is_understood() {
    let sandbox = site("");
    sandbox
        .write("site/slurm.conf", SETTINGS)
        .write("site/nodes", "NODELIST|PARTITION|CPUS|OVERSUBS\nn1|p*|8|EXCLUSIV\n");
    jobs(&sandbox, "NCPUS", &["1", "1"]);
    assert_eq!(starts(&sandbox), [0, 10]);
}

#[test]
fn a_part_that_slurm_conf_does_not_include_counts_only_if_it_is_named() {
    let sandbox = site("#Include retired.conf\n");
    sandbox.write("site/retired.conf", "NodeName=old[1-50] CPUs=8\n");
    assert_says(&warnings(&sandbox), &["that slurm.conf does not include: retired.conf"]);
    assert!(!written(&sandbox, "pool").contains("old"));
    sandbox.succeeds("import log --site site/slurm.conf --site site/retired.conf --out out --overwrite");
    assert_eq!(written(&sandbox, "pool.old.machines"), "50");
}

#[test]
fn comments_do_not_change_a_files_kind_and_an_included_file_may_use_the_clusters_name() {
    let sandbox = site("GresTypes=gpu # AutoDetect=nvml is in gres.conf; TotalNodes=6\nInclude all.conf\n");
    sandbox.write("site/all.conf", "Include %c-nodes.conf\n").write("site/c-nodes.conf", "NodeName=m[1-2] CPUs=4\n");
    sandbox.succeeds(IMPORT);
    assert_eq!(written(&sandbox, "pool.m.machines"), "2");
}

#[test]
fn a_site_on_which_nothing_could_run_or_that_is_too_large_is_refused() {
    let sandbox = site("");
    sandbox.write("site/slurm.conf", [SETTINGS, NODES, "PartitionName=p Nodes=\"\"\n"].concat());
    sandbox.refuses(IMPORT, &["no partition has a node"]);
    site("NodeName=m[000001-300000]\n").refuses(IMPORT, &["line 7", "200,000", "several lines"]);
}

#[test]
fn more_weights_than_there_may_be_pools_are_listed_and_left_out() {
    let nodes = String::from_iter((1..=10_001).map(|node| format!("NodeName=w{node} CPUs=4 Weight={node}\n")));
    let sandbox = site(&nodes);
    assert_says(&listed(&sandbox), &["Weight"]);
    assert_eq!(written(&sandbox, "pool.w.machines"), "10001");
}

#[test]
fn enforced_limits_with_no_file_to_give_them_draw_a_warning() {
    assert_says(&warnings(&site("")), &["the QOS, so none has a limit", "the associations, so none has a limit"]);
    assert_eq!(warnings(&with_settings("")), "");
}

#[test]
fn users_match_in_any_case_and_inherit_from_the_accounts_above() {
    let sandbox = site("");
    let rows = "Account|User|Par Name|MaxJobs|Def QOS\nuni|||1|long\nlab||uni||\nlab|jsmith|||\n";
    sandbox.write("site/a", rows).write("site/q", "Name|Priority\nnormal|0\nlong|0\n");
    jobs(&sandbox, "User|NCPUS", &["JSmith|1", "JSmith|1", "gone|1"]);
    assert_says(&warnings(&sandbox), &["1 job named a user that the site lacks (`gone`)"]);
    assert_eq!(starts(&sandbox), [0, 10, 0]);
    assert_eq!(sandbox.csv("out/jobs.csv").texts("qos"), ["long", "long", "normal"]);
}

#[test]
fn a_job_whose_qos_has_its_own_limit_passes_its_accounts_and_still_counts_against_it() {
    let sandbox = site("");
    sandbox.write("site/q", "Name|Priority|GrpTRES\nnormal|0|\nlow|0|cpu=100\n");
    sandbox.write("site/a", "Account|User|GrpTRES\nlab||cpu=4\nlab|u|\n");
    for (first, second, expected) in [("low", "normal", [0, 10]), ("normal", "low", [0, 0])] {
        jobs(&sandbox, "User|QOS|NCPUS", &[&format!("u|{first}|4"), &format!("u|{second}|4")]);
        assert_eq!(starts(&sandbox), expected, "{first} and then {second}");
    }
}

#[test]
fn a_qos_of_both_a_partition_and_other_jobs_is_listed() {
    let sandbox = site("PartitionName=q Nodes=ALL QOS=cap\n");
    sandbox.write("site/q", "Name|Priority|GrpTRES\nnormal|0|\ncap|0|cpu=4\n");
    for (partition, is_listed) in [("p", true), ("q", false)] {
        jobs(&sandbox, "Partition|QOS|NCPUS", &["q|normal|4", &format!("{partition}|cap|4")]);
        assert_eq!(listed(&sandbox).contains("apart (QOS cap)"), is_listed, "{partition}");
    }
}

fn reservation(nodes: &str, whose: &str) -> String {
    format!("ReservationName=r StartTime=2025-03-03T00:00:00 EndTime=2025-03-03T01:00:00\n   Nodes={nodes} {whose}\n")
}

#[test]
fn whoever_ran_in_a_reservation_may_use_it() {
    let sandbox = site("");
    jobs(&sandbox, "User|Account|Reservation|NCPUS", &["ann|chem|r|1", "bob|chem||1", "cy|bio||1"]);
    for (whose, expected) in
        [("Accounts=root,bio", [0, 60, 0]), ("Users=bob", [0, 0, 60]), ("Users=bob Accounts=chem,bio", [0, 0, 60])]
    {
        sandbox.write("site/r", reservation("n[1-4]", whose));
        assert_eq!(starts(&sandbox), expected, "{whose}");
    }
}

#[test]
fn a_reservation_of_nodes_in_no_partition_is_one_that_the_site_lacks() {
    let sandbox = site("");
    sandbox.write("site/slurm.conf", [SETTINGS, NODES, "PartitionName=p Nodes=n[1-3] Default=YES\n"].concat());
    jobs(sandbox.write("site/r", reservation("n4", "Users=ann")), "User|Reservation|NCPUS", &["ann|r|1"]);
    assert_says(&warnings(&sandbox), &["1 job named a reservation that the site lacks"]);
    assert_eq!(starts(&sandbox), [0]);
}

#[test]
fn reservations_beside_a_log_in_utc_draw_a_warning() {
    let sandbox = site("");
    assert!(!warnings(sandbox.write("site/r", reservation("n4", "Users=ann"))).contains("TZ=UTC"));
    let job = r#"{"job_id": 1, "time": {"submission": 1740960000, "start": 1740960000, "elapsed": 60}}"#;
    assert_says(&warnings(sandbox.write("log", format!(r#"{{"jobs": [{job}]}}"#))), &["TZ=UTC"]);
}
