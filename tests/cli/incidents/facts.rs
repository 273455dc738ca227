//! What "slow", "failed" and "routine" mean, on stored fields.

use crate::*;
use klog_filter::{Event, facts};

/// Asks about an audited read of a pod that succeeded at once, with these fields changed.
fn ask(question: fn(&Event) -> bool, changes: Value) -> bool {
    let mut fields = json!({
        "kind": "audit", "format": "audit", "stage": "ResponseComplete", "verb": "get", "resource": "pods", "status": 200,
        "latency_ms": 3.0, "url": "/api/v1/pods/a",
    });
    let own = fields.as_object_mut().unwrap();
    own.extend(changes.as_object().unwrap().clone());
    own.retain(|_, value| !value.is_null());
    question(&Event::from_stored(&fields, &Default::default()).unwrap())
}

#[track_caller]
fn assert_answers(question: fn(&Event) -> bool, yes: Value, no: Value) {
    for (want, cases) in [(true, yes), (false, no)] {
        cases.as_array().unwrap().iter().for_each(|case| assert_eq!(ask(question, case.clone()), want, "{case}"));
    }
}

#[test]
fn a_request_is_slow_from_half_a_second_unless_it_is_a_stream_or_a_health_check() {
    assert_answers(
        facts::is_slow,
        json!([{"latency_ms": 500.0}]),
        json!([
            {"latency_ms": 499.9},
            {"latency_ms": 9000.0, "verb": "watch"},
            {"latency_ms": 9000.0, "status": 101},
            {"latency_ms": 9000.0, "resource": null, "url": "/readyz?verbose"},
        ]),
    );
}

#[test]
fn a_request_has_failed_if_the_server_or_its_credentials_did() {
    assert_answers(
        facts::has_failed,
        json!([{"status": 500}, {"status": 429}, {"status": 401, "stage": "ResponseStarted"}]),
        json!([
            {"status": 404},
            {"status": 403},
            {"status": 500, "stage": "ResponseStarted"},
            {"status": 429, "subresource": "eviction"},
            {"status": 500, "resource": null, "url": "/livez/etcd"},
        ]),
    );
}

#[test]
fn routine_is_a_quick_read_or_renewal_that_nobody_would_look_for() {
    assert_answers(
        facts::is_routine,
        json!([
            {},
            {"verb": "update", "resource": "leases"},
            {"resource": null, "url": "/readyz"},
            {"stage": "RequestReceived", "status": null, "latency_ms": null},
        ]),
        json!([
            {"latency_ms": 500.0},
            {"status": 404},
            {"verb": "update"},
            {"verb": "delete", "resource": "leases"},
            {"resource": "secrets"},
            {"subresource": "exec"},
            {"impersonated_user": "ada"},
            {"verb": "create", "stage": "RequestReceived", "status": null, "latency_ms": null},
            {"kind": "request_log"},
        ]),
    );
}
