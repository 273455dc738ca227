//! Keeps the evidence in events, runs the analysis on a timer, and adds a record for each incident that has changed.

use super::group::Shared;
use crate::config::Config;
use crate::event::{Event, Kind, Severity, Time};
use crate::line::{Frame, KeptFrame, Source};
use crate::stage::traits::{Added, Context, Flow, Parsed, Stage};
use serde_json::{Value, json};

/// How often the analysis runs, while entries come or an incident is going on.
const ANALYSIS_MS: u64 = 5000;

#[derive(Debug)]
pub struct Incidents {
    /// `None` without the option `incidents`.
    pub group: Option<Shared>,
    cluster: String,
    node: String,
    /// The source of the last entry, encoded. Incidents leave under it.
    source: Vec<u8>,
    /// Other pipelines have more to read, so the end of this one's input is not the time for the last analysis.
    pub defers_last_analysis: bool,
    deadline: Option<u64>,
    ready: Vec<Added>,
}

impl Incidents {
    pub fn new(config: &Config) -> Self {
        Self {
            group: config.incidents.as_deref().map(Shared::named),
            cluster: config.cluster.clone(),
            node: config.node.clone(),
            source: Vec::new(),
            defers_last_analysis: false,
            deadline: None,
            ready: Vec::new(),
        }
    }

    /// Lets a pipeline that has had no entry emit the group's incidents.
    pub fn take_default_source(&mut self) {
        if self.source.is_empty() {
            self.source = Source::default().encoded();
        }
    }

    fn update(&mut self, now: u64, is_last_call: bool) {
        // If the analysis panics, it is not tried again before the next entry.
        self.deadline = None;
        let Some(mut group) = self.group.as_ref().filter(|_| !self.source.is_empty()).map(Shared::lock) else { return };
        let clock = group.clock();
        for keys in group.update(&self.node, is_last_call) {
            self.ready.push(self.record(&keys, Time(clock.saturating_mul(1000))));
        }
        let goes_on = !is_last_call && group.tracker.has_any_going_on(clock);
        self.deadline = goes_on.then(|| now.saturating_add(ANALYSIS_MS));
    }

    fn record(&self, keys: &Value, time: Time) -> Added {
        let severity = match (keys["state"].as_str(), keys["impact"].as_str()) {
            (Some("withdrawn"), _) | (_, Some("none")) => Severity::Info,
            (_, Some("outage")) => Severity::Error,
            _ => Severity::Warning,
        };
        let event = Event {
            kind: Kind::Incident,
            severity: Some(severity),
            time: Some(time),
            message: keys["summary"].as_str().unwrap_or_default(),
            cluster: keys["cluster"].as_str().unwrap_or(&self.cluster),
            node: &self.node,
            incident: Some(keys),
            ..Event::default()
        };
        let frame = Frame { seconds: time.seconds(), wrapper_nanos: time.nanos(), ..Frame::default() };
        Added {
            key: self.source.clone(),
            fields: json!(event),
            text: event.message.into(),
            needs_text: true,
            frame: KeptFrame::new(&frame, &[]),
            count: 1,
            last_time: None,
        }
    }
}

impl Stage for Incidents {
    #[inline]
    fn event<'a>(&mut self, parsed: &mut Parsed<'a, '_>, cx: &Context<'a>) -> Flow {
        if let Some(group) = self.group.as_ref().filter(|_| parsed.is_new && parsed.event.incident.is_none()) {
            group.lock().evidence.add_at(parsed.event, Time(parsed.frame.seconds.saturating_mul(1_000_000)));
            if self.source.is_empty() || !cx.writer.key.starts_with(&self.source) {
                self.source = Source::of_key(cx.writer.key).encoded();
            }
            self.deadline.get_or_insert(cx.now.saturating_add(ANALYSIS_MS));
        }
        Flow::Forward
    }

    fn deadline(&self) -> Option<u64> {
        self.deadline
    }

    fn expire(&mut self, now: u64) {
        if self.deadline.is_some_and(|deadline| deadline <= now) {
            self.update(now, false);
        }
    }

    /// A host that can hold nothing may have no timer either, so the end of its call is the time to look.
    fn drain(&mut self, source: Option<Source>, now: u64) {
        if source.is_some() {
            self.expire(now);
        } else if !self.defers_last_analysis {
            self.update(now, true);
        }
    }

    #[inline]
    fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    fn take_ready(&mut self) -> Vec<Added> {
        std::mem::take(&mut self.ready)
    }
}
