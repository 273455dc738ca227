//! The caps that keep a record acceptable to log stores.

use crate::event::{Event, Fields, Time, Visitor};
use crate::text::shorten;
use bumpalo::Bump;

pub const MAX_VALUE: usize = 8 << 10;
pub const MAX_PAIRS: usize = 64;
pub const MAX_KEY: usize = 64;
pub const MAX_STEPS: usize = 256;
/// Of a longer text, only this much is read for fields.
pub const MAX_PARSED: usize = 1 << 20;

/// Loki drops a line that is longer than this.
const MAX_RECORD: usize = 256 << 10;
/// Room for names, numbers and the keys that later filters add.
const RESERVE: usize = 16 << 10;
/// A step's or a pair's names and punctuation, as JSON.
const ITEM_OVERHEAD: usize = 96;
/// The most that one byte takes in a JSON string: `\u0001`.
const MAX_ESCAPE: usize = 6;
/// No fields made from this little text can reach a limit, even if every byte needs an escape.
const SMALL: usize = 2 << 10;

/// Cuts fields until the record fits. `parsed` is the length of the text they came from; `rest` is all else in it.
#[inline]
pub fn fit<'a>(event: &mut Event<'a>, parsed: usize, rest: [&[u8]; 3], arena: &'a Bump) {
    let is_small = parsed + event.prefix.len() <= SMALL && rest[1].len() + rest[2].len() <= SMALL;
    if !is_small && !surely_fits(event, rest) {
        let taken = RESERVE + rest.iter().map(|bytes| json_length(bytes)).sum::<usize>();
        cut_fields(event, Budget { bytes: MAX_RECORD.saturating_sub(taken), was_cut: false }, arena);
    }
}

/// Whether the lengths alone show that nothing has to be cut.
#[inline(never)]
fn surely_fits(event: &Event, rest: [&[u8]; 3]) -> bool {
    let mut sizes = Sizes { bytes: rest.iter().map(|bytes| bytes.len()).sum(), items: 0, is_over_limit: false };
    event.visit(&mut sizes);
    !sizes.is_over_limit && RESERVE + MAX_ESCAPE * sizes.bytes + ITEM_OVERHEAD * sizes.items <= MAX_RECORD
}

/// Adds up the fields' lengths.
struct Sizes {
    bytes: usize,
    /// Pairs and steps.
    items: usize,
    /// A value is too long, or there are too many steps.
    is_over_limit: bool,
}

impl Visitor for Sizes {
    fn text(&mut self, _: &'static str, value: &str) {
        self.bytes += value.len();
        self.is_over_limit |= value.len() > MAX_VALUE;
    }

    fn integer(&mut self, _: &'static str, _: Option<u64>) {}

    fn float(&mut self, _: &'static str, _: Option<f64>) {}

    fn flag(&mut self, _: &'static str, _: Option<bool>) {}

    fn time(&mut self, _: &'static str, _: Option<Time>) {}

    fn pairs(&mut self, name: &'static str, pairs: &[(&str, &str)]) {
        self.items += pairs.len();
        pairs.iter().for_each(|(_, value)| self.text(name, value));
    }

    fn map<T: Fields>(&mut self, _: &'static str, value: Option<&T>) {
        value.into_iter().for_each(|fields| fields.visit(self));
    }

    fn list<T: Fields>(&mut self, _: &'static str, items: &[T]) {
        self.items += items.len();
        self.is_over_limit |= items.len() > MAX_STEPS;
        items.iter().for_each(|fields| fields.visit(self));
    }
}

#[cold]
fn cut_fields<'a>(event: &mut Event<'a>, mut budget: Budget, arena: &'a Bump) {
    let request = &mut event.request;
    // The fields that people filter on are short and come first.
    for value in [
        &mut event.file,
        &mut event.source,
        &mut request.verb,
        &mut request.resource,
        &mut request.subresource,
        &mut request.api_group,
        &mut request.api_version,
        &mut request.namespace,
        &mut request.name,
        &mut event.audit_id,
        &mut event.client,
        &mut event.user,
        &mut event.impersonated_user,
        &mut event.stage,
        &mut event.member,
        &mut event.removed_in,
        &mut event.component,
        &mut event.node,
        &mut event.webhook,
        &mut event.message,
        &mut event.error,
        &mut event.url,
        &mut event.user_agent,
        &mut event.prefix,
    ] {
        budget.spend(value);
    }
    if let Some(mut trace) = event.trace.cloned() {
        budget.spend(&mut trace.name);
        trace.slowest_step.iter_mut().for_each(|(name, _)| budget.spend(name));
        let steps = arena.alloc_slice_copy(&trace.steps[..trace.steps.len().min(MAX_STEPS + 1)]);
        let kept = budget.spend_on_each(steps, MAX_STEPS, |step| [&mut step.name, &mut step.error, &mut step.fields]);
        trace.steps = &steps[..kept];
        event.trace = Some(arena.alloc(trace));
    }
    let pairs = arena.alloc_slice_copy(event.kv);
    let kept = budget.spend_on_each(pairs, MAX_PAIRS, |(_, value)| [value]);
    event.kv = &pairs[..kept];
    event.truncated |= budget.was_cut;
}

/// The bytes that a record has left for its fields.
struct Budget {
    bytes: usize,
    was_cut: bool,
}

impl Budget {
    fn spend(&mut self, value: &mut &str) {
        let mut kept = shorten(value, MAX_VALUE);
        let mut length = json_length(kept.as_bytes());
        while length > self.bytes {
            kept = shorten(kept, kept.len() / 2);
            length = json_length(kept.as_bytes());
        }
        self.bytes -= length;
        self.was_cut |= kept.len() < value.len();
        *value = kept;
    }

    /// Returns how many of the items there is room for.
    fn spend_on_each<'a, T, const N: usize>(
        &mut self,
        items: &mut [T],
        max: usize,
        values: impl Fn(&mut T) -> [&mut &'a str; N],
    ) -> usize {
        for (index, item) in items.iter_mut().enumerate() {
            if index == max || self.bytes < ITEM_OVERHEAD {
                self.was_cut = true;
                return index;
            }
            self.bytes -= ITEM_OVERHEAD;
            values(item).into_iter().for_each(|value| self.spend(value));
        }
        items.len()
    }
}

/// The most that text takes in a JSON string. Fluent Bit writes characters beyond ASCII as `\uXXXX`.
fn json_length(bytes: &[u8]) -> usize {
    let high: u8 = if simdutf8::basic::from_utf8(bytes).is_ok() { 2 } else { 5 };
    // With no branch, and sums that fit a byte, the compiler makes this a vector loop.
    let extra = |byte: &u8| {
        let is_short = b"\"\\\n\t\r".iter().fold(false, |found, short| found | (short == byte));
        let is_control = (*byte < 0x20) | (*byte == 0x7f);
        u8::from(is_short) + 5 * u8::from(is_control & !is_short) + high * (byte >> 7)
    };
    bytes.len()
        + bytes.chunks(48).map(|chunk| usize::from(chunk.iter().map(extra).fold(0, u8::wrapping_add))).sum::<usize>()
}
