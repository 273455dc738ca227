//! The lines that have no header of klog's or etcd's, and the node, component and time that a prefix gives.

use crate::support::*;
use serde_json::{Value, json};

const AUTO: &[(&str, &str)] = &[("envelope", "auto")];

fn journal(unit: &str, text: &str) -> String {
    format!("May 11 05:40:12 cp-1 {unit}[700]: {text}")
}

fn records(lines: &[&str]) -> Vec<Value> {
    run(AUTO, &lines.join("\n"))
}

#[track_caller]
fn only(line: &str) -> Value {
    let [record] = records(&[line]).try_into().unwrap();
    record
}

#[track_caller]
fn passes(line: &str) {
    assert_eq!(records(&[line]), [json!({"log": line})]);
}

#[test]
fn last_words_have_their_own_time_or_none() {
    let error = "Error: unknown flag: --insecure-port";
    let want = json!({"format": "plain", "severity": "fatal", "error": "unknown flag: --insecure-port", "signal": "bad_config"});
    for (line, time) in [
        (format!("2026-05-11T05:40:12.5Z stderr F {error}"), json!("2026-05-11T05:40:12.500000Z")),
        (format!("2026-05-11T07:40:12.5+02:00 {error}"), json!("2026-05-11T05:40:12.500000Z")),
        (journal("kubelet", error), json!("2026-05-11T05:40:12.000000Z")),
        (format!("may 11 05:40:12.25 cp-1 kubelet[7]: {error}"), json!("2026-05-11T05:40:12.250000Z")),
        (format!("Sat 2024-05-11 05:40:12 UTC cp-1 kubelet[7]: {error}"), json!("2024-05-11T05:40:12.000000Z")),
        (format!("1778478012.000001 cp-1 kubelet[7]: {error}"), json!("2026-05-11T05:40:12.000001Z")),
        (format!("cp-1 kubelet[7]: {error}"), json!(null)),
        (error.into(), json!(null)),
    ] {
        let found = records(&[&klog('I', "x"), &line]);
        let record = found.iter().find(|record| field(record, "format") == "plain").expect(&line);
        has(record, want.clone());
        has(record, json!({"time": time}));
    }
}

#[test]
fn last_words_are_no_part_of_the_line_before_however_the_chunks_are_cut() {
    let lines =
        [klog('I', "Generated self-signed cert in-memory"), "stat /etc/a.conf: no such file or directory".into()];
    let want = json!([{"message": "Generated self-signed cert in-memory", "error_class": null},
        {"severity": "fatal", "error_class": "not_found", "signal": "start_failed"}]);
    all_have(&run(&[], &lines.join("\n")), want.clone());
    let mut harness = Harness::new(&[]);
    all_have(&[harness.call(&lines[..1]), harness.call(&lines[1..])].concat(), want);
}

#[test]
fn an_error_that_an_entry_quotes_stays_in_that_entry() {
    for text in [
        klog('E', "two things went wrong\nfailed to mount a\nfailed to mount b"),
        klog('I', "the output was:\nerror: no such pod"),
        klog('I', "exit status 1\nstderr\nunable to find image"),
        klog('I', "\"m\" output=<\n\tError: unknown flag: --a\n >"),
    ] {
        all_have(&run(AUTO, &text), json!([{"format": null}]));
    }
    let quoting = klog('I', "exit status 1\nstderr:\nError: no such container");
    all_have(&records(&[&klog('I', "Generated self-signed cert"), &quoting]), json!([{}, {}, null]));
}

#[test]
fn another_programs_errors_pass_through() {
    for line in [
        "Error: connect ECONNREFUSED 192.0.2.1:5432",
        "failed to reach the database",
        r#"error: error loading config file "/etc/kubernetes/admin.conf": permission denied"#,
        "panic: no stack follows",
        "2026/05/11 05:40:09 http: TLS handshake error from 192.0.2.9:50056: EOF",
        r#"time="2026-05-11T05:40:09Z" level=fatal msg="listen tcp :8080: bind: address already in use""#,
        &journal("sshd", "error: kex_exchange_identification: Connection closed by remote host"),
        &journal("backup.sh", "Stopping Lightweight Kubernetes..."),
        &journal("systemd", "nginx.service: Main process exited, code=exited, status=1/FAILURE"),
        &journal("systemd", "Started Session 4 of user root."),
        &journal("containerd", r#"time="2026-05-11T05:40:09Z" level=info msg="StopPodSandbox: not found""#),
    ] {
        passes(line);
    }
    // Many programs use klog.
    all_have(&records(&[&klog('I', "x"), "Error: odd", "failed to reach the database"]), json!([{}, null, null]));
}

#[test]
fn the_tag_says_whose_line_it_is() {
    let line = "Error: context deadline exceeded";
    let records = |tag| bodies(&Harness::new(&[]).process(tag, &chunk([line])));
    all_have(&records("kube.kube-apiserver"), json!([{"severity": "fatal", "error_class": "timeout", "signal": null}]));
    all_have(&records("kube.shop"), json!([null]));
}

#[test]
fn each_format_can_be_left_out() {
    let text =
        [journal("kubelet", "Error: unknown flag: --a"), journal("systemd", "Stopped Kubernetes Kubelet.")].join("\n");
    all_have(&run(&[AUTO[0], ("formats", "klog,etcd,audit")], &text), json!([null, null]));
    all_have(&run(&[AUTO[0], ("formats", "systemd")], &text), json!([null, {"format": "systemd"}]));
}

#[test]
fn gos_http_errors_are_warnings_with_their_own_time() {
    let line = journal("kube-apiserver", "2026/05/11 05:40:09 http: TLS handshake error from 192.0.2.9:50056: EOF");
    let want = json!({"severity": "warning", "client": "192.0.2.9", "error_class": "connection_closed", "signal": null,
        "time": "2026-05-11T05:40:09.000000Z"});
    has(&only(&line), want);
    has(
        &only("http: Accept error: accept tcp [::]:6443: accept4: too many open files"),
        json!({"signal": "exhausted"}),
    );
}

#[test]
fn logrus_lines_are_entries_when_they_tell_of_a_failure_a_start_or_a_stop() {
    let logrus = |level: &str, rest: &str| format!(r#"time="2026-05-11T05:40:09Z" level={level} msg={rest}"#);
    let want = json!({"format": "logrus", "severity": "error", "message": "failed to load cni", "error": "cni config load failed",
        "kv.id": "7", "component": "containerd", "node": "cp-1", "time": "2026-05-11T05:40:09.000000Z"});
    has(
        &only(&journal("containerd", &logrus("error", r#""failed to load cni" error="cni config load failed" id=7"#))),
        want,
    );
    let slow = logrus("info", r#""Slow SQL (started: 2026-05-11) (total time: 1.5s): SELECT 'connection refused>"#);
    let want = json!({"latency_ms": 1500.0, "error_class": "overloaded", "dependency": "etcd", "signal": "datastore"});
    has(&only(&slow), want);
    passes(&journal("k3s", &logrus("info", r#""Running kube-apiserver --request-timeout=1m""#)));

    // With no prefix, the first line says whose log it is.
    let lines = [&logrus("info", r#""Starting k3s v1.32.2+k3s1""#)[..], "FATA[0003] odd"];
    let want =
        json!([{"component": "k3s"}, {"component": "k3s", "severity": "fatal", "signal": "crash", "time": null}]);
    all_have(&records(&lines), want);
}

#[test]
fn a_stamp_with_a_zone_gives_the_journals_other_lines_that_zone() {
    let lines = [
        journal("k3s", r#"time="2026-05-11T05:40:08+02:00" level=error msg="odd""#),
        journal("k3s", &klog('E', r#""x""#)),
        journal("systemd", "k3s.service: Failed with result 'exit-code'."),
    ];
    let times =
        ["08.000000Z", "09.000001Z", "12.000000Z"].map(|end| json!({"time": format!("2026-05-11T03:40:{end}")}));
    all_have(&run(AUTO, &lines.join("\n")), json!(times));
}

#[test]
fn systemd_gives_a_units_state_in_the_words_of_any_version() {
    for (text, component, want) in [
        ("Starting Lightweight Kubernetes...", "k3s", json!({"kv.state": "starting"})),
        ("Started etcd.", "etcd", json!({"kv.state": "started", "severity": "info", "error_class": null})),
        (
            "Stopping rke2-server.service - Rancher Kubernetes Engine v2 (server)...",
            "rke2",
            json!({"signal": "restart"}),
        ),
        (
            "Failed to start Kubernetes API Server.",
            "kube-apiserver",
            json!({"kv.state": "failed", "severity": "error"}),
        ),
        (
            "kubelet.service: Main process exited, code=exited, status=1/FAILURE",
            "kubelet",
            json!({"kv.state": "exited", "kv.exit_code": "1", "kv.unit": "kubelet.service", "severity": "error"}),
        ),
        (
            "etcd.service: main process exited, code=killed, status=9/KILL",
            "etcd",
            json!({"kv.exit_signal": "KILL", "severity": "error"}),
        ),
        ("etcd.service: Main process exited, code=killed, status=15/TERM", "etcd", json!({"severity": "info"})),
        ("Unit kubelet.service entered failed state.", "kubelet", json!({"kv.state": "failed"})),
        (
            "snap.microk8s.daemon-kubelite.service: Failed with result 'timeout'.",
            "kubelite",
            json!({"error_class": "timeout"}),
        ),
        (
            "k3s.service: Scheduled restart job, restart counter is at 310.",
            "k3s",
            json!({"kv.state": "restarting", "kv.restarts": "310"}),
        ),
    ] {
        let record = only(&journal("systemd", text));
        has(&record, json!({"format": "systemd", "component": component, "node": "cp-1", "pid": null}));
        has(&record, want);
    }
}

#[test]
fn an_oom_kill_names_its_victim_behind_any_of_the_kernels_prefixes() {
    let kill = "Out of memory: Killed process 6402 (kube-controller) total-vm:612400kB";
    for (prefix, time) in [
        ("", json!(null)),
        ("[  +0.000140] ", json!(null)),
        ("[812.345678] ", json!(null)),
        ("[Sat May 11 05:40:12 2024] ", json!("2024-05-11T05:40:12.000000Z")),
        ("May 11 05:40:12 cp-1 kernel: [812.345678] ", json!("2026-05-11T05:40:12.000000Z")),
    ] {
        let want = json!({"format": "kernel", "pid": 6402, "component": "kube-controller-manager", "signal": "exhausted", "time": time});
        has(&only(&format!("{prefix}{kill}")), want);
    }
}

#[test]
fn etcd_under_systemd_takes_its_level_from_its_words() {
    for (text, want) in [
        ("peer b70e5d1398ac46f2 became active", json!({"severity": "info", "error_class": null})),
        ("b70e5d1398ac46f2 became leader at term 7", json!({"member": "b70e5d1398ac46f2", "signal": "etcd_election"})),
        ("sync duration of 1.2s, expected less than 1s", json!({"severity": "warning", "latency_ms": 1200.0})),
        ("member b70e5d1398ac46f2 has already been bootstrapped", json!({"severity": "fatal", "signal": "etcd_data"})),
        (
            "listen tcp 192.0.2.1:2380: bind: address already in use",
            json!({"severity": "fatal", "signal": "start_failed"}),
        ),
    ] {
        let record = only(&journal("etcd", text));
        has(&record, json!({"format": "etcd", "component": "etcd", "time": "2026-05-11T05:40:12.000000Z"}));
        has(&record, want);
    }
}

#[test]
fn a_crash_has_its_prefixs_time_and_the_function_that_crashed() {
    let lines = [
        "panic: invalid page type: 7: 10",
        "",
        "goroutine 1 [running]:",
        "panic({0x1, 0x2})",
        "        /go/panic.go:1",
        "go.etcd.io/bbolt.(*Cursor).search(0x1)",
        "        /go/cursor.go:250",
    ];
    let want = json!([{"kind": "crash", "time": "2026-05-11T05:40:12.000000Z", "node": "cp-1", "component": "etcd",
        "kv.function": "go.etcd.io/bbolt.(*Cursor).search", "signal": "etcd_data"}]);
    all_have(&run(AUTO, &lines.map(|line| journal("etcd", line)).join("\n")), want);
}

#[test]
fn talos_speaks_of_etcd_on_the_node_at_its_address() {
    let want = json!({"format": "talos", "node": "192.0.2.13", "component": "etcd", "severity": "error", "error_class": "timeout"});
    has(&only("192.0.2.13: [talos] service[etcd](Running): Health check failed: context deadline exceeded"), want);
    passes("192.0.2.13: [talos] service[apid](Running): Health check successful");
}

#[test]
fn a_json_line_that_a_pager_cut_keeps_what_is_whole() {
    let start =
        r#"{"level":"warn","ts":"2026-05-11T05:40:09.272Z","caller":"wal/wal.go:805","msg":"slow fdatasync","took":"#;
    let want = json!({"incomplete": true, "signal": "etcd_disk", "latency_ms": 1200.0});
    has(&only(&journal("k3s", &format!(r#"{start}"1.2s","expected-dur>"#))), want);
    has(&only(&format!(r#"{start}"1m>"#)), json!({"incomplete": true, "latency_ms": null}));
}

#[test]
fn a_banner_names_the_node_of_a_static_pod() {
    let banner = |pod: &str| {
        format!("==== START logs for container kube-apiserver of pod kube-system/kube-apiserver-{pod} ====")
    };
    let lines = [banner("cp-1"), klog('I', "x"), banner("7d9f8b6c5-x2x4z"), klog('I', "x")];
    all_have(&run(AUTO, &lines.join("\n")), json!([null, {"node": "cp-1"}, null, {"node": null}]));
}

#[test]
fn text_copied_from_rancher_or_from_markdown_is_read() {
    let entry = klog('F', "leaderelection lost");
    for line in [format!("5/11/2026 5:40:09 AM{entry}"), format!("`{entry}`")] {
        has(&only(&line), json!({"message": "leaderelection lost"}));
    }
    has(&only("5/11/2026 5:40:09 PM2026-05-11 17:40:09.272000 E | rafthttp: odd"), json!({"format": "etcd"}));
}

#[test]
fn the_repeated_hour_is_read_in_the_order_of_the_log() {
    let options = [("timezone", "Europe/Berlin")];
    let want = json!(["00:10", "00:50", "01:30"].map(|time| json!({"time": format!("2025-10-26T{time}:00.000000Z")})));
    let forms: [fn(&str) -> String; 2] = [
        |clock| format!("I1026 {clock}:00.000000       1 a.go:1] x"),
        |clock| format!("2025-10-26 {clock}:00.000000 I | mvcc: x"),
    ];
    for form in forms {
        let records = run(&options, &["01:55", "02:10", "02:50", "02:30"].map(form).join("\n"));
        all_have(&records[1..], want.clone());
    }
}
