//! The kernel's OOM kills.
//!
//! ```text
//! Out of memory: Killed process 6402 (kube-apiserver) total-vm:612400kB, anon-rss:301220kB
//! Memory cgroup out of memory: Kill process 6402 (etcd) score 1102 or sacrifice child      up to Linux 5.0,
//! Killed process 6402 (etcd) total-vm:612400kB, anon-rss:301220kB                           and then this
//! ```

use crate::classify::Class;
use crate::component::program_of_unit;
use crate::enrich::Reading;
use crate::event::Severity;
use crate::text::{leading_number, split};

const REASONS: [&str; 4] =
    ["Out of memory: ", "Memory cgroup out of memory: ", "Out of memory (oom_kill_allocating_task): ", ""];
const KILLED: &str = "Killed process ";
const CHOSEN: &str = "Kill process ";

/// The line from `Kill` on.
fn action(line: &[u8]) -> Option<&[u8]> {
    let mut rests = REASONS.iter().filter_map(|reason| line.strip_prefix(reason.as_bytes()));
    rests.find(|rest| rest.starts_with(KILLED.as_bytes()) || rest.starts_with(CHOSEN.as_bytes()))
}

pub fn is_marked(line: &[u8]) -> bool {
    matches!(line.first(), Some(b'O' | b'M' | b'K')) && action(line).is_some()
}

pub fn read<'a>(reading: &mut Reading<'a>, line: &'a str) -> Option<()> {
    matches!(reading.writer.unit, "" | "kernel").then_some(())?;
    let action = &line[line.len() - action(line.as_bytes())?.len()..];
    let victim = action.strip_prefix(KILLED).or_else(|| action.strip_prefix(CHOSEN))?;
    let (pid, _) = leading_number(victim.as_bytes())?;
    let (process, _) = split(split(victim, "(")?.1, ")")?;
    reading.set_severity(Severity::Error);
    reading.set_verdict(Class::Exhausted.into());
    reading.add_clean_pair("process", process);
    let event = &mut reading.event;
    event.message = line;
    event.pid = Some(pid);
    event.component = Some(program_of_unit(process)).filter(|program| !program.is_empty()).unwrap_or("kernel");
    Some(())
}
