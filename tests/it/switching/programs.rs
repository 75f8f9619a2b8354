use super::with_selector;
use crate::support::Sandbox;

/// The scenario and its script stand in a folder other than the current one.
fn with_script(script: &str, timeout: &str) -> Sandbox {
    let (sandbox, selector) = (Sandbox::new(), format!("{{ command = ['sh', 'pick.sh'], timeout = '{timeout}' }}"));
    sandbox.write("in/cell.toml", with_selector(&selector)).write("in/pick.sh", script);
    sandbox
}

const LISTENER: &str = r#"read -r hello; echo "$hello" > heard.$$
while read -r line; do echo "$line" >> heard.$$; echo '{"choice": "shared-state"}'; done"#;

fn heard(sandbox: &Sandbox) -> Vec<Vec<serde_json::Value>> {
    let names = sandbox.path("in").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let texts = names.filter(|name| name.starts_with("heard")).map(|name| sandbox.read(&format!("in/{name}")));
    let mut copies = Vec::from_iter(texts.map(|text| Vec::from_iter(text.lines().map(|line| line.parse().unwrap()))));
    copies.sort_by_key(Vec::len);
    copies
}

#[test]
fn a_program_is_greeted_once_and_asked_each_decision() {
    let sandbox = with_script(LISTENER, "1m");
    sandbox.succeeds("run in/cell.toml --out out");
    let (lines, decisions) = (heard(&sandbox).remove(0), sandbox.csv("out/decisions.csv"));
    assert_eq!(decisions.texts("choice"), ["shared-state"; 23]);
    assert_eq!((&lines[0]["version"], &lines[0]["choices"][0]), (&1.into(), &"two-level".into()));
    assert!(lines[0]["features"].as_array().unwrap().contains(&"w.gap_mean_s".into()));
    let told = Vec::from_iter(lines[1..].iter().map(|line| line["features"]["cpu_utilization"].as_f64().unwrap()));
    assert_eq!(told, decisions.numbers("cpu_utilization"));
}

#[test]
fn forks_ask_a_second_copy_so_the_run_s_own_hears_only_of_the_run() {
    let sandbox = with_script(LISTENER, "1m");
    sandbox.succeeds("dataset in/cell.toml --out out");
    let copies = heard(&sandbox);
    assert_eq!(Vec::from_iter(copies.iter().map(|lines| lines.len() - 1)), [22, 23]);
    assert!(copies[1][1..].iter().zip(1..).all(|(line, count)| line["time_s"] == 300.0 * f64::from(count)));
}

#[test]
fn a_program_that_dies_hangs_or_babbles_is_an_error_with_its_standard_error() {
    for (script, timeout, words) in [
        ("exit 7", "1m", "exit status: 7"),
        ("while read -r line; do :; done", "0.3s", "timeout of 0.3 s"),
        ("echo '{\"choice\": \"batch\"}'", "1m", "answered `{\"choice\": \"batch\"}`"),
    ] {
        let sandbox = with_script(&format!("echo out of cheese >&2; {script}"), timeout);
        sandbox.refuses("run in/cell.toml --out out", &["sh pick.sh", words, "at 300 s", "out of cheese"]);
    }
}

#[test]
fn a_program_that_answers_more_often_than_it_is_asked_is_an_error() {
    let answer = r#"echo '{"choice": "shared-state"}'"#;
    let twice = format!("read -r hello; while read -r line; do {answer}; {answer}; done");
    let greeting_too = format!("while read -r line; do sleep 0.01; {answer}; done");
    for script in [twice, greeting_too] {
        for verb in ["run", "dataset"] {
            with_script(&script, "1m").refuses(&format!("{verb} in/cell.toml"), &["more answers than", "once"]);
        }
    }
}

#[test]
fn a_program_s_standard_error_is_passed_on() {
    let sandbox = with_script(&format!("echo no model found >&2; {LISTENER}; echo goodbye; echo all done >&2"), "1m");
    assert!(sandbox.succeeds("run in/cell.toml --out out").stderr.contains("no model found\nall done"));
}
