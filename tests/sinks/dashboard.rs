//! The LogQL of the Grafana dashboard and of the runbook, as Grafana would send it.

use crate::support::{field, read};
use crate::{answers, logql};
use serde_json::{Value, json};

/// Checks every panel's answer. The Loki at `port` has exactly these records.
pub fn check_panels(port: u16, records: &[Value]) {
    let dashboard: Value = serde_json::from_str(&read("plugin-conf/loki/grafana-dashboard.json")).unwrap();
    let panels = dashboard["panels"].as_array().unwrap();
    assert_eq!((&panels[0]["title"], &panels[0]["gridPos"]["y"]), (&json!("What is wrong, anywhere?"), &json!(0)));
    let fingerprint = records.iter().find_map(|record| field(record, "fingerprint").as_str()).unwrap();
    for panel in panels {
        let (title, target) = (panel["title"].as_str().unwrap(), &panel["targets"][0]);
        let ask = |cluster: &str, node: &str| {
            let variables = [
                ("$cluster", cluster.into()),
                ("$node", node.into()),
                ("${audit_id:doublequote}", json!(answers::busiest_audit_id(records)).to_string()),
                ("${fingerprint:doublequote}", json!(fingerprint).to_string()),
            ];
            let query = target["expr"].as_str().unwrap().to_owned();
            let query = variables.iter().fold(query, |query, (name, value)| query.replace(name, value));
            logql::rows_as(port, &query, target["queryType"] == "range")
        };
        let rows = ask(".*", ".*");
        match title {
            "Causes over time" => answers::check("What is the cause?", rows, records),
            "Entries of one pattern" => {
                assert_eq!(rows.len(), records.iter().filter(|r| field(r, "fingerprint") == fingerprint).count());
            }
            _ => answers::check(title, rows, records),
        }
        assert_eq!([ask("elsewhere", ".*"), ask(".*", "elsewhere")], [[], []], "{title} is not narrowed");
        if title == "What is wrong, anywhere?" {
            let of_one: Vec<_> = records.iter().filter(|r| field(r, "cluster") == "revised").cloned().collect();
            answers::check(title, ask("revised", "cp-1"), &of_one);
        }
    }
}

/// Checks that each query of the runbook finds something.
pub fn check_runbook(port: u16) {
    for block in read("docs/alerts.md").split("```logql\n").skip(1) {
        let query = block.split_once("```").unwrap().0;
        assert!(!logql::rows(port, query).is_empty(), "{query}");
    }
}
