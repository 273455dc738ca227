//! The caps that keep a record acceptable to log stores, and the cleaning of `kv` keys.

use super::facts::Facts;
use crate::scan;
use crate::text::shorten;
use bumpalo::Bump;
use bumpalo::collections::String;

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
/// No fields made from this little text can reach a limit, even if every byte needs an escape.
pub const SMALL: usize = 2 << 10;

/// Adds a pair under a key that every store accepts.
pub fn add_pair<'a>(facts: &mut Facts<'a>, key: &'a str, value: &'a str, arena: &'a Bump) {
    facts.truncated |= key.len() > MAX_KEY && !value.is_empty();
    add_clean_pair(facts, clean_key(shorten(key, MAX_KEY), arena), value, arena);
}

/// The same for a key that is known to be acceptable.
#[inline]
pub fn add_clean_pair<'a>(facts: &mut Facts<'a>, base: &'a str, value: &'a str, arena: &'a Bump) {
    if value.is_empty() {
        return;
    }
    if facts.kv.len() == MAX_PAIRS {
        facts.truncated = true;
        return;
    }
    let (mut key, mut copy) = (base, 1);
    while let Some((_, earlier)) = facts.kv.iter().find(|(taken, _)| *taken == key) {
        if *earlier == value {
            return;
        }
        copy += 1;
        key = bumpalo::format!(in arena, "{}_{}", shorten(base, MAX_KEY - 3), copy).into_bump_str();
    }
    facts.kv.push((key, value));
}

fn clean_key<'a>(key: &'a str, arena: &'a Bump) -> &'a str {
    let is_odd = |block: scan::Block| !(block.alphanumeric() | block.equals(b'_'));
    if key.as_bytes().first().is_some_and(u8::is_ascii_alphanumeric) && scan::first(key.as_bytes(), 0, is_odd).is_none()
    {
        return key;
    }
    if !key.bytes().any(|byte| byte.is_ascii_alphanumeric()) {
        return "key";
    }
    String::from_iter_in(key.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }), arena).into_bump_str()
}

/// Cuts fields until the record fits. `parsed` is the length of the text they came from; `rest` is all else in it.
#[inline]
pub fn fit(facts: &mut Facts, parsed: usize, rest: [&[u8]; 2]) {
    if parsed + facts.prefix.len() > SMALL || rest[1].len() > SMALL {
        cut_fields(
            facts,
            MAX_RECORD.saturating_sub(RESERVE + rest.iter().map(|bytes| json_length(bytes)).sum::<usize>()),
        );
    }
}

#[cold]
fn cut_fields(facts: &mut Facts, bytes: usize) {
    let mut budget = Budget { bytes, was_cut: false };
    let request = &mut facts.request;
    // The fields that people filter on are short and come first.
    for value in [
        &mut facts.basics.file,
        &mut facts.basics.source,
        &mut request.resource,
        &mut request.subresource,
        &mut request.api_group,
        &mut request.api_version,
        &mut request.namespace,
        &mut request.name,
        &mut facts.audit_id,
        &mut facts.client,
        &mut facts.webhook,
        &mut facts.basics.message,
        &mut facts.error,
        &mut facts.url,
        &mut facts.user_agent,
        &mut facts.prefix,
    ] {
        budget.spend(value);
    }
    if let Some(trace) = &mut facts.trace {
        budget.spend(&mut trace.name);
        trace.slowest_step.iter_mut().for_each(|(name, _)| budget.spend(name));
        let kept =
            budget.spend_on_each(trace.steps, MAX_STEPS, |step| [&mut step.name, &mut step.error, &mut step.fields]);
        trace.steps = &mut std::mem::take(&mut trace.steps)[..kept];
    }
    let kept = budget.spend_on_each(&mut facts.kv, MAX_PAIRS, |(_, value)| [value]);
    facts.kv.truncate(kept);
    facts.truncated |= budget.was_cut;
}

struct Budget {
    bytes: usize,
    was_cut: bool,
}

impl Budget {
    fn spend(&mut self, value: &mut &str) {
        let mut kept = shorten(value, MAX_VALUE);
        while json_length(kept.as_bytes()) > self.bytes {
            kept = shorten(kept, kept.len() / 2);
        }
        self.bytes -= json_length(kept.as_bytes());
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
    let high = if simdutf8::basic::from_utf8(bytes).is_ok() { 3 } else { 6 };
    let cost = |byte: &u8| match byte {
        b'"' | b'\\' | b'\n' | b'\t' | b'\r' => 2,
        ..0x20 | 0x7f => 6,
        0x80.. => high,
        _ => 1,
    };
    bytes.iter().map(cost).sum()
}
