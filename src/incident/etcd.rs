//! What the members' and the clients' views add up to: one member in trouble, an election, or a lost quorum.

use super::episode::Episode;
use super::lives::{Downtime, is_complaint};
use super::logs::{GAP_MS, Logs, MAX_PAUSE_MS, Run, group_by_time};
use super::rules::Finding;
use super::topology::Place;
use crate::facts::{Sign, Span, Target};
use std::collections::{BTreeMap, BTreeSet};

/// An election takes one or two seconds, and two rounds if the vote is split.
const ELECTION_MS: i64 = 4000;
/// etcd's request timeout. A shorter time without a leader fails no request.
const TIMEOUT_MS: i64 = 7000;

/// A peer's connections have to end in this many different seconds before that alone counts.
const MIN_DISCONNECTIONS: usize = 4;

/// How many voting members etcd has, if the logs show it.
pub fn size(logs: &Logs) -> Option<usize> {
    let peers = logs.tracks.iter().filter(|track| track.key.target == Some(Target::Peer)).map(|track| track.peer);
    let own = logs.processes.iter().filter(|process| process.is_etcd).map(|process| process.place);
    let mut known = logs.topology.members();
    known.extend(peers.clone().filter(|place| *place != Place::Unknown));
    let members = known.len().max(own.collect::<BTreeSet<_>>().len());
    let has_peers = members > 1 || peers.count() > 0;
    // A member that starts names its peers.
    let has_start = logs
        .tracks
        .iter()
        .any(|track| matches!(track.key.sign, Sign::Life(_)) && track.key.subject == crate::facts::ETCD);
    logs.topology.voters.or(has_peers.then_some(members.max(3))).or(has_start.then_some(1))
}

/// Whether [`episodes`] takes this run.
pub fn is_about_etcd(run: &Run) -> bool {
    let is_raft = matches!(
        run.key().sign,
        Sign::LostLeader | Sign::SteppedDown | Sign::NoLeader | Sign::HasLeader | Sign::NewLeader | Sign::Transfer
    );
    is_raft || run.key().sign == Sign::ToldNoLeader || is_complaint(run) && run.key().target != Some(Target::ApiServer)
}

/// A time in which a member could not serve.
#[derive(Clone)]
struct Absence<'a> {
    place: Place<'a>,
    span: Span,
    /// Its process was not running. Otherwise it had no leader.
    is_dead: bool,
    runs: Vec<Run<'a>>,
}

pub fn episodes<'a>(logs: &'a Logs<'a>, runs: Vec<Run<'a>>, downtimes: &'a [Downtime<'a>]) -> Vec<Episode<'a>> {
    let size = size(logs);
    let (complaints, raft): (Vec<_>, Vec<_>) =
        runs.into_iter().partition(|run| is_complaint(run) || run.key().sign == Sign::ToldNoLeader);
    let leaderless = leaderless(&raft);
    let mut absences = leaderless.clone();
    for downtime in downtimes.iter().filter(|downtime| logs.processes[downtime.process].is_etcd) {
        let place = logs.processes[downtime.process].place;
        absences.push(Absence { place, span: downtime.span, is_dead: true, runs: downtime.complaints.clone() });
    }
    let mut episodes = elections(&raft);
    let mut by_member = BTreeMap::<Place, Vec<Run>>::new();
    for run in &complaints {
        let place = absent_member(logs, run, &leaderless, size);
        if place == Place::Unknown && run.key().target == Some(Target::Etcd) {
            episodes.push(Episode::of_run(Finding::EtcdUnreachable, *run, run.track.observer));
            continue;
        }
        if matches!(run.key().sign, Sign::Refused | Sign::ToldNoLeader) {
            // A member that has no leader stops probing, so its peer counts as dead until it has one again.
            let is_own =
                |own: &&Absence| own.place == run.track.observer && own.span.widened(GAP_MS, 0).overlaps(run.span());
            let until = leaderless
                .iter()
                .find(is_own)
                .filter(|_| run.key().target == Some(Target::Peer))
                .map(|own| Span::at(own.span.to));
            absences.push(Absence {
                place,
                span: run.span().joined(until),
                is_dead: run.key().sign == Sign::Refused,
                runs: vec![*run],
            });
        }
        by_member.entry(place).or_default().push(*run);
    }
    episodes.extend(leaderless.iter().filter_map(|absence| without_successor(logs, absence, &raft, size?)));
    for absence in leaderless {
        by_member
            .entry(absence.place)
            .or_default()
            .extend(absence.runs.iter().map(|run| with_span(*run, absence.span)));
    }
    for (place, runs) in by_member {
        let groups = group_by_time(runs, GAP_MS, Run::span).into_iter();
        episodes.extend(groups.filter_map(|(span, runs)| of_member(logs, place, span, runs)));
    }
    if size != Some(1) {
        let all_complaints: Vec<_> =
            complaints.iter().chain(downtimes.iter().flat_map(|own| &own.complaints)).collect();
        episodes.extend(lost_quorums(logs, absences, &all_complaints, size.unwrap_or(3)));
    }
    episodes
}

fn with_span(mut run: Run<'_>, span: Span) -> Run<'_> {
    run.cell.span = span;
    run
}

/// The times in which a member had no leader for longer than an election takes.
fn leaderless<'a>(raft: &[Run<'a>]) -> Vec<Absence<'a>> {
    let mut points: Vec<_> = raft
        .iter()
        .flat_map(|run| run.track.cells[run.track.ending_in(run.span())].iter().map(|cell| Run { cell: *cell, ..*run }))
        .collect();
    points.sort_by_key(|run| (run.track.observer, run.span().to, run.key().sign));
    let mut absences = Vec::new();
    for own in points.chunk_by(|a, b| a.track.observer == b.track.observer) {
        let mut open: Option<Absence> = None;
        let mut close = |absence: Absence<'a>, has_leader: bool| {
            let has_stepped_down = absence.runs.iter().any(|run| run.key().sign == Sign::SteppedDown);
            let has_tried_again = absence
                .runs
                .iter()
                .any(|run| run.key().sign == Sign::NoLeader && run.track.ending_in(absence.span).len() > 2);
            if absence.span.length() >= ELECTION_MS || (has_stepped_down || has_tried_again) && !has_leader {
                absences.push(absence);
            }
        };
        for run in own {
            let finds_leader = matches!(run.key().sign, Sign::HasLeader | Sign::NewLeader);
            let limit = if finds_leader { MAX_PAUSE_MS } else { GAP_MS };
            if let Some(stale) = open.take_if(|absence| run.span().from > absence.span.to + limit) {
                close(stale, false);
            }
            if finds_leader {
                if let Some(absence) = open.take() {
                    close(Absence { span: Span { to: run.span().to, ..absence.span }, ..absence }, true);
                }
            } else if run.key().sign != Sign::Transfer {
                let absence = open.get_or_insert(Absence {
                    place: run.track.observer,
                    span: run.span(),
                    is_dead: false,
                    runs: Vec::new(),
                });
                absence.span = absence.span.join(run.span());
                if !absence.runs.iter().any(|known| std::ptr::eq(known.track, run.track)) {
                    absence.runs.push(*run);
                }
            }
        }
        open.into_iter().for_each(|absence| close(absence, false));
    }
    absences
}

/// Changes of leader, but for those that the leader asked for.
fn elections<'a>(raft: &[Run<'a>]) -> Vec<Episode<'a>> {
    let relevant = raft.iter().filter(|run| !matches!(run.key().sign, Sign::NoLeader));
    let mut episodes = Vec::new();
    for (_, runs) in group_by_time(relevant.copied(), ELECTION_MS, Run::span) {
        let changes = runs.iter().filter(|run| matches!(run.key().sign, Sign::LostLeader | Sign::NewLeader));
        let Some(span) = changes.map(Run::span).reduce(Span::join) else { continue };
        let is_planned = runs.iter().any(|run| run.key().sign == Sign::Transfer);
        episodes.push(Episode {
            runs,
            ..Episode::new(if is_planned { Finding::Restart } else { Finding::Election }, span)
        });
    }
    episodes
}

/// The member that a complaint shows to be absent. Unknown if a client's complaint may be about all of etcd.
fn absent_member<'a>(logs: &Logs<'a>, run: &Run<'a>, leaderless: &[Absence<'a>], size: Option<usize>) -> Place<'a> {
    let (observer, near) = (run.track.observer, run.span().widened(GAP_MS, GAP_MS));
    if run.key().target == Some(Target::Peer) {
        // A member that has no leader and gets no answer from its peers is the one that is cut off.
        let is_cut_off = leaderless.iter().any(|own| own.place == observer && own.span.overlaps(near));
        return if is_cut_off && run.key().sign != Sign::Refused { observer } else { run.track.peer };
    }
    let api_servers =
        logs.processes.iter().filter(|process| process.is_api_server()).filter_map(|process| process.place.node());
    let has_others = size.map_or_else(|| api_servers.collect::<BTreeSet<_>>().len() > 1, |size| size > 1);
    match run.key().sign {
        _ if !has_others => Place::Unknown,
        // Where the members' own logs are given, they say better which of them had no leader.
        Sign::ToldNoLeader
            if logs.processes.iter().any(|process| process.is_etcd && !process.place.differs(observer)) =>
        {
            Place::Unknown
        }
        Sign::ToldNoLeader => observer,
        _ => run.track.peer,
    }
}

fn of_member<'a>(logs: &Logs, place: Place<'a>, span: Span, runs: Vec<Run<'a>>) -> Option<Episode<'a>> {
    let has = |signs: &[Sign]| runs.iter().any(|run| signs.contains(&run.key().sign));
    let is_unreachable = has(&[Sign::Refused, Sign::Unreachable]);
    let finding = if is_unreachable || !has(&[Sign::LostLeader, Sign::SteppedDown, Sign::NoLeader, Sign::ToldNoLeader])
    {
        Finding::MemberUnreachable
    } else {
        Finding::NoLeader
    };
    let episode = Episode { place, runs, ..Episode::new(finding, span) };
    // A connection that ends once is made again, or the logs end with it.
    let seconds = episode.runs.iter().map(|run| run.track.ending_in(run.span()).len()).max();
    let is_blip = finding == Finding::MemberUnreachable && !is_unreachable && seconds < Some(MIN_DISCONNECTIONS);
    (!is_blip || episode.entries() * 2 >= logs.entries).then_some(episode)
}

/// The times in which so many members were absent that the others cannot have had a leader.
fn lost_quorums<'a>(
    logs: &Logs<'a>,
    absences: Vec<Absence<'a>>,
    complaints: &[&Run<'a>],
    size: usize,
) -> Vec<Episode<'a>> {
    let needed = size.div_ceil(2);
    let known = absences.into_iter().filter(|absence| absence.place != Place::Unknown);
    let mut episodes = Vec::new();
    for (_, absences) in group_by_time(known, 0, |absence| absence.span.widened(0, 1000)) {
        for span in majority_absent(logs, &absences, needed) {
            let during: Vec<_> =
                absences.iter().filter(|absence| absence.span.widened(0, 1000).overlaps(span)).collect();
            let dead: BTreeSet<_> =
                during.iter().filter(|absence| absence.is_dead).map(|absence| absence.place).collect();
            let is_certain = dead.len() >= needed && during.iter().any(|absence| !absence.is_dead);
            // A member that misses its peers all that time, and never its leader, shows that there was one.
            let has_leader = |run: &&Run| {
                run.key().target == Some(Target::Peer)
                    && run.span().overlaps(span.widened(-ELECTION_MS, 0))
                    && during.iter().all(|absence| absence.place != run.track.observer)
            };
            if is_certain || span.length() >= TIMEOUT_MS && !complaints.iter().any(has_leader) {
                let runs = during.iter().flat_map(|absence| &absence.runs).copied().collect();
                let others = dead.into_iter().collect();
                episodes.push(Episode { runs, others, is_inferred: true, ..Episode::new(Finding::QuorumLost, span) });
            }
        }
    }
    episodes
}

/// A leader that finds no majority, and whom no other member replaces, shows that the quorum is lost. That takes so
/// many of the others' logs that a new leader could not have been elected unseen.
fn without_successor<'a>(logs: &Logs<'a>, absence: &Absence<'a>, raft: &[Run<'a>], size: usize) -> Option<Episode<'a>> {
    let first_seconds = Span::at(absence.span.from).widened(GAP_MS, TIMEOUT_MS);
    let others = logs.processes.iter().filter(|process| process.is_etcd && process.place != absence.place);
    let witnesses = others.filter(|process| {
        process.coverage.is_some_and(|span| span.covers(Span::at(absence.span.from).widened(0, TIMEOUT_MS)))
    });

    let has_successor = raft.iter().any(|run| {
        let is_elected =
            run.key().sign == Sign::NewLeader || run.key().sign == Sign::HasLeader && run.track.peer != absence.place;
        is_elected && run.track.observer != absence.place && run.span().overlaps(first_seconds)
    });
    let has_stepped_down = absence.runs.iter().any(|run| run.key().sign == Sign::SteppedDown);
    let is_lost = has_stepped_down
        && absence.span.length() >= TIMEOUT_MS
        && witnesses.count() >= (size - 1).div_ceil(2).max(1)
        && !has_successor;
    is_lost.then(|| Episode {
        runs: absence.runs.clone(),
        is_inferred: true,
        ..Episode::new(Finding::QuorumLost, absence.span)
    })
}

/// When at least `needed` different members were absent at once.
fn majority_absent(logs: &Logs, absences: &[Absence], needed: usize) -> Vec<Span> {
    let edges = absences
        .iter()
        .flat_map(|absence| [(absence.span.from, false, absence.place), (absence.span.to + 1000, true, absence.place)]);
    let mut edges: Vec<_> = edges.collect();
    edges.sort();
    let mut absent = BTreeMap::<Place, usize>::new();
    let mut since = None;
    let mut spans = Vec::new();
    for (time, is_end, place) in edges {
        let count = absent.entry(place).or_default();
        *count = if is_end { count.saturating_sub(1) } else { *count + 1 };
        absent.retain(|_, count| *count > 0);
        // A node whose member's id is unknown may be one of the ids whose node is unknown.
        let ids = absent.keys().filter(|place| matches!(place, Place::Member(_))).count();
        let doubtful =
            if ids == 0 { 0 } else { absent.keys().filter(|place| !logs.topology.knows_id_at(**place)).count() };
        if absent.len() - doubtful.min(ids) >= needed {
            since.get_or_insert(time);
        } else if let Some(from) = since.take() {
            spans.push(Span { from, to: (time - 1000).max(from) });
        }
    }
    spans
}
