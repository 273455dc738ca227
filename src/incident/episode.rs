//! Evidence of one finding that lies together in time, with the effects that it has taken in.

use super::lives::Downtime;
use super::logs::{GAP_MS, Run, group_by_time};
use super::rules::{Finding, Rule};
use super::topology::Place;
use crate::facts::{Outcome, Sign, Span};
use std::collections::BTreeMap;

/// A failure that never lasts long enough is an incident all the same if it comes this often.
const MIN_RETURNS: usize = 5;

#[derive(Clone, Debug)]
pub struct Episode<'a> {
    pub finding: Finding,
    pub culprit: &'a str,
    /// The program that ended, or that kept failing.
    pub component: &'a str,
    /// Where it is, and so where its cause has to be.
    pub place: Place<'a>,
    /// Further places that it is about.
    pub others: Vec<Place<'a>>,
    pub span: Span,
    /// The moment that a cause has to account for.
    pub onset: i64,
    pub runs: Vec<Run<'a>>,
    pub downtimes: Vec<&'a Downtime<'a>>,
    /// It was concluded from several entries, and so has met its threshold already.
    pub is_inferred: bool,
    /// Its process exited right after it, or it is much of a few pasted lines.
    pub needs_no_threshold: bool,
    pub effects: Vec<Episode<'a>>,
}

impl<'a> Episode<'a> {
    pub fn new(finding: Finding, span: Span) -> Self {
        Self {
            finding,
            culprit: "",
            component: "",
            place: Place::Unknown,
            others: Vec::new(),
            span,
            onset: span.from,
            runs: Vec::new(),
            downtimes: Vec::new(),
            is_inferred: false,
            needs_no_threshold: false,
            effects: Vec::new(),
        }
    }

    pub fn of_run(finding: Finding, run: Run<'a>, place: Place<'a>) -> Self {
        Self { place, runs: vec![run], ..Self::new(finding, run.span()) }
    }

    pub fn rule(&self) -> &'static Rule {
        self.finding.rule()
    }

    /// Takes in more of the same finding.
    pub fn join(&mut self, other: Self) {
        if self.culprit.is_empty() {
            self.culprit = other.culprit;
        }
        for place in other.places() {
            if self.place == Place::Unknown {
                self.place = place;
            } else if place != self.place && !self.others.contains(&place) {
                self.others.push(place);
            }
        }
        self.span = self.span.join(other.span);
        self.onset = self.onset.min(other.onset);
        self.runs.extend(other.runs);
        self.downtimes.extend(other.downtimes);
        self.is_inferred |= other.is_inferred;
        self.needs_no_threshold |= other.needs_no_threshold;
        self.effects.extend(other.effects);
    }

    pub fn joined(mut self, other: Self) -> Self {
        self.join(other);
        self
    }

    /// The known places that it is about.
    pub fn places(&self) -> impl Iterator<Item = Place<'a>> + '_ {
        [self.place].into_iter().chain(self.others.iter().copied()).filter(|place| *place != Place::Unknown)
    }

    /// This episode and its effects.
    pub fn with_effects(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(&self.effects)
    }

    pub fn entries(&self) -> u64 {
        self.runs.iter().fold(0, |sum, run| sum.saturating_add(run.cell.count))
    }

    /// The entries of its commonest kind. Several kinds of line can tell of each failure.
    pub fn commonest_entries(&self) -> u64 {
        let mut counts = BTreeMap::<_, u64>::new();
        for run in &self.runs {
            *counts.entry((run.key().sign, run.key().fingerprint)).or_default() += run.cell.count;
        }
        counts.into_values().max().unwrap_or(0)
    }

    pub fn max_ms(&self) -> u64 {
        self.runs.iter().map(|run| run.cell.max_ms).max().unwrap_or(0)
    }

    pub fn has_sign(&self, sign: Sign) -> bool {
        self.runs.iter().any(|run| run.key().sign == sign)
    }

    pub fn has_outcome(&self, outcomes: &[Outcome]) -> bool {
        self.runs.iter().any(|run| outcomes.contains(&run.key().outcome))
    }

    /// Whether it is enough for an incident.
    pub fn is_enough(&self) -> bool {
        let rule = self.rule();
        let entries = if self.finding == Finding::Errors { self.commonest_entries() } else { self.entries() };
        let lasts = || {
            let periods = group_by_time(self.runs.iter().map(Run::span), GAP_MS, |span| *span);
            periods.len() >= MIN_RETURNS || periods.iter().any(|(span, _)| span.length() >= rule.min_span_ms)
        };
        self.is_inferred
            || self.needs_no_threshold
            || !self.downtimes.is_empty()
            || entries >= rule.min_entries && lasts()
            || self.max_ms() >= rule.min_latency_ms
            || self.has_outcome(&[Outcome::Failed, Outcome::TimedOut, Outcome::TimedOutOpen])
    }

    pub fn is_selected(&self) -> bool {
        self.with_effects().any(|episode| {
            episode.runs.iter().any(|run| run.cell.is_selected) || episode.downtimes.iter().any(|own| own.is_selected())
        })
    }
}
