//! The recorded examples, and what must not change their incidents: order, merging, storing, a budget, other clusters.

use super::logs::*;
use crate::*;
use klog_filter::Event;
use klog_filter::facts::{self, Test};
use klog_filter::incident::{Evidence, Findings, analyze};

const EXAMPLE: &str = "examples/cluster";
const EXPECTED: [&str; 3] = ["certificate @cp-2", "etcd_network @cp-2", "bad_config --insecure-port @cp-2"];

/// The fields of the example's records, as a store would keep them.
fn stored() -> Vec<Value> {
    let records = stdout(on_path(&["parse", "--keep-original", "off"], EXAMPLE));
    let fields = records.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["klog"].take());
    fields.filter(|fields| fields.get("kind").is_some()).collect()
}

fn with_event<T>(fields: &Value, take: impl FnOnce(&Event) -> T) -> T {
    take(&Event::from_stored(fields, &Default::default()).unwrap())
}

fn evidence<'a>(records: impl Iterator<Item = &'a Value>, budget: usize) -> Evidence {
    let mut evidence = Evidence::new(budget);
    records.for_each(|fields| with_event(fields, |event| evidence.add(event)));
    evidence
}

fn findings(records: &[Value]) -> Findings {
    analyze(&evidence(records.iter(), 4 << 20))
}

#[test]
fn the_readme_shows_what_the_example_gives() {
    assert_eq!(causes(&document(on_path(&["report", "--json"], EXAMPLE))["incidents"]), EXPECTED);
    let screen = stdout(on_path(&["report"], EXAMPLE));
    let (worst, _) = screen.split_once("\n\n").unwrap();
    assert!(read("README.md").contains(worst), "{worst}");
}

#[test]
fn the_single_node_example_has_its_three_faults() {
    let report = document(on_path(&["report", "--json"], "examples/node"));
    let want =
        ["etcd_disk cp-2 @cp-1 @cp-2 @cp-3", "client_load system:serviceaccount:mesh:sync", "etcd_unavailable @cp-2"];
    assert_eq!(causes(&report["incidents"]), want);
}

#[test]
fn records_without_their_text_give_the_incidents_of_the_files() {
    let want = document(on_path(&["report", "--json"], EXAMPLE))["incidents"].take();
    assert_eq!(json!(findings(&stored()).incidents), want);
}

#[test]
fn neither_order_nor_merging_nor_saving_changes_the_findings() {
    let records = stored();
    let want = findings(&records);
    assert_eq!(analyze(&evidence(records.iter().rev(), 4 << 20)), want);
    let mut merged = Evidence::default();
    for part in [2, 0, 1] {
        let saved = rmp_serde::to_vec(&evidence(records.iter().skip(part).step_by(3), 4 << 20)).unwrap();
        merged.merge(&rmp_serde::from_slice(&saved).unwrap());
    }
    assert_eq!(analyze(&merged), want);
}

#[test]
fn evidence_of_an_unknown_version_is_refused() {
    let mut saved = rmp_serde::to_vec(&Evidence::default()).unwrap();
    saved[1] = 2;
    assert!(rmp_serde::from_slice::<Evidence>(&saved).unwrap_err().to_string().contains("version 2"));
}

#[test]
fn a_month_of_other_failures_in_a_small_budget_changes_no_incident() {
    let mut records = stored();
    let want = json!(findings(&records).incidents);
    for minute in 0..43_200 {
        let time = format!("2026-11-{:02}T{:02}:{:02}:00.000000Z", 1 + minute / 1440, minute / 60 % 24, minute % 60);
        let webhook = format!("old{}.example.com", minute % 3);
        records.push(json!({
            "kind": "log", "severity": "warning", "time": time, "component": "kube-apiserver", "node": "cp-9", "file": "dispatcher.go",
            "message": "Failed calling webhook", "error_class": "dns", "dependency": "webhook", "webhook": webhook, "fail_open": true,
            "signal": "webhook_failing",
        }));
    }
    let evidence = evidence(records.iter(), 2 << 20);
    assert!(evidence.bytes() <= 2 << 20 && evidence.complete_since().is_some());
    let incidents = json!(analyze(&evidence).incidents);
    let recent: Vec<_> =
        incidents.as_array().unwrap().iter().filter(|incident| incident["from"].as_str() > Some("2026-12")).collect();
    assert_eq!(json!(recent), want);
}

#[test]
fn a_failing_webhook_is_named_however_many_names_came_before_it() {
    let failure = |second: usize, webhook: String| {
        let time = format!("2026-05-11T{:02}:{:02}:{:02}.000000Z", second / 3600, second / 60 % 60, second % 60);
        json!({"kind": "log", "time": time, "error_class": "dns", "webhook": webhook, "fail_open": false, "signal": "webhook_failing"})
    };
    let name = |n: usize| if (5000..5020).contains(&n) { "gate".into() } else { format!("w{n}") };
    let records: Vec<_> = (0..10_000).map(|n| failure(n, name(n))).collect();
    let evidence = evidence(records.iter(), 1 << 20);
    assert!(evidence.bytes() <= 1 << 20 && evidence.left_out() > 9000);
    assert!(analyze(&evidence).incidents.iter().any(|incident| incident.culprit == "gate"));
}

fn passes(fields: &Value, test: &Test) -> bool {
    let text = |field: &str| fields[field].as_str().map_or(fields[field].to_string(), String::from);
    match *test {
        Test::Exists(field) => fields.get(field).is_some(),
        Test::OneOf(field, values) => values.contains(&text(field).as_str()),
        Test::NotOneOf(field, values) => !values.contains(&text(field).as_str()),
        Test::AtLeast(field, least) => fields[field].as_f64() >= Some(least),
        Test::StartsWith(field, starts) => starts.iter().any(|start| text(field).starts_with(start)),
    }
}

#[test]
fn the_published_filter_selects_all_that_the_analysis_needs() {
    let records = stored();
    let is_needed = |fields: &Value| facts::NEEDED.iter().any(|tests| tests.iter().all(|test| passes(fields, test)));
    let mut counted = 0;
    let reduce = |fields: &Value| {
        assert_eq!(with_event(fields, facts::is_needed), is_needed(fields), "{fields}");
        if is_needed(fields) {
            return fields.clone();
        }
        with_event(fields, |event| facts::symptoms(event, &mut |symptom| panic!("{symptom:?} in {fields}")));
        counted += 1;
        let minute = format!("{}00.000000Z", &fields["time"].as_str().unwrap()[..17]);
        json!({"kind": fields["kind"], "time": minute, "node": fields["node"], "component": fields["component"]})
    };
    let reduced: Vec<_> = records.iter().map(reduce).collect();
    assert!(counted > 20);
    assert_eq!(findings(&reduced).incidents, findings(&records).incidents);
}

#[test]
fn clusters_never_mix() {
    let alone = |node| {
        files(&[(node, ETCD, raft(T, &format!("{} stepped down to follower since quorum is not active", IDS[node])))])
    };
    let in_cluster = |name: &str, node| stdout(on_path(&["parse", "--cluster", name], write(&alone(node))));
    let records = in_cluster("east", 1) + &in_cluster("west", 2);
    let report = pasted(&records);
    assert_eq!(causes(&report["incidents"]), ["etcd_network @cp-1", "etcd_network @cp-2"]);
    assert_eq!(json!([report["incidents"][0]["cluster"], report["incidents"][1]["cluster"]]), report["clusters"]);
    let screen = stdout(on_file(&["report"], records));
    assert!(screen.starts_with("Cluster east\n") && screen.contains("\nCluster west\n"), "{screen}");
}

#[test]
fn a_filter_selects_incidents_and_does_not_change_their_causes() {
    let with = |filter| causes(&document(on_path(&["report", "--json", "--where", filter], EXAMPLE))["incidents"]);
    assert_eq!(with("component=kube-scheduler"), EXPECTED);
    assert_eq!(with("message~insecure-port"), EXPECTED[2..]);
}

#[test]
fn without_one_programs_logs_no_cause_is_false() {
    let records = stored();
    for missing in ["etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager"] {
        let rest: Vec<_> = records.iter().filter(|fields| fields["component"] != missing).cloned().collect();
        for incident in findings(&rest).incidents {
            let is_true =
                matches!(incident.cause.name(), "certificate" | "etcd_network" | "bad_config" | "apiserver_down");
            assert!(is_true && incident.nodes.iter().all(|node| node == "cp-2"), "without {missing}: {incident:#?}");
        }
    }
}
