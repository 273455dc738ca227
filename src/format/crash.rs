//! What Go's runtime prints as a process dies: a panic, a fatal error or a signal, and then the stacks.

use crate::classify::Class;
use crate::enrich::Reading;
use crate::event::{Kind, Severity};
use crate::parse::line::is_signal;
use crate::text::{rcut, split};

/// Packages that only a container runtime has on its stack, and the program of each.
const RUNTIMES: [(&str, &str); 3] = [
    ("github.com/containerd/containerd/", "containerd"),
    ("github.com/docker/docker/daemon", "dockerd"),
    ("github.com/cri-o/cri-o/", "crio"),
];

pub fn read<'a>(reading: &mut Reading<'a>, text: &'a str) {
    let (message, stacks) = split(text, "\ngoroutine ").unwrap_or((text, ""));
    // The goroutine that crashed comes first.
    let stack = split(stacks, "\ngoroutine ").map_or(stacks, |(first, _)| first);
    reading.needs_text = true;
    reading.event.kind = Kind::Crash;
    reading.event.severity = Some(Severity::Fatal);
    reading.event.message = message.trim_ascii_end();
    if is_signal(text.as_bytes()) {
        reading.set_verdict(Class::Other.into());
    } else {
        reading.set_verdict(Class::Panic.into());
    }
    let function = crashed_function(stack).unwrap_or_default();
    reading.add_clean_pair("function", function);
    // etcd and the runtimes crash alike on a damaged bbolt file.
    if function.contains("bolt.") {
        reading.event.component =
            RUNTIMES.iter().find(|(package, _)| stack.contains(package)).map_or("", |(_, name)| name);
    }
}

/// The innermost function that is not a part of Go's or Kubernetes' handling of a panic.
fn crashed_function(stack: &str) -> Option<&str> {
    let calls = stack.lines().skip(1).filter(|line| !line.starts_with([' ', '\t', '#']));
    let mut functions = calls.filter_map(|call| Some(rcut(call, b'(')?.0));
    functions.find(|name| *name != "panic" && !name.starts_with("runtime.") && !name.contains("/util/runtime."))
}
