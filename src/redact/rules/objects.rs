//! The parts of a printed object that hold secrets: a container's environment, a Secret's data, a stored value.

use super::bodies;
use super::credentials::is_placeholder;
use super::pair::{PREVIEW, Pair, Shape};
use crate::redact::bytes::{
    Quote, contains, ends_with_any, find, is_one_of, run_back, starts_pair, starts_with_any, tail, word_length,
};
use crate::redact::end::End;
use crate::redact::names::{self, last_name};
use crate::redact::scope::Scope;
use crate::text::run;

/// An environment as `NAME=value` strings or as a map. A list of objects is left to the rule for their `value`.
pub fn environment(pair: &Pair, scope: &mut Scope) {
    let content = scope.after(pair.content(), PREVIEW).trim_ascii_start();
    let has_variables = match pair.shape {
        Shape::Bracketed(opening) if scope.text[opening] == b'{' && opening == pair.value => true,
        Shape::Bracketed(_) => {
            let has_no_field_names = content.strip_prefix(b"{").is_some_and(|fields| starts_pair(fields, b" "));
            has_no_field_names
                || scope.rest(pair.value).starts_with(b"map[")
                || starts_pair(&content[Quote::starting(content).map_or(0, Quote::width)..], b"=")
        }
        // k3s keeps a node's environment in an annotation, as JSON.
        Shape::Quoted(_) => pair.name == b"node-env" && pair.preview(scope).len() > "{}".len(),
        _ => false,
    };
    if has_variables {
        pair.remove(scope);
    }
}

/// The data of a Secret or a ConfigMap, the secrets of a CSI request, and an object that has not been decoded.
pub fn data(pair: &Pair, scope: &mut Scope) {
    let value = scope.after(pair.value, PREVIEW);
    let is_map = starts_with_any(value, &["{", "map["]);
    let has_data = if is_one_of(pair.name, &["data", "stringData", "binaryData"]) {
        is_map || pair.shape == Shape::Block || starts_with_any(value, &["[]byte{", "[]uint8{"])
    } else if pair.name == b"Raw" {
        // Managed fields have the names of an object's fields, and no values.
        !ends_with_any(scope.before(pair.name_start, 16), &["FieldsV1{"]) && matches!(pair.shape, Shape::Bracketed(_))
    } else {
        is_one_of(pair.name, &["secrets"]) && is_map && !pair.is_spaced
    };
    if has_data && pair.shape != Shape::Bare {
        pair.remove(scope);
    }
}

/// A field that is called `value`, or an error's `Invalid value`.
pub fn value(pair: &Pair, scope: &mut Scope) {
    let before = scope.before(pair.name_start, 512);
    if let Some(kind) = ["Invalid ", "Unsupported ", "Duplicate "].iter().find(|kind| before.ends_with(kind.as_bytes()))
    {
        return bodies::refused_value(pair, pair.name_start - kind.len(), scope);
    }
    let is_scalar = matches!(pair.shape, Shape::Bare | Shape::Quoted(_) | Shape::SingleQuoted);
    let is_json_number = pair.quote.is_some() && pair.shape == Shape::Bare;
    let is_unset =
        is_json_number || is_scalar && is_placeholder(pair.preview(scope)) && pair.preview(scope).len() <= 16;
    let is_in_struct = pair.name == b"Value" && before.ends_with(b",");
    let is_go_field = pair.separator == b':' && (!pair.is_spaced || is_in_struct) && pair.quote.is_none();
    let is_bare_go = is_go_field && (!matches!(pair.shape, Shape::Quoted(_)) || is_in_struct);
    if is_unset && !is_bare_go || !is_secret_value(pair, before, scope) {
        return;
    }
    if is_bare_go && pair.name == b"Value" {
        remove_go_value(pair, before, scope);
    } else if is_bare_go && pair.shape == Shape::Bare && contains(before, "map[") {
        // In a Go map, which is sorted, the value comes last.
        scope.remove_until(pair.value, End::Phrase(&["] ", "]]", "]\"", "]\\", "]:", "],"]));
    } else {
        pair.remove(scope);
    }
}

fn is_secret_value(pair: &Pair, before: &[u8], scope: &mut Scope) -> bool {
    let previous = previous_field(before, pair.quote);
    let is_named_secret = previous.is_some_and(|(name, value)| {
        is_one_of(name, &["name", "key", "variable-name", "variable_name"]) && names::is_secret(value)
    });
    let is_sentence =
        pair.is_spaced && pair.quote.is_none() && pair.indent(scope).is_none() && !ends_with_any(before, &[", ", ","]);
    if !is_one_of(pair.name, &["value"]) || pair.separator != b':' || is_sentence {
        return is_named_secret;
    }
    let is_protobuf =
        pair.name == b"value" && pair.quote.is_none() && !pair.is_spaced && matches!(pair.shape, Shape::Quoted(_));
    match previous {
        _ if is_protobuf => true,
        Some((name, value)) if is_one_of(name, &["key"]) => {
            // `L3Jl` is the base64 of `/re`, as in `/registry`.
            is_named_secret || starts_with_any(value, &["/", "L3Jl"]) || contains(tail(before, PREVIEW), "KeyValue{")
        }
        // An operation of a JSON patch.
        Some((name, _)) if is_one_of(name, &["path", "op"]) => {
            bodies::is_in_harmless_event(pair.value, scope) != Some(true)
        }
        Some((name, _)) => is_one_of(name, &["name"]),
        None => is_value_without_name(pair, before, scope),
    }
}

/// Whether a value is a variable's although no name comes before it.
fn is_value_without_name(pair: &Pair, before: &[u8], scope: &Scope) -> bool {
    let lead = &before[..before.len() - pair.quote.map_or(0, Quote::width).min(before.len())];
    let starts_line = !lead.is_empty() && lead.iter().all(|byte| b" \t-+".contains(byte));
    let after = scope.after(pair.value, 1024);
    let object = &after[..find(after, "}").unwrap_or(after.len())];
    let is_end_unseen = object.len() == after.len() && (scope.is_cut || after.len() < scope.rest(pair.value).len());
    let is_before_name =
        lead.ends_with(b"{") && (contains(object, "\"name") || contains(object, "\"path") || is_end_unseen);
    // Server-side apply quotes a value of the wrong type after the path of its field.
    let is_mistyped = lead.ends_with(b"valueUnstructured{")
        && [".data.", ".stringData.", "].value:"].iter().any(|path| contains(tail(lead, PREVIEW), path));
    starts_line || is_before_name || is_mistyped || lead.ends_with(b"map[") || contains(object, "ValueFrom:")
}

/// The name and the start of the value of the field before, in the same object.
fn previous_field(before: &[u8], quote: Option<Quote>) -> Option<(&[u8], &[u8])> {
    const KNOWN: &[&str] = &["name", "variable-name", "path", "op", "key", "operator", "type", "effect"];
    /// The value of that field may have colons, as the name of a role does.
    const MAX_COLONS: usize = 6;
    let fields = tail(before, run_back(before, |byte| byte != b'{' && byte != b'}'));
    (0..fields.len()).rev().filter(|at| matches!(fields[*at], b':' | b'=')).take(MAX_COLONS).find_map(|separator| {
        let is_quoted = fields[..separator].ends_with(b"\"") && quote == Some(Quote::ending_at(fields, separator - 1));
        let name = last_name(&fields[..separator - run_back(&fields[..separator], |byte| b"\"\\".contains(&byte))]);
        let name = &name[run(name, |byte| byte == b'-')..];
        let rest = &fields[separator + 1..];
        let rest = &rest[run(rest, |byte| b" \"\\".contains(&byte))..];
        (is_quoted || is_one_of(name, KNOWN)).then(|| {
            let value = &rest[..word_length(rest)];
            (name, value.strip_suffix(b",").unwrap_or(value))
        })
    })
}

/// Go prints a string in a struct bare, so only the next field's name or the struct's end shows where it ends.
fn remove_go_value(pair: &Pair, before: &[u8], scope: &mut Scope) {
    let name_field = tail(before, run_back(before, |byte| byte != b'{'));
    let is_variable = before[..before.len() - name_field.len()].ends_with(b"EnvVar{");
    let after = scope.after(pair.value, 4096);
    let own = &after[..find(after, "{Name:").unwrap_or(after.len())];
    let is_all_seen = !scope.is_cut && (own.len() < after.len() || after.len() == scope.rest(pair.value).len());
    // A brace that the value has not opened ends the struct, if no other field comes first.
    let closing = own.iter().position(|byte| b"{}".contains(byte)).filter(|at| own[*at] == b'}' && is_all_seen);
    let ends: &[&str] = match before.last() {
        // This is server-side apply's wrapper around a value of any type, and ends its error.
        Some(b'{') => &["}\"", "}\\"],
        _ if contains(own, ",ValueFrom:") => &[",ValueFrom:"],
        _ if contains(own, " ValueFrom:") => &[" ValueFrom:"],
        Some(b',') if closing.is_some_and(|at| own[..at].ends_with(b",")) => &[",}"],
        _ if closing.is_some() => &["}"],
        Some(b',') if is_variable => &[",ValueFrom:"],
        Some(b',') => &[",}"],
        _ if contains(before, " ValueFrom:") || contains(before, "Env:[{") => &[" ValueFrom:"],
        _ => &["}"],
    };
    let start = pair.value - run_back(&scope.text[..pair.value], |byte| byte == b' ');
    scope.remove_until(start, End::Phrase(ends));
}
