//! `state_file`: what survives a kill, and what a file that cannot be used leads to.

use crate::hosts::{Host, Session};
use crate::neighbours::NEEDS;
use crate::pipeline::*;
use crate::rig::{Rig, rewrite_tag};
use crate::support::fluent_bit::{FluentBit, in_each, trial};
use crate::support::*;
use libtest_mimic::Trial;
use rustix::process::{Pid, Resource, Rlimit, Signal, prlimit};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;

type Case = (&'static str, fn(&Path));

const CASES: &[Case] = &[
    ("keeps_released_lines_until_the_host_has_them", keeps_released_lines_until_the_host_has_them),
    ("doubles_nothing_that_is_still_held", doubles_nothing_that_is_still_held),
    ("keeps_a_released_count_and_doubles_no_pending_one", keeps_a_released_count_and_doubles_no_pending_one),
    ("is_private_and_untouched_by_ordinary_lines", is_private_and_untouched_by_ordinary_lines),
    ("reads_version_1", |path| reads_version(1, path)),
    ("reads_version_2", |path| reads_version(2, path)),
    ("restores_every_kind_of_held_line", restores_every_kind_of_held_line),
    ("starts_afresh_when_torn", starts_afresh_when_torn),
    ("leaves_what_is_not_its_own", leaves_what_is_not_its_own),
    ("has_one_user", has_one_user),
    ("goes_on_when_full", goes_on_when_full),
];

pub fn trials(hosts: &[FluentBit]) -> Vec<Trial> {
    let with_path = |&(name, case): &Case| {
        trial(format!("stand-in::state_file::{name}"), None, move || {
            case(&tempfile::tempdir().unwrap().path().join("state"))
        })
    };
    let real = [
        in_each(hosts, "state_file::killed_twice_in_one_trace", NEEDS, killed_twice_in_one_trace),
        in_each(hosts, "state_file::counts_outlast_a_kill_a_reload_and_a_stop", NEEDS, counts_outlast_every_ending),
        in_each(hosts, "state_file::restored_under_another_configuration", NEEDS, restored_under_another_configuration),
    ];
    CASES.iter().map(with_path).chain(real.into_iter().flatten()).collect()
}

fn holding(host: &FluentBit) -> Rig<'_> {
    let mut rig = Rig::new(host);
    rig.pipeline.filters = vec![klog_filter(json!({"state_file": rig.path("state")}))];
    rig.open_store();
    rig.start();
    rig.feed(&trace(1)[..1]);
    rig.kill();
    rig
}

fn killed_twice_in_one_trace(host: &FluentBit) {
    let mut rig = holding(host);
    for line in &trace(1)[1..] {
        rig.start();
        rig.feed(std::slice::from_ref(line));
        rig.kill();
    }
    rig.start();
    rig.finish(1);
    assert!(rig.is_whole(1));
}

fn restored_under_another_configuration(host: &FluentBit) {
    let mut rig = holding(host);
    let filter = klog_filter(json!({"state_file": rig.path("state"), "hold": "none", "flush_timeout_ms": 100}));
    rig.change(|pipeline| pipeline.input(json!({"alias": "renamed"})).filters(&[filter]));
    rig.start();
    rig.wait_until_printed(&trace(1)[0]);
    rig.finish(1);
}

fn counts_outlast_every_ending(host: &FluentBit) {
    let mut rig = Rig::new(host);
    let options = json!({"state_file": rig.path("state"), "collapse_after": 1, "collapse_window_ms": 600_000});
    rig.pipeline.filters = vec![klog_filter(options), rewrite_tag(false)];
    rig.open_store();
    rig.start();
    rig.feed(&storm(40, "no leader", 100));
    rig.kill();
    rig.start();
    rig.feed(&storm(40, "no space", 200));
    rig.reload();
    rig.feed(&storm(40, "no route", 300));
    rig.stop();
    let stored = rig.stored();
    for (message, total) in [("no leader", 100), ("no space", 200), ("no route", 300)] {
        let records: Vec<_> = stored.iter().filter(|record| field(record, "message") == message).cloned().collect();
        let mut counts = counts(&records);
        counts.sort_unstable();
        assert_eq!(counts, [1, total - 1], "{message}");
    }
}

fn start(path: &Path, options: &str) -> Session {
    Host::StandIn.start(&format!("flush_timeout_ms=600000 state_file={} {options}", path.display()))
}

/// Kills the host once the lines have been filtered.
fn kill_after(mut session: Session, lines: &[String]) {
    session.call("kube", &chunk(lines));
    session.call("other", &chunk(["last"]));
    session.process.wait_for("the call", |host| host.stdout().ends_with(b"last").then_some(()));
    session.process.signal(Signal::KILL);
    session.process.exit();
}

/// The host dies when the filter returns from its first call, before it has stored the result.
fn dies_in_a_call(path: &Path, lines: &[String]) {
    let mut session = start(path, "+dies");
    session.call("kube", &chunk(lines));
    assert!(!session.process.exit().success() && session.process.stdout().is_empty());
}

fn finish(mut session: Session, lines: &[String]) -> (Vec<Value>, Vec<String>) {
    session.call("kube", &chunk(lines));
    let records = session.stop();
    let log = session.process.stderr();
    (records, log.lines().filter(|line| line.contains("state_file")).map(Into::into).collect())
}

fn keeps_released_lines_until_the_host_has_them(path: &Path) {
    kill_after(start(path, ""), &trace(1)[..2]);
    dies_in_a_call(path, &trace(1)[2..]);
    // The input's offset has not moved, so it reads the line again.
    assert_eq!(texts(&finish(start(path, ""), &trace(1)[2..]).0), [trace(1).join("\n")]);
    assert!(start(path, "").stop().is_empty());
}

fn doubles_nothing_that_is_still_held(path: &Path) {
    kill_after(start(path, ""), &[trace(1)[0].clone(), trace(2)[0].clone(), trace(3)[0].clone()]);
    dies_in_a_call(path, &[trace(2)[1].clone(), trace(3)[2].clone()]);
    assert_lines(finish(start(path, ""), &[]).0, &[&trace(1)[..1], &trace(2)[..2], &trace(3)[..1]].concat());
}

/// Entries with one fingerprint, in this minute of the hour.
fn storm(minute: u32, message: &str, count: usize) -> Vec<String> {
    vec![klog('E', message).replace("05:40:", &format!("05:{minute:02}:")); count]
}

/// How many entries each record stands for.
fn counts(records: &[Value]) -> Vec<u64> {
    records.iter().map(|record| field(record, "repeats").as_u64().unwrap_or(1)).collect()
}

const COLLAPSING: &str = "collapse_after=1 collapse_window_ms=600000";

/// The host dies in its second call, which either ends the first one's storm or adds to it.
fn keeps_a_released_count_and_doubles_no_pending_one(path: &Path) {
    for (minute, want) in [(30, &[4, 2][..]), (10, &[7])] {
        let mut session = start(path, &format!("+dies-second {COLLAPSING}"));
        session.call("kube", &chunk(storm(10, "no leader", 5)));
        session.call("kube", &chunk(storm(minute, "no leader", 3)));
        assert!(!session.process.exit().success());
        assert_eq!(counts(&finish(start(path, COLLAPSING), &[]).0), want);
    }
}

fn is_private_and_untouched_by_ordinary_lines(path: &Path) {
    let mut session = start(path, "");
    session.call("kube", &chunk([&trace(1)[0], &klog('I', "first")]));
    session.wait(1);
    assert_eq!(fs::metadata(path).unwrap().mode() & 0o777, 0o600);
    fs::File::options().write(true).open(path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    (0..20).for_each(|n| session.call("kube", &chunk([&[klog('E', "ordinary")], &trace(n + 2)[..]].concat())));
    session.wait(41);
    assert_eq!(fs::metadata(path).unwrap().mtime(), 0);
    session.stop();
    assert!(!String::from_utf8_lossy(&fs::read(path).unwrap()).contains("Trace"));

    fs::set_permissions(path, fs::Permissions::from_mode(0o664)).unwrap();
    finish(start(path, ""), &[]);
    assert_eq!(fs::metadata(path).unwrap().mode() & 0o777, 0o600);
}

/// An open trace, a split line and a storm's count, for `envelope=cri collapse_after=1`.
fn every_kind() -> Vec<String> {
    let cri = |flag, text: &str| format!("2026-05-11T05:40:09.000000001Z stderr {flag} {text}");
    let storm = storm(40, "etcdserver: request timed out", 4).iter().map(|line| cri('F', line)).collect();
    [storm, vec![cri('F', &trace(1)[0]), cri('F', &trace(1)[1]), cri('P', &klog('W', "first half,"))]].concat()
}

const EVERY_KIND: &str = "envelope=cri collapse_after=1 collapse_window_ms=600000";

fn finish_every_kind(path: &Path) {
    let rest = [" second half", &trace(1)[2]].map(|text| format!("2026-05-11T05:40:09.000000002Z stderr F {text}"));
    let records = finish(start(path, EVERY_KIND), &rest).0;
    all_have(
        &records,
        json!([{"repeats": 3}, {"message": "first half, second half"}, {"trace.id": "1", "latency_ms": 600.5, "incomplete": null}]),
    );
}

fn restores_every_kind_of_held_line(path: &Path) {
    kill_after(start(path, EVERY_KIND), &every_kind());
    finish_every_kind(path);
}

/// Each fixture is what [`every_kind`] leaves in one version of the content. They must stay readable.
fn reads_version(version: u8, path: &Path) {
    fs::write(path, read_hex(format!("tests/fixtures/state-file-{version}.hex"))).unwrap();
    finish_every_kind(path);
}

/// Checks that lines are held and merged as ever, and that one line of the log gives the reason.
#[track_caller]
fn complains(mut session: Session, reason: &str) {
    session.call("kube", &chunk(&trace(7)[..1]));
    session.call("kube", &chunk(&trace(7)[1..2]));
    let (records, log) = finish(session, &trace(7)[2..]);
    assert_eq!(texts(&records), [trace(7).join("\n")]);
    assert!(log.len() == 1 && log[0].contains(reason), "{reason}: {log:?}");
}

fn starts_afresh_when_torn(path: &Path) {
    kill_after(start(path, ""), &trace(1)[..2]);
    let whole = fs::read(path).unwrap();
    fs::write(path, &whole[..whole.len() - 9]).unwrap();
    complains(start(path, ""), "damaged");
    assert_eq!(finish(start(path, ""), &[]), (vec![], vec![]));
}

fn leaves_what_is_not_its_own(path: &Path) {
    let other = path.with_file_name("other");
    for (content, reason) in [(&b"SQLite format 3\0"[..], "not a state file"), (b"klogheld\x02\0\0\0", "version 2")] {
        fs::write(&other, content).unwrap();
        complains(start(&other, ""), reason);
        assert_eq!(fs::read(&other).unwrap(), content);
    }
    fs::write(&other, "").unwrap();
    symlink(&other, path).unwrap();
    complains(start(path, ""), "symbolic link");
    fs::remove_file(path).unwrap();
    fs::hard_link(&other, path).unwrap();
    complains(start(path, ""), "one name");
    assert!(fs::read(&other).unwrap().is_empty());
    complains(start(path.parent().unwrap(), ""), "Is a directory");
    complains(start(&path.with_file_name("missing/state"), ""), "No such file");
}

fn has_one_user(path: &Path) {
    let mut first = start(path, "");
    first.call("kube", &chunk([&trace(1)[0], &klog('I', "read")]));
    first.wait(1);
    complains(start(path, ""), "is using it");
    kill_after(first, &[]);
    assert_eq!(texts(&finish(start(path, ""), &[]).0), trace(1)[..1]);
}

/// A limit on the size of the host's files stands in for a full disk.
fn goes_on_when_full(path: &Path) {
    let mut session = start(path, "");
    let limit = Rlimit { current: Some(200_000), maximum: Some(200_000) };
    prlimit(Some(Pid::from_child(&session.process.child)), Resource::Fsize, limit).unwrap();
    // Each of these is small when it leaves, and has a large key while it is held.
    let tag = "t".repeat(300_000);
    session.call("kube", &chunk(&trace(1)[..1]));
    (0..2).for_each(|line| session.call(&tag, &chunk([&trace(2)[line]])));
    session.call("kube", &chunk(&trace(1)[1..]));
    session.call(&tag, &chunk(&trace(2)[2..]));
    let (records, log) = finish(session, &[]);
    assert_eq!(texts(&records), [1, 2].map(|id| trace(id).join("\n")));
    assert!(log.len() == 1 && log[0].contains("cannot be written"), "{log:?}");
    assert_eq!(finish(start(path, ""), &[]), (vec![], vec![]));
}
