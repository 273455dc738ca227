//! Input that is our own output gives back its events.

use crate::*;

/// The fields of each entry.
fn events(output: &str) -> Vec<Value> {
    json_lines(output)
        .into_iter()
        .filter(|record| !field(record, "kind").is_null())
        .map(|record| record["klog"].clone())
        .collect()
}

fn parse_example(flags: &[&str]) -> String {
    stdout(on_path(&[&["parse", "--cluster", "eu"], flags].concat(), "examples/node"))
}

#[test]
fn records_give_the_same_events_with_or_without_their_text() {
    for flags in [&[][..], &["--keep-original", "off"]] {
        let records = parse_example(flags);
        let hits: Vec<_> = records.lines().map(|record| format!(r#"{{"_id":"a","_source":{record}}}"#)).collect();
        let reply = format!(r#"{{"took":1,"hits":{{"hits":[{}]}}}}"#, hits.join(","));
        assert!(events(&records).len() > 100);
        for input in [&records, &reply] {
            assert!(events(&stdout(on_file(&["parse"], input))) == events(&records));
        }
    }
}

#[test]
fn a_report_on_records_has_the_incidents_of_their_logs() {
    let incidents = |done: Output| -> Vec<Value> {
        let report = document(done);
        let key =
            |incident: &Value| json!([incident["cause"], incident["culprit"], incident["nodes"], incident["from"]]);
        report["incidents"].as_array().unwrap().iter().map(key).collect()
    };
    let want = incidents(on_path(&["report", "--json"], "examples/node"));
    assert!(!want.is_empty());
    for flags in [&[][..], &["--keep-original", "off"], &["--fields", "severity"]] {
        assert_eq!(incidents(on_pipe(&["report", "--json"], parse_example(flags))), want, "{flags:?}");
    }
}

/// 300 routine requests of one user, and one that failed.
fn requests() -> String {
    let routine = (0..300).map(|number| audit(1000 + 100 * number, 5, "list", "sync", 200, json!({})));
    routine.chain([audit(31_000, 5, "list", "sync", 500, json!({}))]).collect::<String>().replace("secrets", "pods")
}

#[test]
fn clients_counts_the_repeats_of_collapsed_records() {
    let collapsed = stdout(on_file(&["parse", "--collapse-routine", "on"], requests()));
    assert!(collapsed.lines().count() < 10);
    let want = document(on_file(&["clients", "--json"], requests()));
    assert_eq!((&want["clients"][0]["requests"], &want["clients"][0]["errors"]), (&json!(301), &json!(1)));

    let row = |record: Value| {
        vec![
            record["log"].as_str().unwrap().into(),
            field(&record, "repeats").as_u64().map_or("-".into(), |n| n.to_string()),
        ]
    };
    let as_table = table(b',', &["log", "klog.repeats"], json_lines(&collapsed).into_iter().map(row));
    for input in [collapsed, as_table] {
        assert_eq!(document(on_file(&["clients", "--json"], input))["clients"], want["clients"]);
    }
}

#[test]
fn the_clusters_of_records_stay_apart_and_can_be_selected() {
    let records = ["eu", "us"].map(|cluster| stdout(on_file(&["parse", "--cluster", cluster], requests()))).concat();
    let clusters = |flags: &[&str]| {
        let summary = document(on_file(&[&["clients", "--json"], flags].concat(), &records));
        summary["clients"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| json!([row["cluster"], row["requests"]]))
            .collect::<Value>()
    };
    assert_eq!(clusters(&[]), json!([["eu", 301], ["us", 301]]));
    assert_eq!(clusters(&["--cluster", "us"]), json!([["us", 301]]));
}

#[test]
fn a_store_takes_no_path_and_no_time_without_a_date() {
    // Each is refused before any connection is made.
    for (flags, want) in [
        (&["examples/node"][..], "a store or files"),
        (&["--follow"], "--follow reads files"),
        (&["--since", "05:40"], "need a date"),
    ] {
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", server.local_addr().unwrap());
        fails_with(&command(&["show", "--opensearch", &url]).args(flags).output().unwrap(), 2, want);
    }
}
