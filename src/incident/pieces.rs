//! From runs of entries and downtimes to the pieces of evidence that the chain of causes is built from.

use super::episode::Episode;
use super::findings::End;
use super::lives::{Downtime, is_complaint};
use super::logs::{GAP_MS, Logs, Run};
use super::rules::{AFTERMATH_MS, Effect, Finding};
use super::topology::Place;
use super::{etcd, traffic};
use crate::event::Cause;
use crate::facts::{ExitKind, Lifecycle, Outcome, Sign, Span, Target};
use std::collections::BTreeSet;

/// A client gives up on its lease's request after this long, and a running API server logs that at once.
const LEASE_REQUEST_MS: i64 = 5000;

/// All the runs, but for those of lives and of requests that have a cause of their own.
pub fn runs<'a>(logs: &'a Logs<'a>) -> Vec<Run<'a>> {
    let runs = logs.tracks.iter().map(|track| match track.key.sign {
        _ if traffic::is_unexplained(track) => track.runs(traffic::GAP_MS),
        Sign::Life(_) | Sign::Slow(_) | Sign::Stalled(_) | Sign::SlowList(_) | Sign::Failed(_) => Vec::new(),
        // These are short, and two that lie close together can have different causes.
        Sign::LostLeader | Sign::NewLeader | Sign::HasLeader | Sign::Transfer => track.runs(0),
        Sign::Error => track.runs(Finding::Errors.rule().pause_ms),
        _ => track.runs(GAP_MS),
    });
    runs.flatten().collect()
}

pub fn of<'a>(logs: &'a Logs<'a>, mut runs: Vec<Run<'a>>, downtimes: &'a [Downtime<'a>]) -> Vec<Episode<'a>> {
    // A member that is stopping closes its own connections.
    let stops = downtimes.iter().filter(|downtime| logs.processes[downtime.process].is_etcd);
    let stops: BTreeSet<_> =
        stops.flat_map(|downtime| &downtime.ends).map(|life| (life.process, life.span.to)).collect();
    runs.retain(|run| {
        let just_before = (run.track.process, run.span().to - LEASE_REQUEST_MS)..=(run.track.process, run.span().to);
        run.key().sign != Sign::Disconnected || stops.range(just_before).next().is_none()
    });
    let mut pieces = etcd::episodes(logs, runs.extract_if(.., |run| etcd::is_about_etcd(run)).collect(), downtimes);
    pieces.extend(traffic::unexplained(logs, runs.extract_if(.., |run| traffic::is_unexplained(run.track)).collect()));
    pieces.extend(traffic::loads(logs));
    pieces.extend(runs.into_iter().filter_map(|run| of_run(logs, run, downtimes)));
    // What a process logs just before it exits needs no repeating.
    let ends = downtimes.iter().flat_map(|downtime| &downtime.ends).filter(|life| life.has_exited());
    let exits: BTreeSet<_> = ends.map(|life| (life.process, life.span.to)).collect();
    for piece in pieces.iter_mut().filter(|piece| {
        !piece.rule().explains_own.is_empty() && piece.rule().is == Effect::Origin && !piece.rule().is_tolerated
    }) {
        let is_last = |run: &Run| {
            exits
                .range((run.track.process, run.span().from)..=(run.track.process, run.span().to + AFTERMATH_MS))
                .next()
                .is_some()
        };
        piece.needs_no_threshold = piece.runs.iter().any(is_last);
    }
    let has_one_member = etcd::size(logs) == Some(1);
    pieces.extend(downtimes.iter().map(|downtime| of_downtime(logs, downtime, has_one_member)));
    pieces
}

fn of_run<'a>(logs: &Logs<'a>, run: Run<'a>, downtimes: &[Downtime]) -> Option<Episode<'a>> {
    let (key, process) = (run.key(), logs.process(&run));
    // What a server logs is about its own node. What a client logs can be about any.
    let own = if process.may_be_api_server() || process.is_etcd { run.track.observer } else { Place::Unknown };
    let (finding, place) = match key.sign {
        _ if is_complaint(&run) => (Finding::ApiServerUnreachable, run.track.peer),
        Sign::NoAnswer if is_unresponsive(logs, &run, downtimes) => (Finding::ApiServerUnreachable, run.track.peer),
        Sign::NoAnswer => (Finding::NoAnswer, run.track.peer),
        Sign::Error => (Finding::Errors, own),
        // A process's own last words are a point in its life, so these are the kubelet's about another.
        Sign::Signal if key.cause == Some(Cause::BadConfig) => (Finding::BadManifest, run.track.observer),
        Sign::Signal if key.cause == Some(Cause::StartFailed) => (Finding::PodNotStarted, run.track.observer),
        _ => {
            let finding = Finding::of_signal(key.cause?)?;
            let is_anywhere = matches!(finding, Finding::Election | Finding::EtcdSpace | Finding::ApiServerUnreachable);
            let is_shared = finding.rule().is_tolerated && finding != Finding::Throttled;
            let is_of_storage = finding.rule().is == Effect::Storage || finding == Finding::Throttled;
            (
                finding,
                if is_anywhere || is_shared {
                    Place::Unknown
                } else if is_of_storage {
                    own
                } else {
                    run.track.observer
                },
            )
        }
    };
    // Beside a webhook that fails open after a timeout, the one that answered need not be the slow one.
    let is_unsure = finding == Finding::WebhookSlow
        && key.outcome == Outcome::FailedOpen
        && logs.tracks.iter().any(|track| track.key.outcome == Outcome::TimedOutOpen);
    let culprit = if is_unsure { "" } else { key.subject.as_str() };
    // A wait for a webhook begins before the failure that ends it is logged.
    let onset =
        if finding == Finding::WebhookSlow { run.span().from + run.cell.max_ms as i64 } else { run.span().from };
    Some(Episode { culprit, onset, component: process.component, ..Episode::of_run(finding, run, place) })
}

/// Whether calls to an API server timed out while it ran, and its own log, which is given, shows nothing of them.
fn is_unresponsive(logs: &Logs, run: &Run, downtimes: &[Downtime]) -> bool {
    let is_target = |number: usize| {
        let process = &logs.processes[number];
        process.is_api_server() && process.place == run.track.peer && number != run.track.process
    };
    let is_covered =
        |number: usize| logs.processes[number].coverage.is_some_and(|span| span.from < run.span().from - GAP_MS);
    let first_calls = Span::at(run.span().from).widened(1000, LEASE_REQUEST_MS - 1000);
    run.track.peer != Place::Unknown
        && run.span().length() >= LEASE_REQUEST_MS - 1000
        && !downtimes.iter().any(|downtime| is_target(downtime.process) && downtime.span.overlaps(run.span()))
        && (0..logs.processes.len()).any(|number| is_target(number) && is_covered(number))
        && logs.tracks.iter().all(|track| !is_target(track.process) || track.ending_in(first_calls).is_empty())
}

/// A downtime has the cause that its exits state. If none does, it is what the worst of its ends shows.
fn of_downtime<'a>(logs: &'a Logs<'a>, downtime: &'a Downtime<'a>, has_one_member: bool) -> Episode<'a> {
    let process = &logs.processes[downtime.process];
    let finding_of = |end: End, words: Option<Run>| {
        let stated = words.and_then(|run| run.key().cause).filter(|cause| *cause != Cause::Crash);
        let is_wordless = words.is_some_and(|run| run.key().sign == Sign::Life(Lifecycle::Exit(ExitKind::Status)));
        let is_failed_call = words.is_some_and(|run| run.key().cause != Some(Cause::Crash));
        match (stated.and_then(Finding::of_signal), end) {
            (_, End::Stopped) => Finding::Restart,
            (Some(finding), _)
                if !matches!(finding.rule().is, Effect::Storage | Effect::ApiServer | Effect::Leadership) =>
            {
                finding
            }
            (_, End::Unknown) if process.is_api_server() => Finding::ApiServerDown,
            (_, End::Unknown) if process.is_etcd && has_one_member => Finding::EtcdUnreachable,
            (_, End::Unknown) if process.is_etcd => Finding::MemberDown,
            // The other programs say nothing when they are asked to stop.
            (_, End::Unknown) => Finding::Restart,
            (_, End::LostLease) => Finding::LeaseLost,
            (_, End::Killed) => Finding::Ended,
            _ if is_wordless => Finding::Ended,
            (_, End::StartFailed) if is_failed_call => Finding::StartGaveUp,
            (_, End::StartFailed) => Finding::StartFailed,
            (_, End::Fatal) if is_failed_call => Finding::GaveUp,
            (_, End::Crash) if words.is_some_and(|run| run.key().outcome == Outcome::TimedOut) => Finding::GaveUp,
            _ => Finding::Crash,
        }
    };
    // An attempt that is cut short without a word says nothing of why the process was down.
    let telling = downtime.ends.iter().enumerate().filter(|(at, life)| *at == 0 || life.has_exited());
    let ranked = telling.map(|(_, life)| {
        let finding = finding_of(life.end, life.last_words);
        ((!matches!(finding.rule().is, Effect::Origin | Effect::Start), !life.has_exited(), finding), life)
    });
    let Some(((.., finding), life)) = ranked.min_by_key(|(rank, _)| *rank) else {
        unreachable!("a downtime begins with an end")
    };
    let is_server = process.is_api_server() || process.is_etcd;
    let follows_call = matches!(finding.rule().is, Effect::Lease | Effect::Exit) && !is_server;
    let words = life.last_words.or(downtime.recovery.as_ref().and_then(|life| life.start));
    Episode {
        culprit: life.last_words.map_or("", |run| &run.key().subject),
        component: process.component,
        place: if follows_call { last_called(logs, downtime.process, life.span.to) } else { process.place },
        onset: life.span.to,
        runs: words.into_iter().collect(),
        downtimes: vec![downtime],
        ..Episode::new(finding, downtime.span)
    }
}

/// The API server that a process failed to reach just before `time`.
fn last_called<'a>(logs: &Logs<'a>, process: usize, time: i64) -> Place<'a> {
    let mut calls = logs.tracks.iter().filter(|track| {
        track.process == process
            && track.key.target == Some(Target::ApiServer)
            && track.peer != Place::Unknown
            && !track.ending_in(Span::at(time).widened(GAP_MS, 1000)).is_empty()
    });
    calls.next().map_or(Place::Unknown, |track| track.peer)
}
