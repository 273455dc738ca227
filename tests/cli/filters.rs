//! `--where`, `--since` and `--until`: a filter means what it says, or is refused with the right spelling.

use crate::*;

/// Four requests, which took 1 to 4 ms and ended 1 to 4 minutes after 05:00.
fn requests() -> String {
    let mesh = "system:serviceaccount:mesh:sync";
    [("list", mesh, 200), ("get", "dana", 404), ("create", "CN=a,O=b", 504), ("watch", "dana", 200)]
        .iter()
        .zip(1..)
        .map(|((verb, user, status), number)| audit(number * 60_000, number, verb, user, *status, json!({})))
        .collect()
}

#[track_caller]
fn selected(flags: &[&str]) -> String {
    let records = json_lines(&stdout(on_file(&[&["show", "--json"], flags].concat(), requests())));
    records.iter().map(|record| field(record, "verb").as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_test_means_what_it_says() {
    for (test, want) in [
        ("verb!=list AND verb!=get", "create watch"),
        ("verb != list and verb != get", "create watch"),
        ("verb!=list&&verb!=get", "create watch"),
        ("verb=list OR status>=500", "list create"),
        ("verb=list OR user=dana AND status=404", "list get"),
        ("user~mesh or verb=get", "list get"),
        ("verb=LIST", "list"),
        ("verb=list,get", "list get"),
        (r#"verb="list", "get""#, "list get"),
        ("verb!=list, get", "create watch"),
        ("status=404,504", "get create"),
        ("status=5xx", "create"),
        ("resource=Secrets AND verb=get", "get"),
        ("user!~mesh", "get create watch"),
        (r#"user="CN=a,O=b" OR verb='get'"#, "get create"),
        ("error_class=Timeout", "create"),
        ("stage=responsecomplete AND severity>info", "create"),
        ("deprecated= AND verb=get", "get"),
        ("time=2026-05-11", "list get create watch"),
        ("time>2026-05-11", ""),
        ("time=06:02+01:00", "get"),
    ] {
        assert_eq!(selected(&["--where", test]), want, "{test}");
    }
}

#[test]
fn prose_in_a_value_is_no_operator() {
    let log = entry(0, 'I', "a.go:1", "read and write, or not") + &entry(1, 'I', "a.go:2", "A AND B");
    for (test, want) in
        [("message=read and write, or not", 1), ("message~read and write", 1), (r#"message="A AND B""#, 2)]
    {
        all_have(&json_lines(&stdout(on_file(&["show", "--json", "--where", test], &log))), json!([{"line": want}]));
    }
}

#[test]
fn what_would_mislead_is_refused_with_the_right_spelling() {
    for (test, want) in [
        ("user not~mesh", "'user!~mesh'"),
        ("user not like %mesh%", "'user!~mesh'"),
        ("user foo=mesh", "expected =, !="),
        ("user=~mesh", "'user~mesh'"),
        ("verb:list", "'verb=list'"),
        ("verb in (list, get)", "'verb=list,get'"),
        ("verb not in (list, get)", "'verb!=list,get'"),
        ("NOT verb=list", "'verb!=list'"),
        ("verb=get and not user~mesh", "'user!~mesh'"),
        ("!status>=500", "'status<500'"),
        ("verb=list|get", "'verb=list,get'"),
        ("verb=list OR get", "'verb=list,get'"),
        ("user=dana or sam", "'user=dana,sam'"),
        ("verb=list resource=pods", "'verb=list AND resource=pods'"),
        ("verb=list,resource=pods", "'verb=list AND resource=pods'"),
        ("user~mesh verb=list", "'user~mesh AND verb=list'"),
        ("verb=list AND usr=dana", "did you mean user?"),
        ("verb=list AND", "expected a field"),
        ("(verb=list OR verb=get) AND status=200", "no parentheses"),
        ("verb=list AND verb=get", "'verb=list,get'"),
        ("status>500 AND status<400", "join them with OR"),
        ("verb=PUT", "did you mean update?"),
        ("verb=lists", "did you mean list?"),
        ("verb~LIST", "did you mean list?"),
        ("error_class=timeouts", "did you mean timeout?"),
        ("dependency=webhooks", "did you mean webhook?"),
        ("signal~nothing", "no signal matches"),
        ("severity>fatal", "'severity=fatal'"),
        ("user=system:node:*", "'user~^system:node:.*$'"),
        ("resource=pods/status", "'resource=pods AND subresource=status'"),
        ("latency_ms>1,000", "without a unit or commas"),
        ("kv.request-id=1", "kv.request_id"),
        ("user~", "expected a regular expression"),
    ] {
        for command in ["show", "report", "clients"] {
            fails_with(&on_file(&[command, "--where", test], ""), 2, want);
        }
    }
    fails_with(&on_file(&["show", "--where", "verb=list", "--where", "verb=get"], ""), 2, "'verb=list,get'");
}

#[test]
fn the_users_own_classes_are_values_too() {
    let rules = folder(&[("rules.json", r#"[{"regex": "sealed", "class": "vault"}]"#)]);
    let rules = rules.path().join("rules.json");
    let flags = ["show", "--json", "--where", "error_class=vault", "--rules-file", rules.to_str().unwrap()];
    let log = entry(0, 'E', "a.go:1", "it is sealed") + &entry(1, 'E', "a.go:2", "it is not");
    all_have(&json_lines(&stdout(on_file(&flags, log))), json!([{"line": 1}]));
}

#[test]
fn a_name_that_no_entry_has_gets_the_one_like_it() {
    for (test, want) in
        [("resource=secret", "Did you mean secrets?"), ("user=mesh", "Did you mean system:serviceaccount:mesh:sync?")]
    {
        fails_with(&on_file(&["show", "--where", test], requests()), 0, want);
    }
    assert_eq!(selected(&["--where", "user=nobody"]), "");
}

#[test]
fn a_time_keeps_its_offset_and_a_day_is_whole() {
    for (flags, want) in [
        (&["--since", "06:03+01:00"][..], "create watch"),
        (&["--until", "2026-05-10 21:02 -08:00"], "list get"),
        (&["--since", "2026-05-11T07:04[Europe/Berlin]"], "watch"),
        (&["--since", "2026-05-11", "--until", "2026-05-11"], "list get create watch"),
        (&["--until", "2026-05-10"], ""),
        (&["--since", "23:00", "--until", "05:01"], "list"),
    ] {
        assert_eq!(selected(flags), want, "{flags:?}");
    }
    let minute = entry(59_000, 'I', "a.go:1", "x") + &entry(60_000, 'I', "a.go:2", "x");
    let done = on_file(&["show", "--json", "--since", "05:00", "--until", "05:00"], minute);
    all_have(&json_lines(&stdout(done)), json!([{"line": 1}]));
    fails_with(&on_file(&["show", "--since", "2026-05-12", "--until", "2026-05-11"], ""), 2, "which is after --until");
    fails_with(&on_file(&["show", "--since", "10m", "--until", "2h"], ""), 2, "which is after --until");
    fails_with(&on_file(&["show", "--since", "20:48 CET"], ""), 2, "07:40+02:00");
}
