//! What only the stand-in host can arrange, and the C API.

use crate::hosts::{Host, compile, valgrind};
use crate::support::fluent_bit::{plugin, trial};
use crate::support::process::{on_path, output};
use crate::support::*;
use libtest_mimic::Trial;
use serde_json::json;
use std::process::Command;

pub fn trials() -> Vec<Trial> {
    let cases: [(&str, fn()); 9] = [
        ("holds_nothing_where_that_is_unsafe_and_says_so_once", holds_nothing_where_that_is_unsafe_and_says_so_once),
        ("reads_options_with_any_config_map", reads_options_with_any_config_map),
        ("keeps_holding_under_backpressure", keeps_holding_under_backpressure),
        ("keeps_what_an_input_refuses", keeps_what_an_input_refuses),
        ("never_appends_to_a_threaded_input", never_appends_to_a_threaded_input),
        ("keeps_a_notice_that_comes_in_mid_delivery", keeps_a_notice_that_comes_in_mid_delivery),
        ("allocates_nothing_for_an_ordinary_line", allocates_nothing_for_an_ordinary_line),
        ("needs_no_glibc_newer_than_debian_12s", needs_no_glibc_newer_than_debian_12s),
        ("c_api", || embed("embed", |program| Command::new(program))),
    ];
    let missing = on_path("valgrind").is_none().then(|| "valgrind".into());
    let checked = [
        trial("valgrind::c_api".into(), missing.clone(), || embed("embed-checked", valgrind)),
        trial("valgrind::a_missed_probe_stays_in_its_block".into(), missing, || {
            assert!(Host::StandInUnderValgrind.start("+odd-map").stop().is_empty());
        }),
    ];
    cases.into_iter().map(|(name, case)| trial(format!("stand-in::{name}"), None, case)).chain(checked).collect()
}

fn holds_nothing_where_that_is_unsafe_and_says_so_once() {
    for (flags, warnings) in [
        ("+processor", 1),
        ("+odd-layout", 1),
        ("+odd-input", 1),
        ("+no-input", 1),
        ("+processor +quiet", 0),
        ("+processor hold=none", 0),
    ] {
        let mut session = Host::StandIn.start(&format!("flush_timeout_ms=600000 {flags}"));
        session.call("kube", &chunk(trace(1).iter().chain(&trace(2)[..1])));
        session.call("kube", &chunk(&trace(2)[1..]));
        all_have(&session.stop(), json!([{"incomplete": null}, {"incomplete": true}, {"continued": true}]));
        assert_eq!(session.process.stderr().matches("nothing is held").count(), warnings, "{flags}");
    }
}

fn reads_options_with_any_config_map() {
    for flag in ["+old-map", "+no-map", "+odd-map"] {
        let mut session = Host::StandIn.start(&format!("{flag} Target_Key=k set_timestamp=on"));
        session.call("kube", &chunk([klog('I', "x")]));
        assert_eq!(session.stop()[0]["k"]["message"], "x");
        let mut session = Host::StandIn.start(&format!("{flag} holt=all"));
        assert!(!session.process.exit().success() && session.process.stderr().contains("holt"));
    }
}

fn keeps_holding_under_backpressure() {
    let mut session = Host::StandIn.start("+paused flush_timeout_ms=10");
    session.call("kube", &chunk(&trace(1)[..2]));
    let ticks = |log: String| log.matches("host: tick").count();
    let before = ticks(session.process.stderr());
    session.process.wait_for("the timeout", |host| (ticks(host.stderr()) > before + 5).then_some(()));
    session.call("kube", &chunk([&trace(1)[2], &trace(2)[0]]));
    all_have(&session.stop(), json!([{"trace.id": "1", "incomplete": null}, {"trace.id": "2", "incomplete": true}]));
    let log = session.process.stderr();
    assert!(log.contains("klog_early_flushes_total shutdown +1") && !log.contains("timeout +1"), "{log}");
}

fn keeps_what_an_input_refuses() {
    let mut session = Host::StandIn.start("+refusing flush_timeout_ms=10");
    session.call("kube", &chunk(&trace(1)[..2]));
    session.process.wait_for("two refusals", |host| (host.stderr().matches("host: refused").count() > 1).then_some(()));
    session.call("kube", &chunk(&trace(1)[2..]));
    all_have(&session.stop(), json!([{"trace.id": "1", "incomplete": true}, {"trace.id": "1", "continued": true}]));
    assert_eq!(session.process.stderr().matches("klog_early_flushes_total timeout +1").count(), 1);
}

fn never_appends_to_a_threaded_input() {
    let mut session = Host::StandIn.start("+threaded flush_timeout_ms=10");
    session.call("kube", &chunk(&trace(1)[..1]));
    session.wait(1);
    all_have(&session.stop(), json!([{"incomplete": true}]));
}

fn keeps_a_notice_that_comes_in_mid_delivery() {
    let mut session = Host::StandIn.start("+early-stop flush_timeout_ms=10");
    session.call("kube", &chunk(&trace(1)[..1]));
    session.wait(1);
    session.call("kube", &chunk(&trace(2)[..1]));
    let is_counted = |log: String| log.contains("klog_early_flushes_total not_held +1").then_some(());
    session.process.wait_for("an entry that is not held", |host| is_counted(host.stderr()));
    assert_eq!(session.stop().len(), 2);
}

/// The one allocation of a call is the buffer that the host gets.
fn allocates_nothing_for_an_ordinary_line() {
    let text = read("tests/fixtures/apiserver-start.log") + &read("tests/fixtures/versions/1.29.4-v3.log");
    let (plain, other) = (text.lines().map(String::from).collect::<Vec<_>>(), vec!["not klog".to_owned(); 100]);
    let wrapped = plain.iter().map(|line| format!("2026-05-11T05:40:09Z stderr F {line}")).collect();
    for (lines, allocations) in [(plain, 1), (wrapped, 1), (other, 0)] {
        let mut session = Host::StandIn.start("envelope=cri keep_original=off flush_timeout_ms=600000");
        (0..4).for_each(|_| session.call("kube", &chunk(&lines)));
        session.stop();
        let log = session.process.stderr();
        assert!(log.contains(&format!("host: {allocations} allocations in the last call")), "{log}");
    }
}

/// The oldest supported official image has glibc 2.36.
fn needs_no_glibc_newer_than_debian_12s() {
    let versions = output(Command::new("readelf").args(["--version-info", "--wide"]).arg(plugin()));
    let is_required = |line: &&str| line.contains("Flags: none");
    let minor = |line: &str| line.split("GLIBC_2.").nth(1)?.split(['.', ' ']).next()?.parse::<u32>().ok();
    let newest = versions.lines().filter(is_required).filter_map(minor).max().unwrap();
    assert!(newest <= 36, "the plugin needs glibc 2.{newest}");
}

fn embed(name: &str, command: fn(&std::path::Path) -> Command) {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("flb-in_klog_flush.so");
    std::os::unix::fs::symlink(plugin(), &library).unwrap();
    let program = compile(name, &["tests/c/embed.c"], &[library.to_str().unwrap()]);
    assert_eq!(output(command(&program).env("LD_LIBRARY_PATH", folder.path())), "ok\n");
}
