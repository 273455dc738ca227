//! Lines in and lines out, in a real Fluent Bit that stops, reloads, stalls and rotates.

use crate::pipeline::*;
use crate::support::fluent_bit::{FluentBit, in_each, printed};
use crate::support::http::{self, Mock};
use crate::support::process::{Process, free_port, peak_mb};
use crate::support::*;
use libtest_mimic::Trial;
use rustix::process::Signal;
use serde_json::{Value, json};
use std::io::Write;

type Scenario = (&'static str, &'static str, fn(&FluentBit));

const SCENARIOS: &[Scenario] = &[
    ("timeout", "", |host| times_out(host, json!({}))),
    ("timeout_threaded", "", |host| times_out(host, json!({"threaded": "on"}))),
    ("sigterm", "", |host| stop(Pipeline::tailing(&ending_open(0)).start(host))),
    ("sigterm_threaded", "", |host| {
        stop(Pipeline::tailing(&ending_open(0)).input(json!({"threaded": "on"})).start(host))
    }),
    ("grace_0", "", |host| stop(Pipeline::tailing(&ending_open(0)).service(json!({"grace": 0})).start(host))),
    ("filesystem_storage", "", filesystem_storage),
    ("hot_reload", "", hot_reload),
    ("exit_on_eof", "", exit_on_eof),
    ("end_of_stdin", "stdin", end_of_stdin),
    ("output_down", "http", output_down),
    ("sigterm_while_paused", "http", sigterm_while_paused),
    ("rotation", "", rotation),
    ("hundred_files", "", hundred_files),
    ("two_instances", "FLB_HAVE_HTTP_SERVER", two_instances),
    ("kubernetes_before", "kubernetes", |host| with_kubernetes(host, 0)),
    ("kubernetes_after", "kubernetes", |host| with_kubernetes(host, 1)),
    ("million_lines", "", million_lines),
    ("input_processor", "", |host| as_processor(host, true)),
    ("output_processor", "", |host| as_processor(host, false)),
    ("record_groups", "", record_groups),
    ("counters", "FLB_HAVE_HTTP_SERVER", counters),
];

pub fn trials(hosts: &[FluentBit]) -> Vec<Trial> {
    SCENARIOS
        .iter()
        .flat_map(|&(name, needs, run)| in_each(hosts, name, &format!("tail stdout {needs}"), run))
        .collect()
}

/// A whole trace, an open one, and a line that shows that the open one has been read: two records, and one held.
fn ending_open(n: usize) -> Vec<String> {
    [&trace(2 * n)[..], &trace(2 * n + 1)[..2], &[klog('E', &format!("\"read {n}\""))]].concat()
}

fn whole_traces(count: usize) -> Vec<String> {
    (0..count).flat_map(|id| [&trace(id)[..], &[klog('I', &format!("line {id}"))]].concat()).collect()
}

fn assert_whole(records: &[Value]) {
    records.iter().for_each(|record| has(record, json!({"incomplete": null, "continued": null})));
}

fn stop(mut process: Process) {
    assert_eq!(wait_for_records(&mut process, 2).len(), 2);
    process.terminate();
    assert_lines(records(&process), &ending_open(0));
    assert!(!process.stderr().contains("[error]"), "{}", process.stderr());
}

fn times_out(host: &FluentBit, input: Value) {
    let mut process = Pipeline::tailing(&ending_open(0))
        .input(input)
        .filters(&[klog_filter(json!({"flush_timeout_ms": 200}))])
        .start(host);
    assert_lines(wait_for_records(&mut process, 3), &ending_open(0));
    process.terminate();
    assert_lines(records(&process), &ending_open(0));
}

fn filesystem_storage(host: &FluentBit) {
    let stored = |filter| {
        Pipeline::tailing(&ending_open(0))
            .service(json!({"storage.path": "${PWD}/store"}))
            .input(json!({"storage.type": "filesystem"}))
            .filters(&[klog_filter(filter)])
    };
    stop(stored(json!({})).start(host));
    assert_lines(wait_for_records(&mut stored(json!({"flush_timeout_ms": 200})).start(host), 3), &ending_open(0));
}

fn hot_reload(host: &FluentBit) {
    let mut process = Pipeline::tailing(&ending_open(0)).service(json!({"hot_reload": "on"})).start(host);
    for round in 1..=2 {
        wait_for_records(&mut process, 3 * round - 1);
        // Without an offsets database, the next instance would read the file again.
        std::fs::rename(process.path("a.log"), process.path("a.read")).unwrap();
        process.signal(Signal::HUP);
        wait_for_records(&mut process, 3 * round);
        process.wait_for("the reload", |process| {
            (process.stderr().matches("[reload] start everything").count() == round).then_some(())
        });
        append(&process.path("a.log"), &ending_open(round));
    }
    wait_for_records(&mut process, 8);
    process.terminate();
    assert_lines(records(&process), &[0, 1, 2].map(ending_open).concat());
}

fn exit_on_eof(host: &FluentBit) {
    let mut process = Pipeline::tailing(&ending_open(0)).input(json!({"exit_on_eof": "on"})).start(host);
    process.succeed();
    assert_lines(records(&process), &ending_open(0));
}

fn end_of_stdin(host: &FluentBit) {
    let mut process = Pipeline { input: json!({"name": "stdin", "tag": "kube"}), ..Pipeline::tailing(&[]) }.start(host);
    let lines: String = ending_open(0).iter().map(|line| format!("{}\n", json!({"log": line}))).collect();
    process.child.stdin.take().unwrap().write_all(lines.as_bytes()).unwrap();
    process.succeed();
    assert_lines(records(&process), &ending_open(0));
}

/// Starts a host whose output is down, and returns when that has paused its input.
fn paused(host: &FluentBit, lines: &[String], port: u16) -> Process {
    let output = json!({"name": "http", "match": "*", "host": "127.0.0.1", "port": port, "format": "json_lines", "retry_limit": "no_limits"});
    let pipeline = Pipeline::tailing(lines)
        .input(json!({"mem_buf_limit": "150K"}))
        .service(json!({"scheduler.base": 1, "scheduler.cap": 1}));
    let mut process =
        Pipeline { output, ..pipeline }.filters(&[klog_filter(json!({"flush_timeout_ms": 300}))]).start(host);
    // Retries come a second or more later, so the flush timeout has passed by the third.
    process.wait_for("a pause", |process| {
        let log = process.stderr();
        log.split_once("paused").is_some_and(|(_, after)| after.matches("failed to flush").count() >= 3).then_some(())
    });
    process
}

fn posted(sink: &Mock) -> Vec<Value> {
    sink.received().iter().flat_map(|request| json_lines(&request.body)).collect()
}

fn output_down(host: &FluentBit) {
    let (lines, port) = (whole_traces(1000), free_port());
    let mut process = paused(host, &lines, port);
    let sink = Mock::start(port, "");
    process.wait_for("delivery", |_| (posted(&sink).len() >= 2000).then_some(()));
    process.terminate();
    assert_whole(&posted(&sink));
    assert_lines(posted(&sink), &lines);
}

/// Whatever tail has read is delivered, so the lines that come out are the start of the file, with no gap.
fn sigterm_while_paused(host: &FluentBit) {
    let (lines, port) = ([&trace(9999)[..2], &whole_traces(1000)].concat(), free_port());
    let mut process = paused(host, &lines, port);
    let sink = Mock::start(port, "");
    process.terminate();
    let count = texts(&posted(&sink)).iter().map(|text| text.lines().count()).sum();
    assert!(count > 100);
    assert_lines(posted(&sink), &lines[..count]);
}

fn rotation(host: &FluentBit) {
    let mut process = Pipeline::tailing(&ending_open(0)).start(host);
    wait_for_records(&mut process, 2);
    std::fs::rename(process.path("a.log"), process.path("a.log.1")).unwrap();
    append(&process.path("a.log"), &trace(1)[2..]);
    assert_whole(&wait_for_records(&mut process, 3));
    process.terminate();
    assert_lines(records(&process), &[ending_open(0), trace(1)[2..].into()].concat());
}

fn hundred_files(host: &FluentBit) {
    let files = (0..100).map(|n| (format!("{n}.log"), ending_open(n))).collect();
    let mut process = Pipeline { files, ..Pipeline::tailing(&[]) }.start(host);
    wait_for_records(&mut process, 200);
    (0..50).for_each(|n| append(&process.path(format!("{n}.log")), &trace(2 * n + 1)[2..]));
    assert_whole(&wait_for_records(&mut process, 250));
    process.terminate();
    assert_lines(
        records(&process),
        &(0..100).flat_map(ending_open).chain((0..50).map(|n| trace(2 * n + 1)[2].clone())).collect::<Vec<_>>(),
    );
}

/// The host's metrics show every input, so they also show that each instance has made exactly one.
fn two_instances(host: &FluentBit) {
    for second in [json!({}), json!({"target_key": "again"})] {
        let (pipeline, port) = with_http(Pipeline::tailing(&ending_open(0)));
        let mut process = pipeline.filters(&[klog_filter(json!({})), klog_filter(second)]).start(host);
        let want = ["tail.0", "klog.0_flush", "klog.1_flush"]
            .map(|name| format!(r#"fluentbit_input_records_total{{name="{name}"}}"#));
        process.wait_for("the metrics", |_| {
            let page = metrics(port)?;
            let inputs = page.lines().filter(|line| line.starts_with("fluentbit_input_records_total"));
            inputs.map(|line| line.split(' ').next().unwrap()).eq(&want).then_some(())
        });
        stop(process);
    }
}

fn with_http(pipeline: Pipeline) -> (Pipeline, u16) {
    let port = free_port();
    (pipeline.service(json!({"http_server": "on", "http_listen": "127.0.0.1", "http_port": port})), port)
}

fn metrics(port: u16) -> Option<String> {
    http::request("GET", port, "/api/v2/metrics/prometheus", "").map(|(_, page)| page)
}

fn with_kubernetes(host: &FluentBit, place: usize) {
    let mut filters = vec![klog_filter(json!({}))];
    filters.insert(place, json!({"name": "kubernetes", "match": "*", "use_tag_for_meta": "on", "kube_url": "http://127.0.0.1:1", "kube_tag_prefix": "kube."}));
    let tag = format!("kube.apiserver-a_kube-system_kube-apiserver-{}.log", "0".repeat(64));
    let mut process = Pipeline::tailing(&ending_open(0)).input(json!({"tag": tag})).filters(&filters).start(host);
    wait_for_records(&mut process, 2);
    process.terminate();
    assert!(records(&process).iter().all(|record| record["kubernetes"]["container_name"] == "kube-apiserver"));
    assert_lines(records(&process), &ending_open(0));
}

fn million_lines(host: &FluentBit) {
    let lines = [whole_traces(250_000), vec![klog('I', "\"last\"")]].concat();
    let mut process = Pipeline::tailing(&lines).input(json!({"mem_buf_limit": "10M"})).start(host);
    process.wait_for("the last line", |process| {
        let file = std::fs::File::open(process.path("stdout")).unwrap();
        let (mut end, length) = ([0; 300], file.metadata().unwrap().len());
        std::os::unix::fs::FileExt::read_exact_at(&file, &mut end, length.checked_sub(300)?).ok()?;
        String::from_utf8_lossy(&end).contains("\"last\"").then_some(())
    });
    assert!(peak_mb(&process.child) < 256);
    process.terminate();
    assert_lines(
        printed(&process.stdout()).inspect(|record| has(record, json!({"incomplete": null, "continued": null}))),
        &lines,
    );
}

fn as_processor(host: &FluentBit, is_on_input: bool) {
    let (mut pipeline, processors) =
        (Pipeline::tailing(&ending_open(0)).filters(&[]), json!({"logs": [{"name": "klog"}]}));
    *(if is_on_input { &mut pipeline.input["processors"] } else { &mut pipeline.output["processors"] }) = processors;
    let mut process = pipeline.start(host);
    all_have(
        &wait_for_records(&mut process, 3),
        json!([{"latency_ms": 600.5}, {"message": "read 0"}, {"incomplete": true}]),
    );
    process.terminate();
    assert_lines(records(&process), &ending_open(0));
    assert_eq!(process.stderr().matches("nothing is held").count(), 1);
}

fn record_groups(host: &FluentBit) {
    let grouped = json!({"processors": {"logs": [{"name": "opentelemetry_envelope"}]}});
    let mut process = Pipeline::tailing(&ending_open(0)).input(grouped).start(host);
    let texts =
        |process: &Process| records(process).into_iter().filter(|record| record["log"].is_string()).collect::<Vec<_>>();
    for round in 1..=2 {
        process.wait_for("delivery", |process| (texts(process).len() == 3 * round).then_some(()));
        append(&process.path("a.log"), &if round == 1 { ending_open(1) } else { Vec::new() });
    }
    process.terminate();
    assert_lines(texts(&process), &[0, 1].map(ending_open).concat());
    assert_eq!(process.stderr().matches("inside a record group").count(), 1);
}

fn counters(host: &FluentBit) {
    let (pipeline, port) = with_http(Pipeline::tailing(&[ending_open(0), vec!["level=info".into()]].concat()));
    let mut process = pipeline.filters(&[klog_filter(json!({"flush_timeout_ms": 200, "alias": "k"}))]).start(host);
    let want = [
        r#"entries_total{name="k",severity="info",error_class="none"} 2"#,
        r#"entries_total{name="k",severity="error",error_class="other"} 1"#,
        r#"lines_merged_total{name="k"} 3"#,
        r#"passed_through_total{name="k"} 1"#,
        r#"early_flushes_total{name="k",reason="timeout"} 1"#,
        r#"early_flushes_total{name="k",reason="max_streams"} 0"#,
        r#"panics_total{name="k"} 0"#,
    ];
    process.wait_for("the counters", |_| {
        let page = metrics(port)?;
        want.iter()
            .all(|metric| page.lines().any(|line| line == format!("fluentbit_filter_klog_{metric}")))
            .then_some(())
    });
    process.terminate();
}
