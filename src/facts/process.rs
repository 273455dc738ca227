//! Which process wrote an entry, and whether the entry marks its start or its end.

use super::names::{is_from_etcd, says, value};
use crate::event::{Cause, Event, Kind, LogFormat, Severity, TraceKind};
use crate::signal;
use serde::{Deserialize, Serialize};

/// The API server's name as a component.
pub const API_SERVER: &str = "kube-apiserver";
/// etcd's name as a component.
pub const ETCD: &str = "etcd";
const CONTROLLER_MANAGER: &str = "kube-controller-manager";
const SCHEDULER: &str = "kube-scheduler";
const KUBELET: &str = "kubelet";

/// Where an entry comes from. An empty string is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Process<'a> {
    /// The cluster.
    pub cluster: &'a str,
    /// The node.
    pub node: &'a str,
    /// The program.
    pub component: &'a str,
}

/// The process that wrote an entry. Where no field names the program, the entry's kind or source file may.
#[inline]
pub fn process<'a>(event: &Event<'a>) -> Process<'a> {
    let component = if event.component.is_empty() { program(event) } else { event.component };
    Process { cluster: event.cluster, node: event.node, component }
}

/// The program whose code wrote an entry, where only one has that code. k3s runs all of them in one process.
pub fn program(event: &Event) -> &'static str {
    let is_request_trace = event.trace.is_some_and(|trace| trace.kind == Some(TraceKind::Request));
    match event.file {
        _ if is_from_etcd(event) => ETCD,
        _ if event.kind == Kind::Audit || is_request_trace => API_SERVER,
        "cacher.go" | "dispatcher.go" | "handler_proxy.go" | "apf_controller.go" | "storage_decorator.go" => API_SERVER,
        "server.go" if event.message.starts_with("Version: v") => API_SERVER,
        "server.go" | "options.go" if event.message.starts_with("external host was not specified") => API_SERVER,
        "server.go" if event.message.starts_with("Starting Kubernetes Scheduler") => SCHEDULER,
        "server.go" if event.message == "Leaderelection lost" => SCHEDULER,
        "server.go" if event.message.starts_with("Kubelet version") => KUBELET,
        "controllermanager.go" | "garbagecollector.go" | "replica_set.go" | "node_lifecycle_controller.go" => {
            CONTROLLER_MANAGER
        }
        "schedule_one.go" | "scheduler.go" | "scheduling_queue.go" => SCHEDULER,
        "leaderelection.go" => {
            let holds = |lease: &&str| says(event, lease) || value(event, "lock").ends_with(lease);
            [SCHEDULER, CONTROLLER_MANAGER].into_iter().find(holds).unwrap_or_default()
        }
        "kubelet.go" | "kubelet_node_status.go" | "pod_workers.go" | "reconciler_common.go" => KUBELET,
        _ => "",
    }
}

/// How a process ended without being asked to. The most harmful comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ExitKind {
    /// A Go panic, a fatal error of the runtime, or a signal's dump.
    Crash,
    /// The kernel or systemd killed it.
    Killed,
    /// It lost its lease.
    LostLease,
    /// It logged a fatal error.
    Fatal,
    /// It printed an error with no header, as a command does that refuses to start.
    StartFailed,
    /// systemd saw it exit with an error. The process may have logged the same end itself.
    Status,
}

impl ExitKind {
    /// Its name in reports and metrics.
    pub fn name(self) -> &'static str {
        match self {
            Self::Crash => "crash",
            Self::Killed => "killed",
            Self::LostLease => "lost_lease",
            Self::Fatal | Self::Status => "fatal",
            Self::StartFailed => "start_failed",
        }
    }
}

/// A point in a process's life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Lifecycle {
    /// It announced itself.
    Start,
    /// It began to serve.
    Ready,
    /// It was asked to stop.
    Stop,
    /// It ended by itself, or was killed.
    Exit(ExitKind),
}

/// The point in its process's life that an entry marks.
#[inline]
pub fn lifecycle(event: &Event) -> Option<Lifecycle> {
    if event.continued || !matches!(event.kind, Kind::Log | Kind::Crash) {
        return None;
    }
    if let Some(kind) = exit(event) {
        return Some(Lifecycle::Exit(kind));
    }
    let starts = |phrases: &[&str]| phrases.iter().any(|phrase| event.message.starts_with(phrase));
    match (event.format, event.file) {
        _ if event.signal == Some(Cause::Restart) => Some(Lifecycle::Stop),
        (LogFormat::Systemd, _) => match value(event, "state") {
            "starting" => Some(Lifecycle::Start),
            "started" => Some(Lifecycle::Ready),
            _ => None,
        },
        (LogFormat::Etcd, _) if starts(&["starting an etcd server", "etcd Version: "]) => Some(Lifecycle::Start),
        (LogFormat::Etcd, _) if starts(&["ready to serve client requests"]) => Some(Lifecycle::Ready),
        (_, "server.go") if starts(&["Version: v", "Starting Kubernetes Scheduler", "Kubelet version"]) => {
            Some(Lifecycle::Start)
        }
        (_, "controllermanager.go") if event.message == "Starting" || starts(&["Version: v"]) => Some(Lifecycle::Start),
        (_, "secure_serving.go" | "serve.go") if starts(&["Serving securely on"]) => Some(Lifecycle::Ready),
        (_, "server.go") if starts(&["Started kubelet"]) => Some(Lifecycle::Ready),
        // Only the process itself cancels the renewal of its lease.
        (_, "leaderelection.go") if event.error_class == "canceled" && says(event, "ailed to renew lease") => {
            Some(Lifecycle::Stop)
        }
        _ => None,
    }
}

/// How the process ended, if the entry is the last that it wrote or says that it ended.
#[inline]
pub fn exit(event: &Event) -> Option<ExitKind> {
    if event.continued || event.echo || event.severity <= Some(Severity::Info) {
        return None;
    }
    let is_error = event.severity >= Some(Severity::Error);
    match event.format {
        _ if event.kind == Kind::Crash => Some(ExitKind::Crash),
        // An old kernel names its victim in one line, and kills it in the next.
        LogFormat::Kernel if says(event, "or sacrifice child") => None,
        LogFormat::Kernel => (event.signal == Some(Cause::Exhausted)).then_some(ExitKind::Killed),
        LogFormat::Systemd if !is_error || value(event, "state") != "exited" => None,
        LogFormat::Systemd if value(event, "exit_signal") == "KILL" => Some(ExitKind::Killed),
        LogFormat::Systemd => Some(ExitKind::Status),
        // "failed to renew lease" has this class too, and comes before the line that gives up.
        _ if event.error_class == "leader_lost" && is_error && event.file != "leaderelection.go" => {
            Some(ExitKind::LostLease)
        }
        _ if !signal::is_last_words(event) => None,
        LogFormat::Plain => Some(ExitKind::StartFailed),
        _ => Some(ExitKind::Fatal),
    }
}
