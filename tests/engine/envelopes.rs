//! Wrappers change no field.

use crate::support::*;
use serde_json::{Value, json};

const AUTO: &[(&str, &str)] = &[("envelope", "auto")];
const TIME: &str = "2026-12-25T10:00:00.123456789Z";

fn entries(records: Vec<Value>) -> Vec<(Value, Value)> {
    let entry = |mut record: Value| {
        let fields = record.get_mut("klog")?.as_object_mut()?;
        fields.retain(|name, _| !matches!(name.as_str(), "prefix" | "node" | "component"));
        // A crash has no stamp, so it takes its wrapper's time.
        if fields["kind"] == "crash" {
            fields.remove("time");
        }
        Some((record["log"].take(), record["klog"].take()))
    };
    records.into_iter().filter_map(entry).collect()
}

fn halves(line: &str) -> (&str, &str) {
    line.split_at((0..=line.len() / 2).rfind(|at| line.is_char_boundary(*at)).unwrap())
}

#[test]
fn every_wrapper_gives_the_entries_of_the_bare_log() {
    let docker = |text: &str| format!(r#"{{"log":{},"stream":"stderr","time":"{TIME}"}}"#, json!(text));
    let wrappers: [&dyn Fn(&str) -> String; 17] = [
        &|line| format!("{TIME} stderr F {line}"),
        &|line| {
            format!("{TIME} stderr P {}\n{TIME} stdout F other\n{TIME} stderr F {}", halves(line).0, halves(line).1)
        },
        &|line| docker(&format!("{line}\n")),
        &|line| format!("{}\n{}", docker(halves(line).0), docker(&format!("{}\n", halves(line).1))),
        &|line| format!("Dec 25 10:00:00 node-a k3s[4000]: {line}\nDec 25 10:00:00 node-a systemd[1]: Started."),
        &|line| format!("déc.  5 10:00:00.123456 node-a kubelet: {line}"),
        &|line| format!("2026-12-25T11:00:00+0100 node-a kubelet[7]: {line}"),
        &|line| format!("{TIME} {line}"),
        &|line| format!("[pod/kube-apiserver-a/kube-apiserver] {line}"),
        &|line| format!("[pod/kube-apiserver-a/kube-apiserver] {TIME} {line}"),
        &|line| format!("kube-apiserver-a kube-apiserver {line}"),
        &|line| format!("kube-system kube-apiserver-a kube-apiserver {TIME} {line}"),
        &|line| format!("\x1b[96mkube-apiserver-a\x1b[0m \x1b[36mkube-apiserver\x1b[0m {line}"),
        &|line| line.replace("Trace", "\x1b[01;31m\x1b[KTrace\x1b[m\x1b[K"),
        &|line| if line.starts_with(['I', 'T', 'E']) { line.replace(' ', "\u{a0}") } else { line.into() },
        &|line| format!("{line}\r"),
        &|line| format!("\u{feff}{line}"),
    ];
    let run = |text: &str| {
        let events: Vec<u8> =
            text.split('\n').flat_map(|line| event_at(1_798_192_800, &json!({"log": line}))).collect();
        entries(bodies(&Harness::new(AUTO).finish(&events)))
    };
    for path in fixtures("versions") {
        let text = read(&path);
        let want = run(text.trim_end());
        for (index, wrap) in wrappers.iter().enumerate() {
            let got = run(&text.lines().map(wrap).collect::<Vec<_>>().join("\n"));
            got.iter().zip(&want).for_each(|(got, want)| assert_eq!(got, want, "wrapper {index} on {path:?}"));
            assert_eq!(got.len(), want.len(), "wrapper {index} on {path:?}");
        }
    }
}

#[test]
fn cri_gives_its_keys_and_time_to_every_record() {
    let lines = ["2026-05-11T07:40:09.5+02:00 stdout P not ", "2026-05-11T05:40:10Z stdout F klog", "no envelope"];
    let out = Harness::new(&[("envelope", "cri")]).finish(&chunk(lines));
    let want = [
        json!({"log": "not klog", "time": "2026-05-11T07:40:09.5+02:00", "stream": "stdout", "_p": "P"}),
        json!({"log": "no envelope"}),
    ];
    assert_eq!(bodies(&out), want);
    assert_eq!(decode(&out)[0][0][0], time(1_778_478_009, 500_000_000));
}

#[test]
fn docker_keeps_its_attributes_and_other_programs_newlines() {
    let line = format!(r#"{{"log":"a\n","stream":"stdout","attrs":{{"tag":"t"}},"time":"{TIME}"}}"#);
    assert_eq!(run(&[("envelope", "docker")], &line), json_lines(&line));
}

#[test]
fn a_prefix_comes_off_klog_lines_only() {
    let (prefix, other) = ("May 11 05:40:09 node-a kubelet[7]:", "May 11 05:40:09 node-a sshd[9]: \x1b[1mhello");
    let records = run(AUTO, &format!("{prefix} {}\n{prefix} level=info\n{other}", klog('I', "x")));
    assert_eq!(texts(&records), [&klog('I', "x"), &format!("{prefix} level=info"), other]);
    has(&records[0], json!({"prefix": prefix}));
    has(&one(&format!("{prefix} {}", klog('I', "x"))), json!(null));
}

#[test]
fn a_prefixs_time_gives_the_year() {
    has(
        &run(AUTO, &format!("2021-05-11T05:40:09.1Z {}", klog('I', "x")))[0],
        json!({"time": "2021-05-11T05:40:09.000001Z"}),
    );
}

#[test]
fn records_that_an_input_has_unwrapped_are_merged() {
    let events: Vec<u8> = trace(1)
        .iter()
        .flat_map(|line| event(&json!({"log": format!("{line}\n"), "stream": "stderr", "time": TIME})))
        .collect();
    assert_eq!(texts(&bodies(&Harness::new(&[("envelope", "docker")]).finish(&events))), [trace(1).join("\n")]);
}

#[test]
fn the_rest_of_a_partial_line_that_timed_out_starts_nothing() {
    let mut harness = Harness::new(&[("envelope", "cri")]);
    harness.call([format!("{TIME} stderr P {}", klog('I', r#""m" agent="x "#))]);
    all_have(&harness.after(1000), json!([{"message": "m", "incomplete": true}]));
    let rest = harness.call([format!("{TIME} stderr F {}", klog('F', "connection refused"))]);
    all_have(&rest, json!([{"severity": "info", "continued": true, "error_class": null}]));
}
