//! Each store's configuration through TLS, which socat ends in front of the stand-in.

use crate::cases::Cases;
use crate::store::{Store, Trouble, entries_in, lines_of};
use crate::support::fluent_bit::FluentBit;
use crate::support::node::{Node, can_write_journals};
use crate::support::process::{Process, free_port, output};
use std::process::Command;

const PROGRAMS: &[&str] = &["openssl", "socat"];
const BASIC: (&str, &str) = ("authorization", "Basic YTpi");

pub fn add(cases: &mut Cases) {
    let stores = [
        ("opensearch", "opensearch", &[BASIC][..]),
        ("elasticsearch", "opensearch", &[BASIC]),
        ("loki", "loki", &[BASIC, ("x-scope-orgid", "team-a")]),
        ("opentelemetry", "opentelemetry", &[BASIC]),
    ];
    for (store, plugin, headers) in stores {
        let file = move || format!("{store}/fluent-bit.yaml");
        cases.add(&format!("{store}_over_tls"), plugin, PROGRAMS, move |host| delivers(host, &file(), headers));
        cases.add(&format!("{store}_refuses_bad_tls"), plugin, PROGRAMS, move |host| refuses(host, &file()));
    }
    let (file, headers) = ("elasticsearch/api-key.yaml", &[("authorization", "ApiKey aWQ6a2V5")]);
    cases.add_with_api_key("elasticsearch_with_api_key_over_tls", PROGRAMS, |host| delivers(host, file, headers));
    cases.add_with_api_key("elasticsearch_with_api_key_refuses_bad_tls", PROGRAMS, |host| refuses(host, file));
}

/// A store that has a certificate for a name from the CA `ca`, and wants one from its clients.
struct Secured {
    store: Store,
    socat: Process,
    port: u16,
}

impl Secured {
    fn start(name: &str) -> Self {
        let (store, folder, port) = (Store::start(Trouble::None), tempfile::tempdir().unwrap(), free_port());
        let signed =
            format!("-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:{name}");
        for (file, more) in [("ca", ""), ("other-ca", ""), ("server", &signed), ("client", &signed)] {
            let arguments = format!(
                "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={file} -keyout {file}.key -out {file}.crt {more}"
            );
            output(Command::new("openssl").args(arguments.split_whitespace()).current_dir(&folder));
        }
        let listen = format!("OPENSSL-LISTEN:{port},bind=127.0.0.1,fork,cert=server.crt,key=server.key,cafile=ca.crt");
        let mut command = Command::new("socat");
        command.args(["-d", "-d", &listen, &format!("TCP:127.0.0.1:{}", store.port)]).current_dir(&folder);
        let mut socat = Process::start(&mut command, folder);
        socat.wait_for("listening", |socat| socat.stderr().contains("listening on").then_some(()));
        Self { store, socat, port }
    }

    /// Ships with the files of these names. An empty name leaves its variable empty.
    fn ship(&self, node: &Node, host: &FluentBit, file: &str, ca: &str, client: &str) -> Process {
        let path = |name: &str, extension| match name {
            "" => String::new(),
            name => self.socat.path(format!("{name}.{extension}")).display().to_string(),
        };
        let variables = [
            ("STORE_HOST", "localhost"),
            ("STORE_TLS", "on"),
            ("STORE_CA_FILE", &path(ca, "crt")),
            ("STORE_CERT_FILE", &path(client, "crt")),
            ("STORE_KEY_FILE", &path(client, "key")),
            ("STORE_USER", "a"),
            ("STORE_PASSWORD", "b"),
            ("STORE_API_KEY", "aWQ6a2V5"),
            ("STORE_TENANT", "team-a"),
        ];
        node.ship_with(host, file, self.port, &variables)
    }
}

fn delivers(host: &FluentBit, file: &str, headers: &[(&str, &str)]) {
    let (node, server) = (Node::new(), Secured::start("localhost"));
    let (want, mut process) = (node.records(), server.ship(&node, host, file, "ca", "client"));
    server.store.wait_for(entries_in(&want), &mut process);
    process.terminate();
    let contents = server.store.contents();
    assert!(lines_of(&contents.records) == lines_of(&want));
    for (name, value) in headers {
        assert!(contents.headers.iter().all(|sent| sent[*name] == *value), "{name}: {:?}", contents.headers);
    }
}

fn refuses(host: &FluentBit, file: &str) {
    let attempts = [
        ("a wrong CA", "localhost", "other-ca", "client"),
        ("the system's CAs", "localhost", "", "client"),
        ("another host's certificate", "store.example", "ca", "client"),
        ("no client certificate", "localhost", "ca", ""),
    ];
    for (what, name, ca, client) in attempts {
        let (node, server) = (Node::new(), Secured::start(name));
        let mut process = server.ship(&node, host, file, ca, client);
        // One failure for each of the three kinds of input.
        let has_failed = |process: &Process| {
            let log = process.stderr();
            let failed = |input| log.lines().any(|line| line.contains("failed to flush chunk") && line.contains(input));
            failed("input=klog_containers")
                && failed("input=klog_audit")
                && (failed("input=klog_journal") || !can_write_journals())
        };
        process.wait_for(what, |process| {
            (has_failed(process) || !server.store.contents().headers.is_empty()).then_some(())
        });
        assert!(server.socat.stderr().contains("accepting connection"), "{what}: it never connected");
        assert!(server.store.contents().headers.is_empty(), "records were sent with {what}");
    }
}
