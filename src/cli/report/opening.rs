//! The first lines of the text report: the incidents and the chronic failures, the worst first.

use super::summary::Summary;
use super::words;
use crate::cli::terminal::{count, printable};
use klog_filter::facts::shorten_middle;
use klog_filter::incident::{Chronic, Impact, Incident};
use std::cmp::Reverse;

pub const WIDTH: usize = 120;
/// For each cluster, this many are given in full, and this many in all. The JSON has every one.
const MAX_IN_FULL: usize = 12;
const MAX_LISTED: usize = 40;

enum Item<'a> {
    Incident(&'a Incident),
    Chronic(&'a Chronic),
}

/// The incidents that the text gives in full, in its order.
pub fn worst(summary: &Summary) -> Vec<&Incident> {
    let in_full = by_cluster(summary).into_iter().flat_map(|(_, items)| items.into_iter().take(MAX_IN_FULL));
    in_full.filter_map(|item| if let Item::Incident(incident) = item { Some(incident) } else { None }).collect()
}

/// The clusters and their items, both with the worst first.
fn by_cluster(summary: &Summary) -> Vec<(&str, Vec<Item<'_>>)> {
    let mut incidents: Vec<_> = summary.incidents.iter().collect();
    incidents.sort_by_key(|incident| Reverse(incident.severity()));
    let incidents = incidents.into_iter().map(|own| (own.cluster.as_str(), own.impact, Item::Incident(own)));
    let chronic = summary.chronic.iter().map(|own| (own.cluster.as_str(), own.impact, Item::Chronic(own)));
    let mut items: Vec<_> = incidents.chain(chronic).collect();
    items.sort_by_key(|(_, impact, _)| Reverse(*impact));
    let mut clusters: Vec<(&str, Vec<Item>)> = Vec::new();
    for (cluster, _, item) in items {
        match clusters.iter_mut().find(|(name, _)| *name == cluster) {
            Some((_, own)) => own.push(item),
            None => clusters.push((cluster, vec![item])),
        }
    }
    clusters
}

/// Blocks of lines.
pub fn blocks(summary: &Summary) -> Vec<Vec<String>> {
    let mut blocks = Vec::new();
    let clusters = by_cluster(summary);
    for (cluster, items) in &clusters {
        if summary.clusters.len() > 1 {
            blocks.push(vec![format!("Cluster {}", words::cluster(cluster))]);
        }
        blocks.extend(items.iter().take(MAX_IN_FULL).map(|item| lines(summary, item, true)));
        let mut rest: Vec<_> =
            items.iter().take(MAX_LISTED).skip(MAX_IN_FULL).flat_map(|item| lines(summary, item, false)).collect();
        if items.len() > MAX_LISTED {
            rest.push(format!(
                "And {}, in --json and --html.",
                count(items.len() - MAX_LISTED, "lesser one", "lesser ones")
            ));
        }
        blocks.push(rest);
    }
    let healthy = summary.clusters.iter().filter(|name| clusters.iter().all(|(other, _)| other != name));
    let healthy: Vec<_> = healthy.map(|name| words::cluster(name)).collect();
    if clusters.is_empty() {
        blocks.push(words::verdict(summary).into_iter().collect());
    } else if !healthy.is_empty() {
        blocks.push(wrap("", &format!("These clusters' logs show no incident: {}.", healthy.join(", "))));
    }
    blocks
}

fn lines(summary: &Summary, item: &Item, is_in_full: bool) -> Vec<String> {
    let (impact, headline, details) = match item {
        Item::Incident(own) => {
            let consequence = shorten_middle(&own.consequence, 2 * WIDTH - 30).into_owned();
            let details = vec![
                ("Log", own.reason.clone()),
                ("Then", consequence),
                ("Next", format!("{} {}", own.advice, own.hint)),
            ];
            (own.impact, format!("{}  {}", words::period(summary, own.from, own.to), own.summary), details)
        }
        Item::Chronic(own) => (
            own.impact,
            format!("All the time: {}", own.summary),
            vec![("Log", own.reason.clone()), ("Next", own.advice.clone())],
        ),
    };
    let label = match impact {
        Impact::Outage => "OUTAGE",
        Impact::Degraded => "DEGRADED",
        Impact::None => "note",
    };
    let mut lines = wrap(&format!("{label:<10}"), headline.trim_start());
    for (label, text) in details.iter().filter(|(_, text)| is_in_full && !text.trim().is_empty()) {
        lines.extend(wrap(&format!("{:>8}  ", format!("{label}:")), text));
    }
    lines
}

/// Breaks `text` at spaces. Its first line starts with `label`, and the others are indented as far.
pub fn wrap(label: &str, text: &str) -> Vec<String> {
    let mut lines = vec![label.to_owned()];
    let mut width = label.len();
    for word in printable(text).split_inclusive(' ') {
        if width > label.len() && width + word.trim_end().chars().count() > WIDTH {
            lines.push(" ".repeat(label.len()));
            width = label.len();
        }
        lines.last_mut().into_iter().for_each(|line| *line += word);
        width += word.chars().count();
    }
    lines
}
