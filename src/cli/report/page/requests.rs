//! Slow and failed requests, each once, as counts over time by node, operation, client and outcome.

use super::lanes::OTHERS;
use super::series::{Cell, Series, Step, Sums};
use crate::cli::report::tally::Tally;
use crate::cli::report::tally::requests::Request;
use foldhash::{HashMap, HashSet};
use klog_filter::facts::Span;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A group may always have this many cells.
const MIN_CELLS: usize = 4;

/// What the requests of a group have in common.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Group<'a> {
    pub cluster: &'a str,
    pub node: &'a str,
    pub operation: &'a str,
    pub client: &'a str,
    pub class: &'a str,
    pub dependency: &'a str,
    pub is_slow: bool,
    pub has_failed: bool,
}

impl<'a> Group<'a> {
    fn of(request: &Request, tally: &'a Tally) -> Self {
        Self {
            cluster: tally.requests.clusters.name(request.cluster),
            node: tally.requests.nodes.name(request.node),
            operation: tally.requests.operations.name(request.operation).trim(),
            client: tally.requests.clients.name(request.client),
            class: tally.labels.name(request.labels.0),
            dependency: tally.labels.name(request.labels.1),
            is_slow: request.is_slow(),
            has_failed: request.has_failed,
        }
    }
}

/// The milliseconds of slow requests: in all, in storage, in webhooks and in the response. `None` for other requests.
#[derive(Clone, Copy)]
pub struct Spent(Option<[f64; 4]>);

impl Sums for Spent {
    fn add(&mut self, more: Self) {
        for (own, more) in self.0.iter_mut().flatten().zip(more.0.into_iter().flatten()) {
            *own += more;
        }
    }

    fn numbers(&self) -> impl Iterator<Item = i64> {
        self.0.iter().flatten().map(|ms| ms.round() as i64)
    }
}

/// The most frequent `max_groups` keep their names. The groups with most cells get wider steps until `max_cells` are left.
pub fn groups<'a>(
    requests: &[Request],
    tally: &'a Tally,
    max_groups: usize,
    max_cells: usize,
) -> Vec<(Group<'a>, Series<Spent>)> {
    let named = most_frequent(requests, tally, max_groups);
    let nodes: HashSet<_> = named.iter().map(|group| (group.cluster, group.node)).collect();
    let mut groups = BTreeMap::<_, (Step, Series<Spent>)>::new();
    for request in requests {
        let mut group = Group::of(request, tally);
        if !named.contains(&group) {
            let place = nodes.get(&(group.cluster, group.node));
            let (cluster, node) = place.copied().unwrap_or(("", OTHERS));
            group = Group { cluster, node, operation: OTHERS, client: OTHERS, class: "", dependency: "", ..group };
        }
        let [storage, webhook, response] = request.shares;
        let spent = Spent(request.is_slow().then_some([request.latency, storage, webhook, response]));
        let (step, series) = groups.entry(group).or_default();
        series.add(Cell::new(Some(Span::at(request.end)), 1, spent), *step);
    }
    let mut allowance = max_cells;
    while groups.values().map(|(_, series)| series.cells()).sum::<usize>() > max_cells && allowance > MIN_CELLS {
        allowance = (allowance * 3 / 4).max(MIN_CELLS);
        for (step, series) in groups.values_mut() {
            series.limit(allowance, step);
        }
    }
    groups.into_iter().map(|(group, (_, series))| (group, series)).collect()
}

fn most_frequent<'a>(requests: &[Request], tally: &'a Tally, max_groups: usize) -> HashSet<Group<'a>> {
    // Names' numbers take a tenth of the space that the names do.
    let mut counts = HashMap::<_, (u32, &Request)>::default();
    for request in requests {
        let Request { cluster, node, operation, client, labels, has_failed, .. } = *request;
        let numbers = (cluster, node, operation, client, labels, has_failed, request.is_slow());
        counts.entry(numbers).or_insert((0, request)).0 += 1;
    }
    let mut counts: Vec<_> = counts.into_values().collect();
    if counts.len() > max_groups {
        counts.select_nth_unstable_by_key(max_groups, |(count, request)| (Reverse(*count), Group::of(request, tally)));
        counts.truncate(max_groups);
    }
    counts.into_iter().map(|(_, request)| Group::of(request, tally)).collect()
}
