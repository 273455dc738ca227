//! The timeline's rows: one for each process that the analysis knows, and one for the requests of each node.

use super::series::Series;
use crate::cli::report::seen::MAX_NAME;
use crate::cli::report::tally::table::OTHERS;
use crate::cli::terminal::fit;
use klog_filter::Event;
use klog_filter::facts::{self, Millis, shorten_middle};
use klog_filter::incident::{End, Life, log_of};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A new process can log for this long before the line that announces its start.
const PREAMBLE_MS: i64 = 2000;

/// What an entry says of the process that wrote it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Writer {
    cluster: String,
    node: String,
    component: String,
    /// Tells it from others where its node or its component is unknown.
    log: String,
}

impl Writer {
    fn new(cluster: &str, node: &str, component: &str, log: &str) -> Self {
        let log = if node.is_empty() || component.is_empty() { log } else { "" };
        let [cluster, node, component] = [cluster, node, component].map(|name| fit(name, MAX_NAME));
        Self { cluster, node, component, log: shorten_middle(log, MAX_NAME).into() }
    }

    pub fn of(event: &Event) -> Self {
        let process = facts::process(event);
        Self::new(process.cluster, process.node, process.component, log_of(event.path))
    }

    /// The same for all of one writer's entries, and quicker to make than the writer.
    pub fn id_of(event: &Event) -> u64 {
        let process = facts::process(event);
        hash([process.cluster, process.node, process.component, log_of(event.path)])
    }

    fn of_life(life: &Life) -> Self {
        Self::new(&life.cluster, &life.node, &life.component, life.logs.first().map_or("", String::as_str))
    }

    pub fn others() -> Self {
        Self::new("", OTHERS, OTHERS, "")
    }

    pub fn hash(&self) -> u64 {
        hash([&self.cluster, &self.node, &self.component, &self.log])
    }
}

fn hash(names: [&str; 4]) -> u64 {
    names.iter().fold(0, |seed, name| xxh3_64_with_seed(name.as_bytes(), seed))
}

#[derive(Serialize)]
pub struct Lane {
    #[serde(flatten)]
    writer: Writer,
    is_requests: bool,
    lives: Vec<Run>,
}

/// A life, with its times in Unix milliseconds.
#[derive(Serialize)]
struct Run {
    from: i64,
    to: i64,
    started: bool,
    ready: Option<i64>,
    end: End,
    /// If it logged no end, it still ran at this time.
    alive: i64,
}

#[derive(Default)]
pub struct Lanes {
    pub lanes: Vec<Lane>,
    numbers: BTreeMap<(Writer, bool), usize>,
    /// The processes of each log, by the writer of its entries that name no component.
    processes: BTreeMap<Writer, BTreeSet<Writer>>,
    /// The lives that are not drawn.
    pub left_out: usize,
}

impl Lanes {
    /// The latest `max_lives` are drawn.
    pub fn new(lives: &[Life], max_lives: usize) -> Self {
        let mut lanes = Self::default();
        for life in lives {
            for log in &life.logs {
                let unnamed = Writer::new(&life.cluster, &life.node, "", log);
                lanes.processes.entry(unnamed).or_default().insert(Writer::of_life(life));
            }
        }
        let mut dated: Vec<_> = lives.iter().filter(|life| life.from != Millis::UNKNOWN).collect();
        dated.sort_by_key(|life| life.to);
        lanes.left_out = dated.len().saturating_sub(max_lives);
        for life in &dated[lanes.left_out..] {
            let number = lanes.number(Writer::of_life(life), false);
            let ready = life.ready.map(|time| time.0);
            let run = Run {
                from: life.from.0,
                to: life.to.0,
                started: life.started,
                ready,
                end: life.end,
                alive: ready.unwrap_or(life.from.0),
            };
            lanes.lanes[number].lives.push(run);
        }
        lanes
    }

    /// Extends the time that a writer's lives are known to have lasted, by its entries.
    pub fn add_activity(&mut self, writer: &Writer, entries: &Series<()>) {
        let Some(number) = self.numbers.get(&(self.process_of(writer), false)) else { return };
        for run in self.lanes[*number].lives.iter_mut().filter(|run| run.end == End::Unknown) {
            run.alive = run.alive.max(entries.last_before(run.to - PREAMBLE_MS).unwrap_or(0));
        }
    }

    /// As in the analysis, an entry that names no component is of the only process in its log.
    fn process_of(&self, writer: &Writer) -> Writer {
        let sole = self.processes.get(writer).filter(|processes| processes.len() == 1).and_then(BTreeSet::first);
        sole.unwrap_or(writer).clone()
    }

    pub fn of_writer(&mut self, writer: &Writer) -> usize {
        self.number(self.process_of(writer), false)
    }

    pub fn of_requests(&mut self, cluster: &str, node: &str) -> usize {
        self.number(Writer::new(cluster, node, facts::API_SERVER, ""), true)
    }

    fn number(&mut self, writer: Writer, is_requests: bool) -> usize {
        *self.numbers.entry((writer, is_requests)).or_insert_with_key(|(writer, _)| {
            self.lanes.push(Lane { writer: writer.clone(), is_requests, lives: Vec::new() });
            self.lanes.len() - 1
        })
    }
}
