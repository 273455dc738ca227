//! What to do next about each finding, and which log would say more.

use super::episode::Episode;
use super::findings::Impact;
use super::logs::Logs;
use super::rules::Finding;
use super::sentence::list;
use crate::event::Cause;
use crate::facts::{ETCD, Sign, Source};

/// A name from a log goes into a command only if a shell reads it as one plain word.
fn word<'a>(name: &'a str, placeholder: &'a str) -> &'a str {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:/@".contains(&byte));
    if is_plain && name.bytes().any(|byte| byte.is_ascii_alphanumeric()) { name } else { placeholder }
}

pub fn advice(episode: &Episode, nodes: &[&str], culprit: &str, impact: Impact) -> String {
    let node = if nodes.is_empty() { "its node".into() } else { list(nodes) };
    let component = word(episode.component, "NAME");
    let is_static_pod = component.starts_with("kube-") && component != "kube-proxy" || component == ETCD;
    let last_log = if is_static_pod {
        format!("`crictl ps -a --name {component}` and `crictl logs`")
    } else {
        format!("`journalctl -u {component}`")
    };
    let settings = if is_static_pod {
        format!("its manifest (with kubeadm, /etc/kubernetes/manifests/{component}.yaml)")
    } else {
        "its flags or its configuration file".into()
    };
    let status = "`etcdctl endpoint status --cluster -w table`";
    let webhooks = "`kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations -o yaml`";
    match episode.finding {
        Finding::DiskFull => format!("Free space on {node}: `df -h {0}` and `df -i {0}` show which file system is full. Do not delete etcd's files.", word(culprit, "/var/lib")),
        Finding::Exhausted => format!("On {node}, find the limit that was reached and raise it, or lower the load: `dmesg -T | grep -i oom`, `cat /proc/PID/limits`, `sysctl fs.inotify`."),
        Finding::BadConfig => format!("On {node}, correct or remove {} in {settings}. After an upgrade, look in the release notes for what was removed.", if culprit.is_empty() { "the setting" } else { culprit }),
        Finding::BadManifest => format!("On {node}, correct {}, or move it out of its folder. The kubelet reads every file there, backups too.", word(culprit, "the file")),
        Finding::PodNotStarted => format!("On {node}, check the image and the volumes in the pod's manifest. `crictl pull IMAGE` shows whether the image can be had."),
        Finding::StartFailed => format!("On {node}, remove what the error names, and see the next attempt with {last_log}. `ss -ltnp` shows who has a port, and `ip address` the node's addresses."),
        Finding::EtcdData => format!("Check {status} and `etcdctl alarm list`. If the other members are healthy, remove this one, empty its data folder and add it again. Restore a snapshot only if none is."),
        Finding::Certificate => format!("On {node}, check the dates and the issuer with `kubeadm certs check-expiration` or `openssl x509 -noout -dates -issuer -in {}`, and the clock. Renew the certificate, and restart what uses it.", if culprit.starts_with('/') { word(culprit, "FILE") } else { "FILE" }),
        Finding::Encryption => "Check that the KMS plugin is running, and that every API server's --encryption-provider-config still has the keys that the objects were written with. Do not delete the objects.".into(),
        Finding::AuthProvider => format!("Check from the API server's node that the provider answers and that its certificate is trusted: `curl -v https://{}/`. Client certificates still work.", word(culprit, "ADDRESS")),
        Finding::Crash => format!("Read the whole error on {node} with {last_log}, and search the project's issues for it. Undo what changed last."),
        Finding::ClockSkew => "Compare the members' clocks, and mend their time service: `timedatectl` or `chronyc tracking` on each node.".into(),
        Finding::EtcdDisk => format!("On {node}, see what else uses etcd's disk with `iostat -x 1`. Give etcd a faster disk, or one of its own."),
        Finding::EtcdSpace => "Find what filled it, and then run `etcdctl compact REVISION`, `etcdctl defrag` on one member at a time, and `etcdctl alarm disarm`. --quota-backend-bytes raises the quota.".into(),
        Finding::Datastore => "Check the database behind kine or dqlite: that it answers, its size, and its disk with `iostat -x 1`.".into(),
        Finding::QuorumLost => format!("Start the members that are down, or mend the network between them, and check {status}. Restore a snapshot only if most members' data is gone."),
        Finding::MemberDown => format!("On {node}, find what ended etcd with `journalctl -k` and `journalctl -u kubelet`. Check {status}; one member's absence needs no restore."),
        Finding::MemberUnreachable | Finding::NoLeader => format!("Check that etcd runs on {node}, and that port 2380 is open between the members. {status} shows whether the others have a leader; if so, no restore is needed."),
        Finding::EtcdUnreachable => format!("Check that etcd is running, with `crictl ps -a --name etcd`, and then {status}."),
        Finding::Election => format!("One election is harmless. If they recur, check the old leader's CPU, disk and network on {node}, and {status}."),
        Finding::ApiServerDown => format!("On {node}, find what ended it: `journalctl -k | grep -i oom` and `journalctl -u kubelet` show a kill or a failed probe, and `last reboot` a reboot."),
        Finding::ApiServerUnreachable => format!("On {node}, check that it runs with `crictl ps -a --name kube-apiserver`. Then check the way to it: `curl -k https://ADDRESS:6443/readyz`."),
        Finding::ClientLoad => format!("Make {culprit} use a watch or smaller pages, or limit it with a FlowSchema. `klog-filter clients` shows its requests."),
        Finding::WebhookFailing => format!("Find its service in {webhooks}, and check that service's pods and certificate. If the webhook is no longer used, delete its configuration."),
        Finding::WebhookSlow => format!("Find its service in {webhooks}, and check that service's pods. Narrow its rules, or lower its timeoutSeconds."),
        Finding::ConversionWebhook => "Check the pods and the certificate of the service under spec.conversion in its CustomResourceDefinition: `kubectl get crd NAME -o yaml`.".into(),
        Finding::AggregatedApi => format!("`kubectl describe apiservice {}` names its service; check that service's pods. If it is no longer used, delete the APIService.", word(culprit, "NAME")),
        Finding::EtcdSlow => format!("Check the storage's disk and CPU with `iostat -x 1` and `top`. For etcd, {status} shows the leader and the database's size."),
        Finding::Throttled => "See which priority level is full with `kubectl get --raw /debug/api_priority_and_fairness/dump_priority_levels`. Slow the client down, or give its level more shares.".into(),
        Finding::Forbidden => format!("Restore its role binding. `kubectl auth can-i --list --as {}` shows what it may do now.", word(culprit, "USER")),
        Finding::Credentials => "Renew the client's token or certificate; `kubeadm certs check-expiration` shows the control plane's own. The audit log's 401s have the client's address.".into(),
        Finding::RuntimeDown => format!("On {node}, check the runtime with `crictl info` and `journalctl -u containerd` (or crio)."),
        Finding::PlegUnhealthy => format!("On {node}, see whether `time crictl ps -a` hangs, and check the node's load and its runtime's log."),
        Finding::CrashLoop => format!("On {node}, read why it exits: `crictl ps -a` and `crictl logs`, or `kubectl -n kube-system logs --previous {}`.", word(culprit, "POD")),
        Finding::StartGaveUp | Finding::GaveUp => format!("Check what it was calling. The lines before its last, from {last_log} on {node}, show the address."),
        Finding::Ended => format!("On {node}, read its last lines with {last_log}, and `journalctl -k` for a kill."),
        Finding::Restart if impact == Impact::None => "Nothing, if this was planned. Otherwise `journalctl -u kubelet` shows a failed probe or a changed manifest.".into(),
        Finding::Restart => format!("On {node}, see why it is stopped: `journalctl -u kubelet` shows a failed probe or a changed manifest."),
        Finding::LeaseLost | Finding::NoAnswer | Finding::Requests => "Check the API server with `kubectl get --raw '/readyz?verbose'`, and its node's CPU, disk and network at that time.".into(),
        Finding::Errors => "No rule knows this error. Read the lines around its first with `klog-filter show --since TIME`, and look at what changed then.".into(),
    }
}

/// Where the logs do not show the cause or the culprit: which log or flag would. It never asks for one that is given.
pub fn hint(logs: &Logs, episode: &Episode) -> String {
    let has_audit = logs.has_audit;
    let has_traces = logs.has(|sign| matches!(sign, Sign::Slow(Source::Trace) | Sign::Stalled(Source::Trace)));
    // k3s and MicroK8s keep their data in a database unless their own log shows etcd.
    let may_have_etcd = logs.processes.iter().all(|process| !matches!(process.component, "k3s" | "kubelite"))
        && logs.tracks.iter().all(|track| track.key.cause != Some(Cause::Datastore));
    let lacks_etcd = may_have_etcd && !logs.has_etcd();
    let lacks_api_server = !logs.processes.iter().any(|process| process.may_be_api_server());
    let members = logs.processes.iter().filter(|process| process.is_etcd).count();
    let lacks_members = members > 0 && super::etcd::size(logs).is_some_and(|size| size > members);
    let verbose = "kube-apiserver's log at -v=2";
    match episode.finding {
        Finding::EtcdSlow | Finding::EtcdUnreachable | Finding::QuorumLost if lacks_etcd => {
            "These logs do not say why. etcd's own log, from every member, would.".into()
        }
        Finding::EtcdSlow | Finding::Election | Finding::MemberUnreachable | Finding::NoLeader if lacks_members => {
            "These logs do not say why. The other etcd members' logs may.".into()
        }
        Finding::EtcdSlow if logs.has_etcd() => {
            "These logs do not say why: etcd reports only syncs of over a second. Its metric etcd_disk_wal_fsync_duration_seconds shows shorter ones.".into()
        }
        Finding::ApiServerUnreachable if lacks_api_server => "These logs do not say why. The API server's own log would.".into(),
        Finding::WebhookSlow if episode.culprit.is_empty() && !has_traces => {
            format!("These logs do not name the webhook. The traces in {verbose} would.")
        }
        Finding::ClientLoad if !has_audit => "This is its user agent. The audit log would name its user.".into(),
        Finding::Throttled if !has_audit => "The audit log would name the clients.".into(),
        Finding::LeaseLost | Finding::NoAnswer | Finding::Requests => {
            let wanted = [(lacks_etcd, "etcd's log"), (!has_audit, "the audit log"), (!has_traces, verbose)];
            match wanted.iter().filter(|(lacks, _)| *lacks).map(|(_, log)| *log).collect::<Vec<_>>().as_slice() {
                [] => "These logs do not show the cause. The node's CPU and network metrics may.".into(),
                missing => format!("These logs do not show the cause. Add {}.", list(missing)),
            }
        }
        _ => String::new(),
    }
}
