//! What systemd says about the start and the end of a control plane's units.
//!
//! ```text
//! Started kubelet.service - kubelet: The Kubernetes Node Agent.
//! kubelet.service: Main process exited, code=exited, status=1/FAILURE
//! kubelet.service: Failed with result 'exit-code'.
//! kubelet.service: Scheduled restart job, restart counter is at 3.
//! ```

use crate::classify::Class;
use crate::component::program_of_unit;
use crate::enrich::Reading;
use crate::event::Severity;
use crate::text::{cut, split, until};

/// How the line about a job starts, and the state that it gives the unit.
const JOBS: [(&str, &str); 5] = [
    ("Starting ", "starting"),
    ("Started ", "started"),
    ("Stopping ", "stopping"),
    ("Stopped ", "stopped"),
    ("Failed to start ", "failed"),
];

/// Before version 250 a job's line has only the unit's description. These are how the usual ones start.
const DESCRIPTIONS: [(&str, &str); 13] = [
    ("kubelet: The Kubernetes Node Agent", "kubelet"),
    ("Kubernetes Kubelet", "kubelet"),
    ("Kubernetes API Serv", "kube-apiserver"),
    ("Kubernetes Controller Manager", "kube-controller-manager"),
    ("Kubernetes Scheduler", "kube-scheduler"),
    ("Lightweight Kubernetes", "k3s"),
    ("Rancher Kubernetes Engine v2", "rke2"),
    ("k0s - Zero Friction Kubernetes", "k0s"),
    ("containerd container runtime", "containerd"),
    ("Docker Application Container Engine", "dockerd"),
    ("Etcd Server", "etcd"),
    ("etcd - highly-available key value store", "etcd"),
    ("etcd key-value store", "etcd"),
];

/// The signals that systemd takes for a clean exit.
const STOP_SIGNALS: [&str; 4] = ["TERM", "INT", "HUP", "PIPE"];
/// A unit's name ends within this many bytes of the start of a line about it.
const MAX_UNIT: usize = 96;

pub fn is_marked(line: &[u8]) -> bool {
    let start = &line[..line.len().min(MAX_UNIT)];
    match start.first() {
        Some(b'S' | b'F') => str::from_utf8(start).is_ok_and(|start| job(start, true).is_some()),
        Some(b'a'..=b'z' | b'U') => {
            let words = start.strip_prefix(b"Unit ").unwrap_or(start);
            let first = &words[..memchr::memchr(b' ', words).unwrap_or(0)];
            first.ends_with(b".service:") || first.ends_with(b".service")
        }
        _ => false,
    }
}

/// What a line says about a unit.
struct Change<'a> {
    program: &'static str,
    unit: &'a str,
    state: &'static str,
}

fn job(line: &str, is_from_systemd: bool) -> Option<Change<'_>> {
    let (subject, state) = JOBS.iter().find_map(|(start, state)| Some((line.strip_prefix(start)?, *state)))?;
    let first = until(subject, b' ').trim_end_matches('.');
    let (program, unit) = if first.ends_with(".service") {
        (program_of_unit(first), first)
    } else if let Some(application) = subject.strip_prefix("Service for snap application ") {
        (program_of_unit(application.trim_end_matches('.')), "")
    } else if is_from_systemd && subject.trim_end_matches('.').eq_ignore_ascii_case("etcd") {
        ("etcd", "")
    } else {
        (DESCRIPTIONS.iter().find(|(description, _)| subject.starts_with(description))?.1, "")
    };
    (!program.is_empty()).then_some(Change { program, unit, state })
}

pub fn read<'a>(reading: &mut Reading<'a>, line: &'a str) -> Option<()> {
    let unit = reading.writer.unit;
    (unit.is_empty() || unit == "systemd").then_some(())?;
    reading.set_severity(Severity::Info);
    let change = job(line, unit == "systemd").or_else(|| read_outcome(reading, line))?;
    if change.state == "failed" && reading.event.error_class.is_empty() {
        fail(reading, Class::CommandFailed);
    }
    reading.event.message = line;
    reading.event.component = change.program;
    reading.add_clean_pair("unit", change.unit);
    reading.add_clean_pair("state", change.state);
    Some(())
}

fn fail(reading: &mut Reading, class: Class) {
    reading.set_severity(Severity::Error);
    reading.set_verdict(class.into());
}

/// Reads a line that starts with the unit's name.
fn read_outcome<'a>(reading: &mut Reading<'a>, line: &'a str) -> Option<Change<'a>> {
    let (unit, text) = cut(line.strip_prefix("Unit ").unwrap_or(line), b' ')?;
    let unit = unit.trim_end_matches(':');
    let program = Some(program_of_unit(unit)).filter(|program| !program.is_empty() && unit.ends_with(".service"))?;
    // Older versions write the same words in lower case.
    let starts = |words: &str| text.get(..words.len()).is_some_and(|start| start.eq_ignore_ascii_case(words));
    let state = if starts("Main process exited, ") {
        read_exit(reading, text)?;
        "exited"
    } else if let Some(rest) = text.strip_prefix("Failed with result '") {
        let result = until(rest, b'\'');
        reading.add_clean_pair("result", result);
        match result {
            "oom-kill" => fail(reading, Class::Exhausted),
            "timeout" | "watchdog" => fail(reading, Class::Timeout),
            _ => {}
        }
        "failed"
    } else if starts("failed.") || starts("entered failed state") || starts("Unit entered failed state") {
        "failed"
    } else if starts("Start request repeated too quickly") {
        fail(reading, Class::CrashLoop);
        "failed"
    } else if starts("Failed at step ") || starts("Failed to locate executable") || starts("Failed to load environment")
    {
        reading.set_severity(Severity::Error);
        reading.prose(text);
        reading.classify();
        "failed"
    } else if starts("Scheduled restart job") {
        let count = split(text, "counter is at ").map_or("", |(_, count)| until(count, b'.'));
        reading.add_clean_pair("restarts", count);
        "restarting"
    } else if starts("holdoff time over") {
        "restarting"
    } else {
        return None;
    };
    Some(Change { program, unit, state })
}

/// Reads `code=exited, status=1/FAILURE` or `code=killed, status=9/KILL`.
fn read_exit<'a>(reading: &mut Reading<'a>, text: &'a str) -> Option<()> {
    let (code, status) = split(split(text, "code=")?.1, ", status=")?;
    let (number, name) = cut(status, b'/').unwrap_or((status, ""));
    let is_clean = if code == "exited" {
        reading.add_clean_pair("exit_code", number);
        number == "0"
    } else {
        reading.add_clean_pair("exit_signal", name);
        STOP_SIGNALS.contains(&name)
    };
    if !is_clean {
        fail(reading, Class::CommandFailed);
    }
    Some(())
}
