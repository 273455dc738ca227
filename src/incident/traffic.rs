//! Evidence that no single entry gives: what the slow and failed requests have in common.

use super::episode::Episode;
use super::logs::{Logs, Run, Track, group_by_time};
use super::rules::Finding;
use super::series::Cell;
use super::topology::Place;
use crate::event::Cause;
use crate::facts::{Outcome, Sign, Source, Span};
use std::collections::BTreeMap;

/// Slow requests that are no further apart than this belong together.
pub const GAP_MS: i64 = 3000;
/// A client is the load if it has this many slow lists of one resource, on average this many at once, and they take
/// most of the time of all slow requests. A victim waits for each answer before it asks again.
const MIN_LISTS: u64 = 8;
const MIN_AT_ONCE: u64 = 2;
/// With this many at once it is the load even while storage has a fault of its own. client-go lists one at a time.
const FLOOD_AT_ONCE: u64 = 8;
/// This many requests have to stall in one webhook before it is named for that alone.
const MIN_THROUGH_WEBHOOK: u64 = 4;

/// How many requests these counts stand for. One request can be in each of the logs, and is in each at most once.
pub fn requests(counts: impl IntoIterator<Item = (Source, u64)>) -> u64 {
    let mut sums = BTreeMap::<Source, u64>::new();
    counts.into_iter().for_each(|(source, count)| *sums.entry(source).or_default() += count);
    let of = |source| sums.get(&source).copied().unwrap_or(0);
    let in_text = of(Source::Timeout).max(of(Source::Abort)) + of(Source::Anonymous);
    in_text.max(of(Source::Audit)).max(of(Source::RequestLog)).max(of(Source::Trace))
}

/// Whether a client's lists were so many at once that nothing else can have caused them.
pub fn is_flood(episode: &Episode) -> bool {
    episode.finding == Finding::ClientLoad && total_ms(&episode.runs) >= FLOOD_AT_ONCE * episode.span.length() as u64
}

fn total_ms(runs: &[Run]) -> u64 {
    runs.iter().fold(0, |sum, run| sum.saturating_add(run.cell.total_ms))
}

/// The clients whose lists overloaded the API servers.
pub fn loads<'a>(logs: &'a Logs<'a>) -> Vec<Episode<'a>> {
    let mut by_client = BTreeMap::<_, Vec<Run>>::new();
    for track in &logs.tracks {
        let Sign::SlowList(source) = track.key.sign else { continue };
        // A load on top of lists that are always slow is found by leaving out the seconds with no more than those.
        let is_busy = |cell: &&Cell| cell.total_ms as i64 >= (cell.span.length() - cell.max_ms as i64).max(1000);
        let runs = track.runs_of(track.cells.iter().filter(is_busy).copied(), GAP_MS);
        let key = (source != Source::Audit, source, track.key.subject.as_str(), &track.key.peer);
        by_client.entry(key).or_default().extend(runs);
    }
    let mut loads: Vec<Episode> = Vec::new();
    let mut covered = BTreeMap::<i64, i64>::new();
    for ((_, source, client, _), runs) in by_client.into_iter().filter(|((.., client, _), _)| !client.is_empty()) {
        for (span, runs) in group_by_time(runs, GAP_MS, Run::span) {
            let episode =
                Episode { culprit: client, runs, is_inferred: true, ..Episode::new(Finding::ClientLoad, span) };
            let own_ms = total_ms(&episode.runs);
            // The audit log comes first and names the user. A trace of the same requests has only the user agent.
            let is_known = covered.range(..=span.to).next_back().is_some_and(|(_, to)| *to >= span.from);
            if episode.entries() >= MIN_LISTS
                && own_ms >= MIN_AT_ONCE * span.length() as u64
                && !is_known
                && (2 * own_ms >= slow_ms(logs, source, span) || is_flood(&episode))
            {
                covered.insert(span.from, span.to);
                loads.push(episode);
            }
        }
    }
    loads
}

fn cells_in<'a>(track: &'a Track, span: Span) -> impl Iterator<Item = &'a Cell> {
    track.cells[track.ending_in(span)].iter()
}

/// The time that all the slow requests took which one kind of entry tells of.
fn slow_ms(logs: &Logs, source: Source, span: Span) -> u64 {
    let slow = logs.tracks.iter().filter(|track| [Sign::Slow(source), Sign::Stalled(source)].contains(&track.key.sign));
    slow.flat_map(|track| cells_in(track, span)).fold(0, |sum, cell| sum.saturating_add(cell.total_ms))
}

/// Whether it is of requests that stalled or failed with no sign of why.
pub fn is_unexplained(track: &Track) -> bool {
    matches!(track.key.sign, Sign::Stalled(_) | Sign::Failed(_)) && track.key.cause.is_none()
}

/// Requests that stalled or failed together, and the webhook that is to blame if they have one in common.
pub fn unexplained<'a>(logs: &'a Logs<'a>, runs: Vec<Run<'a>>) -> Vec<Episode<'a>> {
    let (through_webhook, others): (Vec<_>, Vec<_>) =
        runs.into_iter().partition(|run| matches!(run.key().sign, Sign::Stalled(_)) && !run.key().subject.is_empty());
    let mut by_webhook = BTreeMap::<&str, Vec<Run>>::new();
    through_webhook.into_iter().for_each(|run| by_webhook.entry(&run.key().subject).or_default().push(run));
    let mut by_place = BTreeMap::<Place, Vec<Run>>::new();
    others.into_iter().for_each(|run| by_place.entry(run.track.observer).or_default().push(run));
    let mut episodes = Vec::new();
    for (webhook, runs) in by_webhook {
        for (span, runs) in group_by_time(runs, GAP_MS, Run::span) {
            let episode =
                Episode { culprit: webhook, runs, is_inferred: true, ..Episode::new(Finding::WebhookSlow, span) };
            if is_webhook_to_blame(logs, &episode) {
                episodes.push(episode);
            } else {
                episode.runs.into_iter().for_each(|run| by_place.entry(run.track.observer).or_default().push(run));
            }
        }
    }
    for (place, runs) in by_place {
        let groups = group_by_time(runs, GAP_MS, Run::span).into_iter();
        episodes.extend(groups.map(|(span, runs)| Episode { place, runs, ..Episode::new(Finding::Requests, span) }));
    }
    episodes
}

/// How many requests an episode's runs stand for. One can have both stalled and failed.
pub fn harmed(episode: &Episode) -> u64 {
    let stalled = episode.runs.iter().filter_map(|run| {
        if let Sign::Stalled(source) = run.key().sign { Some((source, run.cell.count)) } else { None }
    });
    let failed = episode.runs.iter().filter_map(|run| {
        if let Sign::Failed(source) = run.key().sign { Some((source, run.cell.count)) } else { None }
    });
    requests(stalled).max(requests(failed))
}

/// Some versions' audit events say which mutating webhook was called, but not where the time went. It was the webhook
/// if the requests that went around it did not stall, since slow storage would have stalled those too.
fn is_webhook_to_blame(logs: &Logs, episode: &Episode) -> bool {
    let stalled_in = |track: &Track| cells_in(track, episode.span).map(|cell| cell.count).sum::<u64>();
    let is_observer = |track: &Track| episode.runs.iter().any(|run| run.track.process == track.process);
    let others = logs.tracks.iter().filter(|track| {
        track.key.sign == Sign::Stalled(Source::Audit) && track.key.subject != episode.culprit && is_observer(track)
    });
    let has_other_cause = logs.tracks.iter().any(|track| {
        let waits = track.key.outcome == Outcome::TimedOutOpen || track.key.cause == Some(Cause::EtcdDisk);
        waits && track.key.sign == Sign::Signal && stalled_in(track) > 0
    });
    episode.entries() >= MIN_THROUGH_WEBHOOK
        && 4 * others.map(stalled_in).sum::<u64>() <= episode.entries()
        && logs.has_etcd()
        && !has_other_cause
}
