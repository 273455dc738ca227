//! What a row's other fields say about where and when its line was written.

use super::object::Object;
use crate::cli::input::place::{self, Place};
use klog_filter::export::{Lookup, Path};
use regex::Regex;
use std::borrow::Cow;
use std::sync::LazyLock;

const MAX_LABEL: usize = 1024;

/// Each list has the names of the common shippers and stores. Grafana and `logcli` nest Loki's labels.
const CLUSTER: &[Path] = &[
    &["cluster"],
    &["labels", "cluster"],
    &["fields", "cluster"],
    &["k8s", "cluster", "name"],
    &["orchestrator", "cluster", "name"],
    &["resource", "labels", "cluster_name"],
    &["resourceId"],
    &["_ResourceId"],
];
const NODE: &[Path] = &[
    &["node"],
    &["node_name"],
    &["labels", "node"],
    &["fields", "node"],
    &["kubernetes", "host"],
    &["kubernetes", "node_name"],
    &["kubernetes", "node", "name"],
    &["kubernetes", "pod_node_name"],
    &["k8s", "node", "name"],
    &["resource", "labels", "node_name"],
    &["_HOSTNAME"],
];
const POD: &[Path] = &[
    &["pod"],
    &["pod_name"],
    &["labels", "pod"],
    &["fields", "pod"],
    &["kubernetes", "pod_name"],
    &["kubernetes", "pod", "name"],
    &["k8s", "pod", "name"],
];
const CONTAINER: &[Path] = &[
    &["container"],
    &["container_name"],
    &["labels", "container"],
    &["fields", "container"],
    &["kubernetes", "container_name"],
    &["kubernetes", "container", "name"],
    &["k8s", "container", "name"],
];
const FILE: &[Path] = &[&["path"], &["filename"], &["file"], &["log", "file", "path"]];
const TIME: &[Path] =
    &[&["timestamp"], &["time"], &["@timestamp"], &["TimeGenerated"], &["_time"], &["date"], &["prefix"]];

/// An empty string is unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Labels {
    pub cluster: String,
    pub node: String,
    pub component: String,
    pub path: String,
    /// It only tells two writers apart.
    pod: String,
}

impl Labels {
    /// `target` is the key of our own fields, which count before any others.
    pub fn of(row: &Object, target: &str) -> Self {
        let own = |name| first(row, &[&[target, name]]);
        let pod = first(row, POD).unwrap_or_default();
        let file = own("path").or_else(|| first(row, FILE)).unwrap_or_default();
        let place = if file.is_empty() { Place::default() } else { Place::of(&file) };
        let or_else = |label: Option<Cow<str>>, names: [&str; 2]| {
            label.map_or_else(
                || names.into_iter().find(|name| !name.is_empty()).unwrap_or_default().into(),
                String::from,
            )
        };
        // Azure names a cluster by a path that ends in its name.
        let cluster = || first(row, CLUSTER).map(|name| name.rsplit('/').next().unwrap_or_default().to_owned());
        let node_of_pod = place::node_of_static_pod(&pod).unwrap_or_default();
        Self {
            cluster: own("cluster").map(String::from).or_else(cluster).unwrap_or_default(),
            node: or_else(own("node").or_else(|| first(row, NODE)), [place.node, node_of_pod]),
            component: or_else(
                own("component").or_else(|| first(row, CONTAINER)),
                [place.component, place::program_of(&pod)],
            ),
            path: file.to_string(),
            pod: pod.into(),
        }
    }
}

fn first<'a>(row: &'a Object, paths: &[&[&str]]) -> Option<Cow<'a, str>> {
    let trimmed = |text: Cow<'a, str>| if text.trim() == text { text } else { text.trim().to_owned().into() };
    paths.iter().find_map(|path| row.get(path).map(trimmed).filter(|text| (1..=MAX_LABEL).contains(&text.len())))
}

/// What a row's time field proves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowTime {
    /// The instant, in Unix seconds.
    Instant(i64),
    /// It has no zone, since a viewer prints the browser's time. This is a time shortly after it, for the year.
    Before(i64),
}

impl RowTime {
    pub fn of(row: &Object) -> Option<Self> {
        TIME.iter().find_map(|path| Self::read(row.get(path)?.split('\t').next()?.trim()))
    }

    fn read(text: &str) -> Option<Self> {
        static YEAR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\b20\d\d\b").expect("it is valid"));
        if let Some(seconds) = text.get(..10).and_then(|digits| digits.parse().ok()) {
            return Some(Self::Instant(seconds));
        }
        if let Ok(time) = text.parse::<jiff::Timestamp>() {
            return Some(Self::Instant(time.as_second()));
        }
        // Of any other form only the year is taken: 3/9/2026 is in March or in September.
        let end_of_year = || jiff::civil::Date::new(YEAR.find(text)?.as_str().parse().ok()?, 12, 30).ok();
        let date = text.get(..10).and_then(|date| date.parse().ok()).or_else(end_of_year)?;
        Some(Self::Before(date.at(0, 0, 0, 0).in_tz("UTC").ok()?.timestamp().as_second() - 1))
    }
}
