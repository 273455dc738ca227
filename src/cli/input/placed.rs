//! The sink between a pipeline and a consumer. It says where each record is from, and applies `--cluster` and `--node`.
//!
//! The records of one download can be of many logs. Each line carries the number of its log through the pipeline.

use super::export::{Around, Labels};
use super::settings::Settings;
use crate::cli::consumer::{Consumer, Log};
use foldhash::HashMap;
use klog_filter::{Event, Record, Sink};
use std::cell::{Ref, RefCell};
use std::sync::atomic::Ordering;

/// The records of further logs in one download are that file's own.
const MAX_LOGS: usize = 20_000;

/// The logs that one file has shown. The first is the file itself.
pub struct Logs {
    all: Vec<Log>,
    numbers: HashMap<Labels, u32>,
}

impl Logs {
    pub fn new(file: Log) -> Self {
        Self { all: vec![file], numbers: HashMap::default() }
    }

    pub fn file(&self) -> &Log {
        &self.all[0]
    }

    /// The next part of a rotated log takes the place of the last, and keeps the numbers of held lines valid.
    pub fn set_file(&mut self, file: Log) {
        self.all[0] = file;
    }

    /// The number of the log that a record with these labels is of.
    pub fn number(&mut self, labels: &Labels, settings: &Settings) -> u32 {
        if *labels == Labels::default() {
            return 0;
        }
        if let Some(number) = self.numbers.get(labels) {
            return *number;
        }
        if self.all.len() == MAX_LOGS {
            settings
                .survey()
                .warn(format!("A file has records of more than {MAX_LOGS} logs, so some lack their node."));
            return 0;
        }
        let mut log = self.file().clone();
        let naming = &settings.naming;
        for (name, label, flag) in [
            (&mut log.origin.cluster, &labels.cluster, naming.cluster.as_str()),
            (&mut log.origin.node, &labels.node, &naming.node),
            (&mut log.origin.component, &labels.component, ""),
            (&mut log.origin.path, &labels.path, ""),
            (&mut log.path, &labels.path, ""),
        ] {
            let is_replaced = naming.replaces && !flag.is_empty();
            if !label.is_empty() && !is_replaced {
                name.clone_from(label);
            }
        }
        self.all.push(log);
        *self.numbers.entry(labels.clone()).or_insert(self.all.len() as u32 - 1)
    }
}

pub struct Placed<'a> {
    pub consumer: &'a mut dyn Consumer,
    pub logs: &'a RefCell<Logs>,
    /// The number of the log that the consumer was last told of.
    pub current: &'a mut u32,
    pub settings: &'a Settings,
}

impl<'a> Placed<'a> {
    /// The record's log. The consumer is told if that is another than the last.
    fn enter(&mut self, record: &Record) -> Ref<'a, Log> {
        let number = Around::log_number(record.frame);
        let log = Ref::map(self.logs.borrow(), |logs| logs.all.get(number as usize).unwrap_or(logs.file()));
        if std::mem::replace(self.current, number) != number {
            self.consumer.start(&log);
        }
        log
    }

    fn is_selected(&self, cluster: &str, node: &str) -> bool {
        let naming = &self.settings.naming;
        if naming.replaces || naming.cluster.is_empty() && naming.node.is_empty() {
            return true;
        }
        let is_selected =
            (naming.cluster.is_empty() || naming.cluster == cluster) && (naming.node.is_empty() || naming.node == node);
        if is_selected {
            self.settings.has_selected.store(true, Ordering::Relaxed);
        }
        is_selected
    }
}

impl Sink for Placed<'_> {
    fn event(&mut self, event: &Event, record: &Record) {
        let log = self.enter(record);
        if !self.is_selected(event.cluster, event.node) {
            return;
        }
        let repeats = Around::repeats(record.frame);
        if *self.current == 0 && repeats.is_none() {
            return self.consumer.event(event, record);
        }
        // What the row said and a frame has no place for.
        let mut placed = event.clone();
        placed.path = &log.origin.path;
        placed.repeats = event.repeats.or(repeats);
        self.consumer.event(&placed, record);
    }

    fn pass(&mut self, record: &Record) {
        let origin = &self.enter(record).origin;
        if self.is_selected(&origin.cluster, &origin.node) {
            self.consumer.pass(record);
        }
    }
}
