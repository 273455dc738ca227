//! Turns a command's flags into a store's query, and the store's outcome into a survey.

use super::args::Source;
use super::consumer::{Consumer, Log, Need};
use super::failure::Failure;
use super::select::{Requirement, Selection};
use super::store::{self, Condition, Narrowing, Purpose, Query};
use super::survey::Survey;
use klog_filter::{Event, Record, Sink};
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub struct Search<'a> {
    source: &'a Source,
    query: Query,
    survey: Mutex<Survey>,
}

impl<'a> Search<'a> {
    pub fn new(source: &'a Source, selection: &Selection, need: Need) -> Result<Self, Failure> {
        if let Some(path) = source.inputs.files.first() {
            return Err(Failure::Options(format!("name a store or files, not both: {} is a path", path.display())));
        }
        if source.inputs.is_one_cluster {
            return Err(Failure::Options("--one-cluster joins folders; a store's records name their clusters".into()));
        }
        let given = |name| Some(source.inputs.options.value(name).to_owned()).filter(|value| !value.is_empty());
        let node = given("node").map(|node| Condition { field: "node".into(), test: Narrowing::OneOf(vec![node]) });
        let (since, until) = selection.range()?;
        let query = Query {
            purpose: match need {
                Need::Report => Purpose::Report,
                Need::Show => Purpose::Show,
                Need::Clients => Purpose::Clients,
            },
            since,
            until,
            cluster: given("cluster"),
            conditions: selection.requirements().into_iter().flat_map(conditions).chain(node).collect(),
        };
        Ok(Self { source, query, survey: Mutex::default() })
    }

    pub fn read(&self, consumer: &mut dyn Consumer) -> Result<(), Failure> {
        let mut consumer = OfNode { node: self.source.inputs.options.value("node"), is_its_log: true, consumer };
        let outcome = store::read(&self.source.store, &self.query, &self.source.config()?, &mut consumer);
        let outcome = outcome.map_err(|error| match error {
            store::Error::Options(message) => Failure::Options(message),
            store::Error::Output(error) => Failure::Output(error),
        })?;
        let mut survey = self.survey();
        survey.read = u64::from(outcome.records > 0);
        survey.failed = u64::from(outcome.is_partial);
        survey.is_cut_short = outcome.is_stopped;
        outcome.notes.into_iter().for_each(|note| survey.note(note));
        Ok(())
    }

    pub fn survey(&self) -> MutexGuard<'_, Survey> {
        self.survey.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn conditions((field, requirement): (&str, Requirement)) -> Vec<Condition> {
    let tests = match requirement {
        Requirement::OneOf(texts) => vec![Narrowing::OneOf(texts.to_vec())],
        Requirement::Between(least, f64::INFINITY) => vec![Narrowing::AtLeast(least)],
        Requirement::Between(f64::NEG_INFINITY, most) => vec![Narrowing::AtMost(most)],
        Requirement::Between(least, most) => vec![Narrowing::AtLeast(least), Narrowing::AtMost(most)],
        Requirement::Other => vec![Narrowing::Other],
    };
    tests.into_iter().map(|test| Condition { field: field.into(), test }).collect()
}

/// Applies `--node`, since a store may send more than it was asked for.
struct OfNode<'a> {
    /// Empty for any.
    node: &'a str,
    is_its_log: bool,
    consumer: &'a mut dyn Consumer,
}

impl Sink for OfNode<'_> {
    fn event(&mut self, event: &Event, record: &Record) {
        if self.node.is_empty() || event.node == self.node {
            self.consumer.event(event, record);
        }
    }

    fn pass(&mut self, record: &Record) {
        if self.is_its_log {
            self.consumer.pass(record);
        }
    }
}

impl Consumer for OfNode<'_> {
    fn start(&mut self, log: &Log) {
        self.is_its_log = self.node.is_empty() || log.origin.node == self.node;
        self.consumer.start(log);
    }

    fn flush(&mut self) -> io::Result<()> {
        self.consumer.flush()
    }
}
