//! Which lines belong together, and when they leave.

use crate::support::*;
use serde_json::json;

#[test]
fn a_trace_cut_between_calls_is_one_record_with_its_first_lines_keys() {
    let (mut harness, lines) = (Harness::new(&[]), trace(1));
    assert!(harness.process("tag", &event_at(100, &json!({"log": lines[0], "offset": 1}))).is_empty());
    let out =
        harness.process("tag", &[2, 3].map(|n| event_at(200, &json!({"log": lines[n - 1], "offset": n}))).concat());
    assert_eq!(decode(&out)[0][0][0], time(100, 0));
    assert_eq!((&bodies(&out)[0]["log"], &bodies(&out)[0]["offset"]), (&json!(lines.join("\n")), &json!(1)));
    assert_eq!(harness.engine.stats().lines_merged, 2);
}

#[test]
fn interleaved_traces_each_leave_at_their_end() {
    let ([a1, a2, a3], [b1, b2, b3]) = (trace(1), trace(2));
    let records = Harness::new(&[]).call([a1, b1, a2, klog('W', "between"), b2, b3, a3]);
    all_have(
        &records,
        json!([{"message": "between"}, {"trace.id": "2", "incomplete": null}, {"trace.id": "1", "incomplete": null}]),
    );
}

#[test]
fn a_timeout_runs_from_the_last_line_and_late_lines_continue() {
    let (mut harness, [head, step, end]) = (Harness::new(&[]), trace(1));
    harness.call([head]);
    assert!(harness.after(900).is_empty());
    harness.call([step]);
    assert_eq!(harness.engine.next_deadline(), Some(1900));
    assert!(harness.after(999).is_empty());
    all_have(&harness.after(1), json!([{"incomplete": true, "latency_ms": 600.0}]));
    assert_eq!(harness.early("timeout"), 1);

    harness.after(60_000);
    let late = harness.call([r#"Trace[1]: ---"Txn call failed" err:context canceled 1ms (05:40:09.000)"#, &end]);
    let want = json!({"kind": "trace", "severity": "info", "time": "2026-05-11T05:40:09.000001Z", "pid": 1, "file": "demo.go",
        "line": 7, "source": "demo.go:7", "trace": {"id": "1"}, "error_class": "canceled", "continued": true});
    assert_eq!(late[0]["klog"], want);
}

#[test]
fn after_a_refused_delivery_the_next_entry_stays_whole() {
    let (mut harness, [head, step, end]) = (Harness::new(&[]), trace(2));
    harness.call([&trace(1)[0]]);
    harness.now = 500;
    harness.call([head, step]);
    harness.engine.expire(1000, |_, _| false);
    harness.engine.expire(5000, |_, _| false);
    harness.now = 5500;
    all_have(&harness.call([end]), json!([{"incomplete": true}, {"latency_ms": 600.5, "incomplete": null}]));
}

#[test]
fn each_hold_setting_keeps_what_it_says() {
    let entries = [
        (klog('I', r#""closed" a=1"#), "never"),
        (klog('I', "printf"), "all"),
        (klog('I', r#""block" a=<"#), "open"),
        (klog('F', "fatal"), "open"),
        (klog('E', "Observed a panic: x"), "open"),
        ("panic: perhaps".into(), "open"),
        (trace(1)[0].clone(), "open"),
    ];
    for (line, held_from) in entries {
        for hold in ["none", "open", "all"] {
            let is_held = hold == held_from || (hold, held_from) == ("all", "open");
            assert_eq!(Harness::new(&[("hold", hold)]).call([&line]).is_empty(), is_held, "{line} with hold {hold}");
        }
    }
}

#[test]
fn an_unmarked_line_continues_only_a_recent_entry_that_can_go_on() {
    let mut harness = Harness::new(&[]);
    harness.call([klog('E', "first")]);
    harness.after(1000);
    all_have(
        &harness.call(["second"]),
        json!([{"continued": true, "severity": "error", "error_class": null, "message": null}]),
    );
    harness.after(1001);
    all_have(&harness.call(["third"]), json!([null]));

    let json = r#"{"ts":1778478009000.5,"caller":"a/b.go:1","msg":"m","v":0}"#.to_owned();
    for closed in [klog('I', r#""structured" a=1"#), trace(1).join("\n"), json, klog('I', "\"m\" a=<\n\tb\n >")] {
        all_have(&run(&[], &format!("{closed}\nstray\n")), json!([{}, null]));
    }
}

#[test]
fn other_loggers_lines_stand_alone_except_in_a_block() {
    for foreign in [
        r#"{"level":"warn"}"#,
        "2026-05-11 etcd",
        "2026/05/11 std",
        "ts=1",
        "time=1",
        "level=info",
        "Flag --a",
        "Error: b",
    ] {
        all_have(&run(&[], &format!("{}\n{foreign}\nstray", klog('I', "x"))), json!([{"message": "x"}, null, null]));
        has(&one(&klog('I', &format!("\"x\" a=<\n{foreign}\n >"))), json!({"kv.a": foreign, "incomplete": null}));
    }
}

#[test]
fn a_header_ends_an_open_block_as_incomplete() {
    let text = [klog('I', "\"x\" a=<\n\tb"), klog('I', "next")].join("\n");
    all_have(&run(&[], &text), json!([{"kv.a": "b", "incomplete": true}, {"message": "next"}]));
}

#[test]
fn a_crash_needs_its_goroutine_line() {
    let crash =
        "panic: boom\n[signal SIGSEGV: segmentation violation]\n\ngoroutine 1 [running]:\nmain.f(connection refused)";
    let want = json!({"kind": "crash", "severity": "fatal", "error_class": "panic", "message": "panic: boom\n[signal SIGSEGV: segmentation violation]"});
    all_have(&run(&[], &format!("{}\n{crash}", klog('I', "before"))), json!([{"message": "before"}, want]));
    assert_eq!(
        texts(&run(&[], "panic: no\nmore\nfatal error: nor this")),
        ["panic: no", "more", "fatal error: nor this"]
    );
    all_have(
        &run(&[("hold", "all")], &klog('I', "quoting\npanic: no stack")),
        json!([{"message": "quoting\npanic: no stack"}]),
    );
}

#[test]
fn writers_are_told_apart_by_tag_and_stream_keys() {
    let (mut harness, [head, _, end]) = (Harness::new(&[]), trace(1));
    let line = |text: &str, unit: &str, pid: u32| event(&json!({"log": text, "_SYSTEMD_UNIT": unit, "_PID": pid}));
    harness.process("a", &line(&head, "k3s", 1));
    for (tag, unit, pid) in [("b", "k3s", 1), ("a", "kubelet", 1), ("a", "k3s", 2)] {
        all_have(
            &bodies(&harness.process(tag, &line(&end, unit, pid))),
            json!([{"incomplete": true, "severity": null}]),
        );
    }
    all_have(&bodies(&harness.process("a", &line(&end, "k3s", 1))), json!([{"incomplete": null, "severity": "info"}]));
}

#[test]
fn entries_released_together_keep_the_order_of_their_first_lines_and_their_tags() {
    let mut harness = Harness::new(&[]);
    for (tag, stream, id) in [("z", "stdout", 1), ("a", "stdout", 2), ("z", "stderr", 3), ("z", "stdout", 4)] {
        harness.process(tag, &event(&json!({"log": trace(id)[0], "stream": stream})));
    }
    let ids = |events: &[u8]| {
        bodies(events).iter().map(|record| field(record, "trace.id").as_str().unwrap().to_owned()).collect::<String>()
    };
    let delivered: Vec<_> = harness.wait(1000).iter().map(|(tag, events)| format!("{tag}:{}", ids(events))).collect();
    assert_eq!(delivered, ["z:134", "a:2"]);
}

#[test]
fn joined_text_is_split_only_when_its_own_header_is_collapsed() {
    let quoted = klog('I', "it said E0511 05:40:09.000002 1 b.go:1] forged");
    assert_eq!(run(&[], &quoted).len(), 1);
    assert_eq!(run(&[("split_joined", "on")], &quoted).len(), 2);
    let collapsed = quoted.replace("       ", " ");
    assert_eq!(run(&[], &collapsed).len(), 2);
    assert_eq!(run(&[("split_joined", "off")], &collapsed).len(), 1);
}

#[test]
fn a_record_that_was_merged_upstream_is_read_as_one_entry() {
    let mut harness = Harness::new(&[]);
    all_have(&harness.call([trace(1).join("\n") + "\n"]), json!([{"latency_ms": 600.5, "incomplete": null}]));
    all_have(&harness.call([klog('E', "\"m\" err=<\n\tEOF\n >")]), json!([{"error": "EOF", "incomplete": null}]));
}
