//! On which nodes a cause is, and how much of the cluster that leaves.

use super::episode::Episode;
use super::etcd;
use super::findings::Impact;
use super::harm::Harm;
use super::lives::{Downtime, RETRY_MS};
use super::logs::{Logs, Run};
use super::rules::Finding;
use super::topology::Place;
use crate::facts::{Outcome, Sign, Span, Target};
use std::collections::BTreeSet;

/// A process that is stopped this often within ten minutes keeps being restarted.
const MANY_STOPS: usize = 4;
const MANY_STOPS_MS: i64 = 600_000;

/// Where the cause is, and not where its effects showed.
pub fn nodes<'a>(logs: &Logs<'a>, episode: &Episode<'a>) -> Vec<&'a str> {
    let ended = || episode.downtimes.iter().map(|downtime| logs.processes[downtime.process].place).collect();
    let observers = |is_own: &dyn Fn(&Run) -> bool| {
        episode.runs.iter().filter(|run| is_own(run)).map(|run| run.track.observer).collect::<BTreeSet<_>>()
    };
    let places: BTreeSet<Place> = match episode.finding {
        // Another process's full disk or lack of files can be the error of a call to it.
        Finding::DiskFull | Finding::Exhausted => {
            observers(&|run| run.key().target.is_none() || logs.process(run).is_etcd)
        }
        Finding::Certificate | Finding::ClockSkew => {
            common_end(episode.runs.iter(), episode.finding == Finding::Certificate)
        }
        Finding::EtcdData if episode.downtimes.is_empty() => {
            common_end(episode.runs.iter().filter(|run| logs.process(run).is_etcd), true)
        }
        Finding::Encryption | Finding::AuthProvider => observers(&|run| logs.process(run).may_be_api_server()),
        Finding::EtcdDisk | Finding::Errors => observers(&|_| true),
        Finding::Election => first_leader(episode).into_iter().collect(),
        Finding::EtcdUnreachable if episode.downtimes.is_empty() => {
            episode.runs.iter().map(|run| run.track.peer).collect()
        }
        Finding::QuorumLost | Finding::MemberUnreachable | Finding::NoLeader | Finding::ApiServerUnreachable => {
            episode.places().collect()
        }
        Finding::RuntimeDown | Finding::PlegUnhealthy => episode.places().collect(),
        finding if finding.is_of_pod() => episode.places().collect(),
        Finding::BadConfig | Finding::StartFailed | Finding::Crash => observers(&|_| true),
        Finding::EtcdData | Finding::EtcdUnreachable | Finding::MemberDown | Finding::ApiServerDown => ended(),
        Finding::StartGaveUp | Finding::GaveUp | Finding::Ended | Finding::Restart => ended(),
        _ => BTreeSet::new(),
    };
    places.into_iter().filter_map(Place::node).collect()
}

/// Of failures between two ends, the end that all have in common, or else each one's other end.
fn common_end<'a, 'r>(runs: impl Iterator<Item = &'r Run<'a>>, no_peer_is_own: bool) -> BTreeSet<Place<'a>>
where
    'a: 'r,
{
    let pair = |run: &Run<'a>| match (run.key().peer.as_str(), run.track.peer) {
        ("", _) => no_peer_is_own.then_some((run.track.observer, run.track.observer)),
        (_, Place::Unknown) => None,
        (_, peer) => Some((run.track.observer, peer)),
    };
    let pairs: BTreeSet<_> = runs.filter_map(pair).collect();
    let is_in_all = |place: &Place| pairs.iter().all(|(observer, peer)| place == observer || place == peer);
    let common: BTreeSet<_> = pairs.iter().flat_map(|(observer, peer)| [*observer, *peer]).filter(is_in_all).collect();
    if common.len() == 1 { common } else { pairs.iter().map(|(_, peer)| *peer).collect() }
}

/// The leader whom the others gave up on first.
pub fn first_leader<'a>(episode: &Episode<'a>) -> Option<Place<'a>> {
    let changes = episode.runs.iter().filter(|run| matches!(run.key().sign, Sign::LostLeader | Sign::NewLeader));
    changes.filter(|run| run.track.peer != Place::Unknown).min_by_key(|run| run.span()).map(|run| run.track.peer)
}

/// Whether a process that was asked to stop stayed away while others kept calling it.
pub fn has_stayed_down(downtime: &Downtime) -> bool {
    downtime.complaints.iter().map(Run::span).reduce(Span::join).is_some_and(|span| span.length() > RETRY_MS)
}

/// Whether one process was stopped again and again.
pub fn keeps_restarting(episode: &Episode) -> bool {
    let stops =
        episode.downtimes.iter().flat_map(|downtime| downtime.ends.iter().map(|life| (life.process, life.span.to)));
    let mut stops: Vec<_> = stops.collect();
    stops.sort_unstable();
    stops
        .windows(MANY_STOPS)
        .any(|stops| stops[0].0 == stops[MANY_STOPS - 1].0 && stops[MANY_STOPS - 1].1 - stops[0].1 <= MANY_STOPS_MS)
}

pub fn impact(logs: &Logs, root: &Episode, harm: Harm) -> Impact {
    if root.finding == Finding::Restart
        && !keeps_restarting(root)
        && !root.downtimes.iter().any(|own| has_stayed_down(own))
    {
        return Impact::None;
    }
    let downtimes: Vec<_> = root.with_effects().flat_map(|episode| &episode.downtimes).collect();
    let api_servers = api_servers(logs);
    let is_down_at =
        |downtime: &Downtime, time| logs.processes[downtime.process].is_api_server() && downtime.span.contains(time);
    let down_at = |time| {
        downtimes.iter().filter(|own| is_down_at(own, time)).map(|own| own.process).collect::<BTreeSet<_>>().len()
    };
    let has_no_api_server = downtimes.iter().take(100).any(|downtime| down_at(downtime.span.from) >= api_servers);
    let has_no_etcd =
        etcd::size(logs) == Some(1) && downtimes.iter().any(|downtime| logs.processes[downtime.process].is_etcd);
    let is_cut_off = |episode: &Episode| match episode.finding {
        Finding::EtcdUnreachable | Finding::ApiServerUnreachable => episode.span.length() >= 5000,
        Finding::Certificate => {
            episode.runs.iter().any(|run| run.key().target == Some(Target::Etcd) && !logs.process(run).is_etcd)
        }
        _ => false,
    };
    let is_unreachable = is_cut_off(root) || root.finding.is_of_pod() && root.effects.iter().any(is_cut_off);
    let is_outage = has_no_api_server || has_no_etcd || api_servers == 1 && is_unreachable;
    let has_harmed = harm.failed > 0
        || harm.slow > 0 && root.finding != Finding::Election
        || !downtimes.is_empty()
        || root.has_outcome(&[Outcome::Failed, Outcome::TimedOut, Outcome::TimedOutOpen])
        || root.effects.iter().any(|effect| effect.finding == Finding::NoAnswer)
        || root.finding == Finding::Errors
            && root.runs.iter().any(|run| logs.process(run).is_api_server() || logs.process(run).is_etcd);
    let seen = if is_outage {
        Impact::Outage
    } else if has_harmed {
        Impact::Degraded
    } else {
        Impact::None
    };
    root.with_effects().map(|episode| episode.rule().impact).fold(seen, Impact::max)
}

/// How many API servers the cluster has, as far as the logs show. One node's show the others only as etcd's members.
fn api_servers(logs: &Logs) -> usize {
    let own: BTreeSet<_> = logs
        .processes
        .iter()
        .filter(|process| process.is_api_server())
        .filter_map(|process| process.place.node())
        .collect();
    let nodes: BTreeSet<_> = logs.processes.iter().filter_map(|process| process.place.node()).collect();
    let members = if nodes.len() > own.len().max(1) && !own.is_empty() { 1 } else { etcd::size(logs).unwrap_or(1) };
    let has_life = |number: &usize| {
        logs.tracks.iter().any(|track| track.process == *number && matches!(track.key.sign, Sign::Life(_)))
    };
    let is_unplaced =
        |number: &usize| logs.processes[*number].is_api_server() && logs.processes[*number].node.is_empty();
    own.len().max(members).max((0..logs.processes.len()).filter(is_unplaced).filter(has_life).count())
}
