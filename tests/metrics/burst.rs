//! The errors that an API server writes after etcd has lost its quorum, and requests for ever new resources.

use crate::exporter::{Exporter, NEEDS};
use crate::series::Series;
use crate::support::fluent_bit::{FluentBit, in_each};
use crate::support::process::peak_mb;
use crate::support::{read, trace};
use libtest_mimic::Trial;

const BURST: usize = 30_000;

pub fn trials(hosts: &[FluentBit]) -> Vec<Trial> {
    let mut trials = in_each(hosts, "a_burst_is_counted_within_the_memory_limit", NEEDS, burst);
    trials.extend(in_each(hosts, "new_names_add_no_series", NEEDS, new_names));
    trials
}

fn new_names(host: &FluentBit) {
    let traces = (0..2000).flat_map(|n| trace(n).map(|line| line.replace("nodes", &format!("made{n}")) + "\n"));
    let known = trace(2000).map(|line| line + "\n");
    let mut exporter = Exporter::start(host);
    exporter.log("kube-apiserver", &traces.chain(known).collect::<String>());
    let page = exporter.wait_for_line(r#"klog_slow_request_latency_ms_count{verb="get",resource="nodes"} 1"#);
    let counts = page.lines().filter(|line| line.starts_with("klog_slow_request_latency_ms_count"));
    let others: Vec<_> = counts.filter(|line| !line.contains("nodes")).collect();
    assert_eq!(others, [r#"klog_slow_request_latency_ms_count{verb="get",resource="other"} 2000"#]);
}

fn burst(host: &FluentBit) {
    let head = "0511 05:40:09.272000       1";
    let errors = (0..BURST).map(|n| format!("E{head} status.go:71] etcdserver: request timed out {}", n / 1000));
    let traces = (0..BURST / 10).flat_map(|n| {
        let request = r#""Get" url:/api/v1/namespaces/shop/pods/a,verb:GET (11-May-2026 05:40:08.500)"#;
        [
            format!("I{head} trace.go:236] Trace[{n}]: {request} (total time: 772ms):"),
            format!("Trace[{n}]: [772.2ms] [772.2ms] END"),
        ]
    });
    let mut exporter = Exporter::start(host);
    exporter.log("kube-apiserver", &errors.chain(traces).map(|line| line + "\n").collect::<String>());
    exporter.wait_for_page("the filter's count", |page| {
        let series = Series::of_page(page);
        series.sum("signals_total etcd_slow") == BURST as u64
            && series.sum("slow_request_duration_seconds_count") == BURST as u64 / 10
    });
    exporter.wait_for_line(&format!(r#"klog_log_errors_total{{error_class="timeout",dependency="etcd"}} {BURST}"#));
    exporter
        .wait_for_line(&format!(r#"klog_slow_request_latency_ms_count{{verb="get",resource="pods"}} {}"#, BURST / 10));
    let (peak, limit) = (peak_mb(&exporter.process.child), memory_limit_mb());
    assert!(peak < limit, "{peak} MiB, with a limit of {limit}");
    exporter.process.terminate();
}

fn memory_limit_mb() -> u64 {
    let manifest = read("plugin-conf/kubernetes/daemonset.yaml");
    let limits = manifest.split_once("limits:").unwrap().1;
    limits.split_once("memory: ").unwrap().1.split_once("Mi").unwrap().0.parse().unwrap()
}
