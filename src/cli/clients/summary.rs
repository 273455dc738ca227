//! The three tables of a tally, sorted and cut, as `--json` prints them.

use super::counts::Row;
use super::tally::{Load, Tally, TimedLoad};
use crate::cli::terminal::count;
use klog_filter::event::Time;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// How many of a user's agents are listed.
const MAX_USER_AGENTS: usize = 20;

#[derive(Debug, Serialize)]
pub struct Summary {
    /// The requests that have ended.
    pub requests: u64,
    pub first: Option<Time>,
    pub last: Option<Time>,
    /// The most requests first.
    pub clients: Vec<Client>,
    /// The earliest removal first.
    pub deprecated: Vec<Deprecated>,
    /// Those that miss their objective first.
    pub latency: Vec<Operation>,
    /// How many rows each table has before it is cut.
    pub total_rows: TotalRows,
    /// What the numbers do not show.
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct TotalRows {
    pub clients: usize,
    pub deprecated: usize,
    pub latency: usize,
    /// The rows of `latency` that have an objective, and those that miss it.
    pub with_objective: usize,
    pub missed_objective: usize,
}

#[derive(Debug, Serialize)]
pub struct Client {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cluster: String,
    /// Empty for requests that did not authenticate.
    pub user: String,
    #[serde(flatten)]
    pub usage: Usage,
    /// The most requests first.
    pub user_agents: Vec<UserAgent>,
    pub total_user_agents: usize,
}

#[derive(Debug, Serialize)]
pub struct UserAgent {
    pub user_agent: String,
    #[serde(flatten)]
    pub usage: Usage,
}

#[derive(Debug, Serialize)]
pub struct Usage {
    #[serde(flatten)]
    pub load: Load,
    /// Over the time that its cluster's audit events cover. `None` if that is under a second.
    pub per_second: Option<f64>,
    pub open_watches: u64,
}

#[derive(Debug, Serialize)]
pub struct Deprecated {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cluster: String,
    pub user: String,
    /// Empty for the core group.
    pub api_group: String,
    pub api_version: String,
    pub resource: String,
    /// `None` if no release has been set.
    pub removed_in: Option<String>,
    pub requests: u64,
    pub open_watches: u64,
    pub last: Option<Time>,
    pub user_agents: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Operation {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cluster: String,
    pub verb: String,
    pub api_group: String,
    pub resource: String,
    pub subresource: String,
    pub scope: String,
    pub requests: u64,
    pub p50_ms: f64,
    pub p99_ms: f64,
    pub max_ms: f64,
    /// `None` where Kubernetes sets none.
    pub objective_ms: Option<f64>,
    pub over_objective: u64,
    pub meets_objective: Option<bool>,
}

impl Tally {
    /// `top` is the most rows of each table.
    pub fn summary(&self, top: Option<usize>) -> Summary {
        let mut total = TimedLoad::default();
        self.clusters.sorted().iter().for_each(|(_, cluster)| total.add(cluster));
        let mut clients = self.client_rows();
        let mut deprecated = self.deprecated_rows();
        let mut latency = self.operation_rows();
        let total_rows = TotalRows {
            clients: clients.len(),
            deprecated: deprecated.len(),
            latency: latency.len(),
            with_objective: latency.iter().filter(|row| row.meets_objective.is_some()).count(),
            missed_objective: latency.iter().filter(|row| row.meets_objective == Some(false)).count(),
        };
        let top = top.unwrap_or(usize::MAX);
        clients.truncate(top);
        deprecated.truncate(top);
        latency.truncate(top);
        let requests = total.load.requests + self.clusters.evicted;
        Summary {
            requests,
            first: total.first,
            last: total.last,
            clients,
            deprecated,
            latency,
            total_rows,
            notes: self.notes(),
        }
    }

    fn client_rows(&self) -> Vec<Client> {
        let seconds =
            |cluster: &TimedLoad| Some((cluster.last?.0 - cluster.first?.0) as f64 / 1e6).filter(|span| *span >= 1.0);
        let spans: BTreeMap<_, _> =
            self.clusters.sorted().into_iter().map(|([name], cluster)| (name, seconds(cluster))).collect();
        let mut rows = Vec::new();
        for agents in self.clients.sorted().chunk_by_mut(|(a, _), (b, _)| a[..2] == b[..2]) {
            let [cluster, user, _] = agents[0].0;
            let usage = |load: Load| Usage {
                load,
                per_second: spans.get(cluster).copied().flatten().map(|span| load.requests as f64 / span),
                open_watches: load.open_watches(),
            };
            let mut total = Load::default();
            agents.iter().for_each(|(_, load)| total.add(load));
            agents.sort_by_key(|(_, load)| Reverse(load.requests));
            let listed = agents.iter().take(MAX_USER_AGENTS);
            rows.push(Client {
                cluster: cluster.into(),
                user: user.into(),
                usage: usage(total),
                user_agents: listed
                    .map(|([.., agent], load)| UserAgent { user_agent: (*agent).into(), usage: usage(**load) })
                    .collect(),
                total_user_agents: agents.len(),
            });
        }
        rows.sort_by_key(|row| Reverse(row.usage.load.requests));
        rows
    }

    fn deprecated_rows(&self) -> Vec<Deprecated> {
        let mut rows = Vec::new();
        for agents in self.deprecated.sorted().chunk_by_mut(|(a, _), (b, _)| a[..6] == b[..6]) {
            let [cluster, api_group, api_version, resource, removed_in, user, _] = agents[0].0.map(String::from);
            let mut total = TimedLoad::default();
            agents.iter().for_each(|(_, timed)| total.add(timed));
            agents.sort_by_key(|(_, timed)| Reverse(timed.load.requests));
            rows.push(Deprecated {
                cluster,
                user,
                api_group,
                api_version,
                resource,
                removed_in: Some(removed_in).filter(|release| !release.is_empty()),
                requests: total.load.requests,
                open_watches: total.load.open_watches(),
                last: total.last,
                user_agents: agents.iter().take(MAX_USER_AGENTS).map(|([.., agent], _)| (*agent).into()).collect(),
            });
        }
        // 1.9 comes before 1.32.
        let numbers =
            |release: &str| release.split('.').map(|part| part.parse().unwrap_or(u32::MAX)).collect::<Vec<_>>();
        rows.sort_by_cached_key(|row| (numbers(row.removed_in.as_deref().unwrap_or_default()), Reverse(row.requests)));
        rows
    }

    fn operation_rows(&self) -> Vec<Operation> {
        let mut rows = Vec::new();
        for (names, latencies) in self.operations.sorted() {
            let [cluster, verb, api_group, resource, subresource, scope] = names.map(String::from);
            rows.push(Operation {
                cluster,
                verb,
                api_group,
                resource,
                subresource,
                scope,
                requests: latencies.weight(),
                p50_ms: latencies.percentile_ms(50),
                p99_ms: latencies.percentile_ms(99),
                max_ms: latencies.max_ms,
                objective_ms: latencies.objective_ms,
                over_objective: latencies.over_objective,
                meets_objective: latencies.meets_objective(),
            });
        }
        // Misses by how many requests they hit, and then the others by how much of their objective they use.
        let missed = |row: &Operation| if row.meets_objective == Some(false) { row.over_objective } else { 0 };
        let used = |row: &Operation| row.objective_ms.map_or(-1.0, |objective| row.p99_ms / objective);
        rows.sort_by(|a, b| {
            missed(b).cmp(&missed(a)).then(used(b).total_cmp(&used(a))).then(b.p99_ms.total_cmp(&a.p99_ms))
        });
        rows
    }

    fn notes(&self) -> Vec<String> {
        let operations = self.operations.sorted();
        let mut notes = Vec::new();
        let missed = operations.iter().filter(|(_, latencies)| latencies.meets_objective() == Some(false));
        if let unexplained @ 1.. = missed.map(|(_, latencies)| latencies.unexplained).sum::<u64>() {
            notes.push(format!(
                "For {} over an objective, the audit log has no latency annotations, so time in webhooks and queues is included.",
                count(unexplained, "request", "requests"),
            ));
        }
        if operations.iter().any(|(_, latencies)| latencies.has_collapsed) {
            notes.push("Routine requests were collapsed, so percentiles under 500 ms are estimates. Counts and verdicts are exact.".into());
        }
        for (table, evicted) in [
            ("clients", self.clients.evicted),
            ("deprecated APIs", self.deprecated.evicted),
            ("latencies", self.operations.evicted),
        ] {
            if evicted > 0 {
                let requests = count(evicted, "request", "requests");
                notes.push(format!(
                    "The table of {table} was full. Its least frequent rows, with {requests}, were evicted."
                ));
            }
        }
        notes
    }
}
