//! Gives the analysis's findings ids, revisions and states, and says which of them have changed.

use crate::incident::{Findings, QUIET_MS};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

/// Past this many, the incident that ended first is forgotten, and so is all that is found before its end.
const MAX_TRACKED: usize = 1024;
/// While only its counts and its end change, an incident is revised at most this often.
const REVISION_MS: i64 = 30_000;
/// The same for a chronic failure.
const CHRONIC_REVISION_MS: i64 = 600_000;
/// What goes on is repeated this often, so that a query over the last hours finds it.
const REPEAT_MS: i64 = 3_600_000;
/// How many lines of evidence a record has.
const MAX_EVIDENCE: usize = 3;
/// A change in one of these keys is emitted at once.
const VERDICT_KEYS: [&str; 4] = ["cause", "culprit", "nodes", "impact"];

/// The value of an incident's `state`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Open,
    Closed,
    Chronic,
    /// Later evidence made it part of another.
    Withdrawn,
}

/// An incident or a chronic failure, as one run of the analysis found it. Times are Unix milliseconds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// Its keys in the report.
    keys: Value,
    from: i64,
    to: i64,
    is_chronic: bool,
}

impl Finding {
    pub fn all(findings: &Findings) -> Vec<Self> {
        let incidents = findings.incidents.iter().map(|found| Self::new(json!(found), found.from.0, found.to.0, false));
        let chronic = findings.chronic.iter().map(|found| Self::new(json!(found), found.from.0, found.to.0, true));
        incidents.chain(chronic).collect()
    }

    fn new(mut keys: Value, from: i64, to: i64, is_chronic: bool) -> Self {
        if let Some(evidence) = keys.get_mut("evidence").and_then(Value::as_array_mut) {
            evidence.truncate(MAX_EVIDENCE);
        }
        Self { keys, from, to, is_chronic }
    }

    /// Whether the two can be one incident at different times.
    fn is_same_as(&self, other: &Self) -> bool {
        let overlaps = self.from <= other.to && other.from <= self.to;
        overlaps && ["cluster", "cause", "culprit"].iter().all(|key| self.keys[key] == other.keys[key])
    }
}

/// An incident as it was last emitted. `clock` and the times here are Unix milliseconds.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Tracked {
    id: String,
    revision: u64,
    state: State,
    finding: Finding,
    emitted_at: i64,
    /// The latest end that was found for it, and when.
    grown_to: i64,
    grown_at: i64,
}

impl Tracked {
    /// A log whose clock runs ahead does not keep it open.
    fn state_at(&self, is_chronic: bool, clock: i64) -> State {
        let quiet_for = clock.saturating_sub(self.grown_to.min(self.grown_at));
        match is_chronic {
            true => State::Chronic,
            false if quiet_for < QUIET_MS => State::Open,
            false => State::Closed,
        }
    }

    /// Whether a finding that stands for it is worth a new revision.
    fn is_outdated_by(&self, finding: &Finding, state: State, clock: i64, is_last_call: bool) -> bool {
        let age = clock.saturating_sub(self.emitted_at);
        let pause = if state == State::Chronic { CHRONIC_REVISION_MS } else { REVISION_MS };
        state != self.state
            || VERDICT_KEYS.iter().any(|key| finding.keys[key] != self.finding.keys[key])
            || finding.keys != self.finding.keys && (is_last_call || state == State::Closed || age >= pause)
            || self.is_going_on(clock) && age >= REPEAT_MS
    }

    fn is_going_on(&self, clock: i64) -> bool {
        match self.state {
            State::Open => self.state_at(false, clock) == State::Open,
            State::Chronic => clock.saturating_sub(self.grown_to) < REPEAT_MS,
            State::Closed | State::Withdrawn => false,
        }
    }

    /// The next revision, as the map under `klog.incident`.
    fn revise(&mut self, state: State, clock: i64) -> Value {
        self.revision += 1;
        self.state = state;
        self.emitted_at = clock;
        let mut keys = self.finding.keys.clone();
        keys["id"] = json!(self.id);
        keys["revision"] = json!(self.revision);
        keys["state"] = json!(state);
        keys
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tracker {
    /// In the order in which they were first found.
    tracked: Vec<Tracked>,
    /// The latest end of an incident that has been forgotten.
    forgotten_until: Option<i64>,
}

/// The circumstances of an update.
#[derive(Clone, Copy)]
pub struct Update<'a> {
    /// The node that saw the logs. It is part of an id.
    pub node: &'a str,
    pub clock: i64,
    /// Evidence before this has been evicted, so what was said about that time stands.
    pub complete_since: Option<i64>,
    /// No later update will come, so no change is put off.
    pub is_last_call: bool,
}

impl Tracker {
    /// The revisions that follow from the analysis's latest findings.
    pub fn update(&mut self, findings: &[Finding], update: Update) -> Vec<Value> {
        let Update { clock, complete_since, is_last_call, .. } = update;
        let is_settled = |tracked: &Tracked| complete_since.is_some_and(|since| tracked.grown_to < since);
        let mut revisions = Vec::new();
        let mut is_found = vec![false; self.tracked.len()];
        for finding in findings.iter().filter(|finding| self.forgotten_until.is_none_or(|until| finding.to > until)) {
            let candidates =
                (0..self.tracked.len()).filter(|at| !is_found[*at] && self.tracked[*at].finding.is_same_as(finding));
            let place = candidates.min_by_key(|at| self.tracked[*at].state == State::Withdrawn).unwrap_or_else(|| {
                self.tracked.push(new_tracked(finding, &self.tracked, update));
                is_found.push(false);
                self.tracked.len() - 1
            });
            is_found[place] = true;
            let tracked = &mut self.tracked[place];
            if finding.to > tracked.grown_to {
                tracked.grown_to = finding.to;
                tracked.grown_at = clock;
            }
            let state = tracked.state_at(finding.is_chronic, clock);
            let stands = tracked.revision > 0 && is_settled(tracked) && state == tracked.state;
            if tracked.revision == 0 || !stands && tracked.is_outdated_by(finding, state, clock, is_last_call) {
                tracked.finding = finding.clone();
                revisions.push(tracked.revise(state, clock));
            }
        }
        for (tracked, _) in self.tracked.iter_mut().zip(is_found).filter(|(_, is_found)| !is_found) {
            match tracked.state {
                State::Withdrawn => {}
                State::Open if is_settled(tracked) => revisions.push(tracked.revise(State::Closed, clock)),
                _ if is_settled(tracked) => {}
                _ => revisions.push(tracked.revise(State::Withdrawn, clock)),
            }
        }
        self.forget_oldest();
        revisions
    }

    fn forget_oldest(&mut self) {
        let mut ends: Vec<_> = self.tracked.iter().map(|tracked| tracked.grown_to).collect();
        if let Some(surplus) = ends.len().checked_sub(MAX_TRACKED + 1) {
            let until = *ends.select_nth_unstable(surplus).1;
            self.tracked.retain(|tracked| tracked.grown_to > until);
            self.forgotten_until = Some(until);
        }
    }

    /// Whether time alone can bring a revision.
    pub fn has_any_going_on(&self, clock: i64) -> bool {
        self.tracked.iter().any(|tracked| tracked.state == State::Open || tracked.is_going_on(clock))
    }

    /// The keys of the incidents and chronic failures that are going on at `clock`, and whether each is chronic.
    #[cfg(feature = "ffi")]
    pub fn going_on(&self, clock: i64) -> impl Iterator<Item = (&Value, bool)> {
        let going_on = self.tracked.iter().filter(move |tracked| tracked.is_going_on(clock));
        going_on.map(|tracked| (&tracked.finding.keys, tracked.state == State::Chronic))
    }
}

/// The id comes from how the incident was first found, so a second reading of the same log mostly gives the same.
fn new_tracked(finding: &Finding, others: &[Tracked], Update { node, clock, .. }: Update) -> Tracked {
    let keys = &finding.keys;
    let id = |attempt: u32| {
        let seed = json!([keys["cluster"], node, keys["cause"], keys["culprit"], finding.from, attempt]);
        format!("{:016x}", xxh3_64(seed.to_string().as_bytes()))
    };
    let id = (0..).map(id).find(|id| others.iter().all(|other| other.id != *id)).unwrap_or_default();
    Tracked {
        id,
        revision: 0,
        state: State::Open,
        finding: finding.clone(),
        emitted_at: clock,
        grown_to: finding.to,
        grown_at: clock,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finding(cause: &str, from: i64, to: i64) -> Finding {
        Finding::new(json!({"cause": cause, "to": to}), from, to, false)
    }

    /// Each revision as its cause, number and state.
    fn update(tracker: &mut Tracker, findings: &[Finding], clock: i64, complete_since: Option<i64>) -> Vec<String> {
        let revisions = tracker.update(findings, Update { node: "cp-1", clock, complete_since, is_last_call: false });
        revisions
            .iter()
            .map(|keys| format!("{} {} {}", keys["cause"], keys["revision"], keys["state"]).replace('"', ""))
            .collect()
    }

    #[test]
    fn an_incident_opens_is_revised_now_and_then_closes_and_can_open_again() {
        let tracker = &mut Tracker::default();
        assert_eq!(update(tracker, &[finding("a", 0, 1000)], 2000, None), ["a 1 open"]);
        assert!(update(tracker, &[finding("a", 0, 6000)], 7000, None).is_empty());
        assert_eq!(update(tracker, &[finding("a", 0, 31_000)], 32_000, None), ["a 2 open"]);
        assert_eq!(update(tracker, &[finding("a", 0, 31_000)], 31_000 + QUIET_MS, None), ["a 3 closed"]);
        assert!(!tracker.has_any_going_on(31_000 + QUIET_MS));
        assert_eq!(update(tracker, &[finding("a", 0, 900_000)], 900_000, None), ["a 4 open"]);
    }

    #[test]
    fn what_is_long_over_is_never_open() {
        let tracker = &mut Tracker::default();
        assert_eq!(update(tracker, &[finding("a", 0, 1000)], 86_400_000, None), ["a 1 closed"]);
        assert_eq!(tracker.going_on(86_400_000).count(), 0);
    }

    #[test]
    fn a_log_from_the_future_closes_too() {
        let (tracker, found) = (&mut Tracker::default(), [finding("a", 86_400_000, 86_400_001)]);
        assert_eq!(update(tracker, &found, 0, None), ["a 1 open"]);
        assert_eq!(update(tracker, &found, QUIET_MS, None), ["a 2 closed"]);
    }

    #[test]
    fn an_incident_that_becomes_part_of_another_is_withdrawn() {
        let tracker = &mut Tracker::default();
        update(tracker, &[finding("a", 0, 10), finding("a", 50, 60), finding("b", 0, 10)], 100, None);
        assert_eq!(update(tracker, &[finding("a", 0, 60)], 200, None), ["a 2 withdrawn", "b 2 withdrawn"]);
    }

    #[test]
    fn evicted_evidence_withdraws_and_revises_nothing() {
        let tracker = &mut Tracker::default();
        update(tracker, &[finding("a", 0, 10), finding("b", 0, 10)], 86_400_000, None);
        assert!(update(tracker, &[finding("a", 5, 9)], 86_400_000, Some(20)).is_empty());
    }

    #[test]
    fn forgotten_incidents_are_not_found_again() {
        let tracker = &mut Tracker::default();
        let findings: Vec<_> = (0..1500).map(|n| finding("a", 10 * n, 10 * n + 1)).collect();
        assert_eq!(update(tracker, &findings, 86_400_000, None).len(), 1500);
        assert!(update(tracker, &findings, 86_400_000, None).is_empty());
        assert_eq!(tracker.tracked.len(), MAX_TRACKED);
    }
}
