//! `clients`.

use crate::*;

/// An audit event that ends at `ms`, with some of its keys replaced.
fn request(ms: u64, took: u64, verb: &str, user: &str, status: u16, changes: Value) -> String {
    let mut event: Value = serde_json::from_str(&audit(ms, took, verb, user, status, json!({}))).unwrap();
    event.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    format!("{event}\n")
}

fn summary(flags: &[&str], log: &str) -> Value {
    document(on_file(&[&["clients", "--json"], flags].concat(), log))
}

/// These keys of each row.
fn columns(rows: &Value, keys: &[&str]) -> Value {
    let cells = |row: &Value| {
        keys.iter().map(|key| row.get(key).unwrap_or_else(|| panic!("no {key}")).clone()).collect::<Value>()
    };
    rows.as_array().unwrap().iter().map(cells).collect()
}

fn load() -> String {
    let in_namespace = json!({"objectRef": {"resource": "pods", "namespace": "shop"}, "userAgent": "kubectl/v1"});
    [
        request(10_000, 5, "list", "sync", 200, json!({"stage": "RequestReceived", "userAgent": "sync/v2"})),
        request(10_000, 5, "list", "sync", 200, json!({"userAgent": "sync/v2"})),
        request(11_000, 700, "list", "sync", 429, json!({"userAgent": "sync/v2"})),
        request(12_000, 5, "list", "sync", 500, in_namespace),
        request(13_000, 5, "watch", "sync", 200, json!({"stage": "ResponseStarted", "userAgent": "sync/v2"})),
        request(14_000, 5, "watch", "sync", 200, json!({"stage": "ResponseStarted", "userAgent": "sync/v2"})),
        request(15_000, 2000, "watch", "sync", 200, json!({"userAgent": "sync/v2"})),
        request(16_000, 5, "get", "dana", 403, json!({})),
        request(17_000, 5, "get", "dana", 404, json!({})),
        request(20_000, 5, "get", "", 401, json!({"stage": "ResponseStarted", "user": {}})),
        // The trace of a request that the audit log has too.
        slow_trace(11_000, 700),
    ]
    .concat()
}

#[test]
fn each_request_counts_once_by_user_and_agent() {
    let summary = summary(&[], &load());
    let keys =
        ["user", "requests", "per_second", "cluster_wide_lists", "refused", "errors", "slow", "failed", "open_watches"];
    assert_eq!(
        columns(&summary["clients"], &keys),
        json!([["sync", 4, 0.4, 2, 1, 1, 1, 2, 1], ["dana", 2, 0.2, 0, 1, 0, 0, 0, 0], ["", 1, 0.1, 0, 1, 0, 0, 1, 0]])
    );
    let agents = columns(&summary["clients"][0]["user_agents"], &["user_agent", "requests"]);
    assert_eq!((agents, &summary["requests"]), (json!([["sync/v2", 3], ["kubectl/v1", 1]]), &json!(7)));
}

#[test]
fn it_takes_top_and_the_filters() {
    let top = summary(&["--top", "1"], &load());
    assert_eq!((columns(&top["clients"], &["user"]), &top["total_rows"]["clients"]), (json!([["sync"]]), &json!(3)));
    let filtered = summary(&["--where", "verb=get", "--until", "05:00:16"], &load());
    assert_eq!(columns(&filtered["clients"], &["user", "requests"]), json!([["dana", 1]]));
}

fn deprecated(ms: u64, user: &str, group: &str, removed_in: Option<&str>, stage: &str) -> String {
    let object = json!({"resource": "things", "apiGroup": group, "apiVersion": "v1beta1"});
    let mut annotations = json!({"k8s.io/deprecated": "true"});
    removed_in.inspect(|release| annotations["k8s.io/removed-release"] = json!(release));
    request(ms, 1, "watch", user, 200, json!({"objectRef": object, "annotations": annotations, "stage": stage}))
}

#[test]
fn deprecated_apis_are_listed_by_their_removal_even_if_only_a_watch_is_open() {
    let log = [
        deprecated(1, "a", "", None, "ResponseComplete"),
        deprecated(2, "a", "late", Some("1.32"), "ResponseStarted"),
        deprecated(3, "a", "late", Some("1.32"), "ResponseComplete"),
        deprecated(4, "b", "early", Some("1.9"), "ResponseStarted"),
        load(),
    ];
    let keys = ["user", "api_group", "api_version", "resource", "removed_in", "requests", "open_watches"];
    assert_eq!(
        columns(&summary(&[], &log.concat())["deprecated"], &keys),
        json!([
            ["b", "early", "v1beta1", "things", "1.9", 0, 1],
            ["a", "late", "v1beta1", "things", "1.32", 1, 0],
            ["a", "", "v1beta1", "things", null, 1, 0],
        ])
    );
}

#[test]
fn latencies_are_held_against_the_objectives_of_their_scope() {
    let object = |resource: &str, group: &str| json!({"resource": resource, "apiGroup": group, "namespace": "shop"});
    let many = |count: u64, took: u64, verb: &str, changes: Value| {
        (0..count).map(|number| request(100_000 + number, took, verb, "a", 200, changes.clone())).collect::<String>()
    };
    let waited =
        json!({"apiserver.latency.k8s.io/validating-webhook": "2s", "apiserver.latency.k8s.io/apf-queue-wait": "1.5s"});
    let log = [
        // One in a hundred may be over the objective, and two may not.
        many(99, 10, "get", json!({})) + &many(1, 1001, "get", json!({})),
        many(98, 10, "update", json!({})) + &many(2, 1001, "update", json!({})),
        many(1, 6000, "list", json!({"objectRef": object("pods", "")})),
        many(1, 31_000, "list", json!({})),
        many(1, 4000, "create", json!({"annotations": waited})),
        many(1, 9000, "get", json!({"objectRef": object("gateways", "gateway.networking.k8s.io")})),
        many(1, 60_000, "watch", json!({})),
    ];
    let summary = summary(&[], &log.concat());
    assert_eq!(
        columns(&summary["latency"], &["verb", "scope", "p99_ms", "objective_ms", "over_objective", "meets_objective"]),
        json!([
            ["update", "resource", 1001.0, 1000.0, 2, false],
            ["list", "cluster", 31_000.0, 30_000.0, 1, false],
            ["create", "resource", 500.0, 1000.0, 0, true],
            ["list", "namespace", 6000.0, 30_000.0, 0, true],
            ["get", "resource", 10.0, 1000.0, 1, true],
            ["get", "resource", 9000.0, null, 0, null],
        ])
    );
    assert!(summary["notes"][0].as_str().unwrap().starts_with("For 3 requests over an objective"), "{summary}");
}

#[test]
fn the_text_has_the_three_tables() {
    let log = load() + &deprecated(15_000, "dana\\u001b[2J", "batch", Some("1.25"), "ResponseComplete");
    insta::with_settings!({snapshot_path => "../fixtures/snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("clients", stdout(on_file(&["clients", "--top", "3"], log)));
    });
}

#[test]
fn without_audit_events_it_says_what_it_needs() {
    assert!(stdout(on_file(&["clients"], slow_trace(5000, 600))).contains("audit log, at level Metadata"));
}

#[test]
fn a_busy_client_is_found_after_more_users_than_the_table_holds() {
    let rare = (0..45_000).map(|number| audit(1000 + number, 1, "get", &format!("user-{number}"), 200, json!({})));
    let busy = (0..50).map(|number| audit(60_000 + number, 1, "get", "busy", 200, json!({})));
    let summary = summary(&["--top", "1"], &rare.chain(busy).collect::<String>());
    assert_eq!(
        (columns(&summary["clients"], &["user", "requests"]), &summary["requests"]),
        (json!([["busy", 50]]), &json!(45_050))
    );
    assert!(summary["notes"][0].as_str().unwrap().contains("with 20000 requests, were evicted"), "{summary}");
}
