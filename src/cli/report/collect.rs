//! The sink that feeds the report. It takes events from any source, and knows nothing of files or stores.

use super::seen::{Observer, Seen};
use super::tally::{Tally, Totals};
use crate::cli::consumer::{Consumer, Log};
use crate::cli::select::Selection;
use klog_filter::event::{Kind, Time};
use klog_filter::facts::{self, Millis, Span};
use klog_filter::incident::Evidence;
use klog_filter::{Event, Record, Sink};
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What the evidence of incidents may take, in bytes.
const EVIDENCE_BUDGET: usize = 24 << 20;

/// What all the threads' collectors add to.
pub struct Collected<'a> {
    selection: &'a Selection,
    tally: Mutex<Tally>,
    evidence: Mutex<Evidence>,
    observer: Option<Mutex<&'a mut dyn Observer>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Collected<'a> {
    pub fn new(selection: &'a Selection, tally: Tally, observer: Option<&'a mut dyn Observer>) -> Self {
        Self {
            selection,
            tally: tally.into(),
            evidence: Evidence::new(EVIDENCE_BUDGET).into(),
            observer: observer.map(Mutex::new),
        }
    }

    pub fn collector(&self) -> Collector<'_, 'a> {
        Collector { shared: self, totals: Totals::default(), evidence: Evidence::new(EVIDENCE_BUDGET), time: None }
    }

    pub fn finish(self) -> (Tally, Evidence) {
        let tally = self.tally.into_inner().unwrap_or_else(PoisonError::into_inner);
        (tally, self.evidence.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

/// One thread's sink. An ordinary entry takes no lock: what it adds waits here until the next flush.
pub struct Collector<'s, 'a> {
    shared: &'s Collected<'a>,
    totals: Totals,
    evidence: Evidence,
    /// The last entry's time, which is also that of the lines without one.
    time: Option<Time>,
}

impl Collector<'_, '_> {
    /// Counts a record, and returns whether the filters select it.
    fn count(&mut self, event: Option<&Event>, record: &Record) -> bool {
        let is_selected = self.shared.selection.has(event, record.text, self.time);
        if is_selected {
            self.totals.records += 1;
        } else {
            self.totals.filtered_out += 1;
        }
        is_selected
    }

    fn hand_over(&mut self) {
        lock(&self.shared.tally).totals.add(&std::mem::take(&mut self.totals));
        lock(&self.shared.evidence).merge(&std::mem::replace(&mut self.evidence, Evidence::new(EVIDENCE_BUDGET)));
    }
}

impl Sink for Collector<'_, '_> {
    fn event(&mut self, event: &Event, record: &Record) {
        // The filter's own verdicts are no evidence.
        if event.kind == Kind::Incident {
            return;
        }
        self.time = event.time.or(self.time);
        let written = record.frame.offset.map(|_| Time(record.frame.seconds * 1_000_000));
        let time = event.time.or(self.time.max(written));
        if !self.count(Some(event), record) {
            // An incident is judged by all that happened in its time, so that a filter cannot change its cause.
            if self.shared.selection.has_time(self.time) {
                self.evidence.add_unselected(event, time);
            } else {
                self.evidence.add_names(event);
            }
            return;
        }
        if event.continued {
            return;
        }
        self.evidence.add_at(event, time);
        self.totals.add_entry(event);
        let seen = Seen { event, span: facts::span(event).or(time.map(|time| Span::at(Millis::from(time).0))) };
        if event.fingerprint.is_some() || event.latency_ms.is_some() || event.status.is_some() {
            lock(&self.shared.tally).add(&seen);
        }
        if let Some(observer) = &self.shared.observer {
            lock(observer).add(&seen);
        }
        if self.evidence.bytes() > EVIDENCE_BUDGET / 16 {
            self.hand_over();
        }
    }

    fn pass(&mut self, record: &Record) {
        if self.count(None, record) && !record.text.trim_ascii().is_empty() {
            self.totals.other_lines += 1;
        }
    }
}

impl Consumer for Collector<'_, '_> {
    fn start(&mut self, _: &Log) {
        self.time = None;
    }

    fn flush(&mut self) -> io::Result<()> {
        self.hand_over();
        Ok(())
    }
}
