//! What the kubelet's journal shows by itself: static pods that it cannot run, and a node that runs low.

use super::logs::*;
use crate::*;

fn journal(ms: u64, unit: &str, text: &str) -> String {
    format!("May 11 {} cp-1 {unit}[812]: {}\n", &clock(ms)[..8], text.trim_end())
}

fn kubelet(ms: u64, severity: char, source: &str, text: &str) -> String {
    journal(ms, "kubelet", &entry(ms, severity, source, text))
}

fn pod_error(ms: u64, program: &str, state: &str) -> String {
    let error = format!(r#"failed to \"StartContainer\" for \"{program}\" with {state}"#);
    let text = format!(r#""Error syncing pod, skipping" err="{error}" pod="kube-system/{program}-cp-1" podUID="1f""#);
    kubelet(ms, 'E', "pod_workers.go:1324", &text)
}

fn back_off(ms: u64, program: &str) -> String {
    let reason = format!("back-off 5m0s restarting failed container={program} pod={program}-cp-1_kube-system(1f)");
    pod_error(ms, program, &format!(r#"CrashLoopBackOff: \"{reason}\""#))
}

fn refusals() -> String {
    let error = r#"Get \"https://192.0.2.1:6443/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/cp-1\": dial tcp 192.0.2.1:6443: connect: connection refused"#;
    let text = format!(r#""Failed to ensure lease exists, will retry" err="{error}""#);
    every(T + 2000, 7000, 3, |ms| kubelet(ms, 'E', "controller.go:145", &text))
}

#[test]
fn a_crash_loop_explains_refused_connections_and_the_crash_loops_that_follow() {
    let text = back_off(T, ETCD) + &back_off(T + 1000, API_SERVER) + &back_off(T + 1500, SCHEDULER) + &refusals();
    assert_eq!(only(pasted(text), "crash_loop etcd-cp-1 @cp-1")["impact"], "outage");
    only(pasted(back_off(T, API_SERVER) + &refusals()), "crash_loop kube-apiserver-cp-1 @cp-1");
    let unrelated = causes(&pasted(back_off(T, SCHEDULER) + &refusals())["incidents"]);
    assert!(unrelated.contains(&"apiserver_down".into()), "{unrelated:?}");
}

#[test]
fn a_broken_manifest_and_a_missing_image_explain_refused_connections() {
    let path = "/etc/kubernetes/manifests/kube-apiserver.yaml";
    let text = format!(r#""Could not process manifest file" err="{path}: couldn't parse as pod(yaml: line 21: bad)""#);
    let manifest = kubelet(T, 'E', "file.go:187", &text);
    let incident = only(pasted(manifest.clone() + &refusals()), &format!("bad_config {path} @cp-1"));
    assert_has(&incident["reason"], "yaml: line 21");
    assert_eq!(incident["impact"], "outage");
    assert_eq!(only(pasted(manifest), &format!("bad_config {path} @cp-1"))["impact"], "none");
    let pulls = every(T, 500, 2, |ms| pod_error(ms, API_SERVER, r#"ErrImagePull: \"not found\""#));
    let incident = only(pasted(pulls + &refusals()), "start_failed kube-apiserver-cp-1 @cp-1");
    assert_has(&incident["summary"], "The kubelet on cp-1 could not start the pod kube-apiserver-cp-1.");
}

#[test]
fn the_stop_of_a_server_whose_new_image_is_missing_is_no_planned_restart() {
    let pulls = every(T + 20_000, 12_000, 3, |ms| pod_error(ms, API_SERVER, r#"ErrImagePull: \"not found\""#));
    let mut logs = files(&[(1, API_SERVER, api_stop(T) + &api_start(T + 60_000))]);
    logs.push(("cp-1/syslog".into(), pulls));
    only(document(on_path(&["report", "--json"], write(&logs))), "start_failed kube-apiserver-cp-1 @cp-1");
}

#[test]
fn an_eviction_is_not_called_a_full_disk() {
    let text = r#""Eviction manager: must evict pod(s) to reclaim" resourceName="ephemeral-storage""#;
    let incident = only(pasted(kubelet(T, 'I', "eviction_manager.go:387", text)), "disk_full @cp-1");
    assert_eq!(incident["summary"], "A disk on cp-1 was nearly full, so the kubelet began to evict pods.");
}

#[test]
fn a_start_and_an_exit_in_one_second_of_the_journal_are_no_restart() {
    let text = kubelet(T + 100, 'I', "server.go:440", r#""Kubelet version" kubeletVersion="v1.34.3""#)
        + &kubelet(T + 200, 'E', "run.go:72", r#""command failed" err="failed to run Kubelet: running with swap on""#)
        + &journal(T + 300, "systemd", "kubelet.service: Main process exited, code=exited, status=1/FAILURE");
    let incident = only(pasted(text), "start_failed @cp-1");
    assert_eq!(incident["summary"], "kubelet on cp-1 could not start.");
    assert!(incident["restarted"].as_array().is_none_or(Vec::is_empty), "{incident}");
}

#[test]
fn one_refused_certificate_among_pasted_lines_is_the_cause() {
    let error =
        r#"Post \"https://192.0.2.9:6443/api/v1/nodes\": x509: certificate is valid for 192.0.2.1, not 192.0.2.9"#;
    let text = kubelet(T, 'E', "kubelet_node_status.go:92", &format!(r#""Unable to register node" err="{error}""#))
        + &every(T, 100, 9, |ms| kubelet(ms, 'E', "kubelet.go:2448", r#""Error getting node" err="not found""#));
    only(pasted(text), "certificate 192.0.2.9:6443");
}
