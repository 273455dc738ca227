//! The real command: nothing that it prints has a secret.

use crate::cases::{self, Case, expand};
use serde_json::json;
use std::path::Path;
use std::process::Command;

const COMMANDS: &[&[&str]] = &[
    &["parse"],
    &["parse", "--keep-original", "off"],
    &["show"],
    &["report", "--top", "999"],
    &["report", "--top", "999", "--json"],
    &["report", "--top", "999", "--html"],
];

/// Both of its outputs.
fn printed(arguments: &[&str], path: &Path) -> String {
    let done = Command::new(env!("CARGO_BIN_EXE_klog-filter")).args(arguments).arg(path).output().unwrap();
    String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into()
}

#[track_caller]
fn assert_clean(name: &str, content: &str) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kube-apiserver.log");
    std::fs::write(&path, content).unwrap();
    for arguments in COMMANDS {
        let text = printed(arguments, &path);
        let leaks = Vec::from_iter(text.lines().filter(|line| cases::leak(line.as_bytes()).is_some()).take(3));
        assert!(leaks.is_empty(), "{name}, {arguments:?}: {leaks:#?}");
    }
    assert!(printed(&["parse"], &path).contains("REDACTED"), "{name}");
}

/// Some of the cases, with an entry between two so that they stay apart.
fn lines_of(is_chosen: fn(&Case) -> bool) -> Vec<String> {
    cases::planted()
        .into_iter()
        .filter(is_chosen)
        .flat_map(|case| [case.lines, vec![expand(r#"@I@"Next""#)]].concat())
        .collect()
}

#[test]
fn a_log_is_redacted() {
    assert_clean("plain", &lines_of(|_| true).join("\n"));
}

#[test]
fn a_file_with_no_entry_is_not_quoted_with_its_secret() {
    assert_clean("no entry", &expand("password=@S@\n"));
}

#[test]
fn the_keys_around_an_exported_line_are_redacted() {
    let record = |line: &String| json!({"time": "2026-05-11T05:40:11Z", "message": line, "note": expand("token=@S@")});
    assert_clean("export", &lines_of(|_| true).iter().map(|line| format!("{}\n", record(line))).collect::<String>());
}

#[test]
fn records_that_were_stored_with_their_secrets_are_redacted() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kube-apiserver.log");
    // A stored record's fields are read by themselves, and nothing in these shows that they are part of a key.
    let lines = lines_of(|case| case.name != "a key whose lines have a header each");
    std::fs::write(&path, lines.join("\n")).unwrap();
    let stored = printed(&["parse", "--redact", "off"], &path);
    assert!(cases::leak(stored.as_bytes()).is_some());
    assert_clean("stored", &stored);
}
