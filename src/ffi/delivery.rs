//! Delivers records outside a filter call, which Fluent Bit has no API for.
//!
//! A timer starts a delivery. Records go back to the input they came from, which keeps their order and storage.
//! Where that cannot be, a fallback input takes them: a private one with the same kind of storage.
//!
//! One more private input, the shutdown input, gets no records while the host runs. So no full emitter ever pauses it, and
//! its pause callback means a shutdown. That is the only notice that comes while records can still be delivered.

use super::host::Instance;
use super::inputs::{Host, Input, Inputs};
use super::neighbours::Neighbours;
use super::sys::{DeliveryApi, Opaque, TIMER_ONCE, TIMER_REPEATING, TimerCallback};
use crate::line::Source;
use std::ptr::null_mut;
use xxhash_rust::xxh3::xxh3_64;

/// Calls the filter back from the host's event loop.
#[derive(Clone, Copy)]
pub struct Timer {
    pub host: Host,
    pub context: Opaque,
    tick: TimerCallback,
}

// SAFETY: only a filter under `filters:` has a timer, and the host calls such a filter on the engine's thread alone.
unsafe impl Send for Timer {}

impl Timer {
    /// Starts calling `tick` with `context`.
    ///
    /// # Safety
    /// `config` is the host's, and `context` outlives its event loop. The timer, and a delivery that is made from it,
    /// are used on the engine's thread alone.
    pub unsafe fn start(config: Opaque, context: Opaque, tick: TimerCallback, period_ms: i32) -> Option<Self> {
        let timer = Self { host: Host { api: DeliveryApi::get()?, config }, context, tick };
        timer.schedule(TIMER_REPEATING, period_ms).then_some(timer)
    }

    /// Asks for one more tick, as soon as the host is back in its event loop.
    pub fn tick_soon(&self) -> bool {
        self.schedule(TIMER_ONCE, 1)
    }

    fn schedule(&self, kind: i32, ms: i32) -> bool {
        let api = self.host.api;
        // SAFETY: the promise that `start` was given.
        unsafe {
            let scheduler = (api.flb_sched_ctx_get)();
            !scheduler.is_null()
                && (api.flb_sched_timer_cb_create)(scheduler, kind, ms, self.tick, self.context, null_mut()) == 0
        }
    }
}

/// Why the lines of a source cannot be held.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hazard {
    /// The host filters a copy for each route, and drops the later copies if a filter returns nothing for one.
    Routes,
    CopyingFilter,
}

pub struct Delivery {
    pub timer: Timer,
    inputs: Inputs,
    neighbours: Neighbours,
    name: String,
    shutdown_input: Input,
    /// For memory and for disk. Each is tried once, when it is first needed.
    fallbacks: [Option<Option<Input>>; 2],
    /// Each input with a hash of its name, by which the next process knows it too.
    ids: Vec<(Input, u64)>,
}

// SAFETY: as for the timer that it is made from.
unsafe impl Send for Delivery {}

impl Delivery {
    /// Looks at the host's inputs and filters, once start-up is over. The error says why nothing can be held.
    pub fn open(timer: Timer, filter: Instance) -> Result<Self, &'static str> {
        let name = format!("{}_flush", filter.name());
        let (inputs, shutdown_input) = Inputs::measure(timer.host, &name, timer.context)?;
        let neighbours = Neighbours::find(filter, inputs).ok_or("this Fluent Bit's layout is unknown")?;
        let mut delivery =
            Self { timer, inputs, neighbours, name, shutdown_input, fallbacks: [None; 2], ids: Vec::new() };
        inputs.all().into_iter().for_each(|input| _ = delivery.id(input));
        Ok(delivery)
    }

    /// What stands for `input` in a [`Source`].
    #[inline]
    pub fn id(&mut self, input: Input) -> u64 {
        if let Some((_, id)) = self.ids.iter().find(|(known, _)| *known == input) {
            return *id;
        }
        let mut id = xxh3_64(self.inputs.name(input).as_bytes());
        // Inputs can share an alias.
        while self.input(id).is_some() {
            id = id.wrapping_add(1);
        }
        self.ids.push((input, id));
        id
    }

    fn input(&self, id: u64) -> Option<Input> {
        self.ids.iter().find(|(_, known)| *known == id).map(|(input, _)| *input)
    }

    #[inline]
    pub fn hazard(&self, input: Input, tag: &[u8]) -> Option<Hazard> {
        match () {
            () if self.inputs.has_routes(input) => Some(Hazard::Routes),
            () => self.neighbours.would_copy(tag).then_some(Hazard::CopyingFilter),
        }
    }

    /// Whether what a call returns now could be lost on its way.
    #[inline]
    pub fn would_drop(&self, tag: &[u8]) -> bool {
        self.neighbours.would_drop(tag)
    }

    fn origin(&self, source: Source) -> Option<Input> {
        self.input(source.input).filter(|origin| *origin != self.shutdown_input)
    }

    /// False on backpressure, from the input or from an emitter on the way of this many bytes.
    pub fn can_deliver(&self, source: Source, bytes: usize) -> bool {
        self.emitters_have_room(source, bytes)
            && self.origin(source).is_none_or(|origin| !self.inputs.is_paused(origin))
    }

    /// Returns false on backpressure.
    pub fn deliver(&mut self, source: Source, records: &[u8]) -> bool {
        if !self.can_deliver(source, records.len()) {
            return false;
        }
        let origin = self.origin(source);
        // Restored lines have no origin if the configuration has changed.
        let input = origin.filter(|origin| !self.inputs.is_threaded(*origin)).or_else(|| self.fallback(origin));
        input.is_some_and(|input| self.inputs.append(input, source.tag, records))
    }

    pub fn emitters_have_room(&self, source: Source, bytes: usize) -> bool {
        self.neighbours.have_room(source.tag, bytes)
    }

    /// Delivers in spite of backpressure. This is for a shutdown only.
    pub fn force(&mut self, source: Source, records: &[u8]) -> bool {
        let input = self
            .input(source.input)
            .and_then(|origin| self.inputs.disk_store(origin).and_then(|_| self.fallback(Some(origin))));
        self.inputs.append(input.unwrap_or(self.shutdown_input), source.tag, records)
    }

    fn fallback(&mut self, origin: Option<Input>) -> Option<Input> {
        let store = origin.and_then(|origin| self.inputs.disk_store(origin));
        *self.fallbacks[usize::from(store.is_some())].get_or_insert_with(|| {
            let alias = format!("{}_{}", self.name, if store.is_some() { "filesystem" } else { "memory" });
            self.inputs.create_fallback(&alias, store)
        })
    }

    /// What moves records on through the emitters during a shutdown. It calls the filter, so it must run while the
    /// filter's state is not in use.
    pub fn flush_emitters(&self) -> impl Fn() + use<> {
        let inputs = self.inputs;
        let emitters = self.neighbours.emitters();
        move || {
            // The host has stopped the emitters' timers by now. One emitter can feed another, in any order.
            for emitter in emitters.iter().cycle().take(emitters.len().pow(2)) {
                inputs.run_emitter(*emitter);
            }
            // Without this, Fluent Bit 3.2 exits with the records unsent.
            // SAFETY: the config is alive, and this is the engine's thread.
            unsafe { (inputs.host.api.flb_engine_flush)(inputs.host.config, null_mut()) };
        }
    }
}
