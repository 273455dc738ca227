//! One instance of the filter: the engine, and what it takes to run it inside Fluent Bit.

use super::clock::set_wall_clock;
use super::delivery::{Delivery, Hazard, Timer};
use super::exclusive::Exclusive;
use super::guard::{guard, last_panic};
use super::host::{Instance, Level};
use super::incidents_file::IncidentsFile;
use super::inputs::Input;
use super::metrics::Metrics;
use super::state_saver::StateSaver;
use crate::config::Config;
use crate::line::Source;
use crate::record::{Engine, Host, Outcome};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// How long restored lines wait for the rest of their entries, while the inputs find their files again.
const RESTORE_GRACE_MS: u64 = 2000;

pub struct Filter {
    /// It is apart from the state, so that a notice that comes in mid-delivery is kept.
    is_stopping: AtomicBool,
    state: Exclusive<State>,
}

// The host shares a filter among its threads through a raw pointer, which the compiler does not follow.
const _: () = {
    const fn can_be_shared<T: Send + Sync>() {}
    can_be_shared::<Filter>();
};

struct State {
    instance: Instance,
    started: Instant,
    engine: Engine,
    /// It waits here until start-up is over, and then goes to the delivery.
    timer: Option<Timer>,
    delivery: Option<Delivery>,
    state_file: Option<PathBuf>,
    saver: Option<StateSaver>,
    incidents_file: Option<IncidentsFile>,
    is_tick_coming: bool,
    /// Nothing times out before this.
    grace_until: u64,
    counters: Option<Counters>,
    has_stopped: bool,
    hazards_logged: Vec<Hazard>,
    has_logged_groups: bool,
    panics_logged: u64,
}

/// One round of deliveries.
struct Round<'a> {
    delivery: &'a mut Delivery,
    /// The host is stopping and no state file would keep the records, so they go in spite of backpressure.
    must_force: bool,
    delivered: usize,
    /// Records were forced into an emitter that is full.
    is_at_risk: bool,
}

impl Host for Round<'_> {
    fn is_ready(&mut self, source: Source) -> bool {
        self.must_force || self.delivery.can_deliver(source, 0)
    }

    fn deliver(&mut self, source: Source, records: &[u8]) -> bool {
        self.is_at_risk |= self.must_force && !self.delivery.emitters_have_room(source, records.len());
        let is_taken =
            self.delivery.deliver(source, records) || self.must_force && self.delivery.force(source, records);
        self.delivered += if is_taken { records.len() } else { 0 };
        is_taken
    }
}

struct Counters(Metrics);

// SAFETY: the host's counters are atomic, and belong to no thread.
unsafe impl Send for Counters {}

impl Filter {
    pub fn new(instance: Instance, config: Config, metrics: Option<Metrics>) -> Self {
        let state = State {
            instance,
            started: Instant::now(),
            state_file: config.state_file().map(Into::into),
            engine: Engine::new(config),
            timer: None,
            delivery: None,
            saver: None,
            incidents_file: None,
            is_tick_coming: false,
            grace_until: 0,
            counters: metrics.map(Counters),
            has_stopped: false,
            hazards_logged: Vec::new(),
            has_logged_groups: false,
            panics_logged: 0,
        };
        Self { is_stopping: AtomicBool::new(false), state: Exclusive::new(state) }
    }

    /// Takes a timer, or the reason why there is none and so nothing can be held.
    pub fn connect(&self, timer: Result<Timer, &str>) {
        self.state.with(|state| {
            state.timer = timer.inspect_err(|reason| state.never_hold(reason)).ok();
            state.report(true);
        });
    }

    /// The chunk that replaces `chunk`, if any does. Our own deliveries come here too, and pass untouched.
    ///
    /// `input` is asked only of a filter that has a timer: an output's processor is given something else.
    pub fn filter(&self, input: impl FnOnce() -> Option<Input>, tag: &[u8], chunk: &[u8]) -> Option<Vec<u8>> {
        self.state.with(|state| state.filter(input, tag, chunk))?
    }

    /// Delivers what is due.
    pub fn tick(&self) {
        self.state.with(|state| state.guarded(State::expire));
        if self.is_stopping.load(Ordering::Relaxed) {
            self.finish();
        }
    }

    /// Delivers everything, and holds nothing from now on.
    pub fn stop(&self) {
        self.is_stopping.store(true, Ordering::Relaxed);
        self.finish();
    }

    fn finish(&self) {
        let flush_emitters = self
            .state
            .with(|state| state.delivery.as_ref().filter(|_| !state.has_stopped).map(Delivery::flush_emitters));
        if let Some(flush_emitters) = flush_emitters.flatten() {
            // An emitter before the filter may have the rest of an entry in its queue.
            flush_emitters();
            self.state.with(|state| state.guarded(State::drain));
            flush_emitters();
        }
    }

    /// Says so if the host is leaving with lines that it never took.
    pub fn close(&self) {
        self.state.with(|state| {
            state.save_between_calls(false);
            state.save_incidents();
            match (state.engine.save().is_empty(), state.is_saved()) {
                (true, _) => {}
                (_, true) => state.instance.log(Level::Info, "held lines stay in the state_file for the next start"),
                _ => state.instance.log(Level::Error, "held lines are lost: Fluent Bit stopped without accepting them"),
            }
        });
    }
}

impl State {
    #[inline]
    fn filter(&mut self, input: impl FnOnce() -> Option<Input>, tag: &[u8], chunk: &[u8]) -> Option<Vec<u8>> {
        if self.timer.is_some() {
            self.guarded(Self::open);
        }
        let mut source = Source { input: 0, tag };
        if let Some((delivery, input)) = self.delivery.as_mut().and_then(|delivery| Some((delivery, input()?))) {
            source.input = delivery.id(input);
            let hazard = delivery.hazard(input, tag);
            self.allow_holding_unless(hazard);
        }
        let mut out = Vec::new();
        // A full emitter pauses only the inputs that it knows, and a threaded one has more in its queue.
        let must_wait =
            self.engine.can_hold() && self.delivery.as_ref().is_some_and(|delivery| delivery.would_drop(tag));
        let process = if must_wait { Engine::process_for_later } else { Engine::process };
        let now = self.now();
        if self.delivery.is_none() || !self.engine.can_hold() {
            set_wall_clock(&mut self.engine);
        }
        let outcome = process(&mut self.engine, source, chunk, now, &mut out);
        if guard(|| self.save_in_call()).is_none() {
            self.engine.count_panic();
        }
        // With a timer, the counters can wait for it.
        guard(|| self.report(self.delivery.is_none()));
        (outcome == Outcome::Rewritten).then_some(out)
    }

    /// Does what has to wait until start-up is over.
    fn open(&mut self) {
        let Some(timer) = self.timer.take() else { return };
        let could_hold = self.engine.can_hold();
        // If the next steps fail or panic, nothing may be held. Otherwise each call decides.
        self.engine.stop_holding();
        match Delivery::open(timer, self.instance) {
            Ok(delivery) => self.delivery = Some(delivery),
            Err(reason) if could_hold => return self.warn_of_not_holding(reason),
            Err(_) => return,
        }
        let now = self.now();
        if let Some(path) = self.state_file.take() {
            self.incidents_file = IncidentsFile::open(self.instance, &path, &mut self.engine);
            self.saver = StateSaver::open(self.instance, &path, &mut self.engine, now);
        }
        self.grace_until = self.engine.next_deadline().map_or(0, |_| now + RESTORE_GRACE_MS);
    }

    fn never_hold(&mut self, reason: &str) {
        if self.engine.can_hold() {
            self.warn_of_not_holding(reason);
        }
        self.engine.stop_holding();
    }

    fn warn_of_not_holding(&self, reason: &str) {
        self.instance.log(Level::Warn, &format!("{reason}, so lines are merged within a call and nothing is held"));
    }

    /// Decides whether this call may hold lines.
    #[inline]
    fn allow_holding_unless(&mut self, hazard: Option<Hazard>) {
        if !self.has_stopped {
            self.engine.resume_holding();
        }
        let Some(hazard) = hazard else { return };
        if !self.hazards_logged.contains(&hazard) {
            self.hazards_logged.push(hazard);
            match hazard {
                Hazard::Routes => self.instance.log(
                    Level::Warn,
                    "an input has routes, so its lines are merged within a call and nothing is held; a conditional \
                     route retags its records with its name, so list klog under the input's processors instead",
                ),
                Hazard::CopyingFilter if self.engine.can_hold() => {
                    self.warn_of_not_holding("a rewrite_tag before this filter would copy flushed lines again");
                }
                Hazard::CopyingFilter => {}
            }
        }
        self.engine.stop_holding();
    }

    #[inline]
    fn save_in_call(&mut self) {
        let has_released = self.saver.as_mut().is_some_and(|saver| saver.save_in_call(&mut self.engine));
        if has_released && !self.is_tick_coming {
            self.is_tick_coming = self.delivery.as_ref().is_some_and(|delivery| delivery.timer.tick_soon());
        }
    }

    fn save_between_calls(&mut self, has_changed: bool) {
        if let Some(saver) = &mut self.saver {
            saver.save_between_calls(&mut self.engine, has_changed);
        }
    }

    fn save_incidents(&mut self) {
        let now = self.now();
        if let Some(file) = &mut self.incidents_file {
            file.save(&self.engine, now, self.has_stopped);
        }
    }

    fn is_saved(&self) -> bool {
        self.saver.as_ref().is_some_and(StateSaver::is_current)
    }

    fn expire(&mut self) {
        self.is_tick_coming = false;
        self.open();
        set_wall_clock(&mut self.engine);
        let now = self.now();
        let was_due = self.engine.next_deadline().is_some_and(|deadline| deadline <= now);
        let mut delivered = 0;
        if let Some(delivery) =
            self.delivery.as_mut().filter(|_| was_due && now >= self.grace_until && !self.has_stopped)
        {
            let mut round = Round { delivery, must_force: false, delivered: 0, is_at_risk: false };
            self.engine.expire_to(now, &mut round);
            delivered = round.delivered;
        }
        self.after_delivery(was_due, delivered);
    }

    /// Under backpressure, lines are safer in the state file than in a host that is stopping.
    fn drain(&mut self) {
        let now = self.now();
        let must_force = !self.is_saved();
        set_wall_clock(&mut self.engine);
        self.has_stopped = true;
        self.engine.stop_holding();
        let Some(delivery) = &mut self.delivery else { return };
        let mut round = Round { delivery, must_force, delivered: 0, is_at_risk: false };
        self.engine.drain_to(now, &mut round);
        let Round { delivered, is_at_risk, .. } = round;
        if is_at_risk {
            let message =
                "held lines may be lost: Fluent Bit stops while an emitter is full; state_file would keep them";
            self.instance.log(Level::Error, message);
        }
        self.after_delivery(true, delivered);
    }

    fn after_delivery(&mut self, has_changed: bool, bytes: usize) {
        self.save_between_calls(has_changed);
        self.save_incidents();
        if bytes > 0 {
            self.instance.log(Level::Debug, &format!("delivered {bytes} bytes of held records"));
        }
    }

    /// Counts a panic outside the engine with those inside it.
    fn guarded(&mut self, work: impl FnOnce(&mut Self)) {
        if guard(|| work(self)).is_none() {
            self.engine.count_panic();
        }
        guard(|| self.report(true));
    }

    #[inline]
    fn report(&mut self, with_metrics: bool) {
        if self.engine.has_seen_group() && !self.has_logged_groups && self.engine.can_hold() {
            self.has_logged_groups = true;
            self.instance.log(Level::Info, "inside a record group, lines are merged within a call and nothing is held");
        }
        // Each doubling is logged, so that a log full of bad lines cannot flood the host's.
        let panics = self.engine.stats().panics;
        if panics > 0 && panics >= 2 * self.panics_logged {
            self.panics_logged = panics;
            let message = format!("caught a panic ({panics} so far); its lines go on without fields: {}", last_panic());
            self.instance.log(Level::Error, &message);
        }
        if let Some(Counters(metrics)) = self.counters.as_mut().filter(|_| with_metrics) {
            metrics.publish(self.engine.stats());
            if let Some((gauge, group)) = metrics.incidents.as_mut().zip(self.engine.pipeline().incident_group()) {
                gauge.publish(group.tracker.going_on(group.clock()));
            }
        }
    }

    fn now(&self) -> u64 {
        self.started.elapsed().as_millis() as u64
    }
}
