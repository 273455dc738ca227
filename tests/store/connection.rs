//! URLs, credentials, TLS, redirects and busy stores.

use crate::stand_in::{Reply, StandIn, page, record, run};
use crate::support::process::{Process, free_port, on_path, output};
use serde_json::json;
use std::process::Command;

const LOGIN: [(&str, &str); 2] = [("STORE_USER", "dana"), ("STORE_PASSWORD", "hush/now")];
const BASIC: &str = "Basic ZGFuYTpodXNoL25vdw==";

#[test]
fn credentials_come_from_the_variables_or_the_url() {
    let cases = [
        ("", &LOGIN[..], Some(BASIC)),
        ("dana:hush%2Fnow@", &[], Some(BASIC)),
        ("", &[("STORE_API_KEY", "aWQ6a2V5\n")], Some("ApiKey aWQ6a2V5")),
        ("", &[("STORE_USER", ""), ("STORE_PASSWORD", ""), ("STORE_API_KEY", "")], None),
    ];
    for (login, variables, header) in cases {
        let store = StandIn::holding(vec![record(1)]);
        run(&["show", "--opensearch", &format!("http://{login}127.0.0.1:{}/behind/", store.port)], variables)
            .succeeds();
        for request in store.requests() {
            assert_eq!(request.headers.get("authorization").map(String::as_str), header);
            assert!(request.path.starts_with("/behind/") && !request.path.contains("//"), "{request:?}");
        }
    }
}

#[test]
fn no_message_has_a_password() {
    let store =
        StandIn::start(|request| Reply::of(401, format!("no hush/now in {}", request.headers["authorization"])));
    let address = format!("127.0.0.1:{}", store.port);
    let cases = [
        (store.url(), 1, "status 401"),
        (format!("http://dana:hush%2Fnow@{address}"), 1, "status 401"),
        (format!("http://127.0.0.1:hush/now@{address}"), 2, "STORE_PASSWORD"),
        (format!("dana:hush@{address}"), 2, "expected a URL"),
        (format!("http://{address}?password=hush"), 2, "no query"),
    ];
    for (url, code, words) in cases {
        for flag in ["--opensearch", "--loki"] {
            let done = run(&["report", flag, &url], &LOGIN);
            done.assert_fails(code, words);
            assert!(done.out.is_empty() && !done.err.contains("hush") && !done.err.contains("ZGFu"), "{done:#?}");
        }
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let other = StandIn::holding(vec![record(1)]);
    let location = format!("Location: {}/login", other.url());
    let store = StandIn::start(move |_| Reply::of(307, "").with(&location));
    run(&["show", "--opensearch", &store.url()], &LOGIN)
        .assert_fails(1, &format!("redirects to {}/login", other.url()));
    assert!(other.requests().is_empty());
}

#[test]
fn a_busy_store_is_asked_again() {
    let mut statuses = [429, 503].into_iter();
    let store = StandIn::opensearch(move |_| match statuses.next() {
        Some(status) => Reply::of(status, "").with("Retry-After: 0"),
        None => Reply::of(200, page(&[record(1)], 1)),
    });
    let done = run(&["show", "--opensearch", &store.url()], &[]);
    assert!(done.err.contains("busy (status 429)"), "{done:#?}");
    assert_eq!(done.succeeds().matches("entry 1").count(), 1);
}

#[test]
fn a_store_that_stays_busy_has_refused() {
    for (wait, requests) in [("0", 6), ("3600", 1)] {
        let error = json!({"error": {"root_cause": [{"reason": "rejected execution"}], "reason": "all shards failed"}});
        let store = StandIn::start(move |_| Reply::of(429, &error).with(&format!("Retry-After: {wait}")));
        run(&["clients", "--opensearch", &store.url()], &[]).assert_fails(1, "status 429: rejected execution");
        assert_eq!(store.requests().len(), requests);
    }
}

#[test]
fn another_kind_of_server_is_no_empty_store() {
    for body in ["<html>Please log in</html>", "{}", "[]", ""] {
        let store = StandIn::start(move |_| Reply::of(200, body));
        for flag in ["--opensearch", "--loki"] {
            let done = run(&["report", flag, &store.url()], &[]);
            done.assert_fails(1, "Nothing was read");
            assert_eq!(done.out, "");
        }
    }
}

#[test]
fn flags_that_a_store_cannot_serve_are_refused() {
    let store = StandIn::holding(Vec::new());
    for more in [&["--follow"][..], &["a.log"], &["--since", "05:40"], &["--index", ".."], &["--selector", "{}"]] {
        let done = run(&[&["show", "--opensearch", &store.url()], more].concat(), &[]);
        assert_eq!(done.code, 2, "{more:?}: {done:#?}");
    }
    assert!(store.requests().is_empty());
}

#[test]
#[ignore = "NOT RUN by default: it needs openssl and socat, and `make test-sinks` runs it"]
fn tls_checks_the_server_and_shows_a_client_certificate() {
    assert!(on_path("openssl").is_some() && on_path("socat").is_some());
    let (store, folder, port) = (StandIn::holding(vec![record(1)]), tempfile::tempdir().unwrap(), free_port());
    let signed = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost";
    for (name, more) in [("ca", ""), ("other", ""), ("server", signed), ("client", signed)] {
        let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
        let arguments = format!("req -x509 {key} -subj /CN={name} -keyout {name}.key -out {name}.crt {more}");
        output(Command::new("openssl").args(arguments.split_whitespace()).current_dir(&folder));
    }
    let listen = format!("OPENSSL-LISTEN:{port},bind=127.0.0.1,fork,cert=server.crt,key=server.key,cafile=ca.crt");
    let mut command = Command::new("socat");
    command.args(["-d", "-d", &listen, &format!("TCP:127.0.0.1:{}", store.port)]).current_dir(&folder);
    let mut socat = Process::start(&mut command, folder);
    socat.wait_for("listening", |socat| socat.stderr().contains("listening on").then_some(()));

    let show = |host: &str, files: [&str; 3]| {
        let paths = files.map(|name| if name.is_empty() { "".into() } else { socat.path(name).display().to_string() });
        let variables = [("STORE_CA_FILE", &*paths[0]), ("STORE_CERT_FILE", &paths[1]), ("STORE_KEY_FILE", &paths[2])];
        run(&["show", "--opensearch", &format!("https://{host}:{port}")], &variables)
    };
    show("localhost", ["other.crt", "client.crt", "client.key"]).assert_fails(1, "STORE_CA_FILE");
    show("127.0.0.1", ["ca.crt", "client.crt", "client.key"]).assert_fails(1, "not valid for name");
    show("localhost", ["ca.crt", "", ""]).assert_fails(1, "Nothing was read");
    show("localhost", ["ca.crt", "client.crt", "other.key"]).assert_fails(2, "not the key of STORE_CERT_FILE");
    show("localhost", ["ca.key", "", ""]).assert_fails(2, "has no certificate");
    assert!(store.requests().is_empty());
    assert!(show("localhost", ["ca.crt", "client.crt", "client.key"]).succeeds().contains("entry 1"));
}
