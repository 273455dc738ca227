//! The whole path through real stores: every record arrives once, the documented queries give the right answers, and
//! the command reads from a store what it reads from the files.

#[path = "../support/mod.rs"]
mod support;

mod answers;
mod command;
mod dashboard;
mod fleet;
mod logql;
mod loki;
mod opensearch;
mod samples;
mod store;

use support::fluent_bit::{FluentBit, trial};

fn main() -> std::process::ExitCode {
    let host = |plugin| {
        let needs = ["tail", "systemd", "FLB_HAVE_SQLDB", plugin];
        let host = FluentBit::all().into_iter().rfind(|host| needs.iter().all(|need| host.has(need)));
        (host.as_ref().map_or("the_command".into(), |host| format!("fluent-bit-{}", host.version)), host)
    };
    let (to_opensearch, opensearch_host) = host("opensearch");
    let (to_loki, loki_host) = host("loki");
    let binary = std::env::var("LOKI").ok().filter(|path| !path.is_empty());
    let trials = vec![
        trial(format!("opensearch_through_{to_opensearch}"), None, || opensearch::run(opensearch_host)),
        trial(format!("loki_through_{to_loki}"), binary.is_none().then(|| "Loki binary in LOKI".into()), || {
            loki::run(&binary.unwrap(), loki_host)
        }),
    ];
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit_code()
}
