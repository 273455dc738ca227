//! Collapses repeats: past `collapse_after` entries that are alike in one window, the rest leave as one record.
//!
//! That record leaves when the window has ended by the log's time, or when as long has passed by the host's clock.

use super::counts::{Counts, delegate_to_counts};
use super::per_stream::PerStream;
use super::traits::{Added, Context, Flow, Parsed, Stage};
use crate::config::CollapseBy;
use crate::event::{Event, Fields, Kind, Severity, Time, Visitor};
use crate::merge::StreamId;
use std::hash::{BuildHasher, Hash, Hasher};

/// A stream's patterns are counted in this many sets of [`WAYS`], as in a CPU's cache.
const SETS: usize = 32;
const WAYS: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
struct Pattern {
    key: u64,
    seen: u64,
}

#[derive(Debug, Default)]
struct Window {
    /// The time of its first entry that could be collapsed.
    start: Option<Time>,
    patterns: Vec<[Pattern; WAYS]>,
}

impl Window {
    /// Counts an entry, and returns how often its pattern has been seen. In a full set, the least frequent is evicted.
    fn count(&mut self, key: u64) -> u64 {
        self.patterns.resize(SETS, Default::default());
        let set = &mut self.patterns[key as usize % SETS];
        let way = set.iter().position(|pattern| pattern.key == key).unwrap_or_else(|| {
            let least_frequent = (0..WAYS).min_by_key(|way| set[*way].seen).unwrap_or(0);
            set[least_frequent] = Pattern { key, seen: 0 };
            least_frequent
        });
        set[way].seen += 1;
        set[way].seen
    }
}

#[derive(Debug, Default)]
pub struct Collapse {
    windows: PerStream<Window>,
    counts: Counts,
}

impl Stage for Collapse {
    #[inline]
    fn event<'a>(&mut self, parsed: &mut Parsed<'a, '_>, cx: &Context<'a>) -> Flow {
        let is_dropped = cx.config.collapse_after > 0 && parsed.is_new && self.absorb(parsed, cx).is_some();
        if is_dropped { Flow::Drop } else { Flow::Forward }
    }

    fn forget(&mut self, stream: StreamId) {
        self.counts.end(stream);
        self.windows.forget(stream);
    }

    delegate_to_counts!();
}

impl Collapse {
    /// `None` if the entry is to leave by itself.
    fn absorb(&mut self, parsed: &Parsed, cx: &Context) -> Option<()> {
        let stream = cx.writer.stream?;
        let time = parsed.event.time?;
        let window = self.windows.get(stream);
        // Lines are not written in the strict order of their times, so a window reaches back as well.
        if window.start.is_some_and(|start| time.0.abs_diff(start.0) >= cx.config.collapse_window_ms * 1000) {
            self.counts.end(stream);
            window.start = None;
            window.patterns.clear();
        }
        let key = pattern_key(parsed, cx.config.collapse_by)?;
        window.start.get_or_insert(time);
        let is_repeat = window.count(key) > cx.config.collapse_after;
        (is_repeat && self.counts.add(stream, key, cx.config.collapse_window_ms, parsed, cx)).then_some(())
    }
}

/// What entries that are alike have in common. `None` if something that people look for would be lost in a count.
fn pattern_key(parsed: &Parsed, by: CollapseBy) -> Option<u64> {
    let event = &*parsed.event;
    let is_fatal = event.severity == Some(Severity::Fatal) || event.error_class == "panic";
    if !parsed.may_wait || event.kind != Kind::Log || event.latency_ms.is_some() || is_fatal || event.incomplete {
        return None;
    }
    match by {
        CollapseBy::Fingerprint => event.fingerprint,
        CollapseBy::Text => (!parsed.needs_text).then(|| hash_without_time(event)),
    }
}

/// Where the text is not needed, the fields hold all that it said, in whatever place its format has the time.
fn hash_without_time(event: &Event) -> u64 {
    let mut hasher = FieldHasher(foldhash::quality::FixedState::default().build_hasher());
    event.visit(&mut hasher);
    hasher.0.finish()
}

struct FieldHasher<H>(H);

impl<H: Hasher> FieldHasher<H> {
    #[inline(always)]
    fn add(&mut self, name: &str, value: Option<impl Hash>) {
        if let Some(value) = value {
            (name.len(), value).hash(&mut self.0);
        }
    }
}

impl<H: Hasher> Visitor for FieldHasher<H> {
    #[inline(always)]
    fn text(&mut self, name: &'static str, value: &str) {
        // A prefix has the time too. Its names are in the stream's key, like the place.
        let is_left_out = matches!(name, "prefix" | "cluster" | "node" | "path" | "file");
        self.add(name, Some(value).filter(|value| !value.is_empty() && !is_left_out));
    }

    #[inline(always)]
    fn integer(&mut self, name: &'static str, value: Option<u64>) {
        self.add(name, value);
    }

    #[inline(always)]
    fn float(&mut self, name: &'static str, value: Option<f64>) {
        self.add(name, value.map(f64::to_bits));
    }

    #[inline(always)]
    fn flag(&mut self, name: &'static str, value: Option<bool>) {
        self.add(name, value);
    }

    #[inline(always)]
    fn time(&mut self, _: &'static str, _: Option<Time>) {}

    #[inline(always)]
    fn pairs(&mut self, name: &'static str, pairs: &[(&str, &str)]) {
        self.add(name, Some(pairs).filter(|pairs| !pairs.is_empty()));
    }

    #[inline(always)]
    fn map<T: Fields>(&mut self, _: &'static str, value: Option<&T>) {
        value.into_iter().for_each(|fields| fields.visit(self));
    }

    #[inline(always)]
    fn list<T: Fields>(&mut self, _: &'static str, items: &[T]) {
        items.iter().for_each(|fields| fields.visit(self));
    }
}
