//! etcd's own log in its three forms, and its client's lines.

use crate::support::*;
use serde_json::{Value, json};

const ALL: &[(&str, &str)] = &[("formats", "all"), ("envelope", "auto")];

fn zap(caller: &str, message: &str, rest: &str) -> String {
    format!(r#"{{"level":"warn","ts":"2026-05-11T07:40:09.272+0200","caller":"{caller}","msg":"{message}"{rest}}}"#)
}

fn slow_apply(request: &str) -> String {
    zap("txn/util.go:93", "apply request took too long", &format!(r#","took":"1.5s","request":{}"#, json!(request)))
}

fn only(line: &str) -> Value {
    let [record] = run(ALL, line).try_into().unwrap();
    record
}

#[test]
fn both_recorded_versions_tell_the_same_story() {
    for path in fixtures("etcd") {
        let records = run(ALL, &read(&path));
        let with = |phrase: &str| {
            records.iter().find(|record| record["log"].as_str().unwrap().contains(phrase)).expect(phrase)
        };
        let either = |zap, capnslog| with(if path.ends_with("3.4.23.log") { capnslog } else { zap });
        let list =
            json!({"verb": "list", "resource": "configmaps", "name": null, "dependency": "etcd", "signal": null});
        has(with("range_response_count:4"), list);
        let sync = either("slow fdatasync", "sync duration");
        has(sync, json!({"error_class": "slow_disk", "signal": "etcd_disk", "member": "5783384be9eeae8f"}));
        assert_eq!(field(sync, "latency_ms").as_f64().unwrap() as u64 / 10, 120);
        has(with("send out heartbeat"), json!({"error_class": "overloaded", "signal": null, "latency_ms": null}));
        has(with("changed leader"), json!({"severity": "info", "error_class": null, "signal": "etcd_election"}));
        has(with("etcdserver: leader changed"), json!({"error_class": "unavailable", "dependency": "etcd"}));
        has(with("failed to apply"), json!({"error_class": "no_space", "resource": "configmaps", "latency_ms": null}));
        has(either("alarm raised", "NOSPACE raised"), json!({"error_class": "no_space", "signal": "etcd_space"}));
        has(with("alarm disarmed"), json!({"error_class": null, "signal": null}));
        has(with("scheduled compaction"), json!({"format": "etcd", "latency_ms": null}));
        has(with("rejected connection"), json!({"error_class": "connection_closed"}));
        has(with("[core]"), json!(null));
    }
}

#[test]
fn the_three_forms_give_the_same_fields() {
    let request = json!(r#"key:"/registry/pods/shop/web" "#);
    let want = json!({"format": "etcd", "severity": "warning", "time": "2026-05-11T05:40:09.272000Z", "latency_ms": 1500.0,
        "verb": "get", "resource": "pods", "namespace": "shop", "name": "web", "response_count": 1, "response_bytes": 70});
    let response = "range_response_count:1 size:70";
    for line in [
        slow_apply(request.as_str().unwrap()).replace("\"took\"", &format!(r#""response":"{response}","took""#)),
        format!(
            "2026-05-11T05:40:09.272Z\twarn\ttxn/util.go:93\tapply request took too long\t\
            {{\"took\": \"1.5s\", \"request\": {request}, \"response\": \"{response}\"}}"
        ),
        format!(
            "2026-05-11 05:40:09.272000 W | etcdserver: read-only range request {request} with result \"{response}\" \
            took too long (1.5s) to execute"
        ),
    ] {
        has(&only(&line), want.clone());
        has(&only(&format!("May 11 05:40:09 node-a k3s[4000]: {line}")), want.clone());
        has(&only(&format!("2026-05-11T05:40:09.3Z stderr F {line}")), want.clone());
        all_have(&run(&[("formats", "klog")], &line), json!([null]));
    }
}

#[test]
fn a_key_gives_the_kubernetes_request() {
    let write = |revision: u8, operation: &str| {
        let key = r#"key:"/registry/leases/shop/a""#;
        format!("txn:<compare:<target:MOD {key} mod_revision:{revision} > success:<{operation}:<{key} >>>")
    };
    for (request, want) in [
        (r#"key:"/registry/pods/shop/" range_end:"/registry/pods/shop0""#.into(), "list pods shop -"),
        (r#"key:"/registry/pods/a/web\000" range_end:"/registry/pods0" limit:500"#.into(), "list pods - -"),
        (r#"key:"/registry/pods/" range_end:"/registry/pods0" count_only:true"#.into(), "- pods - -"),
        (r#"key:"/kubernetes.io/secrets/shop/db""#.into(), "get secrets shop db"),
        (r#"key:"/registry/minions/node-a""#.into(), "get nodes - node-a"),
        (r#"key:"/calico/ipam/v2/host""#.into(), "- - - -"),
        (write(0, "request_put"), "create leases shop a"),
        (write(7, "request_put"), "update leases shop a"),
        (write(7, "request_delete_range"), "delete leases shop a"),
    ] {
        let record = only(&slow_apply(&request));
        let got = ["verb", "resource", "namespace", "name"].map(|name| field(&record, name).as_str().unwrap_or("-"));
        assert_eq!(got.join(" "), want, "{request}");
    }
}

#[test]
fn traces_of_every_version_have_steps_and_are_no_requests() {
    let rest =
        r#","detail":"{range_begin:/registry/pods/shop/web; range_end:; response_count:1; }","duration":"200ms""#;
    let steps = |mark: &str| {
        format!(r#","steps":["{mark}'agreement'  (duration: 150ms)","{mark}'range keys' {{a:1; }} (duration: 40ms)"]"#)
    };
    for line in [
        zap("traceutil/trace.go:171", "trace[7] range", &format!("{rest}{}", steps("trace[7] "))),
        zap("traceutil/trace.go:171", "trace", &format!(r#","trace_id":7,"operation":"range"{rest}{}"#, steps(""))),
    ] {
        let steps = json!([{"name": "agreement", "depth": 0, "duration_ms": 150.0},
            {"name": "range keys", "depth": 0, "duration_ms": 40.0, "fields": "{a:1; }"}]);
        let want = json!({"kind": "trace", "trace.id": "7", "trace.kind": "storage", "message": "range", "latency_ms": 200.0,
            "verb": "get", "name": "web", "trace.slowest_step": "agreement", "trace.steps": steps});
        has(&only(&line), want);
    }
}

#[test]
fn the_clients_lines_are_classified_and_take_no_member() {
    let client =
        r#","logger":"etcd-client","error":"rpc error: code = DeadlineExceeded desc = context deadline exceeded""#;
    let lines = [
        zap("etcdserver/raft.go:507", "starting local member", r#","local-member-id":"5783384be9eeae8f""#),
        klog('I', "x"),
        zap("v3@v3.6.4/retry_interceptor.go:65", "retrying of unary invoker failed", client),
    ];
    let want = json!([{"member": "5783384be9eeae8f"}, {"message": "x", "member": null},
        {"format": "etcd", "error_class": "timeout", "dependency": "etcd", "member": null}]);
    all_have(&run(ALL, &lines.join("\n")), want);
}

#[test]
fn other_programs_lines_and_broken_json_pass_through() {
    let good = slow_apply("");
    for line in [
        zap("app/main.go:7", "slow fdatasync", ""),
        zap("storage/bucket.go:7", "saved", ""),
        zap("cluster/peer.go:7", "joined", r#","logger":"raft""#),
        "2026-05-11 05:40:09.272000 I | op-mon: checking health".into(),
        "2026-05-11T05:40:09.272Z\tinfo\tapp/main.go:7\tserved".into(),
        good[..good.len() - 1].into(),
        format!("{good} and more"),
        zap("wal/wal.go:7", "m", &format!(r#","a":{}"#, "[".repeat(50_000))),
    ] {
        assert_eq!(run(ALL, &line), [json!({"log": line})]);
    }
}

#[test]
fn a_clients_key_decides_no_class() {
    let key = r#"key:"/registry/configmaps/a/connection refused" "#;
    let capnslog = |rest: String| format!("2026-05-11 05:40:09.272000 W | etcdserver: {rest}");
    has(&only(&slow_apply(key)), json!({"error_class": null}));
    let slow = capnslog(format!(r#"request {key:?} with result "size:5" took too long (200ms) to execute"#));
    has(&only(&slow), json!({"error_class": null}));
    let failed =
        capnslog(format!(r#"failed to apply request {key:?} with response "" took (3µs) to execute, err is odd"#));
    has(&only(&failed), json!({"error_class": "other", "error": "odd"}));
}
