//! `sacct --json`, whose numbers became objects in Slurm 23.02 and whose states became lists in 23.11.

use serde_json::{Value, json};

use super::{cells, import};
use crate::support::Sandbox;

const T0: u64 = 1_735_689_600;
const COLUMNS: &str = "job submit_s runtime_s tasks cpus memory_mib gpus limit_s user priority partition \
                       recorded_wait_s name recorded_state cput_s mem_mib";
const AS_TEXT: &str = "JobID|JobName|User|Partition|Submit|Start|Elapsed|Timelimit|State|AllocTRES|Priority|TotalCPU|MaxRSS\n\
    7_0|a|ann|p|2025-01-01T00:00:00|2025-01-01T00:00:30|00:01:40|02:00:00|COMPLETED|cpu=8,mem=2G,node=2,gres/gpu=2|5|01:00.5|\n\
    7_0.0|a|||2025-01-01T00:00:30|2025-01-01T00:00:30|00:01:40||COMPLETED|||01:00.5|3M\n\
    9|a|ann|p|2025-01-01T00:00:00|2025-01-01T00:00:30|00:01:40|UNLIMITED|COMPLETED|cpu=8,mem=2G,node=2,gres/gpu=2|5|01:00.5|3M\n";

/// `number` spells a value that may be absent, and `limit` is spelt already.
fn job(id: u8, array_task: Option<u32>, limit: Value, number: fn(Option<u32>) -> Value, state: &Value) -> Value {
    let tres = |kind: &str, name: &str, count: i64| json!({ "type": kind, "name": name, "id": 1, "count": count });
    let step = json!({
        "time": { "total": { "seconds": 60, "microseconds": 500_000 } },
        "tres": { "requested": { "max": [tres("mem", "", 3 << 20)] } },
    });
    let allocated = [
        tres("cpu", "", 8),
        tres("mem", "", 2048),
        tres("energy", "", -2),
        tres("node", "", 2),
        tres("gres", "gpu", 2),
    ];
    json!({
        "job_id": id, "name": "a", "user": "ann", "partition": "p", "priority": number(Some(5)),
        "array": { "job_id": if array_task.is_some() { 7 } else { 0 }, "task_id": number(array_task) },
        "state": { "current": state },
        "time": {
            "submission": T0, "eligible": T0, "start": T0 + 30, "end": T0 + 130, "elapsed": 100, "limit": limit,
            "total": { "seconds": 0, "microseconds": 0 },
        },
        "tres": { "allocated": allocated, "requested": [] },
        "steps": [step],
    })
}

fn old_jobs() -> [Value; 2] {
    let (bare, state) = (|number| json!(number), json!("COMPLETED"));
    [job(8, Some(0), json!(120), bare, &state), job(9, None, json!(u32::MAX), bare, &state)]
}

#[test]
fn every_version_gives_the_jobs_of_the_text() {
    let wrapped =
        |number: Option<u32>| json!({ "set": number.is_some(), "infinite": false, "number": number.unwrap_or(0) });
    let (infinite, state) = (json!({ "set": false, "infinite": true, "number": 0 }), json!(["COMPLETED"]));
    let new = [job(8, Some(0), wrapped(Some(120)), wrapped, &state), job(9, None, infinite, wrapped, &state)];
    let mut with_eligible_as_start = old_jobs();
    for job in &mut with_eligible_as_start {
        job["time"]["start"] = T0.into();
    }
    let sandbox = Sandbox::new();
    let expected = cells(&import(&sandbox, AS_TEXT, "--strict"), COLUMNS);
    assert_eq!(expected[0], "7_0 0 100 2 4 1024 1 7200 ann 5 p 30 a COMPLETED 60.5 3");
    for export in [
        format!("{:#}", json!({ "meta": { "Slurm": {} }, "errors": [], "jobs": old_jobs() })),
        json!({ "jobs": with_eligible_as_start }).to_string(),
        json!({ "jobs": new, "meta": { "slurm": {} }, "errors": [], "warnings": [] }).to_string(),
        new.map(|job| json!({ "jobs": [job] }).to_string()).join("\n"),
    ] {
        assert_eq!(cells(&import(&sandbox, &export, "--strict"), COLUMNS), expected, "{export}");
    }
}

#[test]
fn a_failed_empty_or_cut_off_export_is_refused_and_a_bad_job_is_counted() {
    let sandbox = Sandbox::new();
    let failed = json!({ "meta": { "slurm": {} }, "errors": [{ "description": "Query result exceeds size limit" }], "jobs": [] });
    sandbox.write("log", failed.to_string()).refuses("import log", &["exceeds size limit", "sacct --"]);
    sandbox.write("log", r#"{"meta": {"slurm": {}}, "jobs": []}"#).refuses("import log", &["sacct", "empty"]);
    let [good, mut bad] = old_jobs();
    bad["time"]["elapsed"] = "long".into();
    let export = json!({ "jobs": [good, bad] }).to_string();
    sandbox.write("log", &export[..export.len() - 30]).refuses("import log", &["cut off"]);
    assert_eq!(import(&sandbox, export, "").texts("job"), ["7_0"]);
    sandbox.refuses("import log --strict", &["job 2 of the list", "long"]);
}
