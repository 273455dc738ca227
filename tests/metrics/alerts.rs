//! From a fault's log, through a real Fluent Bit and the rules, to the alerts that fire.

use crate::exporter::{Exporter, NEEDS};
use crate::rules::assert_firing;
use crate::series::{PREFIX, Series};
use crate::support::fluent_bit::{FluentBit, in_each, trial};
use crate::support::incidents;
use crate::support::process::on_path;
use jiff::civil::{DateTime, date};
use jiff::{SignedDuration, Timestamp};
use libtest_mimic::Trial;
use regex::{Captures, Regex};

/// An excerpt, and an alert that it fires: the name, and then the culprit if there is one.
const FAULTS: [(&str, &str); 6] = [
    ("etcd_disk", "KlogEtcdDiskSlow"),
    ("etcd_space", "KlogEtcdOutOfSpace"),
    ("webhook_failing", "KlogWebhookFailingClosed inject.batch.example.com"),
    ("webhook_slow", "KlogWebhookSlow policy.ingress.example.com"),
    ("aggregated_api", "KlogAggregatedAPIFailing"),
    ("credentials", "KlogCredentialsFailing"),
];

pub fn trials(hosts: &[FluentBit]) -> Vec<Trial> {
    if on_path("promtool").is_none() {
        return vec![trial("alerts".into(), Some("promtool on PATH".into()), || unreachable!())];
    }
    let newest = &hosts[hosts.len().saturating_sub(1)..];
    let of_fault = |(excerpt, alert)| {
        in_each(newest, &format!("{excerpt}_fires_its_alert"), NEEDS, move |host| fires(host, excerpt, alert))
    };
    let mut trials: Vec<_> = FAULTS.into_iter().flat_map(of_fault).collect();
    trials.extend(in_each(newest, "old_logs_fire_nothing", NEEDS, only_the_present_fault_fires));
    trials
}

fn fires(host: &FluentBit, excerpt: &str, alert: &str) {
    let mut exporter = Exporter::start(host);
    log(&mut exporter, excerpt, SignedDuration::ZERO);
    let cause = format!("cause=\"{excerpt}\"");
    let page = exporter
        .wait_for_page("an open incident", |page| matches!(open_incidents(page)[..], [only] if only.contains(&cause)));
    assert_firing(&page, &[alert]);
}

/// A present fault follows the old ones. When it is open, the filter has analysed them too.
fn only_the_present_fault_fires(host: &FluentBit) {
    let mut exporter = Exporter::start(host);
    for (excerpt, hours) in [("etcd_unavailable", 96), ("etcd_disk", 2), ("apiserver_down", 1)] {
        log(&mut exporter, excerpt, SignedDuration::from_hours(hours));
    }
    let is_counted = |page: &str, cause| Series::of_page(page).sum(&format!("signals_total {cause}")) > 0;
    exporter.wait_for_page("counting", |page| {
        assert_eq!(open_incidents(page), [""; 0]);
        is_counted(page, "etcd_disk") && is_counted(page, "apiserver_down")
    });
    log(&mut exporter, "etcd_space", SignedDuration::ZERO);
    let page = exporter.wait_for_page("an open incident", |page| !open_incidents(page).is_empty());
    assert_firing(&page, &["KlogEtcdOutOfSpace"]);
}

/// Each filter publishes every incident of its node, so one of them is enough.
fn open_incidents(page: &str) -> Vec<&str> {
    let start = format!("{PREFIX}incident_open{{name=\"klog_containers\"");
    page.lines().filter_map(|line| line.strip_prefix(&start)?.strip_suffix(" 1")).collect()
}

/// Writes an excerpt's logs with their times moved, so that the last of them is `age` ago.
fn log(exporter: &mut Exporter, excerpt: &str, age: SignedDuration) {
    let times =
        Regex::new(r"(?m)(\d{4}-\d\d-\d\dT|^[IWEF]\d{4} |\d\d-[A-Z][a-z]{2}-\d{4} |\()(\d\d:\d\d:\d\d)").unwrap();
    // An excerpt lies within one day, so any day will do for it.
    let time_of = |found: &Captures| -> DateTime { date(2000, 1, 1).to_datetime(found[2].parse().unwrap()) };
    let logs = incidents::logs(excerpt);
    let headers = logs.iter().flat_map(|(_, text)| text.lines()).filter_map(|line| times.captures(line));
    let last = headers.map(|found| time_of(&found)).max().unwrap();
    let now = Timestamp::from_second(Timestamp::now().as_second()).unwrap();
    let moved = |found: &Captures| {
        let format = match &found[1] {
            "(" => "(".into(),
            lead if lead.ends_with('T') => "%Y-%m-%dT".into(),
            lead if lead.contains('-') => "%d-%b-%Y ".into(),
            lead => format!("{}%m%d ", &lead[..1]),
        };
        (now - age - last.duration_since(time_of(found))).strftime(&(format + "%H:%M:%S")).to_string()
    };
    for (name, text) in &logs {
        exporter.log_at(now - age, name, &times.replace_all(text, &moved));
    }
}
