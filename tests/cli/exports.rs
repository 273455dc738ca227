//! Downloads that have the line inside a JSON record.

use crate::*;

fn parse(arguments: &[&str], text: impl AsRef<[u8]>) -> Vec<Value> {
    json_lines(&stdout(on_file(&[&["parse"], arguments].concat(), text)))
}

#[test]
fn lines_and_arrays_give_the_same_records_and_keep_their_other_keys() {
    let [one, other] = [trace(1), trace(1)].map(Vec::from);
    let from =
        |pod: &str, line: &String| json!({"category": "kube-apiserver", "properties": {"log": line, "pod": pod}});
    let items: Vec<_> = one.iter().zip(&other).flat_map(|(one, other)| [from("a", one), from("b", other)]).collect();
    let records = parse(&[], items.iter().map(|item| format!("{item}\n")).collect::<String>());
    let whole = json!({"latency_ms": 600.5, "incomplete": null});
    all_have(&records, json!([whole, whole]));
    assert_eq!(records[1]["properties"], json!({"log": other.join("\n"), "pod": "b"}));
    for array in [json!(items).to_string(), format!("{:#}", json!(items)), format!("{:#}", json!({"records": items}))] {
        assert_eq!(parse(&[], array), records);
    }
}

#[test]
fn key_names_any_other_field() {
    let record = json!({"body": {"text": klog('E', "x")}, "host": "n"});
    has(&parse(&[], record.to_string())[0], Value::Null);
    let records = parse(&["--key", "$body['text']"], record.to_string());
    has(&records[0], json!({"message": "x"}));
    assert_eq!((&records[0]["body"], &records[0]["host"]), (&record["body"], &record["host"]));
}

#[test]
fn another_programs_json_is_left_as_it_is() {
    let line = r#"{"message":"connection refused","level":"error"}"#;
    assert_eq!(parse(&[], line), [json!({"log": line})]);
}

/// An error, a trace and another error of 2023, each line with the second in which it was written.
fn lines() -> Vec<(u8, String)> {
    let trace = trace(1).map(|line| (9, line.replace("2026", "2023")));
    let error = |second, message| (second, klog('E', message).replace(":09.", &format!(":{second:02}.")));
    [error(8, r#"first, with "quotes"; and more"#)].into_iter().chain(trace).chain([error(10, "last")]).collect()
}

/// Checks a download of [`lines`], as a file and on a pipe, oldest first and newest first.
#[track_caller]
fn is_read(download: impl Fn(&[(u8, String)]) -> String, node: Value) {
    let mut lines = lines();
    for _ in ["oldest first", "newest first"] {
        let text = download(&lines);
        for done in [on_file(&["parse"], &text), on_pipe(&["parse"], &text)] {
            let mut records = json_lines(&stdout(done));
            records.retain(|record| !field(record, "kind").is_null());
            let want = json!([
                {"message": r#"first, with "quotes"; and more"#, "time": "2023-05-11T05:40:08.000001Z", "node": node},
                {"latency_ms": 600.5, "incomplete": null, "node": node},
                {"message": "last", "time": "2023-05-11T05:40:10.000001Z"},
            ]);
            all_have(&records, want);
        }
        lines.reverse();
    }
}

#[test]
fn a_table_is_read_by_the_column_that_has_the_entries() {
    // The viewer's clock is two hours ahead of UTC, and does not say so.
    for (delimiter, title, header, time) in [
        (b',', "", ["@timestamp", "kubernetes.pod_name", "log"], "May 11, 2023 @ 07:40:SS.000"),
        (b';', "\u{feff}Exported logs;;\r\n;;\r\n", ["Time", "pod", "Line"], "2023-05-11 07:40:SS"),
        (b'\t', "", ["@timestamp", "_source.kubernetes.pod_name", "Any name at all"], "2023-05-11 07:40:SS.000"),
    ] {
        let row = |(second, line): &(u8, String)| {
            vec![time.replace("SS", &format!("{second:02}")), "kube-apiserver-cp-1".into(), line.clone()]
        };
        is_read(|lines| title.to_owned() + &table(delimiter, &header, lines.iter().map(row)), json!("cp-1"));
    }
    is_read(|lines| table(b',', &["message"], lines.iter().map(|(_, line)| vec![line.clone()])), Value::Null);
    let fenced = format!("```csv\npod,log\netcd-cp-1,{}\n```\n", klog('I', "pasted"));
    has(parse(&[], fenced).last().unwrap(), json!({"message": "pasted", "node": "cp-1"}));
}

#[test]
fn a_row_keeps_its_other_columns_and_its_year() {
    let row = vec!["5/11/2021, 7:40:09 AM".into(), "-".into(), "a".into(), klog('E', "x")];
    let records = parse(&[], table(b',', &["TimeGenerated", "Empty", "Zone", "Message"], [row].into_iter()));
    all_have(&records, json!([{"time": "2021-05-11T05:40:09.000001Z"}]));
    assert_eq!((records[0].get("Empty"), &records[0]["Zone"]), (None, &json!("a")));
}

#[test]
fn a_log_under_a_heading_with_a_comma_is_no_table() {
    let log = format!("Logs of the API server, from Monday\n{}\n", klog('E', "one, two"));
    assert_eq!(texts(&parse(&[], &log)), log.lines().collect::<Vec<_>>());
}

#[test]
fn a_text_download_has_the_line_or_a_shippers_record_behind_a_time() {
    let record = |line: &str| json!({"log": format!("{line}\n"), "stream": "stderr", "kubernetes": {"host": "cp-2"}});
    let text = |lines: &[(u8, String)], wrap: &dyn Fn(&str) -> String| {
        let rows = lines.iter().map(|(second, line)| format!("2023-05-11 07:40:{second:02}\t{}\n", wrap(line)));
        "Common labels: {\"job\":\"x\"}\nLine limit: 1000\n\n".to_owned() + &rows.collect::<String>()
    };
    is_read(|lines| text(lines, &|line| line.into()), Value::Null);
    is_read(|lines| text(lines, &|line| record(line).to_string()), json!("cp-2"));
    is_read(
        |lines| {
            table(b',', &["Time", "Line"], lines.iter().map(|(_, line)| vec!["x".into(), record(line).to_string()]))
        },
        json!("cp-2"),
    );
}

fn search_reply(sources: impl Iterator<Item = Value>, total: usize) -> Value {
    let hits: Vec<_> = sources.map(|source| json!({"_id": "a", "_source": source, "sort": [1]})).collect();
    json!({"took": 4, "timed_out": false, "hits": {"total": {"value": total, "relation": "eq"}, "hits": hits}})
}

#[test]
fn a_search_reply_is_read_and_says_if_it_lacks_hits() {
    let source = |(second, line): &(u8, String)| json!({"@timestamp": format!("2023-05-11T05:40:{second:02}Z"), "log": line, "kubernetes": {"pod_name": "etcd-cp-3"}});
    is_read(|lines| search_reply(lines.iter().map(source), 5).to_string(), json!("cp-3"));
    is_read(|lines| format!("{:#}", search_reply(lines.iter().map(source), 5)), json!("cp-3"));
    is_read(
        |lines| format!("$ curl …\n```json\n{:#}\n```\n", search_reply(lines.iter().map(source), 5)),
        json!("cp-3"),
    );
    let done = on_file(&["parse"], search_reply(lines().iter().map(source), 9000).to_string());
    fails_with(&done, 0, "has 5 of the search's 9000 hits");

    let parsed = serde_json::from_str(&audit(1000, 5, "get", "dana", 200, json!({}))).unwrap();
    all_have(&parse(&[], search_reply([parsed].into_iter(), 1).to_string()), json!([{"user": "dana"}]));
}

#[test]
fn the_journal_is_read_pretty_printed_and_as_bytes() {
    let record = |(second, line): &(u8, String)| {
        let message = if *second == 10 { json!(format!("\x1b[31m{line}\x1b[0m").as_bytes()) } else { json!(line) };
        json!({"__REALTIME_TIMESTAMP": format!("16837836{second:02}000000"), "_HOSTNAME": "cp-1", "_PID": "7", "MESSAGE": message})
    };
    is_read(|lines| lines.iter().map(|line| format!("{:#}\n", record(line))).collect(), json!("cp-1"));
    is_read(
        |lines| lines.iter().map(|line| format!("{:#}\n", record(line)).replace('\n', "\r")).collect(),
        json!("cp-1"),
    );
    is_read(|lines| lines.iter().map(|line| format!("{}\n", record(line))).collect(), json!("cp-1"));
}

#[test]
fn the_objects_of_a_cluster_dump_stay_as_they_are() {
    let dump = format!("{:#}\n{}\n", json!({"kind": "NodeList", "items": [{"message": "x"}]}), klog('I', "x"));
    assert_eq!(texts(&parse(&[], &dump)), dump.lines().collect::<Vec<_>>());
}

#[test]
fn a_download_that_is_newest_first_can_be_larger_than_memory_holds() {
    let row = |number: u64| vec!["x".into(), entry(number, 'I', "a.go:1", &"x".repeat(900)).trim_end().into()];
    let records = parse(&[], table(b',', &["host", "log"], (0..6000).rev().map(row)));
    assert!(records.iter().map(|record| &field(record, "time").as_str().unwrap()[11..23]).eq((0..6000).map(clock)));
}

#[test]
fn a_text_download_has_one_time_for_an_entry_of_several_lines() {
    let rows =
        [klog('E', "last").replace(":09.", ":10."), trace(1).join("\n"), klog('E', "first").replace(":09.", ":08.")];
    let records = parse(&[], rows.map(|row| format!("2026-05-11 07:40:09\t{row}\n")).concat());
    all_have(&records, json!([{"message": "first"}, {"latency_ms": 600.5, "incomplete": null}, {"message": "last"}]));
}
