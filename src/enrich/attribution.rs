//! Where a trace's time went.
//!
//! Printed durations cannot be added: steps overlap nested traces, and a nested trace's duration runs until the
//! moment of printing. So every item is laid on the trace's timeline, and each moment counts for one part only.

use crate::event::{Bottleneck, Shares, Step, TraceKind, When};
use crate::text::split;
use bumpalo::Bump;
use bumpalo::collections::Vec;

const DAY_MS: i64 = 86_400_000;
/// Times and durations are printed in whole milliseconds, so two that belong together can differ by this much.
const ROUNDING: f64 = 2.0;

/// What an item says that its time was spent on. Where items overlap, the later variant counts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Claim {
    /// Somewhere in the storage layer, which may call back into admission.
    Storage,
    /// That callback.
    Admission,
    Webhook,
    Response,
    Encryption,
    /// The API server's own decoding of a stored object.
    Decoding,
    /// A round trip to etcd.
    Etcd,
}

const CLAIMS: usize = Claim::Etcd as usize + 1;

/// What a trace's name says about it.
#[inline]
pub fn kind_of(name: &str) -> TraceKind {
    // The commonest are told without a search.
    match name {
        "Get" | "List" | "Create" | "Update" | "Patch" | "Delete" => TraceKind::Request,
        "GuaranteedUpdate etcd3" | "Create etcd3" => TraceKind::Storage,
        _ => kind_of_any(name),
    }
}

fn kind_of_any(name: &str) -> TraceKind {
    let first = crate::text::until(name, b' ');
    match first {
        "Get" | "List" | "Create" | "Update" | "Patch" | "Delete" | "DeleteCollection" | "WatchList"
            if name.len() == first.len() || name[first.len()..].starts_with(" /") =>
        {
            TraceKind::Request
        }
        "Call" if name.ends_with(" webhook") => TraceKind::Webhook,
        _ if name.starts_with("cacher") || split(name, "etcd").is_some() => TraceKind::Storage,
        _ => TraceKind::Other,
    }
}

fn span_claim(name: &str) -> Option<Claim> {
    match kind_of(name) {
        TraceKind::Storage => Some(Claim::Storage),
        TraceKind::Webhook => Some(Claim::Webhook),
        _ => (name == "SerializeObject").then_some(Claim::Response),
    }
}

/// Whether a step ends a round trip to etcd.
pub fn is_etcd_call(name: &str) -> bool {
    name.starts_with("Txn call ") || matches!(name, "Transaction committed" | "initial value restored")
}

/// A step is named for its end, so `About to write a response` is the time before that: the read.
fn step_claim(step: &Step) -> Option<Claim> {
    match step.name {
        name if is_etcd_call(name) => Some(Claim::Etcd),
        "About to Encode" => Some(Claim::Admission),
        "Writing http response done" | "Transformed response object" | "Writing initial events done" => {
            Some(Claim::Response)
        }
        "decode succeeded" | "Decode succeeded" => Some(Claim::Decoding),
        name if name.starts_with("TransformToStorage ") || name.starts_with("TransformFromStorage ") => {
            Some(Claim::Encryption)
        }
        "About to apply patch" => Some(Claim::Storage),
        name if !ends_storage(name) => None,
        _ if split(step.error, "webhook \"").is_some() => Some(Claim::Webhook),
        _ => Some(Claim::Storage),
    }
}

/// Whether a request's work in storage ends with this step.
fn ends_storage(name: &str) -> bool {
    const NAMES: [&str; 4] = [
        "About to write a response",
        "Listing from storage done",
        "Object stored in database",
        "Object deleted from database",
    ];
    NAMES.contains(&name) || name.starts_with("Write to database call ")
}

/// Whether next to nothing happens in a nested trace after this step.
fn ends_span(name: &str) -> bool {
    name.starts_with("Txn call ") || matches!(name, "Request completed" | "decode succeeded" | "Transaction committed")
}

/// The shares of a trace that started at `start` (milliseconds since midnight) and took `total`. It also gives each
/// item its span.
pub fn shares(name: &str, start: Option<u32>, total: f64, items: &mut [Step], arena: &Bump) -> Shares {
    let spans = spans(start, total, items, arena);
    for (item, (from, to)) in items.iter_mut().zip(&spans) {
        item.span = Some((from.clamp(0.0, total), to.clamp(0.0, total)));
    }
    let mut edges = Vec::with_capacity_in(2 * items.len() + 2, arena);
    let mut claim = |claim: Option<Claim>, (from, to): (f64, f64)| {
        if let Some(claim) = claim {
            let from = from.clamp(0.0, total);
            edges.extend_from_slice_copy(&[(from, claim, 1), (to.clamp(from, total), claim, -1)]);
        }
    };
    claim(span_claim(name), (0.0, total));
    for (index, (item, span)) in items.iter().zip(&spans).enumerate() {
        // In the old grammar, what remains after the last storage step is the writing of the response.
        let follows_storage =
            |previous: usize| ends_storage(items[previous].name) && span.0 - spans[previous].1 <= ROUNDING;
        match item.name {
            _ if item.is_nested => claim(span_claim(item.name), *span),
            "END" => claim(index.checked_sub(1).is_some_and(follows_storage).then_some(Claim::Response), *span),
            _ => claim(step_claim(item), *span),
        }
    }
    sweep(&mut edges, total)
}

type Spans<'a> = Vec<'a, (f64, f64)>;

/// When each item began and ended, in milliseconds since the trace's start.
fn spans<'a>(start: Option<u32>, total: f64, items: &[Step], arena: &'a Bump) -> Spans<'a> {
    let mut spans = by_clock(start, total, items, arena).unwrap_or_else(|| end_to_end(items, arena));
    if items.iter().any(|item| item.is_nested) {
        trim_nested(items, &mut spans, arena);
    }
    spans
}

/// Places items by their printed times. Some versions print every time with second `00`, but nest nothing.
fn by_clock<'a>(start: Option<u32>, total: f64, items: &[Step], arena: &'a Bump) -> Option<Spans<'a>> {
    let start = start.filter(|_| items.iter().any(|item| item.is_nested))?;
    let mut spans = Vec::with_capacity_in(items.len(), arena);
    for item in items {
        let When::TimeOfDay(time) = item.when else { return None };
        let at = ((i64::from(time) - i64::from(start) + DAY_MS / 2).rem_euclid(DAY_MS) - DAY_MS / 2) as f64;
        let duration = item.duration_ms.unwrap_or(0.0).max(0.0);
        if !(-ROUNDING..=total + 1000.0).contains(&at) {
            return None;
        }
        spans.push(if item.is_nested { (at, at + duration) } else { (at - duration, at) });
    }
    Some(spans)
}

/// Places each item after the one before it, and a nested trace's first item at its start.
fn end_to_end<'a>(items: &[Step], arena: &'a Bump) -> Spans<'a> {
    let mut next_at_depth = Vec::with_capacity_in(items.len() + 1, arena);
    let place = |item: &Step| {
        let depth = item.depth as usize;
        let duration = item.duration_ms.unwrap_or(0.0).max(0.0);
        next_at_depth.resize(depth + 1, 0.0);
        let from = if let When::SinceStart(end) = item.when { end - duration } else { next_at_depth[depth] };
        next_at_depth[depth] = from + duration;
        next_at_depth.push(from);
        (from, from + duration)
    };
    Vec::from_iter_in(items.iter().map(place), arena)
}

/// Moves each nested trace's end back to where it can really have been: its closing step, or the start of the
/// item after it, whose duration is counted from there.
fn trim_nested(items: &[Step], spans: &mut Spans, arena: &Bump) {
    let mut open: Vec<usize> = Vec::with_capacity_in(items.len(), arena);
    for next in 0..=items.len() {
        let sibling = items.get(next);
        while let Some(nested) = open.pop() {
            if sibling.is_some_and(|sibling| sibling.depth > items[nested].depth) {
                open.push(nested);
                break;
            }
            let last = next - 1;
            let (start, printed_end) = spans[nested];
            let known_until = if last > nested { spans[last].1 - ROUNDING } else { start + ROUNDING + 1.0 };
            let end = match spans.get(next) {
                _ if last > nested && ends_span(items[last].name) && printed_end > spans[last].1 + ROUNDING => {
                    spans[last].1
                }
                Some(&(sibling_start, _)) if sibling_start >= known_until && !run_together(&items[nested], sibling) => {
                    sibling_start
                }
                _ => printed_end,
            };
            spans[nested].1 = end.min(printed_end);
        }
        if sibling.is_some_and(|item| item.is_nested) {
            open.push(next);
        }
    }
}

/// Validating webhooks are called in parallel.
fn run_together(nested: &Step, sibling: Option<&Step>) -> bool {
    nested.name == "Call validating webhook" && sibling.is_some_and(|sibling| sibling.name == nested.name)
}

fn sweep(edges: &mut [(f64, Claim, i32)], total: f64) -> Shares {
    edges.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut active = [0; CLAIMS];
    let mut time = [0.0; CLAIMS];
    let mut last = 0.0;
    for &(at, claim, change) in &*edges {
        if let Some(strongest) = active.iter().rposition(|count| *count > 0) {
            time[strongest] += at - last;
        }
        active[claim as usize] += change;
        last = at;
    }
    // Back to whole nanoseconds, which the subtractions may have left.
    let of = |claims: &[Claim]| match claims.iter().map(|claim| time[*claim as usize]).sum::<f64>() {
        0.0 => 0.0,
        sum => (sum * 1e6).round() / 1e6,
    };
    let parts = [
        (Bottleneck::Storage, of(&[Claim::Storage, Claim::Etcd])),
        (Bottleneck::Webhook, of(&[Claim::Webhook])),
        (Bottleneck::Response, of(&[Claim::Response])),
        (Bottleneck::Encryption, of(&[Claim::Encryption])),
        (Bottleneck::Decoding, of(&[Claim::Decoding])),
    ];
    shares_of(&parts, total)
}

/// The shares of a request that spent these milliseconds of `total` in these parts. The first of the largest is the
/// bottleneck, unless more time is unexplained.
#[inline]
pub fn shares_of(parts: &[(Bottleneck, f64)], total: f64) -> Shares {
    let mut shares = Shares::default();
    let mut largest = 0.0;
    let mut unexplained = total;
    for &(part, spent) in parts {
        match part {
            Bottleneck::Storage => shares.storage_ms = spent,
            Bottleneck::Webhook => shares.webhook_ms = spent,
            Bottleneck::Response => shares.response_ms = spent,
            _ => {}
        }
        if spent > largest {
            largest = spent;
            shares.bottleneck = part;
        }
        unexplained -= spent;
    }
    if largest < unexplained {
        shares.bottleneck = Bottleneck::Unknown;
    }
    shares
}
