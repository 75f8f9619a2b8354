//! The accounting logs of PBS and Torque.

use serde_json::json;

use super::{cells, import};
use crate::support::Sandbox;

const T0: u64 = 1_735_776_000;

/// A run from `start` to `end` of a job that was queued at 0.
fn record(kind: char, id: u8, [start, end]: [u64; 2], rest: &str) -> String {
    format!("01/02/2025 01:00:00;{kind};{id}.s;etime={T0} start={} end={} {rest}\n", T0 + start, T0 + end)
}

#[test]
fn pbs_keeps_end_records_with_what_they_measured() {
    let log = "01/02/2025 00:00:00;Q;1.s;queue=q\n\
        01/02/2025 01:00:00;E;1.s;user=u jobname=\"a b=c\" qtime=1735776000 start=1735776010 end=1735776110 \
        Resource_List.select=2:ncpus=4:mem=1gb+1:ncpus=1:mem=1gb resources_used.walltime=00:01:30 \
        resources_used.cput=00:10:00 resources_used.mem=2048kb\n\
        01/02/2025 02:00:00;E;2.s;user=u qtime=1735776020 start=1735776020 end=1735776070 \
        Resource_List.nodes=4:ppn=8:gpus=1\n";
    let jobs = import(&Sandbox::new(), log, "");
    let found = cells(&jobs, "job submit_s runtime_s tasks cpus memory_mib gpus cput_s mem_mib ncpus");
    assert_eq!(found, ["1.s 0 90 3 3 1024  600 2 9", "2.s 20 50 4 8  1   32"]);
}

#[test]
fn the_size_is_what_was_allocated() {
    let sizes = [
        ("exec_host=a/0-15+b/0-7,9-16 Resource_List.nodes=1 Resource_List.procs=32 Resource_List.pmem=1mb", "2 16 16 "),
        ("exec_host=a/0+a/1+a/2+a/3 Resource_List.nodes=4:ppn=1 exec_gpus=a-gpu/0+a-gpu/1", "1 4  2"),
        ("exec_host=a/0 Resource_List.ncpus=16", "1 16  "),
        ("Resource_List.nodes=1 Resource_List.procs=32", "32 1  "),
        ("exec_host=a/0*4+a/1*4 Resource_List.select=2:ncpus=4", "2 4  "),
        (
            "exec_host=a/0*0 exec_vnode=(a[0]:ncpus=6:mem=2048kb+a[1]:ncpus=6:ngpus=1) Resource_List.select=1:ncpus=2",
            "1 12 2 1",
        ),
    ];
    let sandbox = Sandbox::new();
    for (attributes, size) in sizes {
        let jobs = import(&sandbox, record('E', 1, [0, 9], attributes), "--strict");
        assert_eq!(cells(&jobs, "tasks cpus memory_mib gpus"), [size], "{attributes}");
    }
}

#[test]
fn an_exclusive_task_takes_the_cpus_of_the_largest_node() {
    let select = "Resource_List.select=3:ncpus=1 exec_host=a/0+a/1+b/0 Resource_List.place";
    let log = [
        record('E', 1, [0, 9], &format!("{select}=free:excl")),
        record('E', 2, [0, 9], &format!("{select}=free:shared")),
        record('E', 3, [0, 9], "Resource_List.select=2:ncpus=12 exec_host=c/0*12+c/1*12"),
    ];
    let sandbox = Sandbox::new();
    assert_eq!(cells(&import(&sandbox, log.concat(), ""), "tasks cpus"), ["2 24", "3 1", "2 12"]);
    sandbox.write("nodes", "NODELIST|CPUS\na|64\nb|64\nc|32\n");
    assert_eq!(cells(&import(&sandbox, log.concat(), "--nodes nodes"), "cpus"), ["64", "1", "12"]);
}

#[test]
fn a_run_that_was_requeued_is_a_job_and_the_next_waits_from_its_end() {
    let log = [
        record('R', 1, [10, 100], ""),
        "01/02/2025 01:00:00;R;2.s;\n".to_owned(),
        record('E', 1, [130, 150], "resources_used.walltime=00:01:50 Exit_status=0"),
        record('S', 3, [0, 0], ""),
    ];
    let sandbox = Sandbox::new();
    let jobs = import(&sandbox, log.concat().repeat(2), "--strict");
    assert_eq!(cells(&jobs, "submit_s recorded_wait_s runtime_s recorded_state"), ["0 10 90 REQUEUED", "100 30 20 0"]);
    let summary = sandbox.json("out/import.json");
    assert_eq!(
        json!([summary["still_running"], summary["still_pending"], summary["skipped"]["repeated"]]),
        json!([1, 1, 2])
    );
}
