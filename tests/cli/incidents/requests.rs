//! Causes that show in requests: webhooks, extensions, clients and their credentials.

use super::logs::*;
use crate::*;

const REFUSED: &str = "dial tcp 192.0.2.9:443: connect: connection refused";

#[test]
fn each_cause_is_named_from_its_own_evidence() {
    let errors = |source: &'static str, text: &'static str| every(T, 1000, 12, |ms| entry(ms, 'E', source, text));
    let metrics = r#"loading OpenAPI spec for "v1beta1.metrics.k8s.io" failed with: failed to retrieve openAPI spec, http error: ResponseCode: 503, Body: service unavailable"#;
    let conversion = "failed to list a.example.com/v2, Kind=Widget: conversion webhook for a.example.com/v1, Kind=Widget failed: connection refused";
    let key =
        r#"failed to list *core.Secret: unable to transform key "/registry/secrets/a/b": no matching prefix found"#;
    let oidc = r#"oidc authenticator: initializing plugin: Get "https://idp.example.com/.well-known/openid-configuration": dial tcp 192.0.2.7:443: connect: connection refused"#;
    let waited = json!({"apiserver.latency.k8s.io/validating-webhook": "2.9s"});
    for (log, text, want) in [
        (API_SERVER, errors("status.go:71", "etcdserver: mvcc: database space exceeded"), "etcd_space"),
        (API_SERVER, errors("watcher.go:335", "watch chan error: etcdserver: no leader"), "etcd_unavailable"),
        (API_SERVER, errors("controller.go:102", metrics), "aggregated_api v1beta1.metrics.k8s.io"),
        (API_SERVER, errors("cacher.go:482", conversion), "conversion_webhook Widget.a.example.com"),
        (API_SERVER, errors("cacher.go:482", key), "encryption @cp-1"),
        (API_SERVER, errors("oidc.go:433", oidc), "auth_provider idp.example.com @cp-1"),
        (
            API_SERVER,
            errors("authentication.go:73", r#""Unable to authenticate the request" err="invalid bearer token""#),
            "credentials",
        ),
        (SCHEDULER, every(T, 1000, 12, |ms| refused(ms, 9)), "apiserver_down"),
        (AUDIT, every(T, 1000, 6, |ms| audit(ms, 3000, "create", "ada", 201, waited.clone())), "webhook_slow"),
        (AUDIT, every(T, 100, 30, |ms| audit(ms, 1, "list", "poller", 429, json!({}))), "throttled poller"),
    ] {
        assert_has(&only(report(&[(1, log, text)]), want)["advice"], ".");
    }
}

#[test]
fn the_client_that_lists_many_at_once_is_blamed_and_one_that_waits_is_not() {
    let lists = |step| every(T, step, 30, |ms| audit(ms, 2000, "list", "mesh", 200, json!({})));
    assert_eq!(only(report(&[(1, AUDIT, lists(200))]), "client_load mesh")["slow_requests"], 30);
    assert_eq!(incidents(&[(1, AUDIT, lists(2100))]), ["unknown"]);
}

#[test]
fn the_failures_of_a_start_are_no_incident() {
    let after = |ms| every(ms, 500, 6, |ms| failing(ms, "gate.example.com", "closed", REFUSED));
    assert_eq!(incidents(&[(1, API_SERVER, after(5000))]), [""; 0]);
    assert_eq!(incidents(&[(1, API_SERVER, after(200_000))]), ["webhook_failing gate.example.com"]);
}

#[test]
fn a_failure_that_lasts_as_long_as_its_process_is_no_noise_of_its_start() {
    let oidc = |ms| entry(ms, 'E', "oidc.go:419", "oidc authenticator: initializing plugin: 404 Not Found");
    let log = api_stop(T)
        + &api_start(T + 2000)
        + &every(T + 3000, 10_000, 4, oidc)
        + &api_stop(T + 35_000)
        + &api_start(T + 37_000);
    assert_eq!(incidents(&[(1, API_SERVER, log)]), ["restart @cp-1", "auth_provider @cp-1"]);
}

#[test]
fn a_webhook_that_times_out_is_one_incident_with_the_wait_for_it() {
    let waited = json!({"apiserver.latency.k8s.io/validating-webhook": "10s"});
    let logs = [
        (1, API_SERVER, failing(T, "gate.example.com", "closed", "context deadline exceeded")),
        (1, AUDIT, audit(T, 10_001, "create", "ada", 200, waited)),
    ];
    assert_eq!(incidents(&logs), ["webhook_failing gate.example.com"]);
}

#[test]
fn a_webhook_that_fails_while_a_server_restarts_is_an_incident_of_its_own() {
    let logs = [
        (1, API_SERVER, api_stop(T) + &api_start(T + 10_000)),
        (2, API_SERVER, every(T + 3000, 1000, 12, |ms| failing(ms, "gate.example.com", "closed", REFUSED))),
    ];
    assert_eq!(incidents(&logs), ["restart @cp-1", "webhook_failing gate.example.com"]);
}

#[test]
fn one_call_that_fails_closed_comes_before_many_that_fail_open() {
    let log = every(T, 500, 50, |ms| failing(ms, "open.example.com", "open", REFUSED))
        + &failing(600_000, "gate.example.com", "closed", REFUSED);
    let screen = stdout(on_path(&["report"], write(&files(&[(1, API_SERVER, log)]))));
    assert!(
        screen.starts_with(
            "DEGRADED  05:10:00  Calls to the webhook gate.example.com failed (failing closed). 1 request failed."
        ),
        "{screen}"
    );
}

#[test]
fn a_webhook_that_fails_open_does_harm_only_if_requests_wait_for_it() {
    let logs = |error| {
        [
            (1, API_SERVER, every(T, 5000, 3, |ms| failing(ms, "a.example.com", "open", error))),
            (1, SCHEDULER, lease_lost(T + 10_000)),
        ]
    };
    let waited = only(report(&logs("context deadline exceeded")), "webhook_failing a.example.com");
    assert_eq!((&waited["impact"], &waited["exited"]), (&json!("degraded"), &json!(["kube-scheduler"])));
    assert_eq!(incidents(&logs(REFUSED)), ["webhook_failing a.example.com", "unknown"]);
}
