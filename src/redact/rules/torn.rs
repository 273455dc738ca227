//! Lines that have lost their start. The name of a secret may be gone, so what follows it has to give it away.

use super::pair::Pair;
use crate::redact::bytes::{Quote, contains, find};
use crate::redact::line::starts_anew;
use crate::redact::scope::Scope;
use memchr::memmem;

/// The line before `end`, unless it is known to be whole. Only the first such hit in a line can tell anything.
fn lost_start<'a>(end: usize, scope: &mut Scope<'a>) -> Option<&'a [u8]> {
    let was_checked = scope.line.checked_start.replace(scope.start) == Some(scope.start);
    let before = scope.text.get(scope.start..end)?;
    // In valid JSON, only a string can hold a line.
    let is_whole = if scope.line.is_json {
        scope.start == scope.line.content || before.starts_with(b"{") || starts_anew(before)
    } else {
        scope.is_continued || starts_anew(&scope.whole[scope.line.content..]) || starts_anew(before)
    };
    (!was_checked && !is_whole && !before.trim_ascii_end().is_empty()).then_some(before)
}

/// An audit event has its URL, its status, its bodies and its times, in that order.
pub fn audit_event(pair: &Pair, scope: &mut Scope) {
    if pair.name != b"requestReceivedTimestamp" {
        return;
    }
    let end = pair.name_start.saturating_sub(pair.quote.map_or(0, Quote::width));
    let Some(before) = lost_start(end, scope) else { return };
    if contains(before, "requestURI") || contains(before, "auditID") || !before.ends_with(b",") {
        return;
    }
    let quote = pair.quote.unwrap_or(Quote { depth: 0 });
    let url_end = memmem::find(before, &[&quote.around(b",")[..], b"verb"].concat());
    match (url_end, find(before, "\"responseStatus")) {
        (Some(url_end), Some(status)) if url_end < status => scope.remove(scope.start..scope.start + url_end),
        (_, Some(_)) => {}
        (_, None) => scope.remove(scope.start..end - 1),
    }
}

/// In a printed container, `ValueFrom` follows a variable's value.
pub fn variable(pair: &Pair, scope: &mut Scope) {
    let end = pair.name_start.saturating_sub(1);
    let follows_field = matches!(scope.before(pair.name_start, 1), b"," | b" ");
    let is_go_field = pair.name == b"ValueFrom" && pair.quote.is_none() && !pair.is_spaced && follows_field;
    if is_go_field && lost_start(end, scope).is_some_and(|before| !contains(before, "Value:")) {
        scope.remove(scope.start..end);
    }
}

/// In a write that kine prints, `" > >` follows the value.
pub fn transaction(quote: usize, scope: &mut Scope) {
    let end = quote + 1 - Quote::ending_at(scope.text, quote).width();
    if lost_start(end, scope).is_some_and(|before| !contains(before, "key:") && !contains(before, "value:")) {
        scope.remove(scope.start..end);
    }
}
