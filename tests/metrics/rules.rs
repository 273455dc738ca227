//! `plugin-conf/prometheus/alerts.yaml`, its unit tests and its runbook.

use crate::support::fluent_bit::trial;
use crate::support::process::{on_path, output};
use crate::support::{project, read};
use libtest_mimic::Trial;
use serde_json::json;
use std::path::Path;
use std::process::Command;

const RULES: &str = "plugin-conf/prometheus/alerts.yaml";
const UNIT_TESTS: &str = "plugin-conf/prometheus/alerts.test.yaml";

pub fn trials() -> Vec<Trial> {
    vec![
        with_promtool("rules::pass_their_unit_tests".into(), || {
            output(Command::new("promtool").args(["check", "rules", "--lint-fatal"]).arg(project(RULES)));
            run_unit_tests(&project(UNIT_TESTS));
        }),
        trial("rules::each_has_a_unit_test_and_a_runbook_entry".into(), None, each_is_tested_and_explained),
    ]
}

fn with_promtool(name: String, case: impl FnOnce() + Send + 'static) -> Trial {
    trial(name, on_path("promtool").is_none().then(|| "promtool on PATH".into()), case)
}

fn run_unit_tests(file: &Path) {
    let done = Command::new("promtool").args(["test", "rules"]).arg(file).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&[done.stdout, done.stderr].concat()));
}

/// Checks that exactly these alerts fire when Prometheus scrapes this page. An alert is its name, and then the webhook
/// that it blames.
pub fn assert_firing(page: &str, alerts: &[&str]) {
    let samples = page.lines().filter(|line| line.starts_with("fluentbit_")).filter_map(|line| line.rsplit_once(' '));
    let scraped = samples.map(|(series, value)| json!({"series": series, "values": format!("_x5 {value}x2")}));
    let scraped: Vec<_> = scraped.collect();
    let firing = r#"group by (alertname, culprit) (ALERTS{alertstate="firing", cause=~"webhook.*"})
        or group by (alertname) (ALERTS{alertstate="firing", cause!~"webhook.*"})"#;
    let samples = alerts.iter().map(|alert| match alert.split_once(' ') {
        Some((name, culprit)) => format!(r#"{{alertname="{name}",culprit="{culprit}"}}"#),
        None => format!(r#"{{alertname="{alert}"}}"#),
    });
    let samples: Vec<_> = samples.map(|labels| json!({"labels": labels, "value": 1})).collect();
    let test = json!({
        "interval": "1m",
        "input_series": scraped,
        "promql_expr_test": [{"expr": firing, "eval_time": "7m", "exp_samples": samples}],
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json!({"rule_files": [project(RULES)], "tests": [test]}).to_string()).unwrap();
    run_unit_tests(file.path());
}

fn each_is_tested_and_explained() {
    let (rules, tests, manual) = (read(RULES), read(UNIT_TESTS), read("docs/alerts.md"));
    let entries: Vec<_> = manual.split("\n### ").skip(1).map(|entry| entry.split_once('\n').unwrap()).collect();
    let alerts: Vec<_> = rules.split("- alert: ").skip(1).map(|rule| rule.split_once('\n').unwrap()).collect();
    assert_eq!(Vec::from_iter(alerts.iter().map(|alert| alert.0)), Vec::from_iter(entries.iter().map(|entry| entry.0)));
    for ((name, rule), (_, entry)) in alerts.into_iter().zip(entries) {
        assert!(rule.contains(&format!("runbook_url: docs/alerts.md#{}\n", name.to_lowercase())), "{name}'s link");
        assert!(tests.contains(&format!("alertname: {name}\n        exp_alerts:\n")), "no test makes {name} fire");
        let is_for_incidents = rule.contains("summary: *summary") || rule.contains("summary: &summary");
        assert_eq!(entry.contains("```logql\n"), is_for_incidents, "{name}'s entry and its query");
    }
}
