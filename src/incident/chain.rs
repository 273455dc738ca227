//! Follows each failure to its cause. What nothing explains, and has enough evidence, is a root: an incident.

use super::episode::Episode;
use super::logs::{GAP_MS, Logs, Process, group_by_time};
use super::rules::{AFTERMATH_MS, Effect, Finding, GroupBy, OF_API_SERVER, OF_ETCD};
use super::topology::Place;
use super::{chronic, traffic};
use crate::facts::{API_SERVER, ETCD, Outcome, Sign, Span, Target};
use crate::signal::program_of_pod;
use std::collections::{BTreeMap, BTreeSet};

/// When a member leaves or returns, the other nodes feel it for this long: an election, and then a timeout.
const EDGE_MS: i64 = 10_000;
/// A process gives up within this long of a failed call. The API server waits 20 s for etcd.
const GIVE_UP_MS: i64 = 22_000;
/// An effect that goes on this long after its cause has another.
const OUTLAST_MS: i64 = 60_000;
/// A webhook that takes this long uses up a lease's request.
const LEASE_REQUEST_MS: u64 = 5000;
/// A user who is rejected this often in one run has met a limit, whatever else is wrong.
const MIN_LIMITED: u64 = 20;
/// An input of at most this many entries may be a few lines that someone pasted.
const MAX_PASTED: u64 = 100;
/// The width of the index's buckets.
const INDEX_MS: i64 = 1 << 18;

/// What a piece of a root can explain, where and when.
#[derive(Clone, Copy)]
struct Reach<'a> {
    root: usize,
    effects: &'static [Effect],
    span: Span,
    lead_ms: i64,
    /// Unknown if it is felt on every node.
    place: Place<'a>,
    /// The one process in which it is felt.
    process: Option<usize>,
}

pub struct Chain<'a> {
    logs: &'a Logs<'a>,
    pub roots: Vec<Episode<'a>>,
    pub chronic: Vec<Episode<'a>>,
    /// The errors that nothing explained and that were too few for an incident. One may show why something else began.
    pub stray_errors: Vec<Episode<'a>>,
    /// By the buckets of time that they cover.
    reaches: BTreeMap<i64, Vec<Reach<'a>>>,
}

impl<'a> Chain<'a> {
    pub fn new(logs: &'a Logs<'a>, pieces: Vec<Episode<'a>>) -> Self {
        let mut chain =
            Self { logs, roots: Vec::new(), chronic: Vec::new(), stray_errors: Vec::new(), reaches: BTreeMap::new() };
        let mut steps = BTreeMap::<_, Vec<Episode>>::new();
        pieces.into_iter().for_each(|piece| steps.entry((turn(logs, &piece), piece.finding)).or_default().push(piece));
        for ((_, finding), mut pieces) in steps {
            // An incident's errors can show all through a log, so those are taken out before the rest is judged.
            if finding != Finding::Errors {
                chain.chronic.extend(chronic::split(logs, &mut pieces));
            }
            pieces.sort_by_key(|piece| piece.span);
            let mut pieces: Vec<_> = pieces.into_iter().filter_map(|piece| chain.explain(piece)).collect();
            if chain.roots.is_empty() && chain.chronic.is_empty() {
                mark_pasted(logs, &mut pieces);
            }
            if finding == Finding::Errors {
                chain.chronic.extend(chronic::split(logs, &mut pieces));
                chain.stray_errors.extend(pieces.extract_if(.., |piece| !piece.is_enough()));
            }
            pieces.retain(|piece| finding != Finding::Requests || traffic::harmed(piece) >= finding.rule().min_entries);
            for episode in group(pieces) {
                if episode.is_enough() && !chain.is_part_of_chronic(&episode) {
                    chain.add_root(episode);
                }
            }
        }
        chain
    }

    /// Some lines of a failure that goes on all the time do not name it.
    fn is_part_of_chronic(&self, episode: &Episode) -> bool {
        let is_same = |whole: &Episode| {
            whole.finding == episode.finding && whole.span.widened(OUTLAST_MS, OUTLAST_MS).covers(episode.span)
        };
        episode.finding == Finding::AggregatedApi && episode.culprit.is_empty() && self.chronic.iter().any(is_same)
    }

    fn add_root(&mut self, episode: Episode<'a>) {
        // The steps for the servers and for the other programs can each find a part of one planned restart.
        let pause = episode.rule().pause_ms;
        let is_same =
            |root: &Episode| root.finding == Finding::Restart && root.span.widened(pause, pause).overlaps(episode.span);
        let known = if episode.finding == Finding::Restart { self.roots.iter().rposition(is_same) } else { None };
        self.add_reaches(known.unwrap_or(self.roots.len()), &episode);
        match known {
            Some(root) => self.roots[root].join(episode),
            None => self.roots.push(episode),
        }
    }

    fn add_reaches(&mut self, root: usize, episode: &Episode<'a>) {
        let (rule, logs) = (episode.rule(), self.logs);
        let base = Reach {
            root,
            effects: rule.explains,
            span: episode.span,
            lead_ms: rule.lead_ms,
            place: Place::Unknown,
            process: None,
        };
        let mut reaches = Vec::new();
        for downtime in &episode.downtimes {
            let process = &logs.processes[downtime.process];
            let reach = Reach { span: downtime.span, lead_ms: 3000, place: process.place, ..base };
            reaches.push(Reach { effects: effects_of(process), ..reach });
            reaches.push(Reach { effects: &[Effect::Exit, Effect::Noise], process: Some(downtime.process), ..reach });
        }
        if episode.finding == Finding::Restart && episode.runs.iter().any(|run| run.key().sign == Sign::Transfer) {
            reaches.push(Reach { effects: &[Effect::Leadership, Effect::Storage, Effect::Noise], ..base });
        }
        if episode.is_inferred || episode.finding == Finding::Election {
            reaches.push(base);
        }
        for run in episode.runs.iter().filter(|_| !episode.is_inferred && episode.finding != Finding::Election) {
            let reach = Reach { span: run.span(), ..base };
            reaches.push(Reach { effects: rule.explains_own, process: Some(run.track.process), ..reach });
            if episode.finding.is_of_pod() {
                let own =
                    |process| Reach { effects: &[Effect::MemberEnd, Effect::Stop], process: Some(process), ..reach };
                reaches.extend(processes_of_pod(logs, episode).map(own));
            }
            let waits = matches!(run.key().outcome, Outcome::TimedOut | Outcome::TimedOutOpen)
                || run.cell.max_ms >= LEASE_REQUEST_MS;
            reaches.push(match episode.finding {
                Finding::DiskFull | Finding::Exhausted | Finding::EtcdData if is_server(logs.process(run)) => {
                    Reach { effects: effects_of(logs.process(run)), place: run.track.observer, ..reach }
                }
                Finding::Certificate if run.key().target == Some(Target::Peer) => Reach { effects: OF_ETCD, ..reach },
                Finding::WebhookFailing | Finding::WebhookSlow if waits => {
                    Reach { effects: &[Effect::Wait, Effect::Lease, Effect::Noise], ..reach }
                }
                Finding::WebhookFailing if run.key().outcome == Outcome::FailedOpen => continue,
                finding if finding.is_of_pod() => {
                    Reach { effects: effects_of_pod(episode.culprit), place: run.track.observer, ..reach }
                }
                Finding::EtcdDisk => Reach { place: run.track.observer, ..reach },
                Finding::MemberUnreachable | Finding::NoLeader => Reach { place: episode.place, ..reach },
                Finding::ApiServerUnreachable => Reach { place: run.track.peer, ..reach },
                _ => reach,
            });
        }
        for reach in reaches.into_iter().filter(|reach| !reach.effects.is_empty()) {
            let window = reach.span.widened(reach.lead_ms, GIVE_UP_MS);
            for bucket in window.from.div_euclid(INDEX_MS)..=window.to.div_euclid(INDEX_MS) {
                self.reaches.entry(bucket).or_default().push(reach);
            }
        }
    }

    /// Gives the piece to the root that explains it best, or returns it.
    fn explain(&mut self, piece: Episode<'a>) -> Option<Episode<'a>> {
        let near = self.reaches.get(&piece.onset.div_euclid(INDEX_MS)).into_iter().flatten();
        let rank = |reach: &&Reach| {
            (reach.process.is_none(), reach.place != piece.place, !reach.span.contains(piece.onset), reach.root)
        };
        let Some(root) = near.filter(|reach| self.explains(reach, &piece)).min_by_key(rank).map(|reach| reach.root)
        else {
            return Some(piece);
        };
        // An error that happened to be logged during an incident does not make it longer.
        if piece.finding != Finding::Errors {
            self.roots[root].span = self.roots[root].span.join(piece.span);
            self.add_reaches(root, &piece);
        }
        self.roots[root].effects.push(piece);
        None
    }

    fn explains(&self, reach: &Reach, piece: &Episode) -> bool {
        let (effect, root) = (piece.rule().is, &self.roots[reach.root]);
        let aftermath = match effect {
            Effect::Extension => 0,
            Effect::Exit if !piece.downtimes.is_empty() => GIVE_UP_MS,
            _ => AFTERMATH_MS,
        };
        if !reach.effects.contains(&effect) || !reach.span.widened(reach.lead_ms, aftermath).contains(piece.onset) {
            return false;
        }
        let is_in = |process| {
            piece.runs.iter().any(|run| run.track.process == process)
                || piece.downtimes.iter().any(|own| own.process == process)
        };
        let is_at_edge = [reach.span.from, reach.span.to]
            .iter()
            .any(|edge| Span::at(*edge).widened(reach.lead_ms, EDGE_MS).contains(piece.onset));
        let is_of_etcd = reach.effects.contains(&Effect::Leadership);
        let is_in_reach = match reach.process {
            Some(process) if piece.finding == Finding::CrashLoop => {
                processes_of_pod(self.logs, piece).any(|own| own == process)
            }
            Some(process) => is_in(process),
            None if !reach.place.differs(piece.place) => true,
            // A slow disk holds up the whole cluster for as long as its member leads.
            None => !effect.is_local() && is_of_etcd && (is_at_edge || root.finding == Finding::EtcdDisk),
        };
        let outlasts = piece.downtimes.is_empty()
            && piece.finding != Finding::CrashLoop
            && piece.span.to > root.span.to + OUTLAST_MS;
        // A leader that hands over was asked to.
        let is_planned = piece.finding == Finding::Restart && piece.downtimes.is_empty();
        let is_other_webhook = effect == Effect::Wait && !["", root.culprit].contains(&piece.culprit);
        // A member that was back before the cause began has had a fault of its own.
        let was_over =
            effect.is_local() && piece.span.to < reach.span.from - 3000 && piece.finding != Finding::CrashLoop;
        // A queue fills up when storage stalls. Requests that are turned away at once, from one user, met a limit.
        let is_limited = piece.finding == Finding::Throttled
            && !piece.culprit.is_empty()
            && piece.max_ms() == 0
            && piece.entries() >= MIN_LIMITED;
        let has_own_cause = is_limited || traffic::is_flood(piece) || is_planned && root.finding != Finding::Restart;
        is_in_reach && !(outlasts || is_other_webhook || was_over || has_own_cause)
    }
}

/// The processes that may be those of the static pod that a piece is about.
fn processes_of_pod(logs: &Logs, piece: &Episode) -> impl Iterator<Item = usize> {
    let program = program_of_pod(piece.culprit);
    let is_own = move |process: &Process| Some(process.component) == program && !piece.place.differs(process.place);
    (0..logs.processes.len()).filter(move |number| is_own(&logs.processes[*number]))
}

/// Marks the pieces of a finding that is the only entry of a small input, or several entries and a fifth of it. One
/// entry is enough of a fault that no healthy process shows.
fn mark_pasted(logs: &Logs, pieces: &mut [Episode]) {
    let Some(rule) = pieces.first().map(Episode::rule) else { return };
    let entries: u64 = pieces.iter().map(Episode::entries).sum();
    // Healthy processes print a few of the lines that have to last in order to count.
    let least = if rule.min_span_ms > 0 { 3 } else { logs.entries.min(2) };
    let is_much = entries >= least && 5 * entries >= logs.entries;
    if logs.entries <= MAX_PASTED && (is_much || !rule.is_normal_at_start && !rule.is_tolerated) {
        pieces.iter_mut().for_each(|piece| piece.needs_no_threshold = true);
    }
}

fn is_server(process: &Process) -> bool {
    process.is_etcd || process.may_be_api_server()
}

/// What follows when this process cannot serve.
fn effects_of(process: &Process) -> &'static [Effect] {
    match process {
        _ if process.is_etcd => OF_ETCD,
        _ if process.may_be_api_server() => OF_API_SERVER,
        _ => &[],
    }
}

/// What follows when the kubelet cannot run this static pod.
fn effects_of_pod(pod: &str) -> &'static [Effect] {
    match program_of_pod(pod) {
        Some(ETCD) => OF_ETCD,
        Some(API_SERVER) => OF_API_SERVER,
        _ => &[],
    }
}

/// The finding before which a piece is decided. The end of a server comes before what depends on that server.
fn turn(logs: &Logs, piece: &Episode) -> Finding {
    let process = piece.downtimes.first().map(|downtime| &logs.processes[downtime.process]);
    match (piece.finding, process) {
        (Finding::StartGaveUp | Finding::GaveUp | Finding::Ended, Some(process))
            if process.is_etcd && !process.is_api_server() =>
        {
            Finding::Datastore
        }
        (Finding::Restart, Some(process)) if process.is_etcd => Finding::QuorumLost,
        (Finding::Restart, None) => Finding::EtcdUnreachable,
        (Finding::Restart, Some(process)) if process.may_be_api_server() => Finding::Election,
        (Finding::StartGaveUp | Finding::GaveUp | Finding::Ended, Some(process)) if process.may_be_api_server() => {
            Finding::PlegUnhealthy
        }
        // Without the server's own log, the kubelet's is the only word on its end.
        (Finding::CrashLoop, _) if processes_of_pod(logs, piece).next().is_none() => {
            match program_of_pod(piece.culprit) {
                Some(ETCD) => Finding::Datastore,
                Some(API_SERVER) => Finding::ApiServerDown,
                _ => Finding::CrashLoop,
            }
        }
        (finding, _) => finding,
    }
}

/// Joins the pieces of one finding that belong together. Those that name no culprit go to one that does.
fn group(pieces: Vec<Episode>) -> Vec<Episode> {
    let mut by_owner = BTreeMap::<_, Vec<Episode>>::new();
    for piece in pieces {
        let owner = match piece.rule().group_by {
            GroupBy::Time => ("", Place::Unknown),
            GroupBy::Culprit => (piece.culprit, Place::Unknown),
            GroupBy::Component => (piece.component, Place::Unknown),
            GroupBy::Place => ("", piece.place),
        };
        by_owner.entry(owner).or_default().push(piece);
    }
    let mut episodes: Vec<Episode> = Vec::new();
    for ((name, _), mut pieces) in by_owner.into_iter().rev() {
        let named = episodes.len();
        pieces.sort_by_key(|piece| piece.span);
        if pieces[0].finding == Finding::Certificate {
            pieces = bursts(pieces);
        }
        for piece in pieces {
            let is_unnamed = name.is_empty() && piece.rule().group_by == GroupBy::Culprit;
            let is_near = |other: &Episode| other.span.widened(GAP_MS, GAP_MS).overlaps(piece.span);
            let with_name = if is_unnamed { episodes[..named].iter().position(is_near) } else { None };
            let last =
                episodes.len().checked_sub(1).filter(|last| *last >= named && continues(&episodes[*last], &piece));
            match with_name.or(last) {
                Some(at) => episodes[at].join(piece),
                None => episodes.push(piece),
            }
        }
    }
    episodes.sort_by_key(|episode| episode.span);
    episodes
}

/// Joins the pieces that no pause separates.
fn bursts(pieces: Vec<Episode>) -> Vec<Episode> {
    let bursts = group_by_time(pieces, GAP_MS, |piece| piece.span).into_iter();
    bursts.filter_map(|(_, pieces)| pieces.into_iter().reduce(Episode::joined)).collect()
}

/// Whether a piece is more of an earlier episode: at the same time anywhere, or after a pause in the same place.
fn continues(episode: &Episode, piece: &Episode) -> bool {
    let gap = piece.span.from - episode.span.to;
    let places: BTreeSet<_> = episode.places().collect();
    let is_same_place = places.is_empty() || piece.place == Place::Unknown || places.contains(&piece.place);
    // etcd's members have other certificates for each other than for their clients.
    let is_of_peers = |episode: &Episode| episode.runs.iter().any(|run| run.key().target == Some(Target::Peer));
    let is_other_certificate = piece.finding == Finding::Certificate && is_of_peers(episode) != is_of_peers(piece);
    let is_same_fault = is_same_place && !is_other_certificate || piece.finding == Finding::Restart;
    gap <= GAP_MS || gap <= piece.rule().pause_ms && is_same_fault
}
