//! Slow and failed requests, each once, as counts over time by node, operation, client and outcome.

use super::series::{Cell, Series, Step, Sums};
use crate::cli::report::tally::Tally;
use crate::cli::report::tally::requests::Request;
use crate::cli::report::tally::table::{Names, OTHERS};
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

/// A group by the numbers of its names, which take a seventh of the space.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Numbers {
    cluster: u16,
    node: u16,
    operation: u16,
    client: u16,
    labels: (u16, u16),
    is_slow: bool,
    has_failed: bool,
}

impl Numbers {
    fn of(request: &Request) -> Self {
        let Request { cluster, node, operation, client, labels, has_failed, .. } = *request;
        Self { cluster, node, operation, client, labels, is_slow: request.is_slow(), has_failed }
    }

    fn group(self, tally: &Tally) -> Group<'_> {
        Group {
            cluster: tally.requests.clusters.name(self.cluster),
            node: tally.requests.nodes.name(self.node),
            operation: tally.requests.operations.name(self.operation).trim(),
            client: tally.requests.clients.name(self.client),
            class: tally.labels.name(self.labels.0),
            dependency: tally.labels.name(self.labels.1),
            is_slow: self.is_slow,
            has_failed: self.has_failed,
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

/// The most frequent `max_groups` keep their names, and as many again keep all but their client's. The groups with most
/// cells get wider steps until `max_cells` are left.
pub fn groups<'a>(
    requests: &[Request],
    tally: &'a Tally,
    max_groups: usize,
    max_cells: usize,
) -> Vec<(Group<'a>, Series<Spent>)> {
    let mut named = most_frequent(requests.iter().map(Numbers::of), tally, max_groups);
    let rest = requests.iter().map(Numbers::of).filter(|numbers| !named.contains(&numbers.group(tally)));
    let clientless = most_frequent(rest.map(|numbers| Numbers { client: Names::OTHERS, ..numbers }), tally, max_groups);
    named.extend(clientless);
    let nodes: HashSet<_> = named.iter().map(|group| (group.cluster, group.node)).collect();
    let mut groups = BTreeMap::<_, (Step, Series<Spent>)>::new();
    for request in requests {
        let mut group = Numbers::of(request).group(tally);
        if !named.contains(&group) {
            group.client = OTHERS;
        }
        if !named.contains(&group) {
            let place = nodes.get(&(group.cluster, group.node));
            let (cluster, node) = place.copied().unwrap_or(("", OTHERS));
            group = Group { cluster, node, operation: OTHERS, class: "", dependency: "", ..group };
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

fn most_frequent(requests: impl Iterator<Item = Numbers>, tally: &Tally, max_groups: usize) -> HashSet<Group<'_>> {
    let mut counts = HashMap::<_, u32>::default();
    requests.for_each(|numbers| *counts.entry(numbers).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    if counts.len() > max_groups {
        counts.select_nth_unstable_by_key(max_groups, |(numbers, count)| (Reverse(*count), numbers.group(tally)));
        counts.truncate(max_groups);
    }
    counts.into_iter().map(|(numbers, _)| numbers.group(tally)).collect()
}
