//! The queries of URLs: the command line of an `exec`, and whatever is sent through a proxy.

use super::commands::is_program;
use super::pair::{Pair, Shape};
use crate::redact::bytes::{ampersand, contains, ends_with_any, is_one_of, starts_with_any, starts_with_word_end};
use crate::redact::end::End;
use crate::redact::scope::Scope;
use memchr::{memchr, memrchr};

/// The length of the parameter, or of the value, that starts `text`.
fn parameter_length(text: &[u8]) -> usize {
    let ends = |rest: &[u8]| starts_with_word_end(rest) || ampersand(rest).is_some() || rest.starts_with(b": ");
    (0..text.len()).find(|at| ends(&text[*at..])).unwrap_or(text.len())
}

/// Whether a pair is a parameter of a query.
pub fn is_parameter(pair: &Pair, scope: &Scope) -> bool {
    let is_after = |starts: &[&str]| ends_with_any(scope.before(pair.name_start, 16), starts);
    let is_raw_query = is_after(&["RawQuery:", "RawQuery:\"", "RawQuery:\\\""]);
    pair.separator == b'=' && !pair.is_spaced && (is_after(&["?", "&", "\\u0026", "&amp;"]) || is_raw_query)
}

/// One argument of an `exec`. The first stays if it is only the name of a program.
pub fn command(pair: &Pair, scope: &mut Scope) {
    let rest = scope.rest(pair.value);
    let value = &rest[..parameter_length(rest)];
    let before = scope.before(pair.name_start, 256);
    let is_first = memrchr(b'?', before).is_some_and(|query| !contains(&before[query..], "command="));
    let program = percent_encoding::percent_decode(value).collect::<Vec<u8>>();
    if is_first && is_program(&program) {
        return;
    }
    scope.remove_word(pair.value..pair.value + value.len());
}

/// The same in a URL that has been encoded once more, as a parameter of another.
pub fn encoded_command(name_end: usize, scope: &mut Scope) {
    if starts_with_any(scope.rest(name_end), &["%3D", "%3d"]) {
        remove_encoded_value(name_end + 3, scope);
    }
}

pub fn remove_encoded_value(start: usize, scope: &mut Scope) {
    let rest = scope.rest(start);
    let ends = |rest: &[u8]| rest.starts_with(b"%26") || starts_with_word_end(rest) || ampersand(rest).is_some();
    scope.remove_word(start..start + (0..rest.len()).find(|at| ends(&rest[*at..])).unwrap_or(rest.len()));
}

/// A parameter that signs a URL.
pub fn signature(pair: &Pair, scope: &mut Scope) {
    if is_parameter(pair, scope) && pair.shape == Shape::Bare {
        scope.remove_word(pair.value..pair.value + parameter_length(scope.rest(pair.value)));
    }
}

/// The values in a query that follows `/proxy`. They are another program's, so any of them may be a secret.
pub fn proxied(path: usize, scope: &mut Scope) {
    /// The API server reads these too, and they tell how long a request may take.
    const KEPT: &[&str] = &["timeout", "timeoutSeconds"];
    let rest = scope.rest(path);
    let ends_path =
        |at: &usize| rest[*at] == b'?' || rest[*at..].starts_with(b"/proxy") || starts_with_word_end(&rest[*at..]);
    let Some(length) = (0..rest.len()).find(ends_path) else { return };
    if rest[length] != b'?' || !starts_with_any(rest, &["/", "?"]) {
        return;
    }
    let mut start = path + length + 1;
    if scope.is_cut && End::Word.find(scope.text, start).is_none() {
        return scope.remove_until(start, End::Word);
    }
    loop {
        let rest = scope.rest(start);
        let parameter = &rest[..parameter_length(rest)];
        let (name, value) = parameter.split_at(memchr(b'=', parameter).map_or(0, |at| at + 1));
        // Padding shows that the whole parameter is base64.
        let value = if value.iter().all(|byte| *byte == b'=') && name.len() > 16 { parameter } else { value };
        let end = start + parameter.len();
        if !is_one_of(value, &["true", "false"]) && !is_one_of(name.strip_suffix(b"=").unwrap_or(name), KEPT) {
            scope.remove(end - value.len()..end);
        }
        scope.skip_to(end);
        let Some(length) = ampersand(scope.rest(end)) else { return };
        start = end + length;
    }
}
