//! One cluster's evidence, laid out for the analysis: its processes, their series, and each series' runs of entries.

use super::evidence::{Evidence, Writer};
use super::series::{Cell, Key, Quote, Series};
use super::timeline::Combine;
use super::topology::{Place, Topology};
use crate::facts::{API_SERVER, ETCD, Link, Millis, Sign, Span, Target};
use std::collections::{BTreeMap, BTreeSet};

/// Entries that are no further apart than this are one run. It is the length of a leader's lease.
pub const GAP_MS: i64 = 15_000;
/// The kubelet waits at most five minutes before it starts a failed container again, and some checks are as rare.
pub const MAX_PAUSE_MS: i64 = 330_000;

/// A program on a node.
#[derive(Debug, Default)]
pub struct Process<'a> {
    pub node: &'a str,
    pub component: &'a str,
    pub place: Place<'a>,
    /// The logs of its writers, sorted.
    pub logs: Vec<&'a str>,
    /// The time that its log is known to cover.
    pub coverage: Option<Span>,
    /// From its first entry to its last. This is only for display.
    pub span: Option<Span>,
    /// It is an etcd member, or has one inside it.
    pub is_etcd: bool,
}

impl Process<'_> {
    /// k3s and kubelite have an API server inside them.
    pub fn is_api_server(&self) -> bool {
        matches!(self.component, API_SERVER | "k3s" | "kubelite")
    }

    /// The same, or its log does not say which program it is.
    pub fn may_be_api_server(&self) -> bool {
        self.is_api_server() || self.component.is_empty()
    }
}

/// A series, with its cells in the order of their ends.
#[derive(Debug)]
pub struct Track<'a> {
    pub key: &'a Key,
    /// The number of its process.
    pub process: usize,
    /// Where it was observed.
    pub observer: Place<'a>,
    /// Where the other end is, if it has one.
    pub peer: Place<'a>,
    pub cells: Vec<Cell>,
    quotes: Vec<&'a Quote>,
}

/// Entries of one series that lie together in time.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    pub track: &'a Track<'a>,
    pub cell: Cell,
}

impl<'a> Run<'a> {
    pub fn key(&self) -> &'a Key {
        self.track.key
    }

    pub fn span(&self) -> Span {
        self.cell.span
    }

    /// Its slowest line, or else its first. Where its own were not kept, this is the nearest of the same series.
    pub fn quote(&self) -> Option<&'a Quote> {
        let (quotes, span) = (&self.track.quotes, self.span());
        let first = quotes.partition_point(|quote| quote.time < span.from);
        let own = quotes[first..].iter().take_while(|quote| quote.time <= span.to).min_by_key(|quote| quote.rank());
        let near =
            || quotes[first.saturating_sub(1)..].iter().take(2).min_by_key(|quote| quote.time.abs_diff(span.from));
        own.or_else(near).copied()
    }

    /// Whether its entries are further apart, on average, than those of a run are. Only wide buckets can be.
    pub fn is_sparse(&self) -> bool {
        mean_gap(&self.cell) > GAP_MS
    }
}

fn mean_gap(cell: &Cell) -> i64 {
    (cell.span.length() - cell.max_ms as i64) / cell.count.saturating_sub(1).clamp(1, i64::MAX as u64) as i64
}

impl<'a> Track<'a> {
    pub fn runs(&'a self, gap: i64) -> Vec<Run<'a>> {
        self.runs_of(self.cells.iter().copied(), gap)
    }

    /// Joins those of its cells that are no more than `gap` apart.
    pub fn runs_of(&'a self, cells: impl IntoIterator<Item = Cell>, gap: i64) -> Vec<Run<'a>> {
        let join = |(_, cells): (Span, Vec<Cell>)| {
            let cell = cells.into_iter().reduce(|mut whole, cell| {
                whole.combine(cell);
                whole
            });
            cell.map(|cell| Run { track: self, cell })
        };
        group_by_time(cells, gap, |cell| cell.span).into_iter().filter_map(join).collect()
    }

    /// The numbers of the cells that end within `span`.
    pub fn ending_in(&self, span: Span) -> std::ops::Range<usize> {
        let first = self.cells.partition_point(|cell| cell.span.to < span.from);
        first..self.cells.partition_point(|cell| cell.span.to <= span.to).max(first)
    }
}

#[derive(Debug, Default)]
pub struct Logs<'a> {
    pub cluster: &'a str,
    pub processes: Vec<Process<'a>>,
    pub tracks: Vec<Track<'a>>,
    pub topology: Topology<'a>,
    /// The entries of all the processes.
    pub entries: u64,
    pub has_audit: bool,
    /// The time that any of the logs covers.
    pub coverage: Option<Span>,
}

impl<'a> Logs<'a> {
    /// One for each cluster.
    pub fn of(evidence: &'a Evidence) -> Vec<Self> {
        let mut clusters = BTreeMap::<&str, (Vec<_>, Vec<_>, Vec<_>)>::new();
        for (id, writer) in &evidence.writers {
            clusters.entry(&writer.cluster).or_default().0.push((*id, writer));
        }
        let cluster_of = |writer: u64| evidence.writers.get(&writer).map(|writer| writer.cluster.as_str());
        for link in evidence.links.values() {
            cluster_of(link.0).into_iter().for_each(|name| clusters.entry(name).or_default().1.push(link));
        }
        for series in evidence.series.values() {
            cluster_of(series.key.writer).into_iter().for_each(|name| clusters.entry(name).or_default().2.push(series));
        }
        clusters
            .into_iter()
            .map(|(name, (writers, links, series))| Self::new(name, &writers, &links, &series))
            .collect()
    }

    fn new(
        cluster: &'a str,
        writers: &[(u64, &'a Writer)],
        links: &[&'a (u64, Link<String>)],
        series: &[&'a Series],
    ) -> Self {
        let has_audit = writers.iter().any(|(_, writer)| writer.has_audit);
        let mut logs = Self { cluster, has_audit, ..Self::default() };
        let numbers = logs.add_processes(writers);
        let mut own = BTreeMap::<usize, (BTreeSet<&str>, BTreeSet<&str>)>::new();
        for (writer, link) in links {
            match link {
                Link::OwnId(id) => own.entry(numbers[writer]).or_default().0.insert(id),
                Link::OwnName(name) if name != "default" => own.entry(numbers[writer]).or_default().1.insert(name),
                _ => false,
            };
        }
        for (number, (ids, names)) in own {
            let process = &mut logs.processes[number];
            process.is_etcd = true;
            match (process.place, Vec::from_iter(names).as_slice(), Vec::from_iter(ids).as_slice()) {
                (Place::Node(_), ..) => {}
                // The lines of several members are mixed in this log.
                (_, _, [_, _, ..]) => process.place = Place::Unknown,
                (_, [name], _) => process.place = Place::Node(name),
                (_, _, [id]) => process.place = Place::Member(id),
                _ => {}
            }
        }
        let placed: Vec<_> = links.iter().map(|(writer, link)| (logs.processes[numbers[writer]].place, link)).collect();
        logs.topology = Topology::new(&placed);
        logs.tracks = series.iter().map(|series| logs.track(series, numbers[&series.key.writer])).collect();
        logs.tracks.sort_by_key(|track| (track.process, track.key));
        logs
    }

    /// Returns the number of each writer's process.
    fn add_processes(&mut self, writers: &[(u64, &'a Writer)]) -> BTreeMap<u64, usize> {
        // An entry that does not name its program is of the one program that the others in its file name.
        let mut programs = BTreeMap::<_, BTreeSet<&str>>::new();
        for (_, writer) in writers.iter().filter(|(_, writer)| !writer.component.is_empty()) {
            programs.entry((&writer.node, &writer.log)).or_default().insert(&writer.component);
        }
        let mut grouped = BTreeMap::<(&str, &str, &str), Vec<_>>::new();
        for (id, writer) in writers {
            let sole =
                programs.get(&(&writer.node, &writer.log)).filter(|names| names.len() == 1).and_then(BTreeSet::first);
            let component =
                if writer.component.is_empty() { sole.copied().unwrap_or_default() } else { &writer.component };
            let log = if writer.node.is_empty() || component.is_empty() { writer.log.as_str() } else { "" };
            grouped.entry((&writer.node, component, log)).or_default().push((*id, *writer));
        }
        let mut numbers = BTreeMap::new();
        for ((node, component, log), writers) in grouped {
            let place = match (node, component) {
                ("", ETCD) => Place::Member(log),
                ("", _) => Place::Unknown,
                _ => Place::Node(node),
            };
            let coverage = writers.iter().filter_map(|(_, writer)| writer.coverage()).reduce(Span::join);
            let span = writers.iter().filter_map(|(_, writer)| writer.span).reduce(Span::join);
            self.entries = writers.iter().fold(self.entries, |sum, (_, writer)| sum.saturating_add(writer.entries));
            self.coverage = coverage.map(|span| span.joined(self.coverage)).or(self.coverage);
            numbers.extend(writers.iter().map(|(id, _)| (*id, self.processes.len())));
            let logs = BTreeSet::from_iter(writers.iter().map(|(_, writer)| writer.log.as_str())).into_iter().collect();
            self.processes.push(Process { node, component, place, logs, coverage, span, is_etcd: component == ETCD });
        }
        numbers
    }

    fn track(&self, series: &'a Series, process: usize) -> Track<'a> {
        let (key, topology) = (&series.key, &self.topology);
        let observer = match self.processes[process].place {
            Place::Unknown => topology.member(&key.member),
            place => place,
        };
        let peer = match (key.sign, key.target) {
            (Sign::SlowList(_), _) => Place::Unknown,
            (Sign::LostLeader | Sign::NewLeader | Sign::HasLeader, _) | (_, Some(Target::Peer)) => {
                topology.member(&key.peer)
            }
            (_, Some(Target::Etcd)) => topology.etcd_at(&key.peer, observer),
            // On a worker, loopback leads to a proxy for the API servers.
            (_, Some(Target::ApiServer)) if !self.is_control_plane(observer) => {
                topology.node_at(&key.peer, Place::Unknown)
            }
            _ => topology.node_at(&key.peer, observer),
        };
        // Entries with no time that come before the first that has one are placed just before it.
        let first_time = self.processes[process].coverage.map(|span| span.from - 1);
        let mut cells = Vec::new();
        for cell in series.cells.values() {
            match first_time {
                Some(time) if cell.span.from == Millis::UNKNOWN.0 => cells.push(Cell { span: Span::at(time), ..*cell }),
                _ if mean_gap(cell) > MAX_PAUSE_MS => cells.extend(ends(cell)),
                _ => cells.push(*cell),
            }
        }
        cells.sort_by_key(|cell| cell.span.to);
        let mut quotes: Vec<_> = series.quotes.values().collect();
        quotes.sort_by_key(|quote| quote.time);
        Track { key, process, observer, peer, cells, quotes }
    }

    fn is_control_plane(&self, place: Place) -> bool {
        let is_part = |process: &Process| {
            process.is_api_server() || matches!(process.component, "kube-scheduler" | "kube-controller-manager")
        };
        self.processes.iter().any(|process| process.place == place && is_part(process))
    }

    pub fn process(&self, run: &Run) -> &Process<'a> {
        &self.processes[run.track.process]
    }

    /// Whether any track has such a sign.
    pub fn has(&self, is_wanted: impl Fn(Sign) -> bool) -> bool {
        self.tracks.iter().any(|track| is_wanted(track.key.sign))
    }

    pub fn has_etcd(&self) -> bool {
        self.processes.iter().any(|process| process.is_etcd)
    }
}

/// A wide bucket's first and last entries, which are the only ones whose times are known.
fn ends(cell: &Cell) -> [Cell; 2] {
    let half = Cell { count: cell.count / 2, total_ms: cell.total_ms / 2, ..*cell };
    let first = Cell { span: Span::at(cell.span.from), count: cell.count - half.count, ..half };
    [first, Cell { span: Span::at(cell.span.to), ..half }]
}

/// Groups items that are no more than `gap` apart, in the order of time.
pub fn group_by_time<T>(
    items: impl IntoIterator<Item = T>,
    gap: i64,
    span_of: impl Fn(&T) -> Span,
) -> Vec<(Span, Vec<T>)> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort_by_key(&span_of);
    let mut groups: Vec<(Span, Vec<T>)> = Vec::new();
    for item in items {
        match (groups.last_mut(), span_of(&item)) {
            (Some((whole, items)), span) if span.from <= whole.to + gap => {
                *whole = whole.join(span);
                items.push(item);
            }
            (_, span) => groups.push((span, vec![item])),
        }
    }
    groups
}
