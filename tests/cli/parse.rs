//! `parse` and `rules`, on single files and pipes.

use crate::*;
use std::io::{BufRead, BufReader};

/// The command looks ahead for a file's year, which an engine cannot.
fn without_years(mut records: Vec<Value>) -> Vec<Value> {
    let times = records.iter_mut().filter_map(|record| record.pointer_mut("/klog/time"));
    times.for_each(|time| *time = time.as_str().unwrap()[4..].into());
    records
}

#[test]
fn it_prints_what_the_engine_makes() {
    for path in fixtures("versions").into_iter().chain(fixtures("shapes")) {
        let text = read(path).replace("\r\n", "\n");
        let [printed, made] = [
            json_lines(&stdout(on_file(&["parse"], &text))),
            run(&[("envelope", "auto"), ("hold", "all"), ("formats", "all")], &text),
        ]
        .map(without_years);
        assert_eq!(printed, made);
    }
}

#[test]
fn files_as_people_save_them_give_the_same_records() {
    let text = read("tests/fixtures/versions/1.29.4.log");
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let (first, second) = text.as_bytes().split_at(999);
    let want = stdout(on_file(&["parse"], &text));
    for saved in [
        windows.clone().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        text.trim_end().into(),
        text.replace('\n', "\r").into(),
        [gzip(first), gzip(second)].concat(),
        gzip(&utf16(u16::to_le_bytes)),
    ] {
        assert_eq!(stdout(on_file(&["parse"], saved)), want);
    }
    let with_banner = stdout(on_file(&["parse"], format!("$ kubectl logs kube-apiserver\n{text}")));
    assert_eq!(with_banner.split_once('\n').unwrap().1, want);
    assert_eq!(stdout(on_file(&["parse"], "")), "");
}

#[test]
fn flags_are_the_options_in_kebab_case() {
    let flags = ["parse", "--keep-original", "off", "--timezone", "-03:00", "--target-key", "k", "--key", "$a['b']"];
    let record = &json_lines(&stdout(on_file(&flags, klog('I', "x"))))[0];
    assert_eq!((&record["a"], &record["k"]["time"]), (&json!({}), &json!("2026-05-11T08:40:09.000001Z")));
    fails_with(
        &on_file(&["parse", "--hold", "some"], ""),
        2,
        r#"bad value "some" for hold: expected open, all or none"#,
    );
}

#[test]
fn a_bad_file_is_one_line_and_the_others_are_still_read() {
    let done = on_file(&["parse", "no-such.log"], klog('I', "x"));
    fails_with(&done, 1, "no-such.log: No such file");
    assert_eq!(json_lines(str::from_utf8(&done.stdout).unwrap()).len(), 1);
    fails_with(&on_file(&["parse"], b"\xfd7zXZ\0...."), 1, "this is xz, which is not read: unpack it first");

    let packed = gzip(read("tests/fixtures/apiserver-start.log").as_bytes());
    let done = on_file(&["parse"], &packed[..packed.len() - 200]);
    fails_with(&done, 1, "klog-filter: ");
    assert!(json_lines(str::from_utf8(&done.stdout).unwrap()).len() > 100);
}

#[test]
fn a_live_pipe_gives_records_before_it_ends() {
    let mut child = command(&["parse", "--flush-timeout-ms", "50"]).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for (line, want) in [(klog('I', "x"), json!({"message": "x"})), (trace(1)[0].clone(), json!({"incomplete": true}))]
    {
        writeln!(input, "{line}").unwrap();
        has(&serde_json::from_str(&output.next().unwrap().unwrap()).unwrap(), want);
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_closed_pipe_is_a_quiet_exit() {
    for arguments in [&["parse", "plugin-conf/sample.log"][..], &["report", "plugin-conf/sample.log"], &["rules"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(stdout(command(arguments).stdout(writer).output().unwrap()), "");
    }
}

#[test]
fn rules_lists_the_users_own_first_and_refuses_a_bad_one() {
    let table = stdout(on_file(&["rules", "--rules-file"], r#"[{"regex": "sealed", "class": "vault"}]"#));
    assert_eq!(
        table.lines().nth(1).unwrap().split_whitespace().collect::<Vec<_>>(),
        ["rule-1", "vault", "user", "-", "/sealed/"]
    );
    assert_eq!(table.lines().count(), klog_filter::RULES.len() + 2);
    let rules: Value = serde_json::from_str(&stdout(command(&["rules", "--json"]).output().unwrap())).unwrap();
    assert_eq!(rules[0]["class"], "admission_denied");
    let done = on_file(&["rules", "--rules-file"], "[\n{\"regex\": \"[\", \"class\": \"a\"}]");
    fails_with(&done, 2, r#": rule 1: bad regex "[": unclosed character class at line 2"#);
}

#[test]
fn incidents_are_those_of_the_report_and_come_once_after_all_logs() {
    let key = |incident: &Value| json!([incident["cause"], incident["culprit"], incident["nodes"], incident["from"]]);
    let records = json_lines(&stdout(on_path(&["parse", "--incidents", "all"], "examples/node")));
    let first = records.iter().position(|record| field(record, "kind") == "incident").unwrap();
    let emitted = records[first..].iter().map(|record| field(record, "incident"));
    let emitted: Vec<_> = emitted.filter(|incident| incident["state"] != "chronic").collect();
    assert!(emitted.iter().all(|incident| incident["revision"] == 1));
    let report = document(on_path(&["report", "--json"], "examples/node"));
    let reported = report["incidents"].as_array().unwrap();
    assert_eq!(emitted.len(), reported.len());
    assert!(reported.iter().all(|incident| emitted.iter().any(|other| key(other) == key(incident))));
}

#[test]
fn the_rules_file_can_be_a_pipe() {
    let log = folder(&[("a.log", klog('E', "it is sealed"))]);
    for command in [&["parse"][..], &["show", "--json"]] {
        let flags = [command, &["--rules-file", "/dev/stdin", log.path().to_str().unwrap()]].concat();
        let records = json_lines(&stdout(on_pipe(&flags, r#"[{"regex": "sealed", "class": "vault"}]"#)));
        all_have(&records, json!([{"error_class": "vault"}]));
    }
}
