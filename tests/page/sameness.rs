//! The same input gives the same page.

use crate::logs::{audit, entry, word};
use crate::report::{PROGRAM, page};
use crate::support::process::output;
use crate::support::{project, read};
use std::process::Command;

pub fn threads() {
    // The command takes its number of threads from the processors that it may use.
    let status = read("/proc/self/status");
    let allowed = status.split_once("Cpus_allowed_list:").unwrap().1.trim_start();
    let processor = allowed.split(|digit: char| !digit.is_ascii_digit()).next().unwrap();
    for example in ["examples/cluster", "examples/node"].map(project) {
        let on_one = output(Command::new("taskset").args(["-c", processor, PROGRAM, "report", "--html"]).arg(&example));
        assert!(on_one == page(&example, &[]), "{}", example.display());
    }
}

/// Threads read in no fixed order. These logs pass the limits on texts, on times and on messages.
pub fn order() {
    let loud =
        |at: i64| entry(at, 'W', &format!("a{}.go:1", word(at % 40)), &format!("waiting for item {at} of {}", at % 7));
    let requests = |at: i64| audit(at, 400 + at % 900, &word(at % 5), if at % 3 == 0 { 500 } else { 200 });
    let various = |at: i64| entry(at, 'W', "b.go:1", &format!("cannot {}", word(at)));
    let detailed: Vec<_> = (60..20_000).map(loud).chain((60..4000).map(requests)).collect();
    let folded: Vec<_> = (60..5000).map(various).chain((60..5000).map(loud)).collect();
    let log = tempfile::NamedTempFile::new().unwrap();
    for mut lines in [detailed, folded] {
        std::fs::write(&log, lines.concat()).unwrap();
        let forwards = page(log.path(), &[]);
        // The first lines stay, or the log would be taken for a download with the newest first.
        lines[1000..].reverse();
        std::fs::write(&log, lines.concat()).unwrap();
        assert!(forwards == page(log.path(), &[]));
    }
}
