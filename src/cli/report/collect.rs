//! The sink that feeds the tally. Ordinary entries are only counted, without taking the lock that threads share.

use super::tally::{Seen, Tally, logs::LogFacts, processes};
use super::time::Span;
use crate::cli::consumer::{Consumer, Log};
use crate::cli::select::Selection;
use klog_filter::event::Time;
use klog_filter::{Event, Record, Sink};
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub struct Collector<'a> {
    tally: &'a Mutex<Tally>,
    selection: &'a Selection,
    /// The number of the log in hand, and what it has shown since the tally was last told.
    log: usize,
    facts: LogFacts,
    /// The last entry's time, which is also that of the lines without one.
    time: Option<Time>,
}

impl<'a> Collector<'a> {
    pub fn new(tally: &'a Mutex<Tally>, selection: &'a Selection) -> Self {
        Self { tally, selection, log: 0, facts: LogFacts::default(), time: None }
    }

    fn tally(&self) -> MutexGuard<'a, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the record is selected.
    fn count(&mut self, event: Option<&Event>, record: &Record) -> bool {
        let is_selected = self.selection.has(event, record.text, self.time);
        *if is_selected { &mut self.facts.records } else { &mut self.facts.filtered_out } += 1;
        is_selected
    }

    fn seen<'e>(&self, event: &'e Event, record: &Record<'e>) -> Seen<'e> {
        let written = record.frame.offset.map(|_| Time(record.frame.seconds * 1_000_000));
        let time = event.time.or(self.time.max(written)).map(|time| time.0.div_euclid(1000));
        Seen { event, text: record.text, log: self.log, time }
    }
}

impl Sink for Collector<'_> {
    fn event(&mut self, event: &Event, record: &Record) {
        self.time = event.time.or(self.time);
        self.facts.began = self.facts.began.or(event.time.map(|time| time.0.div_euclid(1000)));
        if !self.count(Some(event), record) || event.continued {
            return;
        }
        self.facts.entries += event.repeats.unwrap_or(1);
        if let Some(time) = event.time {
            self.facts.span = Some(Span::at(time.0.div_euclid(1000)).joined(self.facts.span));
        }
        self.facts.learn(event);
        if event.fingerprint.is_some()
            || event.latency_ms.is_some()
            || event.signal.is_some()
            || processes::is_start(event)
        {
            self.tally().add(&self.seen(event, record));
        }
    }

    fn pass(&mut self, record: &Record) {
        if self.count(None, record) && self.time.is_some() && processes::is_last_word(record.text) {
            self.tally().add_last_word(&self.seen(&Event::default(), record));
        }
    }
}

impl Consumer for Collector<'_> {
    fn start(&mut self, log: &Log) {
        (self.log, self.time) = (self.tally().logs.add(&log.path), None);
    }

    fn flush(&mut self) -> io::Result<()> {
        let facts = std::mem::take(&mut self.facts);
        self.tally().add_facts(self.log, &facts);
        Ok(())
    }
}
