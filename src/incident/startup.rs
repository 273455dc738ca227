//! Tells the failures that a process shows while it comes up from those that matter.

use super::findings::End;
use super::lives::{Life, RETRY_MS, START_MS, is_about, is_complaint};
use super::logs::{GAP_MS, Logs, Run};
use super::rules::Finding;
use crate::event::Cause;
use crate::facts::{Sign, Span};

/// Once it serves, a process has its connections and its RBAC rules within this long.
const SETTLED_MS: i64 = 5000;
/// And it has reached its webhooks and its extension servers, and filled its caches, within this long.
const WARM_MS: i64 = 30_000;

/// The lives whose starts are in the logs and did not fail, in the order of time.
pub struct Starts<'a> {
    logs: &'a Logs<'a>,
    lives: Vec<&'a Life<'a>>,
}

impl<'a> Starts<'a> {
    pub fn new(logs: &'a Logs<'a>, lives: &'a [Life<'a>]) -> Self {
        let has_come_up = |life: &&Life| {
            (life.start.is_some() || life.ready.is_some())
                && !(life.has_exited() && life.span.length() < START_MS)
                && life.ready.is_none_or(|ready| ready - life.span.from <= RETRY_MS)
        };
        let mut lives: Vec<_> = lives.iter().filter(has_come_up).collect();
        lives.sort_by_key(|life| life.span.from);
        Self { logs, lives }
    }

    /// Whether the run was over by the time that the process which it has to do with had come up.
    pub fn is_noise(&self, run: &Run) -> bool {
        let is_normal = |cause| Finding::of_signal(cause).is_none_or(|finding| finding.rule().is_normal_at_start);
        if run.key().sign == Sign::Signal && !run.key().cause.is_none_or(is_normal) {
            return false;
        }
        let near = run.span().widened(RETRY_MS + WARM_MS, RETRY_MS);
        let first = self.lives.partition_point(|life| life.span.from < near.from);
        self.lives[first..].iter().take_while(|life| life.span.from <= near.to).any(|life| self.explains(life, run))
    }

    fn explains(&self, life: &Life, run: &Run) -> bool {
        let (process, observer) = (&self.logs.processes[life.process], self.logs.process(run));
        let from = if life.start.is_some() { life.span.from - 1000 } else { life.span.from - START_MS };
        let is_over_within = |ms| life.ready.is_some_and(|to| Span { from, to: to + ms }.covers(run.span()));
        // Where the life or the logs end with the run, it may have gone on.
        let known_until =
            if life.end == End::Running { self.logs.coverage.map(|span| span.to) } else { Some(life.span.to) };
        let has_ended = known_until > Some(run.span().to + GAP_MS);
        let is_warming_up =
            has_ended && Span { from, to: life.ready.unwrap_or(life.span.from) + WARM_MS }.covers(run.span());
        let is_both_api = process.is_api_server() && observer.is_api_server() && !process.place.differs(observer.place);
        if life.process == run.track.process || is_both_api {
            let is_of_connection = is_complaint(run) || process.is_etcd && run.key().sign != Sign::Error;
            return is_over_within(SETTLED_MS) || is_warming_up && (!is_of_connection || life.ready.is_none());
        }
        if is_complaint(run) || run.key().sign == Sign::NoAnswer {
            // A new cluster's processes wait for each other.
            let is_new = observer.coverage.is_some_and(|span| span.from >= run.span().from - START_MS);
            return life.is_first
                && is_new
                && is_about(run, process)
                && life.ready.is_some_and(|ready| run.span().to <= ready + GAP_MS);
        }
        let is_refusal = matches!(run.key().cause, Some(Cause::Forbidden | Cause::Credentials | Cause::Throttled));
        process.is_api_server() && is_refusal && is_over_within(2 * SETTLED_MS)
    }
}
