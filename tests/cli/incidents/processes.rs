//! Processes that end, cannot start or keep failing, with a known cause or without.

use super::logs::*;
use crate::*;

fn scheduler_without(node: usize) -> (usize, &'static str, String) {
    (
        node,
        SCHEDULER,
        every(T, 2000, 5, |ms| refused(ms, node)) + &lease_lost(T + 10_000) + &scheduler_start(T + 12_000),
    )
}

#[test]
fn a_kill_a_planned_restart_and_a_bad_flag_are_told_apart() {
    let with = |api_server: String| {
        report(&[(2, API_SERVER, api_server + &api_start(T + 15_000)), (2, ETCD, String::new()), scheduler_without(2)])
    };
    let killed = only(with(String::new()), "apiserver_down @cp-2");
    assert_eq!((&killed["from"], &killed["impact"]), (&json!("2026-05-11T05:05:00.000Z"), &json!("degraded")));
    assert_eq!(killed["restarted"], json!(["kube-scheduler"]));
    assert_eq!(only(with(api_stop(T)), "restart @cp-2")["impact"], "none");
    let refusal = |ms| format!("2026-05-11T{}000000Z stderr F Error: unknown flag: --insecure-port\n", clock(ms));
    let refusing = only(with(api_stop(T) + &every(T + 2000, 5000, 3, refusal)), "bad_config --insecure-port @cp-2");
    assert_has(&refusing["reason"], "unknown flag: --insecure-port");
    assert_has(&refusing["summary"], "This happened 3 times.");
}

#[test]
fn the_only_api_server_is_an_outage_and_the_headline() {
    let webhook = every(100_000, 500, 6, |ms| failing(ms, "a.example.com", "open", "connection refused"));
    let logs = files(&[(1, API_SERVER, webhook + &api_start(T + 15_000)), scheduler_without(1)]);
    let screen = stdout(on_path(&["report"], write(&logs)));
    assert!(screen.starts_with("OUTAGE    05:05:00 to 05:05:18  kube-apiserver on cp-1 was down"), "{screen}");
    assert!(
        screen.contains("\nnote      05:01:40 to 05:01:42  Calls to the webhook a.example.com failed (failing open).")
    );
}

#[test]
fn a_start_that_times_out_has_the_cause_of_what_it_failed_to_reach() {
    let attempt = |ms| {
        entry(ms, 'I', "server.go:150", "Version: v1.34.3")
            + &every(ms + 1000, 3000, 6, |ms| {
                no_etcd(ms, "error reading server preface: remote error: tls: expired certificate")
            })
            + &entry(
                ms + 20_000,
                'F',
                "instance.go:232",
                "Error creating leases: error creating storage factory: context deadline exceeded",
            )
    };
    let api_server = api_stop(T) + &every(T + 2000, 25_000, 2, attempt) + &api_start(T + 55_000);
    let incident = only(report(&[(2, API_SERVER, api_server), scheduler_without(2)]), "certificate @cp-2");
    assert_has(&incident["reason"], "tls: expired certificate");
    assert_eq!(incident["restarted"], json!(["kube-apiserver", "kube-scheduler"]));
}

#[test]
fn what_a_process_logged_just_before_it_gave_up_is_the_cause() {
    let expired =
        "part of the existing bootstrap client certificate in /etc/kubernetes/kubelet.conf is expired: 2026-05-01";
    let missing = r#""command failed" err="failed to run Kubelet: unable to load bootstrap kubeconfig: stat /b.conf: no such file or directory""#;
    only(
        report(&[(
            1,
            "kubelet",
            entry(T, 'E', "bootstrap.go:265", expired) + &entry(T + 1, 'E', "run.go:72", missing),
        )]),
        "certificate",
    );
    let dial = |ms| no_etcd(ms, "transport: Error while dialing: dial tcp 127.0.0.1:2379: connect: connection refused");
    let start = entry(T, 'I', "server.go:150", "Version: v1.18.8") + &every(T, 1000, 3, dial);
    only(
        pasted(start + "panic: context deadline exceeded\n\ngoroutine 1 [running]:\nmain.main()\n"),
        "etcd_unavailable",
    );
}

#[test]
fn a_stop_is_an_alarm_if_it_keeps_happening_or_lasts() {
    let again = every(T, 60_000, 5, |ms| api_stop(ms) + &api_start(ms + 5000));
    assert_eq!(only(report(&[(1, API_SERVER, again)]), "restart @cp-1")["impact"], "outage");
    let logs = [
        (1, API_SERVER, api_stop(T) + &api_start(T + 400_000)),
        (1, SCHEDULER, every(T, 5000, 80, |ms| refused(ms, 1))),
    ];
    assert_has(&only(report(&logs), "restart @cp-1")["summary"], "stayed down");
}

#[test]
fn a_lease_that_is_given_up_on_purpose_is_not_lost() {
    let canceled = entry(
        T,
        'I',
        "leaderelection.go:304",
        r#""Failed to renew lease" lock="kube-system/kube-scheduler" err="context canceled""#,
    );
    let report = report(&[(1, SCHEDULER, canceled + &lease_lost(T + 1))]);
    assert_eq!(report["exits"], json!([]));
    only(report, "restart @cp-1");
}

#[test]
fn a_lost_lease_alone_has_an_unknown_cause() {
    let incident = only(report(&[(1, SCHEDULER, lease_lost(T))]), "unknown");
    assert_has(&incident["hint"], "Add etcd's log, the audit log and");
}

#[test]
fn what_no_rule_knows_is_an_incident_in_its_own_words() {
    let words = "the flux capacitor is out of phase";
    let fatal = report(&[(1, SCHEDULER, entry(T, 'F', "flux.go:88", words))]);
    assert_eq!(only(fatal, "crash @cp-1")["reason"], words);
    let repeated = report(&[(1, API_SERVER, every(T, 5000, 8, |ms| entry(ms, 'E', "flux.go:88", words)))]);
    assert_eq!(only(repeated, "unknown @cp-1")["reason"], words);
    assert_eq!(incidents(&[(1, API_SERVER, entry(T, 'E', "flux.go:88", words))]), [""; 0]);
}

#[test]
fn an_exit_that_only_systemd_logged_quotes_the_error_before_it() {
    let text = format!("May 11 05:05:00 cp-1 kubelet[7]: {}", entry(T, 'E', "flux.go:88", "out of phase"))
        + "May 11 05:05:01 cp-1 systemd[1]: kubelet.service: Main process exited, code=exited, status=1/FAILURE\n";
    assert_eq!(only(pasted(text), "unknown @cp-1")["reason"], "out of phase");
}

#[test]
fn a_server_that_is_silent_while_calls_time_out_is_named() {
    let timeouts = every(T, 5000, 4, |ms| lease_error(ms, 2, "context deadline exceeded"));
    let logs = |api_server| [(2, API_SERVER, api_server), (2, ETCD, String::new()), (2, SCHEDULER, timeouts.clone())];
    assert_has(&only(report(&logs(String::new())), "apiserver_down @cp-2")["summary"], "did not answer");
    only(report(&logs(every(T, 5000, 4, |ms| slow_trace(ms, 4900)))), "etcd_slow");
}

#[test]
fn a_last_word_with_no_time_is_an_incident_with_none() {
    let incident = only(pasted("Error: unknown flag: --insecure-port\n"), "bad_config --insecure-port");
    assert_eq!((incident.get("from"), incident.get("to")), (Some(&Value::Null), Some(&Value::Null)));
}

#[test]
fn two_pods_of_a_dump_are_not_one_restart() {
    let pod = |node: usize, ms| {
        format!("==== START logs for container kube-apiserver of pod kube-system/kube-apiserver-cp-{node} ====\n")
            + &api_start(ms)
            + &entry(900_000, 'I', "demo.go:1", "all is well")
    };
    let report = pasted(pod(1, 0) + &pod(2, T));
    assert_eq!((&report["incidents"], &report["exits"]), (&json!([]), &json!([])));
}

#[test]
fn lives_show_when_a_process_was_down() {
    let report = report(&[(1, API_SERVER, api_start(T + 15_000)), scheduler_without(1)]);
    let time = |value: &Value| value.as_str().unwrap()[14..19].to_owned();
    let lives = report["lives"].as_array().unwrap().iter().filter(|life| life["component"] == API_SERVER);
    let lives: Value = lives.map(|life| json!([time(&life["from"]), time(&life["to"]), life["end"]])).collect();
    assert_eq!(lives, json!([["00:00", "05:00", "unknown"], ["05:15", "20:00", "running"]]));
}

#[test]
fn a_name_from_a_log_does_not_become_part_of_a_command() {
    let refusal = r#"leases "a" is forbidden: User "system:a;touch x" cannot get resource "leases""#;
    let report = report(&[(1, SCHEDULER, every(T, 4000, 5, |ms| entry(ms, 'E', "leaderelection.go:448", refusal)))]);
    assert_has(&only(report, "forbidden system:a;touch x")["advice"], "--as USER`");
}
