//! A process is asked to stop, cannot start, or dies of something that no other row explains.

use super::predicates::{gives_up_starting, has, has_any, is_last_words, pair};
use crate::event::{Event, Kind, LogFormat};

/// Whether a message is the first that a program logs when it has been told to stop.
#[inline]
pub fn is_stop_message(message: &str) -> bool {
    matches!(
        message,
        // The API server and the scheduler.
        "Shutting down kubernetes service endpoint reconciler"
            | "Requested to terminate, exiting"
            | "Requested to terminate. Exiting."
            // etcd.
            | "received signal; shutting down"
            | "received terminated signal, shutting down..."
            | "received interrupt signal, shutting down..."
            // k3s and RKE2.
            | "Shutdown request received"
    )
}

/// Whether the entry is the last of a process, and has a reason of that process's own. A call that failed has its
/// reason at the other end.
fn ends_by_itself(event: &Event) -> bool {
    let is_failed_call = match event.error_class {
        "timeout" | "canceled" | "connection_refused" | "connection_closed" | "dns" | "unavailable" | "throttled" => {
            true
        }
        "leader_lost" | "unauthorized" => true,
        "forbidden" => has(event, "is forbidden"),
        _ => event.dependency == "apiserver",
    };
    // These wait for something else: a hook for etcd, and k3s for the parts that it runs.
    let is_effect = || has(event, "PostStartHook") || matches!(event.message, "etcd stopped" | "controllers exited");
    is_last_words(event) && !is_failed_call && !is_effect()
}

/// Whether an error has a word such as `--etcd-servers` in it.
fn names_flag(event: &Event) -> bool {
    let is_flag = |word: &str| word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic));
    [event.message, event.error].iter().any(|text| text.split([' ', '[', '(', '"', '\'']).any(is_flag))
}

signals! {
    // These come before the flags, because some of them go on to suggest one.
    "host-unfit" => StartFailed;
        phrases ["address already in use", "bind: cannot assign requested address", "Only one usage of each socket address",
            "running with swap on", "Unable to find suitable network address", "no default routes found",
            "permission denied", "operation not permitted", "read-only file system", "file already locked",
            "cannot access data directory", "newer than datastore", "encrypted with different token",
            "failed to resolve https", "failed to resolve http", "failed to find memory cgroup", "unsupported architecture", "unsupported platform"]
        when |e| is_last_words(e) && e.kind != Kind::Crash && !has_any(e, &["failed to commit tx", "failed to save", "failed to purge"]);
        matches [
            command_failed!("failed to create listener: listen tcp 0.0.0.0:6443: bind: address already in use"),
            command_failed!("failed to run Kubelet: running with swap on is not supported, please disable swap or set --fail-swap-on"),
            "2026-05-11 05:40:09.272000 C | etcdmain: listen tcp 192.0.2.61:2380: bind: cannot assign requested address",
            logrus!("k3s", "fatal", "/var/lib/rancher/k3s/server/cred/passwd newer than datastore and could cause a cluster outage."),
        ]
        // The process goes on.
        misses [klog!("E", "proxier.go:1600", "can't open port: listen tcp4 :30080: bind: address already in use")]
    "bad-setting" => BadConfig;
        phrases [
            // Flags.
            "unknown flag", "unknown shorthand flag", "flag provided but not defined", "flag needs an argument",
            "bad flag syntax", "invalid argument \"", "invalid value", "invalid boolean", "is not a valid",
            "does not take any arguments", "unknown command", "failed to verify flags", "error verifying flags",
            "kubelet flag", "kubelet flags", "required flag", "required flags", "mutually exclusive", "feature gate",
            "feature gates", "admission plugin", "admission plugins", "enable-admission-plugins", "disable-admission-plugins",
            "unknown api groups", "invalid CIDR", "conflicting environment variable", "couldn't find local name",
            "error setting up initial cluster", "has duplicate url", "expected IP in URL", "KeyFile and CertFile",
            "critical configuration value mismatch", "cgroup driver",
            // Files.
            "config file", "configuration file", "configuration from file", "policy file", "audit policy", "kubelet configuration",
            "invalid configuration", "invalid kubeconfig", "invalid authentication config", "invalid authorization config",
            "no configuration has been provided", "plugin config", "error converting YAML", "yaml: line",
            "yaml: unmarshal errors", "strict decoding error", "unknown field", "is registered for version",
            "failed to load TOML", "couldn't get version/kind",
        ]
        when |e| is_last_words(e) && e.kind != Kind::Crash && e.dependency != "apiserver" && !has(e, "PostStartHook");
        matches [
            "Error: unknown flag: --insecure-port",
            journal!("containerd", "containerd: failed to load TOML: /etc/containerd/config.toml: (3, 1): parsing error"),
            logrus!("k3s", "error", r#"Shutdown request received: \"kubelet exited: failed to parse kubelet flag: unknown flag: --a\""#),
            journal!("etcd", "flag provided but not defined: -experimental-enable-v2v3"),
            command_failed!("unrecognized feature gate: EphemeralContainers"),
            command_failed!("failed to load kubelet config file, path: /var/lib/kubelet/config.yaml, error: no such file or directory"),
            journal!("kube-apiserver", r#"Error: error while parsing encryption provider configuration file "/srv/enc.yaml": bad"#),
            etcd!("warn", "etcdmain/etcd.go:75", "failed to verify flags", r#""error":"expected IP in URL for binding (https://a:2380)""#),
        ]
        // The process goes on.
        misses [
            klog!("E", "pod_workers.go:190", "Error syncing pod: invalid configuration"),
            command_failed!("write /sys/fs/cgroup/cpu.max: invalid argument"),
        ]
    "bad-flag" => BadConfig;
        when |e| ends_by_itself(e) && e.kind != Kind::Crash && names_flag(e) && !has(e, "exit status");
        matches [command_failed!("[--etcd-servers must be specified, specified --service-cluster-ip-range is too large]")]
        misses [command_failed!("running iptables --wait: exit status 4")]
    "cannot-start" => StartFailed;
        when |e| ends_by_itself(e) && e.error_class != "panic"
            && (gives_up_starting(e) || e.format == LogFormat::Plain || pair(e, "logger") == "etcdmain"
                || has_any(e, &["failed to run Kubelet", "ailed to start", "rror starting", "starting kubernetes", "preparing server",
                    "failed to open database", "cannot open database", "error creating self-signed certificates"]));
        matches [
            command_failed!("open /etc/kubernetes/pki/ca.crt: no such file or directory"),
            etcd!("fatal", "etcdmain/etcd.go:204", "discovery failed", r#""error":"error validating peerURLs {}: member count is unequal""#),
            logrus!("k3s", "fatal", "starting kubernetes: preparing server: token CA hash does not match the Cluster CA certificate hash"),
        ]
        misses [
            command_failed!("finished without leader elect"),
            journal!("kube-apiserver", "Error: context deadline exceeded"),
        ]
    // A dump that someone asked for with SIGQUIT is no crash.
    "died" => Crash;
        when |e| ends_by_itself(e) && !e.message.starts_with("SIGQUIT");
        matches [
            crash!("panic: runtime error: integer divide by zero", "k8s.io/kubernetes/pkg/scheduler.(*Scheduler).run"),
            klog!("F", "cache.go:500", "Schedulercache is corrupted and can badly affect scheduling decisions"),
        ]
        misses [
            crash!("SIGQUIT: quit", "runtime.futex"),
            klog!("F", "controllermanager.go:216", "leaderelection lost"),
            klog!("F", "hooks.go:204", r#"PostStartHook "start-service-ip-repair-controllers" failed: unable to perform initial IP allocation check"#),
            klog!("F", "instance.go:226", "Error creating leases: error creating storage factory: context deadline exceeded"),
            // The server recovers from a panic in a request's handler.
            klog!("E", "wrap.go:39", "apiserver panic'd on GET /api/v1/pods"),
        ]
    "asked-to-stop" => Restart;
        when |e| match e.format {
            LogFormat::Systemd | LogFormat::Talos => pair(e, "state") == "stopping",
            _ => is_stop_message(e.message),
        };
        matches [
            etcd!("info", "osutil/interrupt_unix.go:64", "received signal; shutting down", r#""signal":"terminated""#),
            klog!("I", "controller.go:128", "Shutting down kubernetes service endpoint reconciler"),
            journal!("systemd", "Stopping kubelet.service - kubelet: The Kubernetes Node Agent..."),
        ]
        // It follows a crash as well.
        misses [journal!("systemd", "Stopped kubelet.service - kubelet: The Kubernetes Node Agent.")]
}
