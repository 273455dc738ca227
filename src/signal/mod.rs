//! Which entries are direct evidence of which cause.
//!
//! A row of [`SIGNALS`] judges one entry alone, by its stored fields, so a query or an alert can use it. What takes
//! several entries to tell, such as a client's load or a lost quorum, is left to the incidents.

#[macro_use]
mod row;

mod access;
mod etcd_data;
mod etcd_peers;
mod extensions;
mod lifecycle;
mod machine;
mod predicates;
mod reachability;
mod static_pods;
mod storage;

pub use predicates::{STALL_MS, is_last_words};
pub use row::Signal;
pub(crate) use static_pods::{program_of_pod, static_pod};

use crate::classify::PhraseSet;
use crate::event::{Cause, Event, LogFormat, Severity};
use crate::table;
use once_cell::sync::Lazy;

/// The specific come before the general: a process that cannot start because its disk is full has a full disk.
const TOPICS: &[&[Signal]] = &[
    machine::ROWS,
    static_pods::ROWS,
    etcd_data::ROWS,
    extensions::ROWS,
    access::ROWS,
    etcd_peers::ROWS,
    reachability::ROWS,
    storage::ROWS,
    lifecycle::ROWS,
];

/// The evidence of each cause. The first row that an entry meets decides.
pub static SIGNALS: &[Signal] = &ALL;
const ALL: [Signal; table::length(TOPICS)] = table::concat(TOPICS);

/// A set of rows, with one bit for each place in [`SIGNALS`].
type Rows = u64;
const _: () = assert!(ALL.len() < Rows::BITS as usize);

/// The last bit is no row. A network plugin calls the API server with credentials of its own and through a service's
/// address, so its errors, which the kubelet quotes, say nothing about the control plane.
const FROM_NETWORK_PLUGIN: Rows = 1 << (Rows::BITS - 1);
const NETWORK_PLUGIN_PHRASES: [&str; 3] = ["network for sandbox", "NetworkPlugin cni failed", "pod network sandbox"];

struct Index {
    phrases: PhraseSet,
    without_phrases: Rows,
}

static INDEX: Lazy<Index> = Lazy::new(|| {
    let rows = || SIGNALS.iter().enumerate().map(|(place, row)| (row, 1 << place));
    let phrases = rows().flat_map(|(row, bit)| row.phrases.iter().map(move |phrase| (*phrase, bit)));
    Index {
        phrases: PhraseSet::new(phrases.chain(NETWORK_PLUGIN_PHRASES.map(|phrase| (phrase, FROM_NETWORK_PLUGIN)))),
        without_phrases: rows().filter(|(row, _)| row.phrases.is_empty()).map(|(_, bit)| bit).sum(),
    }
});

/// Builds the index of phrases now, so that no filter call has to on a small stack.
pub(crate) fn prepare() {
    Lazy::force(&INDEX);
}

/// The cause of which `event` is direct evidence. It reads the other fields, so they must be set.
#[inline]
pub fn of(event: &Event) -> Option<Cause> {
    row(event).map(|signal| signal.cause)
}

/// The first row of [`SIGNALS`] that `event` meets.
#[inline]
pub fn row(event: &Event) -> Option<&'static Signal> {
    if may_be_evidence(event) { first_row(event) } else { None }
}

/// A quick test that ordinary entries fail, so that they cost the same however long the table is.
#[inline]
pub(crate) fn may_be_evidence(event: &Event) -> bool {
    if !event.error_class.is_empty() || predicates::is_stalled(event) {
        return true;
    }
    match event.format {
        LogFormat::Audit => false,
        LogFormat::Klog => lifecycle::is_stop_message(event.message),
        LogFormat::Etcd if event.latency_ms.is_some() => false,
        LogFormat::Etcd if event.severity == Some(Severity::Info) => {
            etcd_peers::is_leader_change(event) || lifecycle::is_stop_message(event.message)
        }
        _ => true,
    }
}

/// No row with phrases takes a request that was only slow, nor these commonest of failures, unless a process ends of it.
#[inline]
fn may_have_phrase(event: &Event) -> bool {
    let is_everyday = match event.error_class {
        "" => event.latency_ms.is_some(),
        "canceled" | "handler_timeout" | "conflict" | "stale_version" | "admission_denied" => true,
        _ => false,
    };
    !is_everyday || is_last_words(event)
}

#[inline(never)]
fn first_row(event: &Event) -> Option<&'static Signal> {
    // The kubelet quotes what a workload answered to a probe, which says nothing about the control plane.
    if event.file == "prober.go" {
        return None;
    }
    let index = &*INDEX;
    let mut rows = index.without_phrases;
    if may_have_phrase(event) {
        rows |= index.phrases.find(event.message) | index.phrases.find(event.error);
    }
    if rows & FROM_NETWORK_PLUGIN != 0 {
        return None;
    }
    while rows != 0 {
        let row = &SIGNALS[rows.trailing_zeros() as usize];
        if (row.test)(event) {
            return Some(row);
        }
        rows &= rows - 1;
    }
    None
}
