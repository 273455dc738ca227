//! Excerpts of real faults raise their series, and healthy stretches raise none.

use crate::series::Series;
use crate::support::fluent_bit::trial;
use crate::support::incidents;
use libtest_mimic::Trial;

/// The excerpt, and words of the series that it must raise.
const FAULTS: [(&str, &str); 10] = [
    ("etcd_disk", "signals_total etcd etcd_disk"),
    ("etcd_election", "signals_total etcd etcd_election"),
    ("etcd_space", "signals_total etcd_space"),
    ("etcd_unavailable", "signals_total kube-apiserver etcd_network"),
    ("webhook_failing", "webhook_problems_total inject.batch.example.com failed_closed"),
    ("webhook_slow", "webhook_problems_total policy.ingress.example.com slow"),
    ("aggregated_api", "signals_total kube-apiserver aggregated_api"),
    ("apiserver_down", "signals_total kube-scheduler apiserver_down"),
    ("credentials", "signals_total kube-apiserver credentials"),
    ("client_load", "slow_request_duration_seconds_count collection"),
];

pub fn trials() -> Vec<Trial> {
    let counted = |excerpt| Series::of_logs(&incidents::logs(excerpt));
    let faults = FAULTS.map(|(excerpt, words)| {
        trial(format!("faults::{excerpt}_raises_its_series"), None, move || {
            let series = counted(excerpt);
            assert!(series.sum(words) > 0, "{:#?}", series.above_zero());
        })
    });
    let healthy = ["quiet", "start"].map(|excerpt| {
        trial(format!("faults::{excerpt}_raises_nothing"), None, move || assert_eq!(counted(excerpt).above_zero(), []))
    });
    faults.into_iter().chain(healthy).collect()
}
