//! One member or the quorum, and what follows from etcd.

use super::logs::*;
use crate::*;

fn slow_sync(ms: u64) -> String {
    etcd(ms, "warn", "wal/wal.go:805", "slow fdatasync", r#","took":"1.4s","expected-duration":"1s""#)
}

fn lost_leader(ms: u64, node: usize, leader: usize) -> String {
    raft(ms, &format!("raft.node: {} lost leader {} at term 4", IDS[node], IDS[leader]))
}

fn has_leader(ms: u64, node: usize, leader: usize) -> String {
    raft(ms, &format!("raft.node: {} elected leader {} at term 5", IDS[node], IDS[leader]))
}

fn takes_over(ms: u64, node: usize, old: usize) -> String {
    lost_leader(ms, node, old) + &raft(ms + 300, &format!("{} became leader at term 5", IDS[node]))
}

/// The leader on this node steps down, and has no leader for twenty seconds. `more` is what it logs meanwhile.
fn alone(node: usize, more: impl Fn(u64) -> String) -> String {
    raft(T, &format!("{} stepped down to follower since quorum is not active", IDS[node]))
        + &every(T + 1000, 2000, 10, |ms| {
            raft(ms, &format!("{} is starting a new election at term 4", IDS[node])) + &more(ms)
        })
        + &has_leader(T + 21_000, node, 1)
}

fn misses(ms: u64, peer: usize, error: &str) -> String {
    let rest = format!(r#","remote-peer-id":"{}","error":"dial tcp 192.0.2.{peer}:2380: {error}""#, IDS[peer]);
    etcd(ms, "warn", "rafthttp/probing_status.go:68", "prober detected unhealthy status", &rest)
}

const TIMEOUT: &str = "i/o timeout";
const REFUSED: &str = "connect: connection refused";

#[test]
fn a_slow_disk_with_its_election_and_timeouts_is_one_incident() {
    let report = report(&[
        (2, ETCD, every(T, 2000, 3, slow_sync)),
        (3, ETCD, takes_over(T + 5000, 3, 2)),
        (1, API_SERVER, every(T, 1000, 8, |ms| slow_trace(ms, 3500))),
        (1, SCHEDULER, lease_lost(T + 9000)),
    ]);
    let incident = only(report, "etcd_disk cp-2 @cp-2");
    assert_eq!(
        incident["summary"],
        "etcd's disk on cp-2 was slow (fdatasync up to 1.4 s). 8 requests were slow. kube-scheduler on cp-1 lost the lease and exited."
    );
    assert_eq!(incident["effects"], json!(["etcd_election", "etcd_slow"]));
    assert_eq!((&incident["exited"], &incident["restarted"]), (&json!(["kube-scheduler"]), &json!([])));
    assert_has(&incident["evidence"][0]["file"], "etcd-cp-2");
    assert_has(&incident["reason"], "slow fdatasync");
    assert_has(&incident["advice"], "On cp-2");
}

#[test]
fn three_slow_disks_are_not_one() {
    assert_eq!(incidents(&[1, 2, 3].map(|node| (node, ETCD, slow_sync(T)))), ["etcd_disk cp-3 @cp-1 @cp-2 @cp-3"]);
}

#[test]
fn faults_that_lie_apart_are_incidents_of_their_own() {
    let log = slow_sync(100_000) + &takes_over(400_000, 2, 1) + &slow_sync(700_000);
    assert_eq!(incidents(&[(2, ETCD, log)]), ["etcd_disk cp-2 @cp-2", "etcd_election", "etcd_disk cp-2 @cp-2"]);
}

#[test]
fn a_member_that_is_cut_off_is_no_lost_quorum_whichever_logs_are_given() {
    let no_leader = |ms| entry(ms, 'E', "watcher.go:335", "watch chan error: etcdserver: no leader");
    let own = (2, ETCD, alone(2, |ms| misses(ms, 1, TIMEOUT) + &misses(ms, 3, TIMEOUT)));
    let peer = (1, ETCD, takes_over(T, 1, 2) + &every(T + 5000, 5000, 4, |ms| misses(ms, 2, TIMEOUT)));
    let api = (2, API_SERVER, every(T + 3000, 100, 150, no_leader));
    let other_api = (1, API_SERVER, String::new());
    for logs in [
        vec![own.clone(), peer.clone(), api.clone(), other_api.clone()],
        vec![own.clone(), api.clone()],
        vec![own],
        vec![peer, (2, ETCD, String::new())],
        vec![api, other_api],
    ] {
        assert_eq!(only(report(&logs), "etcd_network @cp-2")["impact"], "degraded");
    }
}

#[test]
fn two_dead_members_are_a_lost_quorum_also_to_the_one_that_is_left() {
    let left = (2, ETCD, alone(2, |ms| misses(ms, 1, REFUSED) + &misses(ms, 3, REFUSED)));
    let dead = |node| (node, ETCD, etcd_start(T + 20_000, node));
    let incident = only(report(&[left.clone(), dead(1), dead(3)]), "etcd_unavailable @cp-1 @cp-3");
    assert_eq!(incident["impact"], "outage");
    assert_has(&incident["summary"], "etcd lost its quorum");
    only(report(&[left]), "etcd_unavailable");
}

#[test]
fn a_leader_with_no_majority_and_no_successor_shows_a_lost_quorum() {
    let frozen = |node| (node, ETCD, String::new());
    only(report(&[frozen(1), (2, ETCD, alone(2, |_| String::new())), frozen(3)]), "etcd_unavailable");
}

#[test]
fn a_rolling_restart_of_the_members_is_planned_work() {
    let log = |node: usize| {
        let closed = |other: usize| {
            let rest = format!(
                r#","remote-peer-id":"{}","error":"EOF""#,
                IDS[if other == node { node % 3 + 1 } else { other }]
            );
            etcd(
                T + 5000 * other as u64 + 200,
                "warn",
                "rafthttp/stream.go:421",
                "lost TCP streaming connection with remote peer",
                &rest,
            )
        };
        let at = T + 5000 * node as u64;
        let stop = etcd(at, "info", "osutil/interrupt_unix.go:64", "received signal; shutting down", "");
        (node, ETCD, stop + &[1, 2, 3].map(closed).concat() + &etcd_start(at + 1500, node))
    };
    assert_eq!(only(report(&[1, 2, 3].map(log)), "restart @cp-1 @cp-2 @cp-3")["impact"], "none");
}

#[test]
fn a_user_who_meets_a_limit_is_no_effect_of_a_slow_disk() {
    let rejected = every(T + 1000, 100, 50, |ms| audit(ms, 1, "list", "poller", 429, json!({})));
    assert_eq!(
        incidents(&[(2, ETCD, every(T, 2000, 4, slow_sync)), (1, AUDIT, rejected)]),
        ["etcd_disk cp-2 @cp-2", "throttled poller"]
    );
}

#[test]
fn one_dead_member_is_down_and_the_election_follows_from_that() {
    let peer = takes_over(T + 1000, 1, 2) + &every(T, 4000, 4, |ms| misses(ms, 2, REFUSED));
    let incident = only(report(&[(1, ETCD, peer), (2, ETCD, etcd_start(T + 15_000, 2))]), "etcd_network @cp-2");
    assert_eq!(
        (&incident["from"], &incident["effects"]),
        (&json!("2026-05-11T05:05:00.000Z"), &json!(["etcd_election"]))
    );
}

#[test]
fn a_members_last_words_explain_its_absence() {
    let full = r#","error":"write /var/lib/etcd/member/snap/db: no space left on device""#;
    let dies = etcd(T, "fatal", "backend/batch_tx.go:280", "failed to commit tx", full) + &etcd_start(T + 20_000, 3);
    let dial = |ms| no_etcd(ms, "transport: Error while dialing: dial tcp 127.0.0.1:2379: connect: connection refused");
    let report = report(&[
        (1, ETCD, every(T, 4000, 5, |ms| misses(ms, 3, REFUSED))),
        (3, ETCD, dies),
        (3, API_SERVER, every(T, 1000, 20, dial)),
    ]);
    assert_eq!(only(report, "disk_full /var/lib/etcd/member/snap/db @cp-3")["restarted"], json!(["etcd"]));
}

#[test]
fn a_leader_that_wakes_up_has_not_cost_the_cluster_its_quorum() {
    let wakes = raft(T + 6000, &format!("{} stepped down to follower since quorum is not active", IDS[2]))
        + &has_leader(T + 6100, 2, 1);
    assert_eq!(
        only(report(&[(1, ETCD, takes_over(T, 1, 2)), (2, ETCD, wakes)]), "etcd_election @cp-2")["impact"],
        "none"
    );
}

#[test]
fn a_leader_that_hands_over_is_no_incident() {
    let asked = raft(T - 10, &format!("{} [term 4] starts to transfer leadership to {}", IDS[2], IDS[1]));
    assert_eq!(incidents(&[(1, ETCD, takes_over(T, 1, 2)), (2, ETCD, asked)]), [""; 0]);
}

#[test]
fn a_hint_asks_only_for_a_log_that_is_missing_and_can_exist() {
    let stalls = every(T, 1000, 8, |ms| slow_trace(ms, 3500));
    assert_has(&only(report(&[(1, API_SERVER, stalls.clone())]), "etcd_slow")["hint"], "etcd's own log");
    let mut logs = [1, 2, 3].map(|node| (node, ETCD, String::new())).to_vec();
    logs.push((1, API_SERVER, stalls.clone()));
    assert_has(&only(report(&logs), "etcd_slow")["hint"], "etcd_disk_wal_fsync_duration_seconds");
    let on_k3s: String = stalls.lines().map(|line| format!("May 11 05:05:00 cp-1 k3s[9]: {line}\n")).collect();
    assert_eq!(only(pasted(on_k3s), "etcd_slow").get("hint"), None);
}

#[test]
fn a_members_certificate_is_its_own_nodes_and_no_part_of_an_earlier_fault() {
    let later = T + 90_000;
    let untrusted = "authentication handshake failed: x509: certificate signed by unknown authority";
    let rejected = |ms| {
        let error = "tls: failed to verify client's certificate: x509: certificate has expired or is not yet valid";
        format!(
            "2026-05-11 {}000 I | embed: rejected connection from \"192.0.2.1:4000\" (error \"{error}\")\n",
            clock(ms)
        )
    };
    let unreachable = |ms| {
        let rest = format!(r#","remote-peer-id":"{}","error":"x509: certificate has expired""#, IDS[1]);
        etcd(ms, "warn", "rafthttp/probing_status.go:68", "prober detected unhealthy status", &rest)
    };
    let of_peer = every(later, 500, 6, rejected) + &every(later + 4000, 500, 6, unreachable);
    let logs = [
        (1, API_SERVER, every(T, 1000, 6, |ms| no_etcd(ms, untrusted))),
        (1, ETCD, String::new()),
        (2, ETCD, of_peer.clone()),
        (3, ETCD, of_peer),
    ];
    assert_eq!(incidents(&logs), ["certificate @cp-1", "certificate @cp-1"]);
}
