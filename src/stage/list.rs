//! The stages, in their order.

use super::collapse::Collapse;
use super::collapse_routine::CollapseRoutine;
use super::count::Count;
use super::identity::Identity;
use super::incidents::{Incidents, Shared};
use super::links::Links;
use super::member::Member;
use super::redact::Redact;
use super::traits::{Added, Context, Flow, Parsed, Stage, Text};
use crate::config::Config;
use crate::event::Labels;
use crate::line::{Frame, HostRecord, Source};
use crate::merge::StreamId;
use crate::stats::Stats;
use bumpalo::Bump;

/// Declares the list. `each!` repeats a statement for every stage, so that the hooks that a stage lacks cost nothing.
macro_rules! stages {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {
        /// The list of stages. No text reaches a sink but through all of them.
        #[derive(Debug)]
        pub struct Stages {
            $($(#[$doc])* $name: $type,)*
        }

        macro_rules! each {
            ($stages:ident, |$place:pat_param, $stage:pat_param| $body:expr) => {{
                let Stages { $($name),* } = $stages;
                let mut places = 0_usize..;
                $({
                    let ($place, $stage) = (places.next().unwrap_or(0), $name);
                    $body;
                })*
            }};
        }
    };
}

stages! {
    /// Removes secrets, before anything is read from the text.
    redact: Redact,
    /// Names the cluster, the node and the component.
    identity: Identity,
    /// Gives a timeout's line the audit id of its request.
    links: Links,
    /// Gives etcd's entries their member's id.
    member: Member,
    /// Counts every entry, before any is collapsed.
    count: Count,
    /// Keeps evidence, and adds a record for each incident that changes.
    incidents: Incidents,
    /// Replaces routine audit events by counts.
    collapse_routine: CollapseRoutine,
    /// Replaces repeated entries by counts.
    collapse: Collapse,
}

impl Stages {
    pub fn new(config: &Config) -> Self {
        Self {
            redact: Redact::default(),
            identity: Identity,
            links: Links::default(),
            member: Member::default(),
            count: Count::new(config),
            incidents: Incidents::new(config),
            collapse_routine: CollapseRoutine::default(),
            collapse: Collapse::default(),
        }
    }

    pub fn incidents_mut(&mut self) -> &mut Incidents {
        &mut self.incidents
    }

    pub fn stats(&self) -> &Stats {
        &self.count.0
    }

    pub fn stats_mut(&mut self) -> &mut Stats {
        &mut self.count.0
    }

    pub fn incident_group(&self) -> Option<&Shared> {
        self.incidents.group.as_ref()
    }

    /// What replaces a host's record. The first stage that has anything decides.
    pub fn host_record<'a>(&mut self, record: HostRecord<'a>, config: &Config, arena: &'a Bump) -> Option<&'a [u8]> {
        let mut changed = None;
        each!(self, |_, stage| changed = changed.or_else(|| stage.host_record(record.clone(), config, arena)));
        changed
    }

    #[inline]
    pub fn text<'a>(&mut self, text: &mut Text<'a>, cx: &Context<'a>) {
        each!(self, |_, stage| stage.text(text, cx));
    }

    #[inline]
    pub fn labels<'a>(&mut self, labels: &mut Labels<'a>, frame: &Frame<'a>, cx: &Context<'a>) {
        each!(self, |_, stage| stage.labels(labels, frame, cx));
    }

    /// Runs an event through the stages, from the one at the place `first`.
    #[inline]
    pub fn event<'a>(&mut self, first: usize, parsed: &mut Parsed<'a, '_>, cx: &Context<'a>) -> Flow {
        each!(self, |place, stage| if place >= first && stage.event(parsed, cx) == Flow::Drop {
            return Flow::Drop;
        });
        Flow::Forward
    }

    pub fn deadline(&self) -> Option<u64> {
        let mut earliest = None;
        each!(self, |_, stage| earliest = earliest.into_iter().chain(stage.deadline()).min());
        earliest
    }

    pub fn expire(&mut self, now: u64) {
        each!(self, |_, stage| stage.expire(now));
    }

    pub fn drain(&mut self, source: Option<Source>, now: u64) {
        each!(self, |_, stage| stage.drain(source, now));
    }

    #[inline]
    pub fn has_ready(&self) -> bool {
        let mut has_ready = false;
        each!(self, |_, stage| has_ready |= stage.has_ready());
        has_ready
    }

    /// The records that the stages have added, each with the place of the next stage.
    pub fn take_ready(&mut self) -> Vec<(usize, Added)> {
        let mut ready = Vec::new();
        each!(self, |place, stage| ready.extend(stage.take_ready().into_iter().map(|added| (place + 1, added))));
        ready
    }

    /// Shows each record that is kept back, with a number that is that record's own.
    pub fn kept(&self, mut show: impl FnMut(u64, &Added)) {
        each!(self, |place, stage| stage.kept(&mut |number, added| show(number << 8 | place as u64, added)));
    }

    pub fn forget(&mut self, stream: StreamId) {
        each!(self, |_, stage| stage.forget(stream));
    }
}
