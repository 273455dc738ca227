//! Whole objects: the bodies of requests and responses, and the errors that quote them.

use super::credentials::is_placeholder;
use super::kinds::{is_harmless_object, is_harmless_reference};
use super::pair::{PREVIEW, Pair, Shape};
use crate::redact::bytes::{
    Quote, contains, ends_with_any, escape, find, head, is_one_of, member, run_back, starts_with_any, tail,
};
use crate::redact::end::End;
use crate::redact::names;
use crate::redact::scope::Scope;
use crate::text::run;

/// Whether the audit event around `at` is about a harmless resource. `None` if there is no such event.
pub fn is_in_harmless_event(at: usize, scope: &mut Scope) -> Option<bool> {
    let reference = scope.line.object_ref(scope.whole, at)?;
    let judged = scope.line.judged_ref.filter(|(place, _)| *place == reference);
    let is_harmless = judged.map_or_else(|| is_harmless_reference(scope.whole, reference), |(_, verdict)| verdict);
    scope.line.judged_ref = Some((reference, is_harmless));
    Some(is_harmless)
}

/// An audit event's request or response, or the copy of an object that `kubectl apply` keeps in an annotation.
pub fn object(pair: &Pair, scope: &mut Scope) {
    let content = scope.rest(pair.content());
    let is_object = match pair.shape {
        Shape::Bracketed(_) => true,
        Shape::Quoted(_) => starts_with_any(content, &["{", "["]),
        _ => false,
    };
    // A patch names no kind, and a subresource's body has another kind than its resource.
    let is_harmless = is_harmless_object(scope.rest(pair.value)).or_else(|| is_in_harmless_event(pair.value, scope));
    let is_managed_field = pair.shape == Shape::Bracketed(pair.value) && content.starts_with(b"}");
    if is_object && is_harmless != Some(true) && !is_managed_field {
        pair.remove(scope);
    }
}

/// client-go's dump of a body, from `-v=8` on. One in protobuf takes the lines after it, in hexadecimal.
pub fn dump(pair: &Pair, scope: &mut Scope) {
    let before = tail(&scope.whole[scope.line.message.min(pair.name_start)..pair.name_start], PREVIEW);
    let is_printf = pair.name == b"Body" && pair.quote.is_none() && ends_with_any(before, &["Request ", "Response "]);
    let has_message = |text: &[u8]| contains(text, "Request Body") || contains(text, "Response Body");
    // A host that has parsed the entry may have sorted its keys.
    let after = || match pair.shape {
        Shape::Quoted(quote) => End::Quote(quote).find(scope.text, pair.content()).map(|end| scope.after(end, PREVIEW)),
        _ => None,
    };
    let is_structured = pair.name == b"body" && (has_message(before) || after().is_some_and(has_message));
    let rest = scope.rest(pair.value);
    let is_json = starts_with_any(scope.rest(pair.content()), &["{", "\"", "\\"]);
    let is_structured = is_structured && pair.name == b"body";
    if !is_printf && !is_structured || is_json && is_harmless_object(rest) == Some(true) {
        return;
    }
    match pair.shape {
        Shape::Quoted(_) if !is_printf => pair.remove(scope),
        _ if rest == b"<" => scope.remove_until(scope.text.len(), End::Entry),
        _ if rest.starts_with(b"<\\") => scope.remove_until(pair.value + 1, End::Entry),
        _ if is_printf && !(scope.is_cut && rest.is_empty()) => scope.remove_until(pair.value, End::Entry),
        _ => {}
    }
}

/// The value in `field: Invalid value: …: reason`. The words `Invalid value` start at `error`.
pub fn refused_value(pair: &Pair, error: usize, scope: &mut Scope) {
    /// A rule of a custom resource names the type in place of the value.
    const TYPES: &[&str] = &["object", "array", "string", "integer", "number", "boolean"];
    let value = pair.preview(scope);
    let is_scalar = matches!(pair.shape, Shape::Quoted(_) | Shape::Bare);
    if is_scalar && (is_placeholder(value) || is_one_of(value, TYPES)) {
        return;
    }
    let field = refused_field(pair, error, scope);
    let is_object = field == b"patch" || is_scalar && starts_with_any(value, &["{", "[{", "map["]);
    let is_key = is_scalar && field.strip_suffix(b"]").is_some_and(|field| field.ends_with(value));
    let is_secret = is_secret_field(field) && !is_key || field.is_empty() && scope.is_cut;
    if is_secret || is_object && is_in_harmless_event(error, scope) != Some(true) {
        match pair.shape {
            Shape::Bare => scope.remove_until(pair.value, End::Phrase(&[": "])),
            _ => pair.remove(scope),
        }
    }
}

/// The path of the field comes before the error. A status repeats the error, with the path as a member beside it.
fn refused_field<'a>(pair: &Pair, error: usize, scope: &Scope<'a>) -> &'a [u8] {
    let before = tail(&scope.whole[scope.line.message.min(error)..error], PREVIEW);
    if let Some(before) = before.strip_suffix(b": ") {
        let path = tail(before, run_back(before, |byte| !b" \"".contains(&byte)));
        return path.strip_prefix(b"[").unwrap_or(path);
    }
    let members = tail(before, run_back(before, |byte| byte != b'{'));
    let value_end = match pair.shape {
        Shape::Quoted(quote) => End::Quote(quote).find(scope.text, pair.content()),
        _ => None,
    };
    let after = head(&scope.whole[value_end.unwrap_or(pair.value)..], 4096);
    let field = member(members, "field").or_else(|| member(after, "field"));
    // Go's `%#v` of the same status.
    let go_field = || find(after, " Field:").map(|at| &after[at + " Field:".len()..]);
    let go_field = || go_field().map(|rest| &rest[run(rest, |byte| b"\"\\".contains(&byte))..]);
    field.or_else(|| go_field().map(|rest| &rest[..run(rest, |byte| !b"\"\\}".contains(&byte))])).unwrap_or_default()
}

fn is_secret_field(path: &[u8]) -> bool {
    let is_data = starts_with_any(path, &["data[", "data.", "stringData", "binaryData"]) || path == b"data";
    let is_variable = contains(path, ".env[") && path.ends_with(b".value");
    is_data || is_variable || contains(path, ".command") || contains(path, ".args") || names::is_secret(path)
}

/// What an error quotes after the phrase at `start..end`.
pub fn quotation(start: usize, end: usize, scope: &mut Scope) {
    match scope.text[start] {
        // The JSON decoder of Kubernetes before 1.23 quotes the text around a mistake.
        b'.' if ends_with_any(scope.before(start, 16), &["byte of ", "context "]) => {
            scope.remove_until(end, End::Phrase(&["|..."]));
        }
        // `Object 'Kind' is missing in '…'` has the whole object, and ends its error.
        b'\'' if scope.text.ends_with(b"'") && !scope.is_cut => scope.remove(end..scope.text.len() - 1),
        b'\'' => scope.remove_until(end, End::Phrase(&["'\"", "'\\\"", "': ", "', "])),
        b'e' => remove_difference(end, scope),
        _ => {}
    }
}

/// A refused change of a pod is followed by a list of fields, a newline, and the difference between the two pods.
fn remove_difference(from: usize, scope: &mut Scope) {
    let rest = scope.after(from, 1024);
    match (0..rest.len()).find(|at| matches!(rest[*at], b'\\' | b'"')) {
        Some(at) => {
            let Some(length) = escape(&rest[at..], "n") else { return };
            // The newline is escaped once more than the quotes around it.
            let quote = Quote { depth: (length - 1).ilog2() };
            scope.remove_until(from + at + length, End::Quote(quote));
        }
        None if rest.len() < 1024 && !scope.is_cut => scope.remove_until(scope.text.len(), End::Entry),
        None => {}
    }
}

/// An object in protobuf or in JSON that Go has printed as decimal bytes, as kine does for a slow statement.
pub fn decimal_bytes(opening: usize, scope: &mut Scope) {
    // This is `{"f:`, the start of managed fields.
    if !scope.rest(opening).starts_with(b"[123 34 102 58 ") {
        scope.remove_until(opening + 1, End::Phrase(&["]"]));
    }
}
