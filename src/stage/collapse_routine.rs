//! Replaces routine audit events by one record a minute for each user, verb, resource and status.

use super::counts::{Counts, delegate_to_counts};
use super::per_stream::PerStream;
use super::traits::{Added, Context, Flow, Parsed, Stage};
use crate::event::{Event, Kind};
use crate::facts::is_routine;
use crate::merge::StreamId;
use crate::text::until;
use std::hash::BuildHasher;

const MINUTE_MS: u64 = 60_000;

#[derive(Debug, Default)]
pub struct CollapseRoutine {
    /// The minute that each stream has reached, since the Unix epoch.
    minutes: PerStream<i64>,
    counts: Counts,
}

impl Stage for CollapseRoutine {
    #[inline]
    fn event<'a>(&mut self, parsed: &mut Parsed<'a, '_>, cx: &Context<'a>) -> Flow {
        let is_audit = parsed.event.kind == Kind::Audit && parsed.is_new;
        if cx.config.collapse_routine && is_audit && self.absorb(parsed, cx).is_some() {
            Flow::Drop
        } else {
            Flow::Forward
        }
    }

    fn forget(&mut self, stream: StreamId) {
        self.counts.end(stream);
        self.minutes.forget(stream);
    }

    delegate_to_counts!();
}

impl CollapseRoutine {
    /// `None` if the event is to leave by itself.
    fn absorb(&mut self, parsed: &Parsed, cx: &Context) -> Option<()> {
        let stream = cx.writer.stream?;
        let minute = parsed.event.time?.seconds().div_euclid(60);
        let reached = self.minutes.get(stream);
        // Events are not written in the strict order of their times, so a late one does not start its minute again.
        if !(*reached - 1..=*reached).contains(&minute) {
            self.counts.end(stream);
            *reached = minute;
        }
        let is_routine = parsed.may_wait && is_routine(parsed.event);
        (is_routine && self.counts.add(stream, group_key(parsed.event, minute), MINUTE_MS, parsed, cx)).then_some(())
    }
}

/// Events are in one group only if they also agree in all that `klog-filter clients` tells requests apart by.
fn group_key(event: &Event, minute: i64) -> u64 {
    let request = &event.request;
    let path = if request.resource.is_empty() { until(event.url, b'?') } else { "" };
    let who = (event.user, event.user_agent);
    let what = (request.verb, request.api_group, request.api_version, request.resource, request.subresource, path);
    let scope = (request.namespace.is_empty(), request.name.is_empty());
    let outcome = (event.stage, event.status, event.deprecated);
    foldhash::quality::FixedState::default().hash_one((minute, who, what, scope, outcome))
}
