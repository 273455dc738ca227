//! Sets apart the failures that go on all through their log, and finds the bursts on top of them.

use super::episode::Episode;
use super::logs::{GAP_MS, Logs, Run};
use super::rules::{Finding, GroupBy};
use super::series::Cell;
use crate::facts::{Outcome, Span};
use std::collections::{BTreeMap, BTreeSet};

/// A shorter log cannot show that something goes on.
const MIN_LOG_MS: i64 = 60_000;
/// A failure is chronic if it shows in this many tenths of its log.
const MIN_TENTHS: usize = 7;
/// A burst has this many times the usual rate, and at least `MIN_BURST` entries within 15 s.
const BURST_FACTOR: f64 = 8.0;
const MIN_BURST: f64 = 16.0;
/// The usual rate is the median of this many slices of the log.
const SLICES: usize = 32;
/// Of a failure that fails requests, only runs with fewer entries than this are strays.
const MIN_RUN: u64 = 3;

/// Whether these times show in most tenths of `log`.
pub fn fills(spans: impl Iterator<Item = Span>, log: Span) -> bool {
    let tenth = |time: i64| ((time - log.from) * 10 / (log.length() + 1)).clamp(0, 9);
    let tenths: BTreeSet<_> = spans.flat_map(|span| tenth(span.from)..=tenth(span.to)).collect();
    log.length() >= MIN_LOG_MS && tenths.len() >= MIN_TENTHS
}

/// Takes what is chronic out of `pieces`, which are all of one finding and have one run each.
pub fn split<'a>(logs: &Logs<'a>, pieces: &mut Vec<Episode<'a>>) -> Vec<Episode<'a>> {
    // Each message is judged by itself, so that a chronic one hides no other.
    let mut by_message = BTreeMap::<_, Vec<Episode>>::new();
    for piece in
        pieces.extract_if(.., |piece| piece.rule().is_tolerated && piece.downtimes.is_empty() && piece.runs.len() == 1)
    {
        let key = piece.runs[0].key();
        by_message.entry((piece.component, &key.subject, key.fingerprint, key.outcome)).or_default().push(piece);
    }
    let mut chronic = BTreeMap::<&str, Episode>::new();
    let mut add = |piece: Episode<'a>| match chronic.get_mut(owner(&piece)) {
        Some(whole) => whole.join(piece),
        None => _ = chronic.insert(owner(&piece), piece),
    };
    for ((.., outcome), own) in by_message {
        let runs: Vec<_> = own.iter().map(|piece| piece.runs[0]).collect();
        let Some(log) = log_of(logs, &runs).filter(|log| fills(runs.iter().map(Run::span), *log)) else {
            pieces.extend(own);
            continue;
        };
        match outcome {
            // A call that fails open at once harms nobody, however often it does.
            Outcome::FailedOpen => own.into_iter().for_each(&mut add),
            Outcome::Unknown => {
                let threshold = (BURST_FACTOR * usual_rate(&runs, log) * GAP_MS as f64).max(MIN_BURST);
                for piece in own {
                    let (bursts, rest) = split_bursts(piece.runs[0], threshold);
                    let with = |run: Run<'a>| Episode {
                        span: run.span(),
                        onset: run.span().from,
                        runs: vec![run],
                        ..piece.clone()
                    };
                    pieces.extend(bursts.into_iter().map(with));
                    rest.into_iter().map(with).for_each(&mut add);
                }
            }
            _ => {
                let is_stray = |piece: &Episode| piece.entries() < MIN_RUN || piece.runs[0].is_sparse();
                let (strays, outages): (Vec<_>, Vec<_>) = own.into_iter().partition(is_stray);
                if fills(strays.iter().map(|piece| piece.span), log) {
                    strays.into_iter().for_each(&mut add);
                } else {
                    pieces.extend(strays);
                }
                pieces.extend(outages);
            }
        }
    }
    // Rarer signs of a chronic failure belong to it, unless they are a burst or show that requests have begun to fail.
    for piece in std::mem::take(pieces) {
        let is_minor = piece.has_outcome(&[Outcome::FailedOpen])
            || piece.has_outcome(&[Outcome::Unknown]) && (piece.entries() as f64) < MIN_BURST;
        let is_named = piece.rule().group_by == GroupBy::Culprit && !piece.culprit.is_empty();
        match chronic.get_mut(piece.culprit).filter(|_| is_minor && is_named) {
            Some(whole) => whole.join(piece),
            None => pieces.push(piece),
        }
    }
    chronic.into_values().filter(|whole| whole.finding != Finding::Errors || whole.is_enough()).collect()
}

fn owner<'a>(piece: &Episode<'a>) -> &'a str {
    match piece.rule().group_by {
        GroupBy::Culprit => piece.culprit,
        GroupBy::Component => piece.component,
        GroupBy::Time | GroupBy::Place => "",
    }
}

/// The time that the logs cover of the programs which logged these runs.
pub fn log_of(logs: &Logs, runs: &[Run]) -> Option<Span> {
    let components: BTreeSet<_> = runs.iter().map(|run| logs.process(run).component).collect();
    let alike = logs.processes.iter().filter(|process| components.contains(process.component));
    alike.filter_map(|process| process.coverage).reduce(Span::join)
}

fn cells<'a>(run: &Run<'a>) -> &'a [Cell] {
    &run.track.cells[run.track.ending_in(run.span())]
}

/// Entries a millisecond, in the median slice of the log.
fn usual_rate(runs: &[Run], log: Span) -> f64 {
    let slice_ms = (log.length() / SLICES as i64 + 1).max(GAP_MS);
    let mut counts = vec![0.0; (log.length() / slice_ms + 1) as usize];
    let last = counts.len() - 1;
    for cell in runs.iter().flat_map(cells) {
        let [from, to] =
            [cell.span.from, cell.span.to].map(|time| (((time - log.from).max(0) / slice_ms) as usize).min(last));
        counts[from..=to].iter_mut().for_each(|count| *count += cell.count as f64 / (to - from + 1) as f64);
    }
    counts.sort_by(f64::total_cmp);
    counts[last / 2] / slice_ms as f64
}

/// The parts of a run that have `threshold` entries within 15 s, and the rest.
fn split_bursts(run: Run<'_>, threshold: f64) -> (Vec<Run<'_>>, Vec<Run<'_>>) {
    let cells = cells(&run);
    let weight = |cell: &Cell| cell.count as f64 * GAP_MS as f64 / cell.span.length().max(GAP_MS) as f64;
    let mut is_burst = vec![false; cells.len()];
    let mut first = 0;
    let mut sum = 0.0;
    for (last, cell) in cells.iter().enumerate() {
        sum += weight(cell);
        while cells[first].span.to <= cell.span.to - GAP_MS {
            sum -= weight(&cells[first]);
            first += 1;
        }
        if sum >= threshold {
            // The quiet seconds at the window's edges are no part of the burst.
            let mean = sum / (last - first + 1) as f64;
            (first..=last).filter(|at| 2.0 * weight(&cells[*at]) >= mean).for_each(|at| is_burst[at] = true);
        }
    }
    let part = |wanted: bool| {
        let own = cells.iter().zip(&is_burst).filter(move |(_, is_burst)| **is_burst == wanted);
        run.track.runs_of(own.map(|(cell, _)| *cell), GAP_MS)
    };
    (part(true), part(false))
}
