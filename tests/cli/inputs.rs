//! Folders and archives.

use crate::*;

const POD: &str = "var/log/pods/kube-system_kube-apiserver-cp-1_b2/kube-apiserver";

fn node() -> Vec<(String, Vec<u8>)> {
    let [head, step, end] = trace(7).map(|line| format!("2026-05-11T05:40:09.000000001Z stderr F {line}\n"));
    vec![
        (format!("{POD}/0.log.20260511-054009.gz"), gzip((head + &step).as_bytes())),
        (format!("{POD}/0.log"), end.into()),
        (format!("{POD}/1.log"), klog('E', "after the restart").into()),
        ("var/log/wtmp".into(), vec![0; 999]),
        ("var/log/notes.txt".into(), b"nothing here\n".into()),
    ]
}

#[track_caller]
fn is_the_node(done: Output) {
    let records = json_lines(str::from_utf8(&done.stdout).unwrap());
    let whole = json!({"kind": "trace", "incomplete": null, "component": "kube-apiserver", "node": "cp-1"});
    all_have(&records, json!([whole, {"message": "after the restart", "node": "cp-1"}]));
    assert!(field(&records[1], "path").as_str().unwrap().ends_with("/1.log"));
    fails_with(&done, 0, "1 binary");
    fails_with(&done, 0, "1 with no log entries");
}

#[test]
fn a_folder_is_read_across_rotation_and_each_file_once() {
    let node = on_disk(&node());
    let links = node.path().join("var/log/containers");
    std::fs::create_dir(&links).unwrap();
    let link = links.join(format!("kube-apiserver-cp-1_kube-system_kube-apiserver-{}.log", "a".repeat(64)));
    std::os::unix::fs::symlink(node.path().join(POD).join("1.log"), link).unwrap();
    std::os::unix::fs::symlink("..", links.join("loop")).unwrap();
    is_the_node(on_path(&["parse"], &node));
}

#[test]
fn an_archive_gives_what_its_folder_does() {
    let (tar, zip) = (tar(&node()), zip(&node()));
    let nested = crate::tar(&[("inner.zip".into(), zip.clone())]);
    for archive in [gzip(&tar), zstd::encode_all(&tar[..], 3).unwrap(), tar, zip, gzip(&nested)] {
        is_the_node(on_file(&["parse"], archive));
    }
}

#[test]
fn an_archive_is_read_from_a_pipe() {
    let mut child = command(&["parse"]).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&gzip(&tar(&node()))).unwrap();
    is_the_node(child.wait_with_output().unwrap());
}

#[test]
fn a_torn_archive_gives_what_it_has_and_fails() {
    let files = ["a.log", "b.log"].map(|name| (name.to_owned(), (klog('I', name) + "\n").repeat(100).into()));
    let whole = tar(&files);
    let done = on_file(&["parse"], &whole[..whole.len() / 2 + 2000]);
    assert!(json_lines(str::from_utf8(&done.stdout).unwrap()).len() > 100);
    fails_with(&done, 1, "klog-filter: ");
}

#[test]
fn an_archive_that_is_packed_over_and_over_is_refused() {
    let packed = (0..7).fold(klog('I', "x").into_bytes(), |bytes, _| gzip(&bytes));
    fails_with(&on_file(&["parse"], packed), 1, "packed more than 6 times");
}

#[test]
fn when_nothing_is_recognised_the_report_says_what_it_saw() {
    let screen = stdout(on_path(&["report"], folder(&[("pods.yaml", "kind: List\n"), ("core", "\0\0")])));
    assert!(screen.contains("pods.yaml starts with: kind: List") && screen.contains("Skipped 2 files"), "{screen}");
}

#[test]
fn a_file_has_one_calendar() {
    let dated = trace(1).join("\n").replace("2026", "2024");
    let far = (klog('I', &"x".repeat(999)) + "\n").repeat(5000);
    for before in [klog('I', "early") + "\n", far] {
        let records = json_lines(&stdout(on_file(&["parse"], format!("{before}{dated}\n{}", klog('I', "late")))));
        assert!(records.iter().all(|record| field(record, "time").as_str().unwrap().starts_with("2024-05-11")));
    }
}

#[test]
fn another_loggers_date_gives_the_year_if_no_entry_does() {
    for dated in [r#"time="2023-05-11T05:40:10Z" level=info msg=x"#, "Log file created at: 2023/05/11 05:40:00"] {
        let records = json_lines(&stdout(on_file(&["parse"], format!("{}\n{dated}\n", klog('I', r#""x""#)))));
        has(&records[0], json!({"time": "2023-05-11T05:40:09.000001Z"}));
    }
}

#[test]
fn a_blank_first_line_does_not_cost_the_year() {
    let log = format!("\n==> Last Start <==\nLog file created at: 2023/05/11 05:40:00\n{}\n", klog('I', "x"));
    for done in [on_file(&["parse"], &log), on_pipe(&["parse"], &log)] {
        has(json_lines(&stdout(done)).last().unwrap(), json!({"time": "2023-05-11T05:40:09.000001Z"}));
    }
}

#[test]
fn rotated_parts_are_read_in_order_with_a_trace_whole() {
    for names in [
        ["syslog.10.gz", "syslog.9", "syslog"],
        ["kube-apiserver.log-20260510.gz", "kube-apiserver.log-20260511", "kube-apiserver.log"],
        ["etcd-2026-05-10T05-40-09.272.log.gz", "etcd-2026-05-11T05-40-09.272.log", "etcd.log"],
    ] {
        let [head, step, end] = trace(7).map(|line| format!("May 11 05:40:09 cp-1 k3s[7]: {line}\n").into_bytes());
        // Newest first, and with another log between them.
        let files = [(names[2], end), (names[0], gzip(&head)), ("zz.log", klog('I', "x").into()), (names[1], step)];
        let files = files.map(|(name, content)| (name.to_owned(), content));
        let logs = on_disk(&files);
        let named = command(&["parse", names[2], names[1], names[0], "zz.log"]).current_dir(&logs).output().unwrap();
        for done in
            [on_path(&["parse"], &logs), named, on_file(&["parse"], tar(&files)), on_file(&["parse"], zip(&files))]
        {
            let mut records = json_lines(&stdout(done));
            records.retain(|record| field(record, "message") != "x");
            all_have(&records, json!([{"latency_ms": 600.5, "incomplete": null}]));
        }
    }
}

#[test]
fn a_log_with_a_hole_is_read() {
    let hole = "\0".repeat(3 << 20);
    let [first, second] = ["first", "second"].map(|message| klog('E', message));
    for text in [format!("{hole}{first}\n{second}\n"), format!("{first}{hole}{second}\n{hole}")] {
        for name in ["kube-apiserver.log", "output"] {
            let records = json_lines(&stdout(on_path(&["parse"], folder(&[(name, &text)]))));
            assert_eq!(texts(&records), [&first, &second]);
        }
    }
}

#[test]
fn a_huge_sparse_file_that_is_no_log_is_skipped() {
    let logs = folder(&[("lastlog", "")]);
    std::fs::File::create(logs.path().join("lastlog")).unwrap().set_len(1 << 40).unwrap();
    fails_with(&on_path(&["parse"], logs), 0, "1 binary");
}

fn times(done: Output) -> Vec<String> {
    json_lines(&stdout(done)).iter().map(|record| field(record, "time").as_str().unwrap()[5..16].to_owned()).collect()
}

#[test]
fn timezone_moves_only_the_logs_that_do_not_prove_their_own() {
    let logs = folder(&[
        ("container.log", "2026-05-11T07:40:09.000002+02:00 stderr F ".to_owned() + &klog('I', "in UTC")),
        ("kubelet.log", klog('I', "in Berlin")),
    ]);
    assert_eq!(times(on_path(&["parse", "--timezone", "Europe/Berlin"], logs)), ["05-11T05:40", "05-11T03:40"]);
}

#[test]
fn the_hour_that_repeats_in_autumn_keeps_its_order() {
    let clocks = ["01:50", "02:10", "02:50", "02:30", "02:55", "03:05"];
    let log = clocks.map(|clock| format!("I1026 {clock}:00.000000       1 a.go:1] x\n")).concat();
    assert_eq!(
        times(on_file(&["show", "--json", "--timezone", "Europe/Berlin"], log)),
        ["10-25T23:50", "10-26T00:10", "10-26T00:50", "10-26T01:30", "10-26T01:55", "10-26T02:05"]
    );
}
