//! What the engine counts, and under which labels.

use crate::series::Series;
use crate::support::fluent_bit::trial;
use crate::support::{Harness, chunk, incidents, klog, read, trace};
use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    let cases: [(&str, fn()); 10] = [
        ("only_webhooks_and_components_add_series", only_webhooks_and_components_add_series),
        ("a_webhook_that_fails_closed_is_always_named", a_webhook_that_fails_closed_is_always_named),
        ("one_end_in_several_entries_counts_once", one_end_in_several_entries_counts_once),
        ("webhook_names_are_capped", webhook_names_are_capped),
        ("a_failed_call_counts_once", a_failed_call_counts_once),
        ("a_webhook_that_fails_open_hides_no_slow_one", a_webhook_that_fails_open_hides_no_slow_one),
        ("an_ending_counts_once", an_ending_counts_once),
        ("durations_are_in_seconds", durations_are_in_seconds),
        ("a_watch_is_not_slow", a_watch_is_not_slow),
        ("collapsed_entries_all_count", collapsed_entries_all_count),
    ];
    cases.map(|(name, case)| trial(format!("counting::{name}"), None, case)).into()
}

fn failed_call(webhook: &str) -> String {
    format!(
        r#"failed calling webhook "{webhook}": Post "https://a.demo.svc:443/": dial tcp 192.0.2.1:443: i/o timeout"#
    )
}

fn dispatcher(severity: char, message: &str) -> String {
    klog(severity, message).replace("demo.go", "dispatcher.go") + "\n"
}

fn failing(how: &str, webhook: &str) -> String {
    dispatcher('W', &format!("Failed calling webhook, failing {how} {webhook}: {}", failed_call(webhook)))
}

fn only_webhooks_and_components_add_series() {
    let (before, after) = (Series::of_logs(&[("", "")]), Series::of_logs(&incidents::all_logs()));
    let added: Vec<_> = after.0.keys().filter(|key| !before.0.contains_key(*key)).collect();
    let may_be_added = |key: &&String| key.starts_with("webhook_problems_total") || key.starts_with("signals_total");
    assert!(!added.is_empty() && added.iter().all(may_be_added), "{added:#?}");

    // A component's series are there before its first failure.
    let series = Series::of_logs(&[("kube-scheduler", klog('I', "started"))]);
    let crashes = |component| format!(r#"signals_total{{component="{component}",log="klog",signal="crash"}}"#);
    assert_eq!(["kube-scheduler", "kubelet"].map(|component| series.0.get(&crashes(component))), [Some(&0), None]);
}

fn webhook_names_are_capped() {
    let names = ["a".repeat(300)].into_iter().chain((1..1000).map(|n| format!("w{n}.example.com")));
    let series = Series::of_logs(&[("kube-apiserver", names.map(|name| failing("open", &name)).collect::<String>())]);
    let counts = [&"a".repeat(253), "w31.example.com", "w32.example.com", "other"]
        .map(|name| series.sum(&format!("webhook_problems_total {name} failed_open")));
    assert_eq!(counts, [1, 1, 0, 968]);
    assert_eq!(series.0.keys().filter(|key| key.starts_with("webhook_problems_total")).count(), 34 * 15);
}

fn a_webhook_that_fails_closed_is_always_named() {
    let others = |how| (0..1000).map(move |n| failing(how, &format!("{how}{n}.example.com")));
    let steady = others("closed").map(|line| line + &failing("closed", "steady.example.com"));
    let text: String = others("open").chain(steady).chain([failing("closed", "last.example.com")]).collect();
    let series = Series::of_logs(&[("kube-apiserver", text)]);
    let counts = ["steady.example.com", "last.example.com", "other"]
        .map(|name| series.sum(&format!("webhook_problems_total {name} failed_closed")));
    assert_eq!(counts, [1000, 1, 0]);
    assert_eq!(series.0.keys().filter(|key| key.starts_with("webhook_problems_total")).count(), 34 * 15 + 256);
}

fn one_end_in_several_entries_counts_once() {
    let journal = |unit: &str, text: &str| format!("May 11 05:40:09 cp-1 {unit}: {text}");
    let exited = |status: &str| journal("systemd[1]", &format!("kubelet.service: Main process exited, {status}"));
    let canceled =
        klog('I', r#""Failed to renew lease" err="context canceled""#).replace("demo.go", "leaderelection.go");
    for (lines, want) in [
        (
            vec![journal("kubelet[7]", "Error: unknown flag: --a"), exited("code=exited, status=1/FAILURE")],
            vec!["start_failed"],
        ),
        (vec![exited("code=exited, status=203/EXEC")], vec!["fatal"]),
        (
            vec![journal("kernel", "Out of memory: Killed process 7 (kubelet)"), exited("code=killed, status=9/KILL")],
            vec!["killed"],
        ),
        (vec![canceled, klog('E', r#""leaderelection lost/stopped""#)], vec![]),
    ] {
        let mut harness = Harness::new(&[("envelope", "auto")]);
        harness.finish(&chunk(&lines));
        let exits = harness.engine.stats().exits().flat_map(|([_, reason], count)| vec![reason; count as usize]);
        assert_eq!(Vec::from_iter(exits), want, "{lines:?}");
    }
}

fn a_failed_call_counts_once() {
    let open = failing("open", "a.example.com") + &dispatcher('E', &failed_call("a.example.com"));
    let answer = klog('E', &format!("sync failed: Internal error occurred: {}", failed_call("b.example.com")));
    let series = Series::of_logs(&[("kube-apiserver", open), ("kube-controller-manager", answer)]);
    assert_eq!(series.sum("signals_total kube-apiserver webhook_failing"), 1);
    assert_eq!(series.sum("webhook_problems_total a.example.com klog failed_open"), 1);
    assert_eq!(series.sum("webhook_problems_total b.example.com client failed_closed"), 1);
    assert_eq!(series.sum("webhook_problems_total"), 2);
}

fn a_webhook_that_fails_open_hides_no_slow_one() {
    let (_, audit) = incidents::logs("webhook_slow").into_iter().find(|(name, _)| name == "audit").unwrap();
    let skipped =
        r#""annotations":{"failed-open.validating.webhook.admission.k8s.io/round_0_index_0":"a.example.com","#;
    let [alone, beside] =
        [audit.clone(), audit.replace(r#""annotations":{"#, skipped)].map(|text| Series::of_logs(&[("audit", text)]));
    let slow = "webhook_problems_total unknown slow";
    assert!(alone.sum(slow) > 0 && beside.sum("webhook_problems_total a.example.com failed_open") > 0);
    assert_eq!(beside.sum(slow), alone.sum(slow));
}

fn an_ending_counts_once() {
    let renewal = klog('E', "failed to renew lease kube-system/a: timed out waiting for the condition");
    let renewal = renewal.replace("demo.go", "leaderelection.go");
    let stacks = "goroutine 1 [running]:\nmain.main()\n\t/src/main.go:7 +0x1d";
    let endings = [
        (format!("{renewal}\n{}", klog('E', r#""leaderelection lost""#)), Some("lost_lease")),
        (format!("{renewal}\n{}\n{stacks}", klog('F', "leaderelection lost")), Some("lost_lease")),
        (format!("{}\n{stacks}", klog('F', "cannot read the configuration")), Some("fatal")),
        (format!("panic: assignment to entry in nil map\n\n{stacks}"), Some("crash")),
        (format!("fatal error: concurrent map writes\n\n{stacks}"), Some("crash")),
        (read("tests/fixtures/shapes/recovered-panic.log"), None),
        (renewal, None),
    ];
    for (text, reason) in endings {
        let series = Series::of_logs(&[("kube-scheduler", format!("{}\n{text}", klog('I', "started")))]);
        assert_eq!(series.sum("exits_total"), u64::from(reason.is_some()), "{text}");
        if let Some(reason) = reason {
            assert_eq!(series.sum(&format!("exits_total kube-scheduler {reason}")), 1, "{text}");
        }
    }
}

fn request_log(uri: &str, verb: &str, latency: &str) -> String {
    let pairs =
        format!(r#""HTTP" verb="{verb}" URI="{uri}" latency="{latency}" userAgent="a" srcIP="192.0.2.1:1" resp=200"#);
    klog('I', &pairs).replace("demo.go", "httplog.go")
}

fn durations_are_in_seconds() {
    let mut harness = Harness::new(&[]);
    let requests = ["499ms", "1s", "1.5s", "1m10s"].map(|latency| request_log("/api/v1/nodes/n", "GET", latency));
    harness.finish(&chunk(requests.into_iter().chain(trace(1))));
    let counted = harness.engine.stats().slow_requests().filter(|(_, histogram)| histogram.count() > 0);
    let counted: Vec<_> = counted.map(|([log, ..], found)| (log, found.buckets().to_vec(), found.seconds())).collect();
    assert_eq!(counted, [("trace", vec![1; 7], 0.6005), ("request_log", vec![1, 2, 2, 2, 2, 2, 3], 72.5)]);
}

fn a_watch_is_not_slow() {
    let lines = [("/api/v1/pods?watch=true", "WATCH"), ("/api/v1/pods", "LIST")];
    let series = Series::of_logs(&lines.map(|(uri, verb)| ("kube-apiserver", request_log(uri, verb, "5m3s"))));
    assert_eq!(series.sum("slow_request_duration_seconds_count"), 1);
    assert_eq!(series.sum("slow_request_duration_seconds_count collection"), 1);
}

fn collapsed_entries_all_count() {
    let mut harness = Harness::new(&[("collapse_after", "2")]);
    let records = harness.finish(&chunk(vec![klog('E', "watch chan error: etcdserver: no leader"); 500]));
    assert_eq!(crate::support::decode(&records).len(), 3);
    assert_eq!(harness.engine.stats().signals().map(|(_, count)| count).sum::<u64>(), 500);
}
