//! What the tests do with either store, and how it is filled.

use crate::fleet::Cluster;
use crate::support::fluent_bit::FluentBit;
use crate::support::{field, process::poll};
use serde_json::Value;

pub trait Store {
    /// `opensearch` or `loki`: the name of its flag, and of its folder in `plugin-conf/`.
    fn name(&self) -> &'static str;

    fn port(&self) -> u16;

    /// Stores records as the shipped configuration would.
    fn post(&self, records: &[Value]);

    /// All that it holds.
    fn records(&self) -> Vec<Value>;
}

pub fn is_incident(record: &Value) -> bool {
    field(record, "kind") == "incident"
}

/// The number of entries and lines that records stand for.
pub fn entries(records: &[Value]) -> u64 {
    let count = |record: &Value| field(record, "repeats").as_u64().unwrap_or(1);
    records.iter().filter(|record| !is_incident(record)).map(count).sum()
}

/// Ships the clusters' logs with Fluent Bit, or else posts the command's output. Every entry has to arrive once.
pub fn fill(store: &dyn Store, clusters: &[Cluster], host: Option<&FluentBit>) {
    let parsed: Vec<_> = clusters.iter().flat_map(Cluster::parsed).collect();
    match host {
        Some(host) => {
            let mut hosts: Vec<_> =
                clusters.iter().map(|cluster| cluster.ship(host, store.name(), store.port())).collect();
            let has_all =
                |records: Vec<Value>| entries(&records) >= entries(&parsed) && records.iter().any(is_incident);
            let arrived = poll(|| {
                std::thread::sleep(std::time::Duration::from_secs(1));
                has_all(store.records()).then_some(())
            });
            assert!(arrived.is_some(), "{} of {}:\n{}", entries(&store.records()), entries(&parsed), hosts[0].stderr());
            hosts.iter().for_each(|host| host.signal(rustix::process::Signal::TERM));
            hosts.iter_mut().for_each(|host| host.succeed());
        }
        None => store.post(&parsed),
    }
    assert_eq!(entries(&store.records()), entries(&parsed));
}
