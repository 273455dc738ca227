//! The VRL function, through programs that VRL compiles and runs.

mod support;

use klog_filter::vrl::ParseKlogEntry;
use serde_json::{Value as Json, json};
use support::*;
use vrl::compiler::runtime::Runtime;
use vrl::compiler::{Function, Program, TargetValue, TimeZone};
use vrl::value::{Secrets, Value};

const AT: &str = "t'2026-05-11T05:41:00Z'";

fn compile(source: &str) -> Result<Program, String> {
    let compiled = vrl::compiler::compile(source, &[Box::new(ParseKlogEntry)]);
    compiled
        .map(|compiled| compiled.program)
        .map_err(|errors| vrl::diagnostic::Formatter::new(source, errors).to_string())
}

fn resolve(program: &Program, message: impl Into<Value>) -> Result<Value, String> {
    let value = Value::Object([("message".into(), message.into())].into());
    let mut target = TargetValue { value, metadata: Value::Null, secrets: Secrets::new() };
    Runtime::default().resolve(&mut target, program, &TimeZone::default()).map_err(|error| error.to_string())
}

fn to_json(value: Value) -> Json {
    serde_json::to_value(value).unwrap()
}

fn parser(options: &str) -> Program {
    compile(&format!("parse_klog_entry!(.message, {AT}{options})")).unwrap()
}

#[test]
fn the_examples_give_their_results() {
    for example in ParseKlogEntry.examples() {
        let want = example.result.map(|text| serde_json::from_str(text).unwrap()).map_err(String::from);
        assert_eq!(resolve(&compile(example.source).unwrap(), "").map(to_json), want, "{}", example.title);
    }
}

#[test]
fn a_secret_is_removed_from_the_fields() {
    let line = klog('E', "dial postgres://kine:hunter2@db");
    let fields = to_json(resolve(&parser(""), line.as_str()).unwrap());
    assert_eq!((&fields["message"], &fields["redacted"]), (&json!("dial postgres://kine:REDACTED@db"), &json!(true)));
    assert_eq!(
        to_json(resolve(&parser(r#", redact: "off""#), line).unwrap())["message"],
        "dial postgres://kine:hunter2@db"
    );
}

#[test]
fn every_entry_of_the_fixtures_has_the_engines_fields_and_the_declared_type() {
    let (program, options) = (parser(r#", formats: "all""#), [("formats", "all"), ("hold", "all")]);
    let (declared, mut count) = (program.final_type_info().result, 0);
    let audit = project("tests/fixtures/versions/1.34.3-v3.audit.jsonl");
    for path in [fixtures(""), fixtures("shapes"), fixtures("versions"), vec![audit]].concat() {
        for text in texts(&run(&options, &read(&path))) {
            // Alone, because the engine also takes fields from earlier entries.
            let (alone, value) = (run(&options, text), resolve(&program, text));
            let want = Some(&alone).filter(|alone| alone.len() == 1).and_then(|alone| alone[0].get("klog"));
            assert_eq!(value.clone().ok().map(to_json).as_ref(), want, "{text}");
            if let Ok(value) = value {
                assert!(declared.kind().is_superset(&value.kind()).is_ok(), "{value}");
                count += 1;
            }
        }
    }
    assert!(count > 300, "{count}");
}

#[test]
fn the_compiler_knows_the_fields_types() {
    let with = |rest: &str| compile(&format!("entry = parse_klog_entry!(.message)\n{rest}"));
    let kind = |path: &str| with(path).unwrap().final_type_info().result.kind().clone();
    assert!(kind("entry.kind").is_bytes());
    assert!(kind("entry.latency_ms").contains_float() && !kind("entry.latency_ms").contains_bytes());
    assert!(kind("entry.trace.steps[0].depth").contains_integer() && kind("entry.kv.any").contains_bytes());
    assert!(!kind("entry.no_such_field").contains_bytes());
    assert!(with(r#"entry.kind + "!""#).is_ok() && with(r#"entry.error + entry.line"#).is_err());
    assert!(compile(r#".klog = parse_klog_entry("text")"#).unwrap_err().contains("fallible"));
}

#[test]
fn each_documented_failure_happens() {
    let values = ["GET / 200".into(), [klog('I', "a"), klog('I', "b")].join("\n"), klog('I', &"x".repeat(16 << 20))];
    let reasons = ParseKlogEntry.internal_failure_reasons();
    assert_eq!(reasons.len(), values.len());
    for (value, reason) in values.into_iter().zip(reasons) {
        let error = resolve(&parser(""), value).unwrap_err();
        assert!(error.ends_with(reason.replace('`', "").trim_end_matches('.')), "{error}");
    }
    assert!(resolve(&parser(""), "").is_err() && resolve(&parser(""), 5).is_err());
}

#[test]
fn a_long_entry_and_one_that_is_not_utf_8_are_read() {
    let [head, step, end] = trace(7);
    let long = to_json(resolve(&parser(""), format!("{head}\n{}{end}\n", (step + "\n").repeat(2000))).unwrap());
    assert_eq!((&long["latency_ms"], &long["incomplete"]), (&json!(600.5), &Json::Null));
    let bytes = Value::Bytes([klog('I', "a").as_bytes(), b"\xff"].concat().into());
    assert_eq!(to_json(resolve(&parser(""), bytes).unwrap())["message"], "a\u{fffd}");
}

#[test]
fn a_bad_option_fails_the_compilation_with_its_cause() {
    let error = compile(r#"parse_klog_entry!(.message, timezone: "Mars/Olympus")"#).unwrap_err();
    assert!(error.contains(r#"bad value "Mars/Olympus" for timezone: expected an IANA name"#), "{error}");
    assert!(compile("parse_klog_entry!(.message, timezone: .zone)").unwrap_err().contains("literal"));
}

#[test]
fn no_call_depends_on_an_earlier_one_on_any_thread() {
    let options = r#", envelope: "auto", formats: "all""#;
    let banner = "==> kube-apiserver [0123456789ab] <==\n".to_owned();
    let text = [banner].into_iter().chain(fixtures("shapes").iter().map(read)).collect::<String>();
    let fresh: Vec<_> = text.lines().map(|line| resolve(&parser(options), line)).collect();
    let shared = parser(options);
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| assert_eq!(text.lines().map(|line| resolve(&shared, line)).collect::<Vec<_>>(), fresh));
        }
    });
}
