//! Inputs that have not ended: signals and `--follow`.

use crate::*;
use process::Process;
use rustix::process::Signal;

fn start(arguments: &[&str]) -> Process {
    Process::start(&mut command(arguments), tempfile::tempdir().unwrap())
}

fn printed(process: &Process) -> String {
    String::from_utf8(process.stdout()).unwrap()
}

#[test]
fn a_signal_makes_parse_deliver_what_it_holds() {
    for signal in [Signal::INT, Signal::TERM] {
        let mut parse = start(&["parse", "--flush-timeout-ms", "3600000"]);
        writeln!(parse.child.stdin.as_ref().unwrap(), "{}\n{}", klog('I', "x"), trace(1)[..2].join("\n")).unwrap();
        parse.wait_for("the first record", |parse| (!parse.stdout().is_empty()).then_some(()));
        parse.signal(signal);
        parse.succeed();
        assert_eq!(texts(&json_lines(&printed(&parse))), [klog('I', "x"), trace(1)[..2].join("\n")]);
    }
}

#[test]
fn a_signal_makes_report_print_what_it_has() {
    let mut report = start(&["report", "--json"]);
    // More than a pipe holds, so the command is reading by the time that this returns.
    report.child.stdin.as_ref().unwrap().write_all((klog('E', "x") + "\n").repeat(5000).as_bytes()).unwrap();
    report.terminate();
    assert_eq!(serde_json::from_str::<Value>(&printed(&report)).unwrap()["entries"], 5000);
}

#[test]
fn follow_goes_on_across_rotation_truncation_and_restarts() {
    let pod = folder(&[("0.log", entry(0, 'I', "a.go:1", r#""old""#))]);
    let mut show = start(&["show", "--follow", "--json", pod.path().to_str().unwrap()]);
    let mut append = |name: &str, message: &str| {
        let file = std::fs::File::options().append(true).create(true).open(pod.path().join(name));
        file.unwrap().write_all(entry(1, 'I', "a.go:1", &format!("{message:?}")).as_bytes()).unwrap();
        show.wait_for(message, |show| printed(show).contains(message).then_some(()));
    };
    append("0.log", "added");
    std::fs::rename(pod.path().join("0.log"), pod.path().join("0.log.20260511-050000")).unwrap();
    append("0.log.20260511-050000", "late");
    append("0.log", "rotated, and longer than the next");
    std::fs::write(pod.path().join("0.log"), "").unwrap();
    append("0.log", "truncated");
    append("1.log", "restarted");
    show.terminate();
    let messages: Value = json_lines(&printed(&show)).iter().map(|record| field(record, "message").clone()).collect();
    assert_eq!(
        messages,
        json!(["old", "added", "late", "rotated, and longer than the next", "truncated", "restarted"])
    );
}

#[test]
fn follow_outlasts_any_number_of_logs_that_come_and_go() {
    let pods = folder(&[("0.log", entry(0, 'I', "a.go:1", r#""start""#))]);
    let mut show = start(&["show", "--follow", pods.path().to_str().unwrap()]);
    show.wait_for("the first log", |show| printed(show).contains("start").then_some(()));
    // Each round has the names of an earlier one, and on most file systems its inodes too.
    for round in 0..4 {
        let paths: Vec<_> = (0..50).map(|number| pods.path().join(format!("pod-{}-{number}.log", round % 3))).collect();
        let message = format!("round {round}");
        for path in &paths {
            std::fs::write(path, entry(1, 'I', "a.go:1", &format!("{message:?}"))).unwrap();
        }
        show.wait_for(&message, |show| (printed(show).matches(&message).count() == paths.len()).then_some(()));
        paths.iter().for_each(|path| std::fs::remove_file(path).unwrap());
    }
    show.terminate();
    assert_eq!(printed(&show).lines().count(), 201);
}

#[test]
fn follow_refuses_more_logs_than_it_can_keep_open() {
    let logs: Vec<_> = (0..129).map(|number| (format!("{number}.log"), entry(0, 'I', "a.go:1", "x").into())).collect();
    fails_with(&on_path(&["show", "--follow"], on_disk(&logs)), 1, "more than 128 logs cannot be followed");
}
