//! Whole pipelines in a real Fluent Bit: CPU time and peak memory of the process, in interleaved runs.
//!
//! The only argument is a log to use in place of the workloads. `BENCH_MB` and `BENCH_ROUNDS` set the effort.

mod common;

use klog_filter::msgpack::Append;
use klog_filter::{Config, Engine, Source};
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs};
use wait4::Wait4;

struct Bench {
    host: String,
    plugin: String,
    directory: tempfile::TempDir,
    bytes: usize,
    rounds: usize,
}

/// A round of text, repeated in a file.
struct Input {
    path: PathBuf,
    lines: u64,
    /// The records that the engine makes of it.
    records: u64,
}

/// The CPU seconds and the peak megabytes of each round.
#[derive(Default)]
struct Runs {
    cpu: Vec<f64>,
    memory: Vec<f64>,
}

fn main() {
    if !env::args().any(|argument| argument == "--bench") {
        return;
    }
    let setting = |name, default| env::var(name).map_or(default, |value: String| value.parse().expect(name));
    let bench = Bench {
        host: env::var("FLUENT_BIT").unwrap_or("fluent-bit".into()).split(':').next().unwrap_or_default().into(),
        plugin: env::var("KLOG_PLUGIN").expect("KLOG_PLUGIN names the plugin: use `make bench`"),
        directory: tempfile::tempdir().unwrap(),
        bytes: setting("BENCH_MB", 200) * 1_000_000,
        rounds: setting("BENCH_ROUNDS", 5),
    };
    let Ok(version) = Command::new(&bench.host).arg("--version").output() else {
        eprintln!("No Fluent Bit is on PATH or in FLUENT_BIT, so the pipelines cannot be measured.");
        std::process::exit(1);
    };
    let version = String::from_utf8_lossy(&version.stdout);
    println!(
        "{}, {} interleaved rounds: median (least to most)",
        version.lines().next().unwrap_or_default(),
        bench.rounds
    );

    let log = env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let mixed = match &log {
        Some(log) => String::from_utf8_lossy(&fs::read(log).expect(log)).trim_end().to_owned() + "\n",
        None => common::text("mixed"),
    };
    let (plain, repeats) =
        (["plain-klog", "plain-floor", "plain-modify", "plain-stock"], bench.bytes.div_ceil(mixed.len()));
    bench.compare("plain file", &bench.input(&mixed, &mixed, repeats), &plain);
    bench.compare(
        "CRI file",
        &bench.input(&common::cri(&mixed), &mixed, repeats),
        &["cri-klog", "cri-floor", "cri-stock"],
    );
    for workload in common::WORKLOADS[1..].iter().filter(|_| log.is_none()) {
        let text = common::text(workload);
        bench.compare(workload, &bench.input(&text, &text, (bench.bytes / 2).div_ceil(text.len())), &plain[..3]);
    }
    let live = bench.input(&mixed, &mixed, repeats.div_ceil(4));
    let message = |line| {
        let mut message = b"\x93\xa4klog\xce\x6b\x2e\x36\x27\x81\xa3log".to_vec();
        message.put_str(str::as_bytes(line));
        message
    };
    repeat_into(&live.path, &mixed.lines().flat_map(message).collect::<Vec<_>>(), repeats.div_ceil(4));
    bench.compare("one record a call", &live, &["live-klog", "live-floor", "live-modify"]);
}

/// Not in one buffer: a child's peak memory starts at its parent's.
fn repeat_into(path: &Path, bytes: &[u8], repeats: usize) {
    let mut file = fs::File::create(path).unwrap();
    (0..repeats).for_each(|_| file.write_all(bytes).unwrap());
}

impl Bench {
    fn input(&self, text: &str, unwrapped: &str, repeats: usize) -> Input {
        let path = self.directory.path().join("input.log");
        repeat_into(&path, text.as_bytes(), repeats);
        let mut engine = Engine::new(Config::from_pairs([("hold", "all")]).unwrap());
        for event in unwrapped.lines().map(common::event) {
            let _ = engine.process(Source { input: 0, tag: b"" }, &event, 0, &mut Vec::new());
        }
        engine.drain(0, |_, _| true);
        let records = engine.stats().entries().map(|(_, _, count)| count).sum::<u64>() + engine.stats().passed_through;
        Input { path, lines: (text.lines().count() * repeats) as u64, records: records * repeats as u64 }
    }

    /// The first pipeline is ours.
    fn compare(&self, title: &str, input: &Input, pipelines: &[&str]) {
        println!("\n{title}: {} lines, {} records when merged", input.lines, input.records);
        let counts: Vec<_> = pipelines.iter().map(|pipeline| self.count(pipeline, input)).collect();
        let mut runs: Vec<_> = pipelines.iter().map(|_| Runs::default()).collect();
        for _ in 0..self.rounds {
            for (pipeline, runs) in pipelines.iter().zip(&mut runs) {
                let usage = self.start(pipeline, input, "null", "4G").wait4().unwrap();
                assert!(usage.status.success(), "{pipeline}: {}", usage.status);
                runs.cpu.push((usage.rusage.utime + usage.rusage.stime).as_secs_f64());
                runs.memory.push(usage.rusage.maxrss as f64 / 1e6);
            }
        }
        let (cpu, ratio, memory, bounded) = ("CPU s", "CPU / ours", "peak MB", "with 5M buffer");
        println!("  {:<14}{:>10}{cpu:>24}{ratio:>24}{memory:>16}{bounded:>16}", "pipeline", "records");
        for ((pipeline, (records, bounded)), theirs) in pipelines.iter().zip(counts).zip(&runs) {
            let ratios: Vec<_> = theirs.cpu.iter().zip(&runs[0].cpu).map(|(theirs, ours)| theirs / ours).collect();
            let (cpu, ratio, memory) = (spread(&theirs.cpu, 2), spread(&ratios, 2), spread(&theirs.memory, 0));
            println!("  {pipeline:<14}{records:>10}{cpu:>24}{ratio:>24}{memory:>16}{bounded:>16.0}");
        }
    }

    /// Counts the records in a run of its own, and checks that the pipeline lost none. Also returns that run's peak
    /// megabytes, with tail's buffer bounded: otherwise the faster a pipeline, the more waits for each flush.
    fn count(&self, pipeline: &str, input: &Input) -> (u64, f64) {
        let mut child = self.start(pipeline, input, "counter", "5M");
        let output = std::io::read_to_string(child.stdout.take().unwrap()).unwrap();
        let memory = child.wait4().unwrap().rusage.maxrss as f64 / 1e6;
        // Each flush prints `time,count (total = …)`, or in Fluent Bit 5 a JSON object.
        let flushed = |line: &str| {
            let (_, count) = line.split_once("\"log_records\":").or(line.split_once(','))?;
            count.split([',', ' ']).next()?.parse::<u64>().ok()
        };
        let total = output.lines().filter_map(flushed).sum();
        let expected = match pipeline.rsplit('-').next() {
            // Where a call ends inside an entry that is not known to be unfinished, the rest is a record of its own.
            Some("klog") if pipeline == "live-klog" => input.records..=input.lines,
            Some("klog") => input.records..=input.records + input.records / 1000,
            // It never delivers the last entry that it held.
            Some("stock") => input.records * 9 / 10..=input.lines,
            _ => input.lines..=input.lines,
        };
        assert!(expected.contains(&total), "{pipeline} gave {total} records, not {expected:?}");
        (total, memory)
    }

    /// Returns the host when it has all its input and is on its way out.
    fn start(&self, pipeline: &str, input: &Input, output: &str, buffer: &str) -> Child {
        let socket = self.directory.path().join("forward.sock");
        let mut command = Command::new(&self.host);
        if pipeline.ends_with("klog") {
            command.args(["-e", &self.plugin]);
        }
        command
            .args(["-q", "-c", &format!("{pipeline}.yaml")])
            .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/pipelines"));
        command.env("KLOG_INPUT", &input.path).env("KLOG_OUTPUT", output).env("KLOG_SOCKET", &socket);
        command.env("KLOG_BUFFER", buffer);
        let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        if pipeline.starts_with("live") {
            // The forward input calls the filters once for each message.
            let connect =
                |_| UnixStream::connect(&socket).inspect_err(|_| std::thread::sleep(Duration::from_millis(20))).ok();
            let mut stream = (0..500).find_map(connect).expect("the forward input listens");
            std::io::copy(&mut fs::File::open(&input.path).unwrap(), &mut stream).unwrap();
            stream.shutdown(std::net::Shutdown::Write).unwrap();
            let _closed = stream.read(&mut [0]);
            rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::TERM)
                .unwrap();
        }
        child
    }
}

fn spread(values: &[f64], decimals: usize) -> String {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    format!(
        "{:.decimals$} ({:.decimals$} to {:.decimals$})",
        values[values.len() / 2],
        values[0],
        values[values.len() - 1]
    )
}
