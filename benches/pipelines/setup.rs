//! What every row needs: the host, the builds, the effort, and inputs in which no line repeats another's time.

use crate::common::setting;
use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A plugin and the configurations that go with it.
pub struct Build {
    pub plugin: PathBuf,
    pub configurations: PathBuf,
}

pub struct Bench {
    host: String,
    pub ours: Build,
    pub other: Option<Build>,
    pub folder: tempfile::TempDir,
    pub bytes: usize,
    pub rounds: usize,
}

impl Bench {
    pub fn from_environment() -> Self {
        let variable = |name| env::var(name).ok().filter(|value: &String| !value.is_empty());
        let other =
            variable("BENCH_OTHER").map(|root| Path::new(&root).canonicalize().expect("BENCH_OTHER is a folder"));
        Self {
            host: variable("FLUENT_BIT").unwrap_or("fluent-bit".into()).split(':').next().unwrap_or_default().into(),
            ours: Build {
                plugin: variable("KLOG_PLUGIN").expect("KLOG_PLUGIN names the plugin: use `make bench`").into(),
                configurations: Path::new(env!("CARGO_MANIFEST_DIR")).join("plugin-conf"),
            },
            other: other.map(|root| Build {
                plugin: root.join("target/release/flb-filter_klog.so"),
                configurations: root.join("plugin-conf"),
            }),
            folder: tempfile::tempdir().unwrap(),
            bytes: setting("BENCH_MB", 50) * 1_000_000,
            rounds: setting("BENCH_ROUNDS", 5),
        }
    }

    pub fn host(&self) -> Command {
        let mut command = Command::new(&self.host);
        command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/pipelines"));
        command
    }

    /// The order of `count` pipelines in each round. Every round starts with another.
    pub fn turns(&self, count: usize) -> impl Iterator<Item = usize> + use<> {
        (0..self.rounds).flat_map(move |round| (0..count).map(move |index| (index + round) % count))
    }
}

/// The lines of `text` again and again, as a CRI runtime writes them, ten a second. klog's header gets the same clock,
/// so that the repetition is no storm and nothing collapses.
pub fn timed_cri_lines(text: &str) -> impl Iterator<Item = String> {
    let start: jiff::Timestamp = "2026-12-25T09:06:47.777310123Z".parse().unwrap();
    let header = regex::Regex::new(r"^[IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6}").unwrap();
    (0..).zip(text.lines().cycle()).map(move |(n, line)| {
        let time = start + jiff::SignedDuration::from_millis(100 * n);
        match header.find(line) {
            Some(found) => {
                let (severity, stamp, rest) = (&line[..1], time.strftime("%m%d %H:%M:%S%.6f"), &line[found.end()..]);
                format!("{time:.9} stderr F {severity}{stamp}{rest}\n")
            }
            None => format!("{time:.9} stderr F {line}\n"),
        }
    })
}

/// Not through one buffer: a child's peak memory starts at its parent's.
pub fn write_lines(path: &Path, lines: impl Iterator<Item = String>) {
    let mut file = std::io::BufWriter::new(std::fs::File::create(path).unwrap());
    lines.for_each(|line| file.write_all(line.as_bytes()).unwrap());
    file.flush().unwrap();
}
