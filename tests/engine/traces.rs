//! The fields of traces, and where their time went.

use crate::support::*;
use serde_json::{Value, json};

/// A trace that started at 05:40:00.000. A line that starts with `|` has no mark.
fn traced(head: &str, total_ms: u32, items: &[&str]) -> Value {
    let head = klog('I', &format!("Trace[5]: {head} (11-May-2026 05:40:00.000) (total time: {total_ms}ms):"));
    let items = items.iter().map(|item| item.strip_prefix('|').map_or(format!("Trace[5]: {item}"), String::from));
    one(&[head]
        .into_iter()
        .chain(items)
        .chain([format!("Trace[5]: [{total_ms}ms] [{total_ms}ms] END")])
        .collect::<Vec<_>>()
        .join("\n"))
}

#[track_caller]
fn spent(record: &Value, bottleneck: &str, [storage, webhook, response]: [u32; 3]) {
    let ms = |value: u32| if value == 0 { json!(null) } else { json!(f64::from(value)) };
    has(
        record,
        json!({"trace.bottleneck": bottleneck, "trace.storage_ms": ms(storage), "trace.webhook_ms": ms(webhook), "trace.response_ms": ms(response)}),
    );
}

#[test]
fn nesting_follows_the_brackets_and_errors_keep_their_newlines() {
    let record = traced(
        r#""Create""#,
        900,
        &[
            r#"["a" k:v 800ms (05:40:00.000)"#,
            r#"["b" 700ms (05:40:00.000)"#,
            r#"---"c" len:1,err:denied [x]:"#,
            "|  - one",
            "|  - two 600ms (05:40:00.600)]]",
            r#"["d" 50ms (05:40:00.800)]"#,
            r#"---"e" err:<nil> 10ms (05:40:00.900)"#,
        ],
    );
    let steps = json!([
        {"name": "a", "depth": 0, "duration_ms": 800.0, "fields": "k:v"},
        {"name": "b", "depth": 1, "duration_ms": 700.0},
        {"name": "c", "depth": 2, "duration_ms": 600.0, "fields": "len:1", "error": "denied [x]:\n  - one\n  - two"},
        {"name": "d", "depth": 0, "duration_ms": 50.0},
        {"name": "e", "depth": 0, "duration_ms": 10.0},
    ]);
    has(&record, json!({"trace.steps": steps, "trace.slowest_step": "c", "error_class": "other", "severity": "info"}));
}

#[test]
fn a_nested_duration_that_runs_past_its_end_is_cut_back() {
    let (call, answer) = (
        r#"["Call mutating webhook" webhook:h 1990ms (05:40:00.010)"#,
        r#" ---"Request completed" 600ms (05:40:00.610)]"#,
    );
    let write = [r#"["Create etcd3" 1380ms (05:40:00.620)"#, r#" ---"Txn call succeeded" 1300ms (05:40:01.920)]"#];
    let record = traced(
        r#""Create""#,
        2000,
        &[call, answer, write[0], write[1], r#"---"Writing http response done" 75ms (05:40:02.000)"#],
    );
    spent(&record, "storage", [1300, 600, 75]);
    has(&record, json!({"webhook": "h", "dependency": null}));
    // With no step of its own, it ends where the next item begins.
    spent(&traced(r#""Create""#, 2000, &[&format!("{call}]"), write[0], write[1]]), "storage", [1300, 610, 0]);
    spent(&traced(r#""List""#, 1235, &[r#"["cacher list" 1401ms (05:40:00.000)]"#]), "storage", [1235, 0, 0]);
}

#[test]
fn steps_that_overlap_a_nested_trace_count_once() {
    let record = traced(
        r#""Patch""#,
        1500,
        &[
            r#"["GuaranteedUpdate etcd3" 1500ms (05:40:00.000)"#,
            r#" ---"About to Encode" 900ms (05:40:00.900)"#,
            r#" ---"Txn call completed" 600ms (05:40:01.500)]"#,
            r#"["Call validating webhook" webhook:a 1450ms (05:40:00.050)"#,
            r#" ---"Request completed" 800ms (05:40:00.850)]"#,
            r#"["Call validating webhook" webhook:b 1440ms (05:40:00.060)"#,
            r#" ---"Request completed" 820ms (05:40:00.880)]"#,
            r#"---"Object stored in database" 620ms (05:40:01.500)"#,
        ],
    );
    spent(&record, "webhook", [600, 830, 0]);
    has(&record, json!({"webhook": "b"}));
}

#[test]
fn flat_traces_are_attributed_by_their_steps_whatever_their_clock() {
    let steps = [
        r#"---"Listing from storage done" 200ms (05:40:00.700)"#,
        r#"---"Writing http response done" count:4 500ms (05:40:00.100)"#,
    ];
    spent(&traced(r#""List""#, 710, &steps), "response", [200, 0, 500]);
    spent(&traced(r#""Get""#, 5000, &[]), "unknown", [0, 0, 0]);
    spent(&traced(r#""Call mutating webhook" webhook:h"#, 900, &[]), "webhook", [0, 900, 0]);
    spent(&traced(r#""List etcd3" key:/pods"#, 900, &[]), "storage", [900, 0, 0]);
    let refused =
        r#"---"Write to database call finished" len:1,err:failed calling webhook "h": EOF 900ms (05:40:00.900)"#;
    spent(&traced(r#""Create""#, 900, &[refused]), "webhook", [0, 900, 0]);
}

#[test]
fn the_old_grammars_end_is_the_time_after_the_last_step() {
    let head =
        klog('I', r#"Trace[5]: "Get /api/v1/nodes/n" (started: 2026-05-11 05:40:00 +0000 UTC) (total time: 3s):"#);
    let record = one(&format!("{head}\nTrace[5]: [1s] [1s] About to write a response\nTrace[5]: [3s] [2s] END"));
    spent(&record, "response", [1000, 0, 2000]);
    spent(&one(&format!("{head}\nTrace[5]: [3s] [2.9s] END")), "unknown", [0, 0, 0]);
}

#[test]
fn a_trace_across_midnight_is_placed_right() {
    let head = klog('I', r#"Trace[5]: "Get" (10-May-2026 23:59:59.900) (total time: 700ms):"#);
    let record =
        one(&format!("{head}\nTrace[5]: [\"cacher.Get\" 500ms (00:00:00.100)]\nTrace[5]: [700ms] [700ms] END"));
    spent(&record, "storage", [500, 0, 0]);
}

#[test]
fn storage_and_webhook_traces_name_their_resource_but_no_verb() {
    for (head, want) in [
        (
            r#""GuaranteedUpdate etcd3" key:/minions/n,type:*core.Node"#,
            json!({"resource": "nodes", "name": "n", "verb": null}),
        ),
        (
            r#""List(recursive=true) etcd3" key:/a.io/widgets/shop,resourceVersion:,limit:5"#,
            json!({"resource": "widgets", "api_group": "a.io", "namespace": "shop"}),
        ),
        (
            r#""GuaranteedUpdate etcd3" key:/masterleases/a,type:*v1.Endpoints,resource:apiServerIPInfo"#,
            json!({"resource": null}),
        ),
        (
            r#""cacher list" type:*apps.Deployment"#,
            json!({"resource": "deployments", "api_group": "apps", "trace.kind": "storage"}),
        ),
        (
            r#""Call mutating webhook" webhook:h,resource:apps/v1, Resource=deployments,subresource:scale"#,
            json!({"resource": "deployments", "subresource": "scale", "trace.kind": "webhook"}),
        ),
        (
            r#""Reflector ListAndWatch" name:factory.go:160"#,
            json!({"name": null, "kv.name": "factory.go:160", "trace.kind": "other"}),
        ),
    ] {
        has(&traced(head, 600, &[]), want);
    }
}

#[test]
fn fields_in_an_unknown_order_are_still_read() {
    let record = traced(
        r#""List" accept:*/*,audit-id:7,client:192.0.2.1,new:1,url:/api/v1/pods,user-agent:a,b:c,verb:LIST"#,
        600,
        &[],
    );
    has(
        &record,
        json!({"verb": "list", "resource": "pods", "audit_id": "7", "client": "192.0.2.1", "user_agent": "a,b:c", "kv.new": "1"}),
    );
}

#[test]
fn the_time_spent_on_a_pods_log_is_no_latency() {
    let read_log = |step: &str, seconds: u32| {
        let head = format!(
            r#"Trace[1]: "Get" url:/api/v1/namespaces/a/pods/p/log (11-May-2026 05:30:09.000) (total time: {seconds}000ms):"#
        );
        one(&klog(
            'I',
            &format!(
                "{head}\nTrace[1]: ---\"{step}\" {seconds}000ms (05:40:09.000)\nTrace[1]: [{seconds}s] [{seconds}s] END"
            ),
        ))
    };
    let session = json!({"latency_ms": null, "kv.latency": "600000ms", "trace.bottleneck": null});
    has(&read_log("Writing http response done", 600), session);
    has(&read_log("Writing http response done", 2), json!({"latency_ms": null, "kv.latency": "2000ms"}));
}
