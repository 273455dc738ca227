//! Stores that are down, busy or misconfigured: every line is stored in the end, and stored once.

use crate::cases::Cases;
use crate::logs::*;
use crate::store::{Store, Trouble};
use crate::support::fluent_bit::FluentBit;
use crate::support::process::Process;
use jiff::SignedDuration;

pub fn add(cases: &mut Cases) {
    let needs = ("opentelemetry", "storage.keep.rejected");
    cases.add_from_4_2("opentelemetry_resends_what_was_rejected", needs, &[], rejections);
    cases.add("loki_takes_every_line_after_hours_of_outage", "loki", &[], loki_outage);
    cases.add("an_outage_needs_no_high_limit_of_open_files", "loki", &[], open_files);
    for (name, trouble) in [("busy", Trouble::Busy), ("reply_lost", Trouble::ReplyLost)] {
        for store in ["opensearch", "elasticsearch"] {
            let case = move |host: &FluentBit| troubled_store(host, &format!("{store}/fluent-bit.yaml"), trouble);
            cases.add(&format!("{store}_{name}"), "opensearch", &[], case);
        }
        let case = move |host: &FluentBit| troubled_store(host, "elasticsearch/api-key.yaml", trouble);
        cases.add_with_api_key(&format!("elasticsearch_with_api_key_{name}"), &[], case);
    }
}

/// Writes lines and waits until the store has refused something more.
fn write_and_see_refused(store: &Store, process: &mut Process, write: impl FnOnce()) {
    let before = store.contents().refusals;
    write();
    process.wait_for("a refusal", |_| (store.contents().refusals > before).then_some(()));
}

/// The output retries none of these statuses. Some chunks also have to outlast a restart.
fn rejections(host: &FluentBit) {
    let (mut logs, store) = (Logs::new(), Store::start(Trouble::None));
    let mut process = logs.ship(host, "opentelemetry/fluent-bit.yaml", &store);
    for (n, status) in [401, 403, 404, 500].into_iter().enumerate() {
        store.contents().trouble = Trouble::Status(status);
        write_and_see_refused(&store, &mut process, || logs.write(&numbered(n * 25..n * 25 + 25)));
        if status == 403 {
            process.terminate();
            process = logs.ship(host, "opentelemetry/fluent-bit.yaml", &store);
        }
    }
    store.contents().trouble = Trouble::None;
    logs.write(&numbered(100..110));
    logs.wait_for_metric(&["klog_resent_chunks_total"], &mut process);
    logs.finish(&store, process);
    assert!(store.contents().records.iter().all(|record| record["otlp"]["resource"]["k8s.node.name"] == "cp-1"));
    assert!(!has_files(&logs.path("state/rejected/waiting")));
}

/// A new line overtakes the retries of lines that are hours older.
fn loki_outage(host: &FluentBit) {
    let (mut logs, store) = (Logs::new(), Store::start(Trouble::Status(503)));
    let mut process = logs.ship(host, "loki/fluent-bit.yaml", &store);
    for minutes in [200, 70] {
        let time = jiff::Timestamp::now() - SignedDuration::from_mins(minutes as i64);
        write_and_see_refused(&store, &mut process, || logs.write_at(time, &numbered(minutes..minutes + 6)));
    }
    store.contents().trouble = Trouble::None;
    logs.write(&numbered(0..6));
    logs.finish(&store, process);
}

/// Each log takes one descriptor, and each chunk that waits for its retry another.
fn open_files(host: &FluentBit) {
    let (mut logs, store) = (Logs::new(), Store::start(Trouble::Status(503)));
    for n in 0..30 {
        logs.start_container("kube-apiserver");
        logs.write(&numbered(n..n + 1));
    }
    let launcher = ["sh", "-c", r#"ulimit -S -n 180 && exec "$@""#, "sh"];
    let mut process = start(&mut launched_by(&launcher, &logs.command(host, "loki/fluent-bit.yaml", &store)));
    process.wait_for("the refusals", |_| (store.contents().refusals >= 30).then_some(()));
    store.contents().trouble = Trouble::None;
    assert!(!process.stderr().contains("Too many open files"), "{}", process.stderr());
    logs.finish(&store, process);
}

fn troubled_store(host: &FluentBit, file: &str, trouble: Trouble) {
    let (mut logs, store) = (Logs::new(), Store::start(trouble));
    logs.write(&numbered(0..10));
    logs.finish(&store, logs.ship(host, file, &store));
    // The opensearch output is content only with a reply in which all items are new, or all are known.
    let requests = store.contents().headers.len();
    assert!((2..=3).contains(&requests), "{requests} requests");
}
