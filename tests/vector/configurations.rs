//! The shipped configurations, in a real Vector. The stores are stand-ins on loopback.

use crate::cases::{Cases, all_fixtures, of_command, same_as_command};
use crate::host::{folder_with, line, lua, vector};
use crate::support::fluent_bit::{plugin, printed};
use crate::support::http::{Mock, Received};
use crate::support::process::{Process, free_port, output, poll};
use crate::support::*;
use serde_json::{Value, json};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

pub const ALL: Cases<fn()> = &[
    ("demo_prints_the_commands_fields_and_exits", demo),
    ("a_node_ships_fluent_bits_documents_to_elasticsearch", elasticsearch),
    ("a_node_ships_fluent_bits_streams_to_loki", loki),
    ("loki_gets_what_it_refused_with_401", loki_refusal),
    ("a_rotation_while_stopped_loses_and_doubles_nothing", rotation),
    ("events_of_kubernetes_logs_become_fluent_bits_documents", kubernetes),
    ("every_configuration_validates_with_only_its_required_variables", validation),
    ("no_part_of_a_long_audit_event_shows_its_body", long_audit_event),
    ("exec_has_the_zone_and_stops_with_all_delivered", exec),
];

/// When the node's lines were written.
const WRITTEN: &str = "2026-05-11T05:40:09.000000500Z";
const AUDIT: &str = r#"{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Request","auditID":"a1","stage":"ResponseComplete","requestURI":"/api/v1/namespaces/n/secrets","verb":"create","user":{"username":"u"},"requestObject":{"data":"hidden"},"requestReceivedTimestamp":"2026-05-11T05:40:09.000000Z","stageTimestamp":"2026-05-11T05:40:09.000000Z"}"#;

const CONSOLE: &str = "sinks:\n  out: {type: console, inputs: [klog_documents], encoding: {codec: json}}\n";

fn shipped(name: &str) -> std::path::PathBuf {
    project(&format!("plugin-conf/vector/{name}.yaml"))
}

/// The other cases run the demonstration's copy.
pub fn demo_is_like_klog_yaml() {
    let demo = read(shipped("demo"));
    let transforms = &demo[demo.find("    hooks:").unwrap()..demo.find("  # Vector exits").unwrap()];
    assert!(transforms.contains("_klog_inexact") && read(shipped("klog")).contains(transforms));
}

pub fn sources_are_fluent_bits() {
    let words = |yaml: String, mark: &str| {
        let words = yaml.split([' ', '\n', ',', '"', '=']).filter(|word| word.contains(mark));
        words.map(String::from).collect::<Vec<_>>()
    };
    for (ours, theirs, mark) in [("containers", "containers", "}/*_"), ("journald", "journal", ".service")] {
        let want = words(read(format!("plugin-conf/common/{theirs}.yaml")), mark);
        assert!(want.len() > 3, "{want:?}");
        assert_eq!(words(read(shipped(ours)), mark), want);
    }
}

/// Takes out what depends on the reader. The demonstration has the year from the clock, and the command from the
/// file. A line that passes through keeps its carriage return, which only the command takes for a part of its end.
fn levelled(mut records: Vec<Value>) -> Vec<Value> {
    for record in &mut records {
        if let Some(time) = record.pointer_mut("/klog/time") {
            *time = time.as_str().unwrap()[4..].into();
        } else if let Some(text) = record.get_mut("message") {
            *text = text.as_str().unwrap().trim_end_matches('\r').into();
        }
    }
    records
}

fn demo() {
    let folder = folder_with(&plugin());
    let long = folder.path().join("long.log");
    std::fs::write(&long, klog('I', &"long ".repeat(100_000))).unwrap();
    for path in all_fixtures().into_iter().chain([project("plugin-conf/sample.log"), long]) {
        let stdout = output(vector(&folder).arg("-c").arg(shipped("demo")).stdin(std::fs::File::open(&path).unwrap()));
        same_as_command(&path.to_string_lossy(), &levelled(json_lines(&stdout)), &levelled(of_command(&path)));
    }
}

/// Runs a container, a unit, a file and an audit log into a stand-in, until it has had `count` records.
fn ship(store: &str, reply: &'static str, records: fn(&Received) -> Vec<Value>, count: usize) -> Vec<Value> {
    let (folder, mock) = (folder_with(&plugin()), Mock::start(0, reply));
    let write = |name: &str, wrap: &dyn Fn(&String) -> String| {
        std::fs::write(folder.path().join(name), trace(7).iter().map(wrap).collect::<String>()).unwrap();
    };
    let container = format!("kube-apiserver-cp-1_kube-system_kube-apiserver-{:064}.log", 1);
    write(&container, &|line| format!("{WRITTEN} stderr F {line}\n"));
    write("kubelet.log", &|line| format!("{line}\n"));
    write("export", &|line| {
        let time = format!("__REALTIME_TIMESTAMP=1778470809000001\n__MONOTONIC_TIMESTAMP=1\n_BOOT_ID={:032}", 1);
        format!("{time}\n_SYSTEMD_UNIT=k3s.service\n_PID=7\n_HOSTNAME=cp-1\nMESSAGE={line}\n\n")
    });
    std::fs::write(folder.path().join("audit.log"), format!("{AUDIT}\n")).unwrap();
    let mut writer = Command::new("/lib/systemd/systemd-journal-remote");
    output(writer.args(["--output=system.journal", "export"]).current_dir(folder.path()));

    let mut command = vector(&folder);
    for name in ["klog", "containers", "journald", "files"] {
        command.arg("-c").arg(shipped(name));
    }
    command.arg("-c").arg(shipped(store)).env("KLOG_CLUSTER", "prod-eu");
    let paths = [("KLOG_STATE", ""), ("KLOG_CONTAINERS", ""), ("KLOG_AUDIT", "audit.log")];
    let more = [("KLOG_FILES", "kubelet.log"), ("LUA_CPATH", "target/release/?.so")];
    command.envs(paths.into_iter().chain(more).map(|(name, path)| (name, folder.path().join(path))));
    command.env("STORE_URL", format!("http://127.0.0.1:{}", mock.port));
    command.envs([("KLOG_JOURNALCTL", "--directory=."), ("KLOG_TIMEZONE", "+02:00")]);
    command.envs([("NODE_NAME", "cp-1"), ("STORE_USER", "7"), ("STORE_PASSWORD", "a\"b: #'\\")]);
    let mut process = Process::start(command.arg("--dangerously-allow-env-var-interpolation"), folder);
    let all = || mock.received().iter().flat_map(records).collect::<Vec<_>>();
    process.wait_for("delivery", |_| (all().len() >= count).then_some(()));
    process.terminate();
    assert!(!process.stderr().contains("ERROR"), "{}", process.stderr());
    for request in mock.received() {
        assert_eq!(request.authorization.as_deref(), Some("Basic NzphImI6ICMnXA=="));
    }
    all()
}

/// Checks the node's four documents, which have no time.
fn check_documents(mut documents: Vec<Value>) {
    documents.sort_by_key(|document| json!(["component", "kind"].map(|name| field(document, name))).to_string());
    // The node is two hours east of UTC, and its containers are not.
    let of_trace = |component: &str, hour: u8| {
        let time = format!("2026-05-11T0{hour}:40:09.000001Z");
        json!({"component": component, "latency_ms": 600.5, "incomplete": null, "time": time})
    };
    let audit = json!({"component": "kube-apiserver", "format": "audit", "user": "u", "redacted": true});
    all_have(&documents, json!([of_trace("k3s", 3), audit, of_trace("kube-apiserver", 5), of_trace("kubelet", 3)]));
    for document in &mut documents {
        has(document, json!({"cluster": "prod-eu", "node": "cp-1"}));
        document.as_object_mut().unwrap().remove("klog");
    }
    let text = trace(7).join("\n");
    let want = [
        json!({"MESSAGE": text, "_SYSTEMD_UNIT": "k3s.service", "_PID": "7", "_HOSTNAME": "cp-1"}),
        json!({"log": AUDIT.replace(r#"{"data":"hidden"}"#, r#"{"REDACTED":true}"#)}),
        json!({"log": text}),
        json!({"log": text}),
    ];
    assert_eq!(documents, want);
}

fn elasticsearch() {
    let records = |request: &Received| json_lines(&request.body).chunks(2).map(Value::from).collect();
    let mut pairs = ship("elasticsearch", r#"{"errors":false,"items":[]}"#, records, 4);
    for pair in &mut pairs {
        let time = pair[1].as_object_mut().unwrap().remove("@timestamp").unwrap();
        let (time, action) = (time.as_str().unwrap(), &pair[0]["index"]);
        assert_eq!(action["_index"], format!("klog-{}", time[..10].replace('-', ".")));
        assert!(action["_id"].is_string() && action["_type"].is_null(), "{action}");
        assert_eq!(time[..19], field(&pair[1], "time").as_str().unwrap()[..19]);
    }
    check_documents(pairs.iter().map(|pair| pair[1].clone()).collect());
}

fn loki() {
    let records = |request: &Received| {
        let body: Value = serde_json::from_str(&request.body).unwrap_or_default();
        let streams = body["streams"].as_array().into_iter().flatten();
        let of_stream = |stream: &Value| {
            Vec::from_iter(stream["values"].as_array().unwrap().iter().map(|value| json!([stream["stream"], value])))
        };
        streams.flat_map(of_stream).collect()
    };
    let mut entries = ship("loki", "", records, 4);
    entries.sort_by_key(|entry| entry[0]["component"].to_string());
    let documents: Vec<Value> =
        entries.iter().map(|entry| serde_json::from_str(entry[1][1].as_str().unwrap()).unwrap()).collect();
    for (index, component) in ["audit", "k3s.service", "kube-apiserver", "kubelet"].into_iter().enumerate() {
        let hour = &field(&documents[index], "time").as_str().unwrap()[..13];
        let labels = json!({"job": "klog", "cluster": "prod-eu", "node": "cp-1", "component": component, "hour": hour});
        assert_eq!(entries[index][0], labels);
        assert_eq!(entries[index][1][2]["level"], documents[index]["klog"]["severity"]);
    }
    assert_eq!(entries[2][1][0], "1778478009000000500");
    check_documents(documents);
}

/// The source needs a cluster, so its events come from standard input.
fn kubernetes() {
    let (folder, yaml) = (folder_with(&plugin()), read(shipped("kubernetes")));
    let source = "sources:\n  lines: {type: stdin, decoding: {codec: json}}\ntransforms:\n  klog_pods:\n    type: remap\n    \
                  inputs: [lines]\n    source: .timestamp = parse_timestamp!(.timestamp, \"%+\")\n";
    let stand_in = [source, yaml.split_once("transforms:\n").unwrap().1, CONSOLE].concat();
    std::fs::write(folder.path().join("stand-in.yaml"), stand_in).unwrap();

    let kubernetes = json!({
        "pod_name": "kube-apiserver-cp-1", "pod_namespace": "kube-system", "container_name": "kube-apiserver",
        "container_id": format!("containerd://{:064}", 1), "pod_labels": {"tier": "control-plane"},
    });
    let event = |line| json!({"message": line, "timestamp": WRITTEN, "stream": "stderr", "file": "/var/log/pods/kube-system_kube-apiserver-cp-1_0a/kube-apiserver/0.log", "kubernetes": kubernetes});
    std::fs::write(folder.path().join("events"), trace(7).map(|line| format!("{}\n", event(line))).concat()).unwrap();
    let events = std::fs::File::open(folder.path().join("events")).unwrap();
    let mut documents =
        json_lines(&output(on_node(&folder).args(["-c", "stand-in.yaml", "-c"]).arg(shipped("klog")).stdin(events)));
    all_have(&documents, json!([{"latency_ms": 600.5, "incomplete": null, "component": "kube-apiserver"}]));
    documents[0].as_object_mut().unwrap().remove("klog");
    let text = trace(7).join("\n");
    assert_eq!(documents, [json!({"log": text, "timestamp": WRITTEN})]);
}

fn loki_refusal() {
    let (folder, server) = (folder_with(&plugin()), tiny_http::Server::http("127.0.0.1:0").unwrap());
    std::fs::write(folder.path().join("audit.log"), format!("{AUDIT}\n")).unwrap();
    let mut command = on_node(&folder);
    command
        .env("KLOG_AUDIT", folder.path().join("audit.log"))
        .env("STORE_URL", format!("http://{}", server.server_addr()));
    ["klog", "files", "loki"].iter().for_each(|name| _ = command.arg("-c").arg(shipped(name)));
    let mut process = Process::start(&mut command, folder);
    for status in [401, 404, 204] {
        let mut request = process.wait_for("a request", |_| server.try_recv().unwrap());
        assert!(std::io::read_to_string(request.as_reader()).unwrap().contains("auditID"));
        request.respond(tiny_http::Response::empty(status)).unwrap();
    }
    process.terminate();
}

fn rotation() {
    let node = tempfile::tempdir().unwrap();
    let log = node.path().join("pods/kube-system_etcd-cp-1_0a/etcd/0.log");
    let link = node.path().join(format!("containers/etcd-cp-1_kube-system_etcd-{:064}.log", 1));
    [&log, &link].iter().for_each(|path| std::fs::create_dir_all(path.parent().unwrap()).unwrap());
    std::os::unix::fs::symlink(&log, link).unwrap();
    let write = |message: &str| {
        let mut file = std::fs::File::options().create(true).append(true).open(&log).unwrap();
        writeln!(file, "{WRITTEN} stderr F {}", klog('I', message)).unwrap();
    };
    let messages = |count: usize| {
        let folder = folder_with(&plugin());
        std::fs::write(folder.path().join("out.yaml"), CONSOLE).unwrap();
        let mut command = on_node(&folder);
        command.env("KLOG_STATE", node.path()).env("KLOG_CONTAINERS", node.path().join("containers"));
        command.arg("-c").arg(shipped("klog")).arg("-c").arg(shipped("containers")).args(["-c", "out.yaml"]);
        let mut process = Process::start(&mut command, folder);
        process.wait_for("the records", |process| printed(&process.stdout()).nth(count - 1));
        process.terminate();
        let mut messages = Vec::from_iter(printed(&process.stdout()).map(|record| field(&record, "message").clone()));
        messages.sort_by_key(Value::to_string);
        messages
    };
    write("read");
    assert_eq!(messages(1), ["read"]);
    write("rotated");
    std::fs::rename(&log, log.with_extension("log.20260511-054009")).unwrap();
    write("new");
    assert_eq!(messages(2), ["new", "rotated"]);
}

/// Runs the Lua of `klog.yaml` without Vector.
pub fn lua_of_klog_yaml() {
    let yaml: Value = serde_yaml_ng::from_str(&read(shipped("klog"))).unwrap();
    let mut source = yaml["transforms"]["klog_lua"]["source"].as_str().unwrap().to_owned();
    let variables = [
        ("KLOG_CLUSTER:-", "prod-eu"),
        ("NODE_NAME:-", "cp-1"),
        ("KLOG_COLLAPSE_ROUTINE:-", ""),
        ("KLOG_TIMEZONE:-local", "UTC"),
    ];
    variables.iter().for_each(|(name, value)| source = source.replace(&format!("${{{name}}}"), value));
    let event = |file: &str, text: &str, origin: &str| {
        let event = line(file, text, 0).replacen("message=", &format!("origin={origin},log="), 1);
        format!("klog.process({event}, emit)\n")
    };
    let script = [
        source,
        "local function emit(event) print(event.log._klog_records) end\n".into(),
        event("/var/log/pods/kube-system_etcd-cp-1_0a/etcd/0.log", &klog('I', "again"), "nil").repeat(30),
        event("/var/log/kubelet.log", &klog('I', "file"), "'files'"),
        event("/var/log/kubernetes/audit.log", AUDIT, "'audit'"),
        "klog.shutdown(emit)".into(),
    ];
    let batches = json_lines(&output(lua(&folder_with(&plugin())).args(["-e", &script.concat()])));
    let records = Vec::from_iter(batches.iter().flat_map(|batch| batch.as_object().unwrap().values().cloned()));
    records.iter().for_each(|record| has(record, json!({"cluster": "prod-eu", "node": "cp-1"})));
    // The last line is still held at the shutdown, and so leaves by itself.
    let rest = json!([
        {"component": "etcd", "repeats": null},
        {"component": "etcd", "repeats": 9},
        {"component": "kubelet"},
        {"component": "kube-apiserver", "redacted": true},
    ]);
    all_have(&records[20..], rest);
}

/// A Vector with the variables that `klog.yaml` requires.
fn on_node(folder: &tempfile::TempDir) -> Command {
    let mut command = vector(folder);
    command.env("KLOG_STATE", folder.path()).env("LUA_CPATH", "target/release/?.so").env("NODE_NAME", "cp-1");
    command.env("VECTOR_DANGEROUSLY_ALLOW_ENV_VAR_INTERPOLATION", "true");
    command
}

fn validation() {
    let (folder, mock) = (folder_with(&plugin()), Mock::start(0, "{}"));
    let validate = |names: &[&str], options: &[&str]| {
        let mut command = on_node(&folder);
        command.env("KLOG_CONTAINERS", folder.path()).env("STORE_URL", format!("http://127.0.0.1:{}", mock.port));
        command.env("KLOG_LISTEN", "127.0.0.1").env("KLOG_PORT", free_port().to_string());
        command.arg("validate").args(options);
        let done = command.args(names.iter().map(|name| shipped(name))).output().unwrap();
        assert!(done.status.success(), "{names:?}: {}", String::from_utf8_lossy(&done.stdout));
    };
    validate(&["klog", "containers", "journald", "files", "elasticsearch", "loki", "metrics"], &[]);
    validate(&["demo"], &[]);
    // One needs a cluster, and the other Vector's default data_dir.
    validate(&["klog", "kubernetes", "loki"], &["--no-environment"]);
    validate(&["vector"], &["--no-environment"]);
}

fn long_audit_event() {
    let folder = folder_with(&plugin());
    std::fs::write(folder.path().join("audit.log"), AUDIT.replace("hidden", &"hidden".repeat(50_000)) + "\n").unwrap();
    std::fs::write(folder.path().join("out.yaml"), CONSOLE).unwrap();
    let mut command = on_node(&folder);
    command.env("KLOG_AUDIT", folder.path().join("audit.log"));
    command.arg("-c").arg(shipped("klog")).arg("-c").arg(shipped("files")).args(["-c", "out.yaml"]);
    let mut process = Process::start(&mut command, folder);
    process.wait_for("the first part", |process| printed(&process.stdout()).next());
    process.terminate();
    let parts: Vec<_> = printed(&process.stdout()).collect();
    has(&parts[0], json!({"format": "audit", "user": "u"}));
    assert!(!json!(parts).to_string().contains("hidden"), "{parts:?}");
}

fn exec() {
    let folder = tempfile::tempdir().unwrap();
    // A journal on a node that is two hours east of UTC, whose last entry stays open.
    let lines =
        [klog('I', "first"), trace(7)[0].clone()].map(|line| format!("2026-05-11T05:40:09+0200 n k3s[1]: {line}\n"));
    let journalctl = folder.path().join("journalctl");
    std::fs::write(folder.path().join("journal"), lines.concat()).unwrap();
    let mut script = std::fs::File::create(&journalctl).unwrap();
    script.write_all(b"#!/bin/sh\necho $$ >pid\nexec tail -f journal\n").unwrap();
    script.set_permissions(std::fs::Permissions::from_mode(0o755)).unwrap();
    drop(script);
    let programs = Path::new(env!("CARGO_BIN_EXE_klog-filter")).parent().unwrap();
    let path = format!("{}:{}:{}", folder.path().display(), programs.display(), std::env::var("PATH").unwrap());
    let mut process = Process::start(vector(&folder).env("PATH", path).arg("-c").arg(shipped("vector")), folder);
    process.wait_for("the first record", |process| printed(&process.stdout()).next());
    process.terminate();
    let records: Vec<_> = printed(&process.stdout()).collect();
    all_have(&records, json!([{"message": "first"}, {"trace.id": "7", "incomplete": true}]));
    assert_eq!(records[0]["timestamp"], "2026-05-11T03:40:09.000001Z");
    let follower = format!("/proc/{}/cwd", read(process.path("pid")).trim());
    assert!(poll(|| (!Path::new(&follower).exists()).then_some(())).is_some(), "journalctl outlived Vector");
}
