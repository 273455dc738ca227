//! The rules, on text that stands alone.

use crate::cases::{self, expand};
use crate::support::project;
use crate::{assert_no_leak, assert_words_kept};
use klog_filter::redact;
use serde_json::{Value, json};

fn redacted(text: &str) -> String {
    redact::line(text.as_bytes()).map_or_else(|| text.to_owned(), |bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn each_secret_goes_and_the_words_around_it_stay() {
    for case in cases::planted() {
        assert!(cases::leak(case.text().as_bytes()).is_some(), "{} has no secret", case.name);
        let text = redacted(&case.text());
        assert_no_leak(&case, &text, "alone");
        assert_words_kept(&case, &text, "alone");
        assert_eq!(redact::line(text.as_bytes()), None, "{} is changed a second time", case.name);
    }
}

#[test]
fn a_secret_goes_however_often_its_line_is_quoted() {
    for case in cases::planted() {
        let mut text = case.text();
        // The start of a torn line is found only where it is the start of a string.
        for depth in 1..=if case.name.starts_with("torn") { 1 } else { 3 } {
            text = json!({"line": text, "after": "stays"}).to_string();
            let json: Value = serde_json::from_str(&redacted(&text)).unwrap();
            assert_no_leak(&case, json.to_string(), &format!("quoted {depth} times"));
            assert_eq!(json["after"], "stays");
        }
    }
}

#[test]
fn only_the_value_goes() {
    for (text, want) in [
        ("dial postgres://kine:@S@@db:5432/k: refused", "dial postgres://kine:REDACTED@db:5432/k: refused"),
        ("exec?command=mysql&command=-p@S@&tty=true", "exec?command=mysql&command=REDACTED&tty=true"),
        ("EnvVar{Name:A,Value:@S@,ValueFrom:nil,}", "EnvVar{Name:A,Value:REDACTED,ValueFrom:nil,}"),
        (r#"cmd=["redis-cli","-a","@S@"] n=1"#, r#"cmd=["redis-cli","REDACTED"] n=1"#),
        (r#"{"password":1234,"data":{"a":"@B@"}}"#, r#"{"password":"REDACTED","data":{"REDACTED":true}}"#),
        ("token (abcdef.@K@) expired", "token (abcdef.REDACTED) expired"),
    ] {
        assert_eq!(redacted(&expand(text)), want);
    }
}

#[test]
fn lines_that_only_look_like_secrets_are_unchanged() {
    for line in cases::harmless() {
        assert_eq!(redacted(&line), line);
    }
}

#[test]
fn the_recorded_logs_are_unchanged() {
    let mut paths = vec![project("tests/fixtures")];
    let mut lines = 0;
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(std::fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "log" || extension == "jsonl") {
            let text = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
            for (want, line) in text.lines().zip(redacted(&text).lines()) {
                assert_eq!(line, want, "{}", path.display());
                lines += 1;
            }
        }
    }
    assert!(lines > 1000, "{lines} lines");
}

#[test]
fn deep_nesting_needs_no_deep_stack() {
    let nested = format!("{}\"@S@\"{}", "[".repeat(200_000), "]".repeat(200_000));
    let text = expand(&format!(r#"{{"requestObject":{nested},"verb":"get"}}"#));
    let small_stack = std::thread::Builder::new().stack_size(32 << 10);
    let text = small_stack.spawn(move || redacted(&text)).unwrap().join().unwrap();
    assert_eq!(text, r#"{"requestObject":["REDACTED"],"verb":"get"}"#);
}

#[test]
fn a_long_value_goes_whole() {
    let padding = "x".repeat(100_000);
    for case in cases::planted().iter().filter(|case| !case.looks_ahead) {
        let text = case.text().replace(cases::SECRETS[0], &format!("{0}{padding}{0}", cases::SECRETS[0]));
        assert_no_leak(case, redacted(&text).replace(&padding, "…"), "long");
    }
}
