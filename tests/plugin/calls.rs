//! The cases that run in every host.

use crate::hosts::Host;
use crate::secrets;
use crate::support::fluent_bit::{FluentBit, in_each, test_plugin, trial};
use crate::support::process::on_path;
use crate::support::*;
use libtest_mimic::Trial;
use serde_json::json;

type Case = fn(&Host);

const CASES: &[(&str, Case)] = &[
    ("gives_the_engines_records", gives_the_engines_records),
    ("merges_across_calls", merges_across_calls),
    ("flushes_on_timeout", flushes_on_timeout),
    ("flushes_at_shutdown", flushes_at_shutdown),
    ("delivers_what_a_limit_pushed_out", delivers_what_a_limit_pushed_out),
    ("survives_odd_input_on_a_small_stack", survives_odd_input_on_a_small_stack),
    ("removes_secrets_and_finds_incidents_on_a_small_stack", removes_secrets_and_finds_incidents_on_a_small_stack),
    ("refuses_bad_options", refuses_bad_options),
    ("catches_panics", catches_panics),
];

pub fn trials(hosts: &[FluentBit]) -> Vec<Trial> {
    let mut trials = Vec::new();
    for &(name, case) in CASES {
        if name == "catches_panics" && !cfg!(feature = "fault-injection") {
            trials.push(trial(name.into(), Some("fault-injection feature".into()), || unreachable!()));
            continue;
        }
        trials.push(trial(format!("stand-in::{name}"), None, move || case(&Host::StandIn)));
        let missing = on_path("valgrind").is_none().then(|| "valgrind".into());
        trials.push(trial(format!("valgrind::{name}"), missing, move || case(&Host::StandInUnderValgrind)));
        trials.extend(in_each(hosts, name, "forward stdout", move |host| case(&Host::Real(host))));
    }
    trials
}

/// Fluent Bit prints a float without a fraction as it likes.
fn same_numbers(value: &serde_json::Value) -> serde_json::Value {
    match value {
        serde_json::Value::Number(number) => json!(number.as_f64()),
        serde_json::Value::Array(items) => items.iter().map(same_numbers).collect(),
        serde_json::Value::Object(map) => map.iter().map(|(key, value)| (key.clone(), same_numbers(value))).collect(),
        other => other.clone(),
    }
}

fn gives_the_engines_records(host: &Host) {
    let text: String = fixtures("versions").iter().map(read).collect::<String>() + &klog('I', "\"last\"");
    let mut session = host.start("hold=all flush_timeout_ms=600000 timezone=Europe/Berlin");
    text.lines().collect::<Vec<_>>().chunks(37).for_each(|lines| session.call("kube", &chunk(lines)));
    let (got, want) = (session.stop(), run(&[("timezone", "Europe/Berlin")], &text));
    got.iter().zip(&want).for_each(|(got, want)| assert_eq!(same_numbers(got), same_numbers(want)));
    assert_eq!(got.len(), want.len());
}

fn merges_across_calls(host: &Host) {
    let mut session = host.start("flush_timeout_ms=600000");
    for line in trace(1) {
        session.call("kube", &chunk([line]));
    }
    assert_eq!(texts(&session.stop()), [trace(1).join("\n")]);
}

fn flushes_on_timeout(host: &Host) {
    let mut session = host.start("flush_timeout_ms=50");
    session.call("kube", &chunk(&trace(1)[..2]));
    all_have(&session.wait(1), json!([{"incomplete": true}]));
    session.call("kube", &chunk(&trace(1)[2..]));
    all_have(&session.stop(), json!([{"incomplete": true}, {"continued": true, "trace.id": "1"}]));
}

fn flushes_at_shutdown(host: &Host) {
    let mut session = host.start("flush_timeout_ms=600000");
    session.call("kube", &chunk([&trace(1)[0], &trace(1)[1], "panic: perhaps"]));
    assert_eq!(texts(&session.stop()), [trace(1)[..2].join("\n") + "\npanic: perhaps"]);
}

fn delivers_what_a_limit_pushed_out(host: &Host) {
    let mut session = host.start("flush_timeout_ms=600000 max_streams=1");
    session.call("a", &chunk([&trace(1)[0]]));
    session.call("b", &chunk([&trace(2)[0]]));
    all_have(&session.wait(1), json!([{"trace.id": "1"}]));
    all_have(&session.stop(), json!([{"trace.id": "1"}, {"trace.id": "2"}]));
}

fn survives_odd_input_on_a_small_stack(host: &Host) {
    let rules = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&rules, r#"[{"regex": "(?i)(\\bµ\\w+|a{2,50})+ sealed", "class": "sealed"}]"#).unwrap();
    let mut session =
        host.start(&format!("envelope=auto flush_timeout_ms=600000 rules_file={}", rules.path().display()));
    let nested =
        format!("{}\n{}{}", trace(1)[0], "Trace[1]: [\"a etcd3\" 1ms (05:40:08.400)\n".repeat(1500), trace(1)[2]);
    let deep_json = format!(
        r#"{{"ts":1778478009000,"caller":"a.go:1","msg":"m","a":{}{}}}"#,
        "[".repeat(20_000),
        "]".repeat(20_000)
    );
    let lines = [klog('E', "%s%n µx sealed"), klog('E', &format!("\"m\" a={}", "{[(\"".repeat(10_000))), deep_json];
    session.call(&"t".repeat(60_000), &chunk(lines.iter().map(String::as_str).chain(nested.lines())));
    all_have(&session.stop(), json!([{"error_class": "sealed"}, {"truncated": true}, null, {"latency_ms": 600.5}]));
}

fn removes_secrets_and_finds_incidents_on_a_small_stack(host: &Host) {
    let mut session = host.start("envelope=auto incidents=node node=cp-1 collapse_after=1 collapse_routine=on");
    for (index, case) in secrets::planted().iter().enumerate() {
        session.call(&format!("case{index}"), &chunk(&case.lines));
    }
    session.call("kube", &chunk(read("tests/fixtures/incidents/etcd_unavailable.log").lines()));
    let records = session.stop();
    assert_eq!(secrets::leak(json!(records).to_string().as_bytes()), None);
    assert!(records.iter().any(|record| field(record, "kind") == "incident"));
}

fn refuses_bad_options(host: &Host) {
    for (options, message) in [
        ("hold=%n", r#"bad value "%n" for hold: expected open, all or none"#),
        ("holt=all", "holt"),
        ("rules_file=none.json", "none.json: No such file"),
    ] {
        let mut session = host.start(options);
        let status = session.process.exit();
        let said = session.process.stderr() + &String::from_utf8_lossy(&session.process.stdout());
        assert!(matches!(status.code(), Some(1 | 255)) && said.contains(message), "{status}: {said}");
    }
}

fn catches_panics(host: &Host) {
    let mut session = host.start_with(test_plugin(), "flush_timeout_ms=600000");
    let lines =
        [trace(1)[0].clone(), klog('I', "INJECT-PANIC:enrich"), "level=INJECT-PANIC:merge".into(), klog('I', "after")];
    for line in &lines {
        session.call("kube", &chunk([line]));
    }
    let records = session.stop();
    assert_eq!(texts(&records), [1, 0, 2, 3].map(|index| &lines[index]));
    has(&records[3], json!({"message": "after"}));
    assert!(session.process.stderr().contains("caught a panic (2 so far)"), "{}", session.process.stderr());
}
