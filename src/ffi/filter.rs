//! One instance of the filter: the engine, and what it takes to run it inside Fluent Bit.

use super::courier::Courier;
use super::guard::{guard, last_panic, lock};
use super::host::{Instance, Level};
use super::metrics::Metrics;
use crate::{Config, Engine, Outcome, Source};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

pub struct Filter {
    instance: Instance,
    started: Instant,
    /// Set while we deliver. The host then calls us with our own records, on this thread, with the lock held.
    is_delivering: AtomicBool,
    state: Mutex<State>,
}

struct State {
    engine: Engine,
    courier: Option<Courier>,
    metrics: Option<Metrics>,
    is_stopping: bool,
    has_mentioned_groups: bool,
    panics_logged: u64,
}

impl Filter {
    pub fn new(instance: Instance, config: Config, metrics: Option<Metrics>) -> Self {
        let engine = Engine::new(config);
        let state =
            State { engine, courier: None, metrics, is_stopping: false, has_mentioned_groups: false, panics_logged: 0 };
        Self { instance, started: Instant::now(), is_delivering: AtomicBool::new(false), state: Mutex::new(state) }
    }

    /// Takes a courier, or the reason why there is none and so nothing can be held.
    pub fn connect(&self, courier: Result<Courier, &str>) {
        let state = &mut *lock(&self.state);
        match courier {
            Ok(courier) => state.courier = Some(courier),
            Err(reason) => self.stop_holding(state, reason),
        }
        self.report(state, true);
    }

    fn stop_holding(&self, state: &mut State, reason: &str) {
        if state.engine.can_hold() {
            self.instance.log(Level::Warn, &format!("{reason}, so lines are merged within a call and nothing is held"));
        }
        state.engine.stop_holding();
    }

    /// The chunk that replaces `chunk`, if any does.
    pub fn filter(&self, source: Source, chunk: &[u8]) -> Option<Vec<u8>> {
        if self.is_delivering.load(Ordering::Relaxed) {
            return None;
        }
        let state = &mut *lock(&self.state);
        self.attempt(state, |state| self.open_courier(state));
        let mut out = Vec::new();
        let outcome = state.engine.process(source, chunk, self.now(), &mut out);
        // With a timer, the counters can wait for it.
        guard(|| self.report(state, state.courier.is_none()));
        (outcome == Outcome::Rewritten).then_some(out)
    }

    /// Delivers what is due. With `is_stopping`, that is everything from now on.
    pub fn flush(&self, is_stopping: bool) {
        if self.is_delivering.swap(true, Ordering::Relaxed) {
            return;
        }
        let state = &mut *lock(&self.state);
        state.is_stopping |= is_stopping;
        self.attempt(state, |state| {
            self.open_courier(state);
            self.deliver(state);
        });
        self.is_delivering.store(false, Ordering::Relaxed);
        self.report(state, true);
    }

    fn deliver(&self, state: &mut State) {
        let State { engine, courier: Some(courier), is_stopping, .. } = state else { return };
        let mut delivered = 0;
        let deliver = |source: Source, records: &[u8]| {
            // SAFETY: an engine with a courier is given only the addresses of inputs, which outlive the filters.
            let is_taken = unsafe { courier.deliver(source, records, *is_stopping) };
            delivered += if is_taken { records.len() } else { 0 };
            is_taken
        };
        if *is_stopping {
            engine.stop_holding();
            engine.drain(self.now(), deliver);
        } else {
            engine.expire(self.now(), deliver);
        }
        if delivered > 0 {
            self.instance.log(Level::Debug, &format!("delivered {delivered} bytes of held records"));
            if *is_stopping {
                courier.dispatch();
            }
        }
    }

    #[inline]
    fn open_courier(&self, state: &mut State) {
        if state.engine.can_hold()
            && let Some(courier) = state.courier.as_mut().filter(|courier| !courier.is_open())
            && !courier.open(&self.instance.name())
        {
            self.stop_holding(state, "the input that flushes held lines could not be created");
        }
    }

    /// Counts a panic outside the engine with those inside it.
    #[inline]
    fn attempt(&self, state: &mut State, work: impl FnOnce(&mut State)) {
        if guard(|| work(state)).is_none() {
            state.engine.count_panic();
        }
    }

    #[inline]
    fn report(&self, state: &mut State, with_metrics: bool) {
        if state.engine.has_seen_group() && !state.has_mentioned_groups && state.engine.can_hold() {
            state.has_mentioned_groups = true;
            self.instance.log(Level::Info, "inside a record group, lines are merged within a call and nothing is held");
        }
        // Each doubling is logged, so that a log full of bad lines cannot flood the host's.
        let panics = state.engine.stats().panics;
        if panics > 0 && panics >= 2 * state.panics_logged {
            state.panics_logged = panics;
            let message = format!("caught a panic ({panics} so far); its lines go on without fields: {}", last_panic());
            self.instance.log(Level::Error, &message);
        }
        if let Some(metrics) = state.metrics.as_mut().filter(|_| with_metrics) {
            metrics.publish(state.engine.stats());
        }
    }

    /// Says so if the host is leaving with lines that it never took.
    pub fn close(&self) {
        if lock(&self.state).engine.next_deadline().is_some() {
            self.instance.log(Level::Error, "held lines are lost: Fluent Bit stopped without accepting them");
        }
    }

    fn now(&self) -> u64 {
        self.started.elapsed().as_millis() as u64
    }
}
