//! The real command, on files and pipes.

mod support;

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Output, Stdio};
use support::*;

fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_klog-filter"));
    command
        .args(arguments)
        .current_dir(project(""))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

fn on_file(arguments: &[&str], content: impl AsRef<[u8]>) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    file.as_file().set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(READ_AT.into())).unwrap();
    command(arguments).arg(file.path()).output().unwrap()
}

#[track_caller]
fn stdout(done: Output) -> String {
    assert!(done.status.success() && done.stderr.is_empty(), "{done:?}");
    String::from_utf8(done.stdout).unwrap()
}

#[track_caller]
fn fails_with(done: &Output, code: i32, part: &str) {
    let message = String::from_utf8_lossy(&done.stderr);
    assert!(done.status.code() == Some(code) && message.lines().count() == 1 && message.contains(part), "{done:?}");
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn it_prints_what_the_engine_makes() {
    for path in fixtures("versions").into_iter().chain(fixtures("shapes")) {
        let text = read(path).replace("\r\n", "\n");
        assert_eq!(
            json_lines(&stdout(on_file(&["parse"], &text))),
            run(&[("envelope", "auto"), ("hold", "all")], &text)
        );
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
    fails_with(&command(&["report", "src"]).output().unwrap(), 1, "src: Is a directory");
    fails_with(&on_file(&["parse"], b"\x28\xb5\x2f\xfd...."), 1, "this is zstd");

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
fn the_report_names_the_stall_and_what_failed_in_it() {
    insta::with_settings!({snapshot_path => "fixtures/snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("report", stdout(on_file(&["report"], read("plugin-conf/sample.log"))));
    });
    let report: Value =
        serde_json::from_str(&stdout(on_file(&["report", "--json"], read("plugin-conf/sample.log")))).unwrap();
    let stall = &report["stalls"][0];
    assert_eq!(
        (&stall["cause"], &stall["from"], &stall["to"]),
        (&json!("storage"), &json!("2026-05-11T05:40:04.201Z"), &json!("2026-05-11T05:40:11.204Z"))
    );
    assert_eq!(
        stall["failed"],
        json!([{"operation": "update leases", "error_class": "timeout", "dependency": "etcd", "requests": 1}])
    );
    assert!(stdout(on_file(&["report"], "plain\n")).starts_with("No klog entries in 1 line."));
    assert!(stdout(on_file(&["report"], klog('I', "x"))).contains("only from -v=2"));
}

#[test]
fn the_report_counts_no_request_twice() {
    let request_log =
        |ms: u32| klog('I', &format!(r#""HTTP" verb="GET" URI="/api/v1/nodes/n" latency="{ms}ms" resp=200"#));
    let text = (1..=99).chain([601]).map(request_log).chain(trace(1)).collect::<Vec<_>>().join("\n");
    let report: Value = serde_json::from_str(&stdout(on_file(&["report", "--json"], text))).unwrap();
    let want = json!([{"verb": "get", "resource": "nodes", "requests": 100, "p50_ms": 50.0, "p90_ms": 90.0, "p99_ms": 99.0, "max_ms": 601.0}]);
    assert_eq!((&report["latency"], &report["slow_requests"]), (&want, &json!(1)));
}

#[test]
fn log_text_reaches_neither_the_terminal_nor_the_browser_as_code() {
    let evil = "<script>alert(1)</script>\x1b]0;x\x07\u{9b}2J\x7f";
    let [head, step, end] = trace(1);
    let text = [
        head.replace("nodes/n", &format!("nodes/{}", evil.replace('/', ""))),
        step.replace("About", evil),
        end,
        klog('E', evil),
    ]
    .join("\n");
    for arguments in [&["parse"][..], &["report"], &["report", "--json"], &["report", "--html"]] {
        let out = stdout(on_file(arguments, &text));
        assert!(out.contains("alert(1)") && !out.contains(|c: char| c.is_control() && c != '\n'), "{out:?}");
        assert!(!(arguments.contains(&"--html") && out.contains("<script")));
    }
}

/// Streams `piece(n)` for each `n`, and returns the peak memory in megabytes and how many records came out.
fn peak_mb(first: &str, count: usize, piece: impl Fn(usize) -> String) -> (u64, usize) {
    let mut child = command(&["parse"]).spawn().unwrap();
    let (mut input, output) =
        (std::io::BufWriter::new(child.stdin.take().unwrap()), BufReader::new(child.stdout.take().unwrap()));
    let records = std::thread::spawn(|| output.split(b'\n').count());
    [first.into()].into_iter().chain((0..count).map(piece)).for_each(|text| input.write_all(text.as_bytes()).unwrap());
    let peak = process::peak_mb(&child);
    drop(input);
    assert!(child.wait().unwrap().success());
    (peak, records.join().unwrap())
}

#[test]
fn endless_traces_and_an_endless_entry_stay_under_64_mb() {
    let (memory, records) = peak_mb("", 700_000, |id| trace(id)[0].clone() + "\n");
    assert!(memory < 64 && records == 700_000, "{memory} MB, {records} records");
    let (memory, records) = peak_mb(&(klog('F', "x") + "\n"), 100_000, |_| "y".repeat(999) + "\n");
    assert!(memory < 64 && records > 1500, "{memory} MB, {records} records");
}
