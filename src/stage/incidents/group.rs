//! What the pipelines of one process that give the same `incidents` name share.

use super::tracker::{Finding, Tracker, Update};
use crate::event::Time;
use crate::incident::{Evidence, Millis, analyze};
use crate::restore::{RestoreError, after_version};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// The most memory that the evidence takes. Past it, the oldest is evicted.
const EVIDENCE_BYTES: usize = 4 << 20;
/// The version of what [`Group::save`] returns.
const VERSION: u64 = 1;

#[derive(Debug)]
pub struct Group {
    pub evidence: Evidence,
    pub tracker: Tracker,
    /// The last findings, and the evidence's count of changes and latest time that they are from.
    findings: Vec<Finding>,
    analyzed: Option<(u64, Option<Millis>)>,
    /// The time that a host last gave.
    pub wall_clock: Option<Time>,
    /// How many revisions have been emitted.
    pub revisions: u64,
    /// One of the pipelines saves and restores it for all.
    #[cfg(feature = "ffi")]
    pub has_owner: bool,
}

#[derive(Serialize, Deserialize)]
struct Saved<E, T> {
    evidence: E,
    tracker: T,
}

/// A handle on a group, which lasts as long as any pipeline has one.
#[derive(Clone, Debug)]
pub struct Shared(Arc<Mutex<Group>>);

impl Shared {
    pub fn named(name: &str) -> Self {
        static GROUPS: Mutex<BTreeMap<String, Weak<Mutex<Group>>>> = Mutex::new(BTreeMap::new());
        let mut groups = GROUPS.lock().unwrap_or_else(PoisonError::into_inner);
        groups.retain(|_, group| group.strong_count() > 0);
        Self(groups.get(name).and_then(Weak::upgrade).unwrap_or_else(|| {
            let group = Arc::new(Mutex::new(Group::new()));
            groups.insert(name.into(), Arc::downgrade(&group));
            group
        }))
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, Group> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Group {
    fn new() -> Self {
        Self {
            evidence: Evidence::new(EVIDENCE_BYTES),
            tracker: Tracker::default(),
            findings: Vec::new(),
            analyzed: None,
            wall_clock: None,
            revisions: 0,
            #[cfg(feature = "ffi")]
            has_owner: false,
        }
    }

    /// The present, in Unix milliseconds: by the host's clock, or else as far as the logs have come.
    pub fn clock(&self) -> i64 {
        let in_logs = || self.evidence.latest().map_or(0, |latest| latest.0);
        self.wall_clock.map_or_else(in_logs, |time| time.0.div_euclid(1000))
    }

    /// Runs the analysis if the evidence has changed, and returns the revisions that are due.
    pub fn update(&mut self, node: &str, is_last_call: bool) -> Vec<Value> {
        let changes = self.evidence.changes();
        let latest = self.evidence.latest();
        // That the logs go on without a failure matters only to an incident that is open.
        let is_watching = is_last_call || self.tracker.has_any_going_on(self.clock());
        if self.analyzed.is_none_or(|analyzed| analyzed.0 != changes || is_watching && analyzed.1 != latest) {
            self.analyzed = Some((changes, latest));
            self.findings = Finding::all(&analyze(&self.evidence));
        }
        let complete_since = self.evidence.complete_since().map(|since| since.0);
        let update = Update { node, clock: self.clock(), complete_since, is_last_call };
        let revisions = self.tracker.update(&self.findings, update);
        self.revisions += revisions.len() as u64;
        revisions
    }

    /// In MessagePack: the version, and then a map with the evidence and the incidents as they were last emitted.
    pub fn save(&self) -> Vec<u8> {
        let saved = Saved { evidence: &self.evidence, tracker: &self.tracker };
        [rmp_serde::to_vec(&VERSION), rmp_serde::to_vec_named(&saved)].map(Result::unwrap_or_default).concat()
    }

    /// Adds saved evidence, and takes over the saved incidents.
    pub fn restore(&mut self, saved: &[u8]) -> Result<(), RestoreError> {
        let saved = rmp_serde::from_slice(after_version(saved, VERSION)?).map_err(|_| RestoreError::Malformed)?;
        let Saved::<Evidence, Tracker> { evidence, tracker } = saved;
        self.evidence.merge(&evidence);
        self.tracker = tracker;
        self.analyzed = None;
        Ok(())
    }
}
