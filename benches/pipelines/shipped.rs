//! The shipped configurations, from a node's files to a stand-in for the store.

use crate::common::{self, Runs};
use crate::setup::{Bench, Build, timed_cri_lines, write_lines};
use crate::store::{END, Received, Store};
use rustix::process::{Pid, Signal, kill_process};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

/// A live log gets this many lines, one in each write.
const LIVE_LINES: usize = 5000;
const LIVE_PAUSE: Duration = Duration::from_micros(500);
/// A bound on waiting, so that a failure is not a hang.
const PATIENCE: Duration = Duration::from_secs(900);

pub fn opensearch(bench: &Bench) {
    compare(bench, "opensearch", &Input::backlog(bench));
}

pub fn loki(bench: &Bench) {
    compare(bench, "loki", &Input::backlog(bench));
}

pub fn opentelemetry(bench: &Bench) {
    compare(bench, "opentelemetry", &Input::backlog(bench));
}

pub fn audit(bench: &Bench) {
    let text = common::text("audit");
    let lines = text.lines().count() * bench.bytes.div_ceil(text.len());
    let input = Input::new(bench, "the audit log", "audit.log", lines);
    let numbered =
        |(n, line): (usize, &str)| line.replacen(r#""auditID":""#, &format!(r#""auditID":"{n:x}"#), 1) + "\n";
    write_lines(&input.path, text.lines().cycle().take(lines).enumerate().map(numbered).chain([format!("{END}\n")]));
    compare(bench, "opensearch", &input);
}

pub fn live(bench: &Bench) {
    let mut input = Input::new(bench, "a live log, one line a write", &container_log(), LIVE_LINES);
    input.live_lines = timed_cri_lines(&common::log()).take(LIVE_LINES).chain(last_lines()).collect();
    compare(bench, "opensearch", &input);
}

fn container_log() -> String {
    format!("containers/kube-apiserver-cp-1_kube-system_kube-apiserver-{}.log", "a".repeat(64))
}

/// More than one, because the stock filters hold the last.
fn last_lines() -> impl Iterator<Item = String> {
    (0..2).map(|n| format!("2027-01-25T09:06:47.000000000Z stderr F I0125 09:06:47.000000       1 a.go:{n}] {END}\n"))
}

struct Input {
    title: &'static str,
    /// It has `containers/` and `journal/`.
    node: tempfile::TempDir,
    path: PathBuf,
    lines: usize,
    /// What is written while the host runs. Empty for a backlog.
    live_lines: Vec<String>,
}

impl Input {
    fn new(bench: &Bench, title: &'static str, file: &str, lines: usize) -> Self {
        let node = tempfile::tempdir_in(&bench.folder).unwrap();
        ["containers", "journal"].iter().for_each(|name| std::fs::create_dir(node.path().join(name)).unwrap());
        Self { title, path: node.path().join(file), node, lines, live_lines: Vec::new() }
    }

    fn backlog(bench: &Bench) -> Self {
        let text = common::log();
        let lines = text.lines().count() * bench.bytes.div_ceil(text.len());
        let input = Self::new(bench, "a container's backlog", &container_log(), lines);
        write_lines(&input.path, timed_cri_lines(&text).take(lines).chain(last_lines()));
        input
    }

    fn write_live_lines(&self, state: &Path) {
        wait_until("the start", || state.join("containers.db").exists());
        std::thread::sleep(Duration::from_millis(500));
        let mut file = std::fs::File::options().append(true).open(&self.path).unwrap();
        for line in &self.live_lines {
            file.write_all(line.as_bytes()).unwrap();
            std::thread::sleep(LIVE_PAUSE);
        }
    }
}

struct Pipeline<'a> {
    name: &'static str,
    configuration: PathBuf,
    plugin: Option<&'a Path>,
}

fn compare(bench: &Bench, store: &str, input: &Input) {
    let builds: [(_, Option<&Build>); 2] = [("ours", Some(&bench.ours)), ("other build", bench.other.as_ref())];
    let mut pipelines = Vec::new();
    for (name, build) in builds.into_iter().filter_map(|(name, build)| Some((name, build?))) {
        let configuration = build.configurations.join(store).join("fluent-bit.yaml");
        pipelines.push(Pipeline { name, configuration, plugin: Some(&build.plugin) });
    }
    if store == "opensearch" && input.path.ends_with(container_log()) {
        pipelines.push(Pipeline { name: "stock filters", configuration: "shipped-stock.yaml".into(), plugin: None });
    }
    let untimed = |pipeline| run(bench, pipeline, input, &mut Runs::default(), true);
    let received: Vec<_> = pipelines.iter().map(untimed).collect();
    let mut runs = vec![Runs::default(); pipelines.len()];
    for index in bench.turns(pipelines.len()) {
        let again = run(bench, &pipelines[index], input, &mut runs[index], false);
        // Timers decide when incidents are revised, and where a live log's entries are cut.
        let is_alike = again.bytes.abs_diff(received[index].bytes) < again.bytes / 10;
        assert!(
            is_alike,
            "{} sent {} bytes, and before that {}",
            pipelines[index].name, again.bytes, received[index].bytes
        );
    }

    let megabytes = |bytes: usize| bytes as f64 / 1e6;
    let read = megabytes(std::fs::metadata(&input.path).unwrap().len() as usize);
    println!("\n{} to {store}: {} lines, {read:.1} MB", input.title, input.lines);
    println!(
        "  {:<16}{}{:>10}{:>10}{:>10}{:>11}",
        "pipeline",
        Runs::headings(),
        "µs a line",
        "records",
        "sent MB",
        "stored MB"
    );
    for ((pipeline, theirs), received) in pipelines.iter().zip(&runs).zip(received) {
        let micros = theirs.median_cpu() * 1e6 / input.lines as f64;
        let records = if received.documents > 0 { received.documents.to_string() } else { "-".into() };
        let [sent, stored] = [received.bytes, received.stored_bytes].map(megabytes);
        println!(
            "  {:<16}{}{micros:>10.2}{records:>10}{sent:>10.1}{stored:>11.1}",
            pipeline.name,
            theirs.columns(&runs[0])
        );
    }
}

/// Runs until the store has the input's end and the host's buffer is empty.
fn run(bench: &Bench, pipeline: &Pipeline, input: &Input, runs: &mut Runs, compresses: bool) -> Received {
    let store = Store::start(compresses);
    let state = tempfile::tempdir_in(&bench.folder).unwrap();
    let is_live = !input.live_lines.is_empty();
    if is_live {
        std::fs::write(&input.path, "").unwrap();
    }
    let host = start(bench, pipeline, input.node.path(), state.path(), store.port);
    if is_live {
        input.write_live_lines(state.path());
    }
    wait_until("delivery", || store.received().has_end && !has_chunks(&state.path().join("buffer")));
    kill_process(Pid::from_child(&host), Signal::TERM).unwrap();
    runs.add(pipeline.name, host);
    store.received()
}

fn start(bench: &Bench, pipeline: &Pipeline, node: &Path, state: &Path, port: u16) -> Child {
    let own_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut command = bench.host();
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    let paths = [("KLOG_CONTAINERS", "containers"), ("KLOG_JOURNAL", "journal"), ("KLOG_AUDIT", "audit.log")];
    command.envs(paths.map(|(name, path)| (name, node.join(path)))).env("KLOG_STATE", state);
    command.envs([("KLOG_LISTEN", "127.0.0.1"), ("STORE_HOST", "127.0.0.1"), ("STORE_TLS", "off")]);
    command.envs([("KLOG_CLUSTER", "prod-eu"), ("NODE_NAME", "cp-1")]);
    command.envs([("KLOG_PORT", own_port.to_string()), ("STORE_PORT", port.to_string())]);
    if let Some(plugin) = pipeline.plugin {
        command.arg("-e").arg(plugin);
    }
    command.arg("-c").arg(&pipeline.configuration).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

fn has_chunks(buffer: &Path) -> bool {
    let has_files = |input: std::fs::DirEntry| std::fs::read_dir(input.path()).is_ok_and(|files| files.count() > 0);
    std::fs::read_dir(buffer).unwrap().flatten().any(has_files)
}

fn wait_until(what: &str, is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < PATIENCE, "{what} did not happen");
        std::thread::sleep(Duration::from_millis(20));
    }
}
