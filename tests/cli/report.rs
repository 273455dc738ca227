//! `report`: its counts and tables.

use crate::*;

#[test]
fn the_report_names_the_stall_and_what_failed_in_it() {
    insta::with_settings!({snapshot_path => "../fixtures/snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("report", stdout(on_path(&["report"], "plugin-conf/sample.log")));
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
    for arguments in
        [&["parse"][..], &["show"], &["show", "--json"], &["report"], &["report", "--json"], &["report", "--html"]]
    {
        let out = stdout(on_file(arguments, &text));
        assert!(out.contains("alert(1)") && !out.contains(|c: char| c.is_control() && c != '\n'), "{out:?}");
        assert!(!(arguments.contains(&"--html") && out.contains("<script>alert")));
    }
}

fn report(text: impl AsRef<[u8]>) -> Value {
    document(on_file(&["report", "--json"], text))
}

#[test]
fn every_key_of_the_first_release_is_still_there() {
    let failing = r#"Failed calling webhook, failing open a.example.com: failed calling webhook "a.example.com": connection refused"#;
    let report = report(read("plugin-conf/sample.log") + &entry(2_410_000, 'W', "dispatcher.go:210", failing));
    for (pointer, keys) in [
        ("", "records entries first last slow_requests failures stalls bucket_seconds timeline latency_from latency"),
        ("", "time_spent slowest errors webhooks"),
        ("/stalls/0", "from to requests max_ms cause time_spent failed"),
        ("/timeline/0", "start slow_requests failures"),
        ("/time_spent", "storage_ms webhook_ms response_ms unexplained_ms"),
        (
            "/slowest/0",
            "time latency_ms operation object bottleneck error_class error audit_id client user_agent steps",
        ),
        ("/slowest/0/steps/0", "name depth start_ms end_ms error"),
        ("/errors/0", "error_class dependency entries example"),
        ("/webhooks/0", "webhook error_class entries failed_open failed_closed"),
    ] {
        keys.split(' ')
            .for_each(|key| assert!(report.pointer(&format!("{pointer}/{key}")).is_some(), "{pointer}/{key}"));
    }
}

#[test]
fn every_stall_is_listed() {
    let text: String = (1..=7).map(|n| slow_trace(n * 60_000, 2000)).collect();
    assert_eq!(report(&text)["stalls"].as_array().unwrap().len(), 7);
    assert_eq!(stdout(on_file(&["report"], text)).matches("2.0 s  storage").count(), 7);
}

#[test]
fn one_trace_hides_no_slow_request_log() {
    let log = |n: u64| {
        entry(
            n * 1000,
            'I',
            "httplog.go:132",
            &format!(r#""HTTP" verb="GET" URI="/api/v1/pods/p{n}" latency="2s" resp=200"#),
        )
    };
    assert_eq!(report((10..30).map(log).collect::<String>() + &slow_trace(40_000, 900))["slow_requests"], 21);
}

#[test]
fn a_request_in_two_logs_counts_once_and_has_failed_if_either_says_so() {
    let timeout =
        r#"apiserver received an error that is not an metav1.Status: &errors.errorString{s:"http: Handler timeout"}"#;
    let api_server = slow_trace(10_000, 5000) + &entry(10_001, 'E', "status.go:71", timeout) + &slow_trace(20_000, 600);
    let audited =
        audit(10_000, 5000, "update", "ada", 504, json!({})) + &audit(20_000, 600, "update", "ada", 200, json!({}));
    let report = document(on_path(&["report", "--json"], folder(&[("a.log", api_server), ("audit.log", audited)])));
    assert_eq!((&report["slow_requests"], &report["failed_requests"]), (&json!(2), &json!(1)));
    let slowest = report["slowest"].as_array().unwrap().iter().map(|row| json!([row["failed"], row["user"]]));
    assert_eq!(slowest.collect::<Value>(), json!([[true, "ada"], [false, "ada"]]));
    let client = &report["clients"][0];
    assert_eq!(json!([client["client"], client["slow_requests"], client["failed_requests"]]), json!(["ada", 2, 1]));
}

#[test]
fn an_errors_example_is_of_its_commonest_pattern() {
    let refused = |ms, what: &str| {
        entry(ms, 'E', "a.go:1", &format!("{what}: dial tcp 192.0.2.1:{ms}: connect: connection refused"))
    };
    let report = report(refused(1, "rare thing") + &(2..9).map(|ms| refused(ms, "usual thing")).collect::<String>());
    assert!(report["errors"][0]["example"].as_str().unwrap().starts_with("usual thing"));
    let top = &report["patterns"][0];
    assert_eq!(json!([top["count"], top["first"]]), json!([7, "2026-05-11T05:00:00.002Z"]));
}

#[test]
fn the_hint_about_traces_is_not_given_on_a_schedulers_log() {
    let text = entry(0, 'I', "server.go:154", r#""Starting Kubernetes Scheduler" version="v1.34.3""#);
    assert!(!stdout(on_file(&["report"], text)).contains("-v=2"));
}

#[test]
fn the_ends_of_processes_come_before_the_counts() {
    let noise: String = (0..500).map(|ms| entry(ms, 'E', "a.go:1", "context deadline exceeded")).collect();
    let files = folder(&[
        ("kube-scheduler.log", noise + &entry(9000, 'E', "server.go:242", r#""Leaderelection lost""#)),
        (
            "kube-apiserver.log",
            entry(0, 'I', "options.go:1", "starting") + "Error: open /etc/kubernetes/pki/sa.key: no such file\n",
        ),
        ("kubelet.log", entry(5, 'I', "a.go:1", "x") + "panic: nil map\n\ngoroutine 1 [running]:\nmain.main()\n"),
    ]);
    let exits = document(on_path(&["report", "--json"], &files))["exits"].clone();
    let exits = exits.as_array().unwrap().iter().map(|exit| json!([exit["kind"], exit["component"]]));
    let want = json!([["crash", "kubelet"], ["lost_lease", "kube-scheduler"], ["start_failed", "kube-apiserver"]]);
    assert_eq!(exits.collect::<Value>(), want);
    let screen = stdout(on_path(&["report"], &files));
    assert!(screen.find("lost its lease").unwrap() < screen.find("Top patterns").unwrap());
}

#[test]
fn a_baseline_shows_what_is_new_or_much_more_frequent() {
    let many =
        |count: u64, text| (0..count).map(|n| entry(n * 60_000 / count, 'E', "a.go:1", text)).collect::<String>();
    let files = folder(&[
        ("before.log", many(20, "steady trouble") + &many(2, "growing trouble")),
        ("after.log", many(25, "steady trouble") + &many(40, "growing trouble") + &many(1, "novel trouble")),
        ("empty.log", String::new()),
    ]);
    let against = |baseline| {
        let arguments = ["report", "--json", "after.log", "--baseline", baseline];
        command(&arguments).current_dir(&files).output().unwrap()
    };
    let changes = document(against("before.log"))["changes"].clone();
    let changes =
        changes.as_array().unwrap().iter().map(|row| json!([row["change"], row["example"], row["baseline_count"]]));
    assert_eq!(
        changes.collect::<Value>(),
        json!([["more_frequent", "growing trouble", 2], ["new", "novel trouble", 0]])
    );
    fails_with(&against("empty.log"), 2, "the --baseline has no entries");
}

#[test]
fn it_takes_the_filters_of_show() {
    let text = slow_trace(10_000, 600) + &slow_trace(70_000, 2000) + &slow_trace(80_000, 700);
    let count = |filters: &[&str]| {
        document(on_file(&[&["report", "--json"], filters].concat(), &text))["slow_requests"].clone()
    };
    assert_eq!([count(&["--since", "05:01"]), count(&["--where", "latency_ms>1000"])], [2, 1]);
    assert!(
        stdout(on_file(&["report", "--where", "verb=patch"], text)).starts_with("The filters select no entry among 3")
    );
}

#[test]
fn a_restart_is_when_the_next_run_began_and_a_replica_is_none() {
    let run = |from: u64, to| entry(from, 'I', "server.go:150", "Version: v1.34.3") + &entry(to, 'E', "a.go:1", "x");
    let restarts = |files: &[(&str, String)], filters: &[&str]| {
        let exits = document(on_path(&[&["report", "--json"], filters].concat(), folder(files)))["exits"].take();
        exits.as_array().unwrap().iter().map(|exit| exit["time"].clone()).collect::<Value>()
    };
    let runs = [
        ("ns_kube-apiserver-n_a/kube-apiserver/0.log", run(0, 5000)),
        ("ns_kube-apiserver-n_a/kube-apiserver/1.log", run(9000, 90_000)),
    ];
    assert_eq!(restarts(&runs, &["--where", "severity=error"]), json!(["2026-05-11T05:00:09.000Z"]));
    assert_eq!(restarts(&runs, &["--since", "05:01"]), json!([]));
    assert_eq!(restarts(&[("a-apiserver.log", run(0, 9000)), ("b-apiserver.log", run(20, 9000))], &[]), json!([]));
}

#[test]
fn the_report_says_what_it_covers() {
    let words = ["alpha", "beta", "gamma"];
    let text: String = words.map(|word| entry(0, 'E', "a.go:1", &format!("{word} not found"))).concat();
    assert!(stdout(on_file(&["report", "--top", "2"], &text)).contains("Top patterns: 2 of 3 rows"));
    let filtered = stdout(on_file(&["report", "--where", "message~alpha"], &text));
    assert!(
        filtered.starts_with("No incidents in what the filters select.") && filtered.contains("message~alpha"),
        "{filtered}"
    );
    let packed = gzip(text.repeat(50).as_bytes());
    let files = folder(&[("a.log", text.as_bytes()), ("b.log.gz", &packed[..packed.len() - 9])]);
    let done = on_path(&["report"], &files);
    let screen = String::from_utf8(done.stdout).unwrap();
    assert!(
        done.status.code() == Some(1)
            && screen.starts_with("Not all of the input was read.")
            && screen.contains("b.log.gz"),
        "{screen}"
    );
}

#[test]
fn percentiles_of_many_requests_are_within_half_a_percent() {
    let request = |n: u64| {
        entry(
            n,
            'I',
            "httplog.go:132",
            &format!(r#""HTTP" verb="GET" URI="/api/v1/nodes/n" latency="{}µs" resp=200"#, n * 100),
        )
    };
    let row = report((1..=2000).map(request).collect::<String>())["latency"][0].take();
    for (key, want) in [("p50_ms", 100.0), ("p90_ms", 180.0), ("p99_ms", 198.0), ("max_ms", 200.0)] {
        assert!((row[key].as_f64().unwrap() / want - 1.0).abs() < 0.005, "{row}");
    }
}
