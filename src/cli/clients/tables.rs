//! A summary as titled rows of text, for a terminal or a page. The cells have log text in them, and are not escaped.

use super::summary::{Summary, Usage};
use crate::cli::terminal::{count, duration};
use klog_filter::event::Time;
use serde::Serialize;

/// How many of a user's agents get a row of their own.
const AGENT_ROWS: usize = 3;

#[derive(Debug, Serialize)]
pub struct Table {
    /// A sentence that is true of all the rows, also of those that were cut.
    pub title: String,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<String>>,
    /// How many rows were cut.
    pub more: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Column {
    pub heading: &'static str,
    pub is_numeric: bool,
}

impl Column {
    /// A heading that starts with `>` is of numbers.
    pub fn new(heading: &'static str) -> Self {
        Self { heading: heading.trim_start_matches('>'), is_numeric: heading.starts_with('>') }
    }
}

impl Table {
    /// Each row starts with its cluster, which is left out if none has one.
    fn new(title: String, headings: &[&'static str], mut rows: Vec<Vec<String>>, more: usize) -> Self {
        let has_clusters = rows.iter().any(|row| !row[0].is_empty());
        if !has_clusters {
            rows.iter_mut().for_each(|row| drop(row.remove(0)));
        }
        let columns =
            has_clusters.then_some(&"CLUSTER").into_iter().chain(headings).copied().map(Column::new).collect();
        Self { title, columns, rows, more }
    }
}

impl Summary {
    /// Empty if there were no audit events.
    pub fn tables(&self) -> Vec<Table> {
        if self.total_rows.clients == 0 {
            return Vec::new();
        }
        vec![self.client_table(), self.deprecated_table(), self.latency_table()]
    }

    fn client_table(&self) -> Table {
        let row = |cluster: &str, user: &str, usage: &Usage, agent: &str| {
            let rate = usage.per_second.map(|rate| format!("{rate:.2}")).unwrap_or_default();
            let counts =
                [usage.load.cluster_wide_lists, usage.load.refused, usage.load.errors].map(|count| count.to_string());
            let start = [cluster.into(), user.into(), usage.load.requests.to_string(), rate];
            start.into_iter().chain(counts).chain([short_agent(agent)]).collect()
        };
        let mut rows = Vec::new();
        for client in &self.clients {
            let user = user_name(&client.user);
            if let [only] = &client.user_agents[..] {
                rows.push(row(&client.cluster, user, &client.usage, &only.user_agent));
                continue;
            }
            let shown = &client.user_agents[..client.user_agents.len().min(AGENT_ROWS)];
            let agents = match client.total_user_agents {
                total if total > shown.len() => format!("{total} user agents, the top {}:", shown.len()),
                total => format!("{total} user agents:"),
            };
            rows.push(row(&client.cluster, user, &client.usage, &agents));
            rows.extend(shown.iter().map(|agent| row("", "", &agent.usage, &agent.user_agent)));
        }
        let period =
            self.first.zip(self.last).map(|(first, last)| format!(", from {} to {} UTC", clock(first), clock(last)));
        let title = format!(
            "{} by {}{}.",
            count(self.requests, "request", "requests"),
            count(self.total_rows.clients, "user", "users"),
            period.unwrap_or_default(),
        );
        let headings = ["USER", ">REQUESTS", ">PER SECOND", ">CLUSTER LISTS", ">REFUSED", ">ERRORS", "USER AGENT"];
        Table::new(title, &headings, rows, self.total_rows.clients - self.clients.len())
    }

    fn deprecated_table(&self) -> Table {
        let rows = self.deprecated.iter().map(|row| {
            let version = [row.api_group.as_str(), &row.api_version].join("/");
            let others = if row.user_agents.len() > 1 { " and others" } else { "" };
            vec![
                row.cluster.clone(),
                format!("{} {}", version.trim_start_matches('/'), row.resource),
                row.removed_in.clone().unwrap_or_else(|| "not planned".into()),
                user_name(&row.user).into(),
                row.requests.to_string(),
                row.open_watches.to_string(),
                row.last.map(clock).unwrap_or_default(),
                short_agent(row.user_agents.first().map_or("", String::as_str)) + others,
            ]
        });
        let title = match self.total_rows.deprecated {
            0 => "None of these requests was for a deprecated API.",
            _ => "Deprecated APIs that are still called:",
        };
        let headings = ["API", "REMOVED IN", "USER", ">REQUESTS", ">OPEN WATCHES", "LAST", "USER AGENT"];
        Table::new(title.into(), &headings, rows.collect(), self.total_rows.deprecated - self.deprecated.len())
    }

    fn latency_table(&self) -> Table {
        let rows = self.latency.iter().map(|row| {
            let resource = [row.resource.as_str(), &row.api_group].join(".");
            let verdict = row.meets_objective.map_or("", |meets| if meets { "met" } else { "MISSED" });
            vec![
                row.cluster.clone(),
                row.verb.clone(),
                [resource.trim_end_matches('.'), &row.subresource].join("/").trim_end_matches('/').into(),
                row.scope.clone(),
                row.requests.to_string(),
                duration(row.p50_ms),
                duration(row.p99_ms),
                duration(row.max_ms),
                row.objective_ms.map_or("none".into(), duration),
                row.objective_ms.map(|_| row.over_objective.to_string()).unwrap_or_default(),
                verdict.into(),
            ]
        });
        let title = match self.total_rows.with_objective {
            0 => "None of these requests has a latency objective.".into(),
            all => format!(
                "Kubernetes' objective for the 99th percentile is missed by {} of {}:",
                self.total_rows.missed_objective,
                count(all, "kind of request", "kinds of request"),
            ),
        };
        let headings =
            ["VERB", "RESOURCE", "SCOPE", ">REQUESTS", ">P50", ">P99", ">MAX", ">OBJECTIVE", ">OVER IT", "VERDICT"];
        Table::new(title, &headings, rows.collect(), self.total_rows.latency - self.latency.len())
    }
}

fn user_name(user: &str) -> &str {
    if user.is_empty() { "(not authenticated)" } else { user }
}

fn clock(time: Time) -> String {
    time.to_string()[..19].replace('T', " ")
}

/// client-go's `kubelet/v1.34.3 (linux/amd64) kubernetes/df11db1/lease` without the platform and the commit.
fn short_agent(agent: &str) -> String {
    let Some((start, build)) = agent.split_once(") kubernetes/") else { return agent.into() };
    let program = start.split(" (").next().unwrap_or_default();
    build.split_once('/').map_or(program.into(), |(_, purpose)| format!("{program} {purpose}"))
}
