//! The cluster, node and component that records get from their place among the inputs.

use crate::*;
use std::collections::BTreeSet;

type Files = Vec<(String, Vec<u8>)>;

/// A control-plane node's logs under `root`. The audit log comes first, as it does in a tarball.
fn node(root: &str, name: &str, etcd_cluster: &str) -> Files {
    let pod = |program: &str| format!("{root}/var/log/pods/kube-system_{program}-{name}_0a/{program}/0.log");
    let etcd = json!({"level": "info", "ts": "2026-05-11T05:00:00.000Z", "caller": "membership/cluster.go:421",
        "msg": "added member", "cluster-id": etcd_cluster, "data-dir": root});
    [
        (format!("{root}/var/log/kubernetes/audit.log"), audit(1000, 5, "get", root, 200, json!({}))),
        (pod("etcd"), format!("{etcd}\n")),
        (pod("kube-apiserver"), entry(0, 'I', "a.go:1", root)),
        (format!("{root}/var/log/kubelet.log"), entry(0, 'I', "kubelet.go:1", root)),
    ]
    .map(|(path, text)| (path, text.into()))
    .into()
}

const A: &str = "2cfb9973f7302d5";
const B: &str = "6d05ff0701ee2767";

/// Each `cluster/node` that an audit event has.
#[track_caller]
fn audited(done: &Output) -> Vec<String> {
    assert!(done.status.success(), "{done:?}");
    let records = json_lines(str::from_utf8(&done.stdout).unwrap());
    let text = |record, name| field(record, name).as_str().unwrap_or_default().to_owned();
    let audits = records.iter().filter(|record| field(record, "kind") == "audit");
    let mut places: Vec<_> = audits.map(|record| text(record, "cluster") + "/" + &text(record, "node")).collect();
    places.sort();
    places
}

#[test]
fn every_record_of_three_nodes_has_its_node_and_component() {
    let files = [node("a", "cp-1", A), node("b", "cp-2", A), node("c", "cp-3", A)].concat();
    for done in [
        on_path(&["parse"], on_disk(&files)),
        on_file(&["parse"], zip(&files)),
        on_pipe(&["parse"], gzip(&tar(&files))),
    ] {
        assert_eq!(audited(&done), ["/cp-1", "/cp-2", "/cp-3"]);
        let records = json_lines(&stdout(done));
        let places: BTreeSet<_> = records
            .iter()
            .map(|record| (field(record, "node").as_str(), field(record, "component").as_str()))
            .collect();
        let of_node = |node| ["etcd", "kube-apiserver", "kubelet"].map(|component| (Some(node), Some(component)));
        assert_eq!(places, ["cp-1", "cp-2", "cp-3"].into_iter().flat_map(of_node).collect());
    }
}

#[test]
fn where_one_folder_has_several_nodes_only_what_is_certain_gets_one() {
    let mut files = node("n", "cp-1", A);
    files.push(node("n", "cp-2", A).remove(1));
    let done = on_path(&["parse"], on_disk(&files));
    assert_eq!(audited(&done), ["/cp-1"]);
    let records = json_lines(&stdout(done));
    has(records.iter().find(|record| field(record, "component") == "kubelet").unwrap(), json!({"node": null}));

    files.push(node("n", "cp-2", A).remove(2));
    assert_eq!(audited(&on_path(&["parse"], on_disk(&files))), ["/"]);
}

#[test]
fn a_worker_is_named_for_its_folder_and_stays_in_its_cluster() {
    let mut files = node("cp-1", "cp-1", A);
    files.push(node("worker-7", "", A).remove(3));
    files.push(("worker-7/var/log/pods/shop_etcd-0_1b/etcd/0.log".into(), node("x", "", B).remove(1).1));
    let records = json_lines(&stdout(on_path(&["parse"], on_disk(&files))));
    all_have(&records[4..], json!([{"node": "worker-7", "cluster": null}, {"node": "worker-7", "cluster": null}]));
}

#[test]
fn the_folders_of_two_clusters_are_kept_apart() {
    for (nodes, want, reason) in [
        (
            [("eu/n1", "cp-1", A), ("eu/n2", "cp-2", A), ("us/n1", "cp-1", A), ("us/n2", "cp-2", A)],
            ["eu/cp-1", "eu/cp-2", "us/cp-1", "us/cp-2"],
            "more than one folder has a node cp-1",
        ),
        (
            [("a", "a", A), ("b", "b", B), ("c", "c", A), ("d", "d", B)],
            ["a+c/a", "a+c/c", "b+d/b", "b+d/d"],
            "their etcd cluster ids differ",
        ),
        (
            [("eu/a", "a", ""), ("eu/b", "b", ""), ("us/c", "c", ""), ("us/d", "d", "")],
            ["eu/a", "eu/b", "us/c", "us/d"],
            "no etcd cluster id links them",
        ),
    ] {
        let logs = on_disk(&nodes.map(|(root, name, id)| node(root, name, id)).concat());
        let done = on_path(&["show", "--json"], &logs);
        assert_eq!(audited(&done), want);
        fails_with(&done, 0, reason);
        assert!(
            audited(&on_path(&["show", "--json", "--one-cluster"], &logs)).iter().all(|place| place.starts_with('/'))
        );
    }
}

#[test]
fn zones_with_one_etcd_are_one_cluster_and_a_doubt_is_told() {
    let zones = [("z1/a", "a"), ("z1/b", "b"), ("z2/c", "c"), ("z2/d", "d")].map(|(root, name)| node(root, name, A));
    let summary = document(on_path(&["clients", "--json"], on_disk(&zones.concat())));
    assert_eq!((&summary["clients"][0]["cluster"], &summary["files"]["notes"]), (&Value::Null, &Value::Null));

    let screen = stdout(on_path(&["clients"], on_disk(&[node("a", "a", ""), node("b", "b", "")].concat())));
    assert!(
        screen.contains("The folders a and b are read as one cluster, though no etcd cluster id shows"),
        "{screen}"
    );
}

#[test]
fn two_archives_are_named_for_their_files() {
    let logs = folder(&[("eu.tar.gz", gzip(&tar(&node("x", "cp-1", A)))), ("us.zip", zip(&node("y", "cp-1", B)))]);
    let done = command(&["parse", "eu.tar.gz", "us.zip"]).current_dir(&logs).output().unwrap();
    assert_eq!(audited(&done), ["eu/cp-1", "us/cp-1"]);
}

#[test]
fn cluster_and_node_select_but_in_parse_they_name() {
    let nodes = [node("eu/1", "cp-1", A), node("eu/2", "cp-2", A), node("us/1", "cp-1", B)];
    let logs = on_disk(&nodes.concat());
    assert_eq!(audited(&on_path(&["show", "--json", "--cluster", "eu"], &logs)), ["eu/cp-1", "eu/cp-2"]);
    assert_eq!(audited(&on_path(&["show", "--json", "--node", "cp-1"], &logs)), ["eu/cp-1", "us/cp-1"]);
    fails_with(&on_path(&["show", "--cluster", "asia"], &logs), 2, "the clusters eu and us");
    fails_with(
        &on_path(&["show", "--cluster", "us", "--node", "cp-2"], &logs),
        0,
        "No record is of --cluster us --node cp-2",
    );
    assert_eq!(audited(&on_path(&["parse", "--cluster", "c", "--node", "n"], logs.path().join("us"))), ["c/n"]);
    assert_eq!(audited(&on_file(&["show", "--json", "--cluster", "c", "--node", "n"], &nodes[0][0].1)), ["c/n"]);
}

#[test]
fn a_folder_that_holds_a_tarball_of_itself_counts_each_request_once() {
    let old = node("n", "cp-1", A);
    let mut grown = old.clone();
    grown[0].1.extend(audit(2000, 5, "get", "dana", 200, json!({})).bytes());
    for (on_its_own, packed, want) in [(&old, &old, 1), (&grown, &old, 2), (&old, &grown, 2)] {
        let files = [on_its_own.clone(), vec![("n/backup.tar.gz".into(), gzip(&tar(packed)))]].concat();
        let done = on_path(&["parse"], on_disk(&files));
        assert_eq!(audited(&done), vec!["/cp-1"; want]);
        fails_with(&done, 0, "4 copied from another");
    }
}

#[test]
fn a_copy_of_an_audit_log_beside_it_is_read_once() {
    let events = audit(1000, 5, "get", "dana", 200, json!({}));
    let logs = folder(&[
        ("audit.log", events.as_bytes()),
        ("audit (1).log", events.as_bytes()),
        ("audit.log.gz", &gzip(events.as_bytes())),
    ]);
    assert_eq!(audited(&on_path(&["parse"], logs)).len(), 1);
}

#[test]
fn logs_that_only_start_alike_are_both_read() {
    let start = entry(0, 'I', "a.go:1", "the same").repeat(200);
    let [one, other] = ["one", "other"].map(|end| start.clone() + &entry(1, 'I', "a.go:1", end));
    let logs = folder(&[("a.log", one.into_bytes()), ("a.tar", tar(&[("a.log".into(), other.into())]))]);
    assert_eq!(stdout(on_path(&["parse"], logs)).lines().count(), 402);
}
