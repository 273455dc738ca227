//! The filter alone, from an input to the `null` output.

use crate::common::{self, Runs, repeat_into};
use crate::setup::Bench;
use klog_filter::msgpack::Append;
use klog_filter::{Config, Engine, Source};
use rustix::process::{Pid, Signal, kill_process};
use std::io::Read;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::Duration;
use wait4::Wait4;

/// The first is the one that the others are measured against.
const LINE_LENGTHS: [usize; 7] = [2000, 200, 500, 2100, 8000, 32_000, 60_000];

pub fn fields(bench: &Bench) {
    let text = common::log();
    let plain = ["plain-fields", "plain-klog", "plain-klog text", "plain-klog other", "plain-floor", "plain-stock"];
    compare(bench, "plain file", &Input::new(bench, &text, &text, bench.bytes), &plain);
    let cri = ["cri-fields", "cri-klog", "cri-klog text", "cri-klog other", "cri-floor", "cri-stock"];
    compare(bench, "CRI file", &Input::new(bench, &common::cri(&text), &text, bench.bytes), &cri);
}

pub fn json(bench: &Bench) {
    for workload in ["JSON", "etcd", "audit"] {
        let text = common::text(workload);
        let pipelines = ["json-klog text", "json-klog text other", "json-floor"];
        compare(bench, workload, &Input::new(bench, &text, &text, bench.bytes), &pipelines);
    }
}

pub fn text(bench: &Bench) {
    for workload in ["traces", "structured errors", "not klog"] {
        let text = common::text(workload);
        let pipelines = ["plain-klog", "plain-klog other", "plain-floor", "plain-modify"];
        compare(bench, workload, &Input::new(bench, &text, &text, bench.bytes), &pipelines);
    }
}

/// The forward input calls the filters once for each message.
pub fn calls(bench: &Bench) {
    let text = common::log();
    let input = Input::new(bench, &text, &text, bench.bytes / 4);
    let message = |line: &str| {
        let mut message = b"\x93\xa4klog\xce\x6b\x2e\x36\x27\x81\xa3log".to_vec();
        message.put_str(line.as_bytes());
        message
    };
    repeat_into(&input.path, &text.lines().flat_map(message).collect::<Vec<_>>(), input.repeats);
    compare(bench, "one record a call", &input, &["live-klog", "live-klog other", "live-floor", "live-modify"]);
}

/// Inputs of the same size, so the ratio of their CPU times is that of a byte's cost.
pub fn lengths(bench: &Bench) {
    let input = |length: usize| {
        let start = r#"E0511 05:40:09.000001       1 status.go:71] "Unhandled Error" logger="UnhandledError" err=""#;
        let words =
            "failed to list *v1.Pod: the server is currently unable to handle the request; ".repeat(length / 70);
        let line = format!("{start}{}\"\n", &words[..length - start.len() - 2]);
        Input::new(bench, &line, &line, bench.bytes)
    };
    let inputs = LINE_LENGTHS.map(input);
    for pipeline in available(bench, &["plain-klog text", "plain-klog text other"]) {
        inputs.iter().for_each(|input| _ = count(bench, pipeline, input));
        let mut runs = vec![Runs::default(); inputs.len()];
        for index in bench.turns(inputs.len()) {
            runs[index].add(pipeline, start(bench, pipeline, &inputs[index], "null", "4G"));
        }
        println!(
            "\nline lengths, {pipeline}: {} MB each\n  {:<22}{}",
            bench.bytes / 1_000_000,
            "bytes",
            Runs::headings()
        );
        LINE_LENGTHS
            .iter()
            .zip(&runs)
            .for_each(|(length, theirs)| println!("  {length:<22}{}", theirs.columns(&runs[0])));
    }
}

/// A round of text, repeated in a file.
struct Input {
    path: tempfile::TempPath,
    repeats: usize,
    lines: u64,
    /// The records that the engine makes of it.
    records: u64,
}

impl Input {
    /// `bytes` counts the text without its wrapper.
    fn new(bench: &Bench, text: &str, unwrapped: &str, bytes: usize) -> Self {
        let path = tempfile::NamedTempFile::new_in(&bench.folder).unwrap().into_temp_path();
        let repeats = bytes.div_ceil(unwrapped.len());
        repeat_into(&path, text.as_bytes(), repeats);
        let mut engine = Engine::new(Config::from_pairs([("hold", "all")]).unwrap());
        for event in unwrapped.lines().map(common::event) {
            let _ = engine.process(Source { input: 0, tag: b"" }, &event, 0, &mut Vec::new());
        }
        engine.drain(0, |_, _| true);
        let records = engine.stats().entries().map(|(_, _, count)| count).sum::<u64>() + engine.stats().passed_through;
        Self { path, repeats, lines: (text.lines().count() * repeats) as u64, records: records * repeats as u64 }
    }
}

/// A pipeline is a file's name, and then `text` for `keep_original on`, or `other` for the other build.
fn available<'a>(bench: &Bench, pipelines: &[&'a str]) -> Vec<&'a str> {
    pipelines.iter().copied().filter(|pipeline| bench.other.is_some() || !pipeline.ends_with("other")).collect()
}

fn compare(bench: &Bench, title: &str, input: &Input, pipelines: &[&str]) {
    let pipelines = available(bench, pipelines);
    let counts: Vec<_> = pipelines.iter().map(|pipeline| count(bench, pipeline, input)).collect();
    let mut runs = vec![Runs::default(); pipelines.len()];
    for index in bench.turns(pipelines.len()) {
        runs[index].add(pipelines[index], start(bench, pipelines[index], input, "null", "4G"));
    }
    println!("\n{title}: {} lines, {} records when merged", input.lines, input.records);
    println!("  {:<22}{}{:>10}{:>16}", "pipeline", Runs::headings(), "records", "with 5M buffer");
    for ((pipeline, (records, bounded)), theirs) in pipelines.iter().zip(counts).zip(&runs) {
        println!("  {pipeline:<22}{}{records:>10}{bounded:>16.0}", theirs.columns(&runs[0]));
    }
}

/// Counts the records in a run of its own, and checks that the pipeline lost none. Also returns that run's peak
/// megabytes, with tail's buffer bounded: otherwise the faster a pipeline, the more waits for each flush.
fn count(bench: &Bench, pipeline: &str, input: &Input) -> (u64, f64) {
    let mut child = start(bench, pipeline, input, "counter", "5M");
    let output = std::io::read_to_string(child.stdout.take().unwrap()).unwrap();
    let memory = child.wait4().unwrap().rusage.maxrss as f64 / 1e6;
    // Each flush prints `time,count (total = …)`, or in Fluent Bit 5 a JSON object.
    let flushed = |line: &str| {
        let (_, count) = line.split_once("\"log_records\":").or(line.split_once(','))?;
        count.split([',', ' ']).next()?.parse::<u64>().ok()
    };
    let total = output.lines().filter_map(flushed).sum();
    let expected = match pipeline.split(['-', ' ']).nth(1) {
        // Where a call ends inside an entry that is not known to be unfinished, the rest is a record of its own.
        Some("klog") if pipeline.starts_with("live") => input.records..=input.lines,
        Some("klog" | "fields") => input.records..=input.records + input.records / 1000,
        // It never delivers the last entry that it held.
        Some("stock") => input.records * 9 / 10..=input.lines,
        _ => input.lines..=input.lines,
    };
    assert!(expected.contains(&total), "{pipeline} gave {total} records, not {expected:?}");
    (total, memory)
}

/// Returns the host when it has all its input and is on its way out.
fn start(bench: &Bench, pipeline: &str, input: &Input, output: &str, buffer: &str) -> Child {
    let socket: PathBuf = bench.folder.path().join("forward.sock");
    let (name, variant) = pipeline.split_once(' ').unwrap_or((pipeline, ""));
    let mut command = bench.host();
    if name.ends_with("klog") || name.ends_with("fields") {
        command
            .arg("-e")
            .arg(&bench.other.as_ref().filter(|_| variant.ends_with("other")).unwrap_or(&bench.ours).plugin);
    }
    command.args(["-q", "-c", &format!("{name}.yaml")]);
    command.env("KLOG_KEEP_ORIGINAL", if variant.starts_with("text") { "on" } else { "off" });
    command.env("KLOG_INPUT", &input.path).env("KLOG_OUTPUT", output);
    command.env("KLOG_SOCKET", &socket).env("KLOG_BUFFER", buffer);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    if name.starts_with("live") {
        let connect =
            |_| UnixStream::connect(&socket).inspect_err(|_| std::thread::sleep(Duration::from_millis(20))).ok();
        let mut stream = (0..500).find_map(connect).expect("the forward input listens");
        std::io::copy(&mut std::fs::File::open(&input.path).unwrap(), &mut stream).unwrap();
        stream.shutdown(std::net::Shutdown::Write).unwrap();
        let _closed = stream.read(&mut [0]);
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    }
    child
}
