//! A trace's fields: `key:value` joined by commas, with no quoting.
//!
//! Clients choose `accept`, `url`, `name` and `user-agent`, and can write `,verb:DELETE` in them. So a request's
//! fields are read by their fixed order, and a run of fields that occurs twice is trusted in neither place.
//!
//! ```text
//! 1.18  url user-agent client
//! 1.21  url user-agent client accept protocol
//! 1.25  url user-agent audit-id client accept protocol
//! 1.26  accept audit-id client protocol resource scope url user-agent verb
//! 1.29  accept audit-id client api-group api-version name subresource namespace protocol resource scope url user-agent verb
//! ```

use crate::scan;
use bumpalo::Bump;
use bumpalo::collections::Vec;

pub type Fields<'a> = Vec<'a, (&'a str, &'a str)>;

/// A place where a field may start.
#[derive(Clone, Copy)]
struct Mark<'a> {
    key: &'a str,
    start: usize,
    /// The value up to the next mark has no comma, as no value of the server's own has.
    is_plain: bool,
}

/// The values of a request trace in the order of 1.26 and later, where nothing else in the text looks like a field.
/// They are what [`of_request`] would give, and an absent one is empty.
pub struct Usual<'a>([&'a str; KEYS.len()]);

const KEYS: [&str; 14] = [
    "accept",
    "audit-id",
    "client",
    "api-group",
    "api-version",
    "name",
    "subresource",
    "namespace",
    "protocol",
    "resource",
    "scope",
    "url",
    "user-agent",
    "verb",
];

/// Repeats a statement. Each copy has a constant key, which takes an instruction or two to compare.
macro_rules! for_each {
    ($name:ident in [$($index:literal),*] $body:block) => { $({ let $name: usize = $index; $body })* };
}

impl<'a> Usual<'a> {
    #[inline(never)]
    pub fn of(text: &'a str) -> Option<Self> {
        let bytes = text.as_bytes();
        let mut values = [""; KEYS.len()];
        let mut commas = scan::all(bytes, |block| block.equals(b','));
        let mut start = 0;
        let mut is_newest = true;
        for_each!(index in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13] {
            let key = KEYS[index];
            is_newest &= key != "api-group" || bytes.get(start) == Some(&b'a');
            if is_newest || !(3..8).contains(&index) {
                bytes.get(start..)?.strip_prefix(key.as_bytes())?.strip_prefix(b":")?;
                let mut end = commas.next().unwrap_or(bytes.len());
                while matches!(key, "accept" | "user-agent") && end < bytes.len() && !could_be_next(&bytes[end + 1..]) {
                    end = commas.next().unwrap_or(bytes.len());
                }
                values[index] = &text[start + key.len() + 1..end];
                start = end + 1;
            }
        });
        (start > bytes.len()).then_some(Self(values))
    }

    /// Gives `take` each key and its value.
    #[inline]
    pub fn for_each(&self, mut take: impl FnMut(&'a str, &'a str)) {
        for_each!(index in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13] { take(KEYS[index], self.0[index]) });
    }
}

/// Whether a key starts `rest`. The two that can follow a value with commas are tried first.
#[inline]
fn could_be_next(rest: &[u8]) -> bool {
    rest.starts_with(b"audit-id:") || rest.starts_with(b"verb:") || key_length(rest).is_some()
}

#[inline]
fn key_length(rest: &[u8]) -> Option<usize> {
    rest.first().filter(|first| first.is_ascii_alphabetic())?;
    scan::first(rest, 0, |block| !(block.word_bytes() | block.equals(b'.'))).filter(|end| rest[*end] == b':')
}

/// The fields of a request trace. `None` if a client's text makes them ambiguous.
pub fn of_request<'a>(text: &'a str, arena: &'a Bump) -> Option<Fields<'a>> {
    let mut marks = marks(text, arena);
    let kept = match marks.first().map(|mark| mark.key) {
        Some("accept") => newer_order(&marks),
        Some("url") => older_order(&marks),
        _ => Order::Unknown,
    };
    match kept {
        Order::Ambiguous => return None,
        Order::Known(ranges) => keep(&mut marks, |at| ranges.iter().any(|range| range.contains(&at))),
        Order::Unknown => {
            // An order that is not known: everything from the user agent to the last field is the user agent's.
            let agent = position(&marks, "user-agent", 0).unwrap_or(marks.len());
            let last = marks.len().saturating_sub(1);
            keep(&mut marks, |at| at <= agent || at == last);
        }
    }
    Some(values(text, &marks, arena))
}

/// The fields of any other trace.
pub fn of_other<'a>(text: &'a str, arena: &'a Bump) -> Fields<'a> {
    let mut marks = marks(text, arena);
    // A storage key ends in an object's name, and an error can say anything.
    let after_key = marks.iter().rposition(|mark| matches!(mark.key, "type" | "resourceVersion" | "resource-version"));
    if let (Some(key), Some(after)) = (position(&marks, "key", 0), after_key) {
        keep(&mut marks, |at| at <= key || at >= after);
    }
    if let Some(error) = marks.iter().position(|mark| matches!(mark.key, "err" | "error")) {
        marks.truncate(error + 1);
    }
    values(text, &marks, arena)
}

enum Order {
    /// The marks that are real.
    Known([std::ops::Range<usize>; 5]),
    Ambiguous,
    Unknown,
}

fn newer_order(marks: &[Mark]) -> Order {
    let head = |at| {
        reads(marks, at, &["audit-id", "client", "protocol"])
            || reads(marks, at, &["audit-id", "client", "api-group", "api-version", "name"])
    };
    let tail = |at| reads(marks, at, &["protocol", "resource", "scope", "url"]);
    let (head, tail) = match (only(marks, head), only(marks, tail)) {
        (Ok(head), Ok(tail)) if head < tail => (head, tail),
        (Err(Order::Unknown), _) | (_, Err(Order::Unknown)) => return Order::Unknown,
        _ => return Order::Ambiguous,
    };
    let Some(agent) = position(marks, "user-agent", tail + 4) else { return Order::Unknown };
    let last = marks.len() - 1;
    let verb = if marks[last].key == "verb" { last..last + 1 } else { 0..0 };
    Order::Known([0..1, head..(head + 5).min(tail), (tail - 2).max(head)..tail + 4, agent..agent + 1, verb])
}

fn older_order(marks: &[Mark]) -> Order {
    let (Some(agent), last) = (position(marks, "user-agent", 0), marks.len() - 1) else { return Order::Unknown };
    let middle = match marks[last].key {
        "client" => 0..0,
        "protocol" => match only(marks, |at| at > agent && reads(marks, at, &["client", "accept"])) {
            Ok(client) if reads(marks, client - 1, &["audit-id", "client"]) => client - 1..client + 2,
            Ok(client) => client..client + 2,
            Err(order) => return order,
        },
        _ => return Order::Unknown,
    };
    Order::Known([0..1, agent..agent + 1, middle, last..last + 1, 0..0])
}

/// Whether these keys follow one another from `at`, with plain values between them.
#[inline]
fn reads<const N: usize>(marks: &[Mark], at: usize, keys: &[&str; N]) -> bool {
    marks.get(at..at + keys.len()).is_some_and(|run| {
        run.iter().zip(keys).all(|(mark, key)| mark.key == *key)
            && run[..keys.len() - 1].iter().all(|mark| mark.is_plain)
    })
}

fn only(marks: &[Mark], test: impl Fn(usize) -> bool) -> Result<usize, Order> {
    let mut found = (0..marks.len()).filter(|&at| test(at));
    let first = found.next().ok_or(Order::Unknown)?;
    found.next().map_or(Ok(first), |_| Err(Order::Ambiguous))
}

#[inline]
fn position(marks: &[Mark], key: &str, from: usize) -> Option<usize> {
    (from..marks.len()).find(|&at| marks[at].key == key)
}

fn keep(marks: &mut Vec<Mark>, test: impl Fn(usize) -> bool) {
    let mut at = 0;
    marks.retain(|_| {
        at += 1;
        test(at - 1)
    });
}

fn marks<'a>(text: &'a str, arena: &'a Bump) -> Vec<'a, Mark<'a>> {
    let mut marks = Vec::<Mark>::with_capacity_in(16, arena);
    let bytes = text.as_bytes();
    let mut commas = scan::all(bytes, |block| block.equals(b','));
    let mut start = 0;
    loop {
        if let Some(length) = key_length(&bytes[start..]) {
            marks.push(Mark { key: &text[start..start + length], start, is_plain: true });
        } else if let Some(previous) = marks.last_mut() {
            previous.is_plain = false;
        }
        let Some(comma) = commas.next() else { return marks };
        start = comma + 1;
    }
}

/// Each mark's key and the text up to the next one. Text before the first mark gets the key `fields`.
fn values<'a>(text: &'a str, marks: &[Mark<'a>], arena: &'a Bump) -> Fields<'a> {
    let mut fields = Vec::with_capacity_in(marks.len() + 1, arena);
    let end_before = |index: usize| marks.get(index).map_or(text.len(), |mark| mark.start.saturating_sub(1));
    if let end @ 1.. = end_before(0) {
        fields.push(("fields", &text[..end]));
    }
    for (index, mark) in marks.iter().enumerate() {
        fields.push((mark.key, &text[mark.start + mark.key.len() + 1..end_before(index + 1)]));
    }
    fields
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn the_usual_order_is_read_as_any_would_be(
            values in prop::array::uniform14(prop_oneof![
                20 => "[a-z:/ µ]{0,30}",
                1 => "a?,( |a/b|x:|verb:|audit-id:1,client:2|)",
            ]),
            is_newest: bool,
        ) {
            let pairs = KEYS.iter().zip(&values).enumerate().filter(|(index, _)| is_newest || !(3..8).contains(index));
            let text = pairs.map(|(_, (key, value))| format!("{key}:{value}")).collect::<std::vec::Vec<_>>().join(",");
            let Some(Usual(usual)) = Usual::of(&text) else {
                prop_assert!(values.iter().any(|value| value.contains(',')));
                return Ok(());
            };
            let arena = Bump::new();
            let any = of_request(&text, &arena).unwrap().into_iter().filter(|(_, value)| !value.is_empty());
            prop_assert!(any.eq(KEYS.into_iter().zip(usual).filter(|(_, value)| !value.is_empty())), "{text}");
        }
    }
}
