//! What the module does in any host.

use crate::host::{Host, folder_with, line, line_at, lua, quoted};
use crate::secrets;
use crate::support::fluent_bit::{plugin, test_plugin};
use crate::support::process::output;
use crate::support::*;
use serde_json::{Value, json};
use std::process::Command;

pub type Cases<F> = &'static [(&'static str, F)];

pub const ALL: Cases<fn(Host)> = &[
    ("fields_equal_the_commands_on_every_fixture", fixtures_equal_the_command),
    ("writers_with_one_trace_id_stay_apart", writers_stay_apart),
    ("a_trace_cut_in_two_by_the_timer_is_whole", cut_trace),
    ("the_timer_releases_an_open_trace", timer),
    ("the_end_releases_an_open_trace", end),
    ("other_keys_keep_their_values_and_types", other_keys),
    ("events_keep_their_order_and_their_times", order),
    ("an_event_needs_no_timestamp", without_timestamp),
    ("metrics_and_other_logs_pass_through", passing),
    ("pairs_named_like_a_date_stay_pairs", date_pairs),
    ("options_are_those_of_the_filter", options),
    ("a_bad_option_is_refused_with_its_cause", bad_options),
    ("no_planted_secret_comes_out", planted_secrets),
    #[cfg(feature = "fault-injection")]
    ("a_panic_drops_nothing", panics),
];

pub const ONLY_LUA: Cases<fn()> = &[
    ("what_no_record_can_hold_is_emitted_as_it_came", odd_events),
    ("what_no_record_can_hold_is_withheld_by_default", odd_events_withheld),
    ("an_error_in_emit_leaves_the_module_working", failing_emit),
    ("the_library_links_to_no_lua", no_linked_lua),
];

const READ: &str = "timestamp:2026-05-11T05:41:00.000000000Z";

pub fn lines(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    texts.into_iter().map(|text| line("a.log", text.as_ref(), 0)).collect()
}

pub fn all_fixtures() -> Vec<std::path::PathBuf> {
    let audit = ["1.25.3", "1.34.3-v3"].map(|name| project(&format!("tests/fixtures/versions/{name}.audit.jsonl")));
    [fixtures(""), fixtures("shapes"), fixtures("versions"), audit.into()].concat()
}

pub fn of_command(path: &std::path::Path) -> Vec<Value> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_klog-filter"));
    json_lines(&output(command.args(["parse", "--formats", "all"]).stdin(std::fs::File::open(path).unwrap())))
}

#[track_caller]
pub fn same_as_command(name: &str, events: &[Value], records: &[Value]) {
    assert_eq!(events.len(), records.len(), "{name}");
    for (event, record) in events.iter().zip(records) {
        assert_eq!((&event["klog"], &event["message"]), (&record["klog"], &record["log"]), "{name}");
    }
}

fn fixtures_equal_the_command(host: Host) {
    for path in all_fixtures() {
        // A host reads a log as it is written. The command has to find the year, and looks ahead for it.
        let records = of_command(&path);
        let times = records.iter().filter_map(|record| record["klog"]["time"].as_str()?.parse().ok());
        let read_at = times.max().unwrap_or_default();
        let events = Vec::from_iter(read(&path).lines().map(|text| line_at("a.log", text, read_at)));
        same_as_command(&path.to_string_lossy(), &host.run("envelope='auto',formats='all'", events), &records);
    }
}

fn writers_stay_apart(host: Host) {
    for key in ["host", "file", "stream", "_SYSTEMD_UNIT", "_PID"] {
        let both =
            |text: String| ["a", "b"].map(|name| format!("{{log={{message={},{key}='{name}'}}}}", quoted(&text)));
        let events = host.run("", trace(7).into_iter().flat_map(both));
        let got: Vec<_> = events.iter().map(|event| json!([event[key], event["message"]])).collect();
        assert_eq!(got, ["a", "b"].map(|name| json!([name, trace(7).join("\n")])));
    }
}

fn cut_trace(host: Host) {
    let ([head, step, end], mut running) = (trace(7), host.start("{flush_timeout_ms=3600000}"));
    running.send([line("a.log", head, 1), line("a.log", step, 2), line("b.log", "other", 3)]);
    assert_eq!(running.wait_for(1)[0]["message"], "other");
    running.send([line("a.log", end, 4)]);
    let events = running.wait_for(2);
    has(&events[1], json!({"kind": "trace", "latency_ms": 600.5, "incomplete": null}));
    assert_eq!(events[1]["message"], trace(7).join("\n"));
    assert_eq!(events[1]["timestamp"], "timestamp:2026-05-11T05:41:00.000000001Z");
    assert_eq!(running.finish(), events);
}

fn timer(host: Host) {
    let mut running = host.start("{flush_timeout_ms=50}");
    running.send(lines(&trace(7)[..1]));
    all_have(&running.wait_for(1), json!([{"trace.id": "7", "incomplete": true}]));
    assert_eq!(running.finish().len(), 1);
}

fn end(host: Host) {
    let events = host.run("", lines(&trace(7)[..2]));
    all_have(&events, json!([{"trace.id": "7", "incomplete": true}]));
    assert_eq!(events[0]["message"], trace(7)[..2].join("\n"));
}

fn other_keys(host: Host) {
    let keys = r#"{log={whole=3,real=3.0,low=math.mininteger,tiny=2.2250738585072014e-308,far=-math.huge,no=false,
        ["a.b\n\""]="é\0\\",raw="\xff\x00",empty={},_klog_times="mine",_klog_inexact={{"\xfe"}},_klog_records="[1]",
        list={1,{at={year=1,month=1,day=1,hour=0,min=0,sec=0,nanosec=5}}},"#
        .replace('\n', "");
    let texts = [&trace(7).join("\n").into_bytes()[..], b"other \xff"];
    let mut events = host.run("", texts.map(|text| line("a.log", text, 123_456_789).replacen("{log={", &keys, 1)));
    all_have(&events, json!([{"kind": "trace"}, null]));
    events[0].as_object_mut().unwrap().remove("klog");
    let with = |message: &str| {
        json!({
            "message": message, "file": "a.log", "timestamp": "timestamp:2026-05-11T05:41:00.123456789Z",
            "whole": 3, "real": 3.0, "low": i64::MIN, "tiny": f64::MIN_POSITIVE, "far": "float:-inf", "no": false,
            "a.b\n\"": "é\0\\", "raw": "bytes:ff00", "empty": {},
            "_klog_times": "mine", "_klog_inexact": [["bytes:fe"]], "_klog_records": "[1]",
            "list": [1, {"at": "timestamp:0001-01-01T00:00:00.000000005Z"}],
        })
    };
    assert_eq!(events, [with(&trace(7).join("\n")), with("bytes:6f7468657220ff")]);
}

/// Records that JSON cannot hold travel apart from the rest of their batch.
fn order(host: Host) {
    let text = |n: i32| [format!("line {n} ").as_bytes(), if n % 3 == 0 { b"\xff" } else { b"x" }].concat();
    let events = host.run("", (0..250).map(|n| line("a.log", text(n), n)));
    let want = |n: i32| {
        let hex = || format!("bytes:{}", text(n).iter().map(|byte| format!("{byte:02x}")).collect::<String>());
        let message = String::from_utf8(text(n)).unwrap_or_else(|_| hex());
        json!({"message": message, "file": "a.log", "timestamp": format!("timestamp:2026-05-11T05:41:00.{n:09}Z")})
    };
    assert_eq!(events, (0..250).map(want).collect::<Vec<_>>());
}

fn without_timestamp(host: Host) {
    let times = ["nil", "12", "'noon'", "{year=1969,month=12,day=31,hour=23,min=59,sec=59,nanosec=1}"];
    let event = |time| format!("{{log={{message={},timestamp={time}}}}}", quoted(klog('I', "hello")));
    let events = host.run("", times.map(event));
    events.iter().for_each(|event| has(event, json!({"message": "hello"})));
    let got: Vec<_> = events.iter().map(|event| event.get("timestamp").cloned()).collect();
    let early = json!("timestamp:1969-12-31T23:59:59.000000001Z");
    assert_eq!(got, [None, Some(json!(12)), Some(json!("noon")), Some(early)]);
}

fn passing(host: Host) {
    let (text, metric) = (klog('E', "mine"), "{metric={name='hits',kind='absolute',counter={value=2.0}}}");
    let enriched = format!("{{log={{message={},klog='theirs'}}}}", quoted(&text));
    let events = host.run("", [metric, "{log={message=5}}", "{log={}}", &enriched, &line("a.log", "GET / 200", 0)]);
    assert_eq!(events[0]["name"], "hits");
    assert!(host == Host::Lua || events[0]["counter"]["value"] == 2.0, "{events:?}");
    let other = json!({"message": "GET / 200", "file": "a.log", "timestamp": READ});
    assert_eq!(events[1..], [json!({"message": 5}), json!({}), json!({"message": text, "klog": "theirs"}), other]);
}

/// Vector takes a Lua table with these keys for a timestamp, and drops the event if one is no number.
fn date_pairs(host: Host) {
    let events = host.run("", lines([klog('I', r#""Due" year="soon" month=1 day=1 hour=1 min=1 sec=1"#)]));
    all_have(&events, json!([{"kv.year": "soon", "kv.sec": "1"}]));
}

fn options(host: Host) {
    let options =
        r#"key="$a['b']",target_key='k',keep_original=false,set_timestamp=true,timezone='+02:00',max_streams=1e3"#;
    let event = line("a.log", klog('W', "hello"), 0).replacen("message=", "a={c=1,b=", 1).replace(",file", "},file");
    let mut events = host.run(options, [event]);
    assert_eq!(events[0]["k"].take()["message"], "hello");
    let time = "timestamp:2026-05-11T03:40:09.000001000Z";
    assert_eq!(events, [json!({"a": {"c": 1}, "file": "a.log", "k": null, "timestamp": time})]);

    let storm = [vec![klog('E', "etcdserver: request timed out"); 250], vec![klog('I', "over")]].concat();
    let events = host.run("collapse_after=1", lines(storm));
    assert_eq!(events.len(), 3);
    assert!(events.iter().any(|event| event["klog"]["repeats"] == 249), "{events:?}");
}

fn bad_options(host: Host) {
    for (options, cause) in [
        ("{hold='tight'}", r#"klog: bad value "tight" for hold: expected open, all or none"#),
        ("{holt='all'}", r#"klog: unknown option "holt": the options are key, "#),
        ("{formats={'klog'}}", "klog: bad value for formats: expected a string, a number or a boolean, not a table"),
        ("{rules_file='absent.json'}", "klog: rules_file "),
        ("{state_file='held'}", "klog: state_file is only for Fluent Bit"),
        ("'hold all'", "klog: the options must be a table, not a string"),
    ] {
        let printed = host.refusal(options);
        assert!(printed.contains(cause), "{options}: {printed}");
    }
}

#[cfg(feature = "fault-injection")]
fn panics(host: Host) {
    let texts = ["INJECT-PANIC:enrich", "INJECT-PANIC:merge", "after"].map(|message| klog('I', message));
    let mut running = host.start_with(test_plugin(), "{}");
    running.send(lines(&texts));
    let events = running.finish();
    assert_eq!(events.iter().map(|event| event["message"].as_str().unwrap()).collect::<Vec<_>>(), texts);
    all_have(&events, json!([null, null, {"message": "after"}]));
    assert!(running.process.stderr().contains("injected fault"), "{}", running.process.stderr());
}

fn odd_events() {
    let odd = ["print", "0/0", "{[true]=1}", "(function() local t = {} t.t = t return t end)()"];
    let odd = odd.map(|value| format!("{{log={{name='odd',message={},x={value}}}}}", quoted(klog('I', "a"))));
    let bare = format!("{{log={}}}", quoted(klog('I', "bare")));
    let events = Host::Lua.run("redact='off'", lines(["first"]).into_iter().chain(odd).chain([bare]));
    assert_eq!(events[0]["message"], "first");
    assert_eq!(events[1..5], vec![json!({"name": "odd"}); 4]);
    all_have(&events[5..], json!([{"message": "bare"}]));
}

fn odd_events_withheld() {
    let note = "(withheld, because its secrets could not be removed)";
    let odd = format!("{{log={{message={},x=print}}}}", quoted(klog('I', "password=hunter2")));
    let events = Host::Lua.run("", ["{log={[true]='hunter2'}}".into(), odd]);
    assert_eq!(events[1]["message"], klog('I', "password=REDACTED"));
    assert_eq!([&events[0]["message"], &events[1]["x"]], [note, note]);
}

fn planted_secrets(host: Host) {
    let cases = secrets::planted();
    let texts = cases.iter().flat_map(|case| [vec![klog('I', "next")], case.lines.clone()].concat());
    let events = host.run("envelope='auto'", lines(texts));
    assert_eq!(secrets::leak(json!(events).to_string().as_bytes()), None);
    let text = Vec::from_iter(events.iter().map(|event| event["message"].as_str().unwrap())).join("\n");
    for case in &cases {
        case.kept.iter().for_each(|words| assert!(text.contains(words), "{}: {words} is gone", case.name));
    }
}

fn failing_emit() {
    let script = "local hooks = require('klog').new()
        hooks.process({log = {message = 'one'}})
        assert(not pcall(hooks.tick, error))
        hooks.process({log = {message = 'two'}})
        hooks.shutdown(function(event) print(event.log._klog_records) end)";
    assert_eq!(output(lua(&folder_with(&plugin())).args(["-e", script])), "{\"1000000000\":{\"message\":\"two\"}}\n");
}

/// Otherwise a host without Lua could not load it, and Fluent Bit would bind it to LuaJIT.
fn no_linked_lua() {
    for library in [&plugin(), test_plugin()] {
        let symbols = output(Command::new("nm").arg("--dynamic").arg(library));
        let of_lua: Vec<_> = symbols.split_whitespace().filter(|word| word.starts_with("lua")).collect();
        assert_eq!(of_lua, ["luaopen_klog"]);
    }
}
