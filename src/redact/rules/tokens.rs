//! Tokens and keys that are known by their own form.

use super::credentials::is_placeholder;
use super::pair::{PREVIEW, Pair, bare_length};
use crate::redact::bytes::{
    contains, ends_with_any, escape, find, is_base64, looks_generated, run_back, starts_with_any, tail,
};
use crate::redact::edits::{Edits, MARK};
use crate::redact::end::End;
use crate::redact::scope::Scope;
use crate::text::run;
use memchr::memchr_iter;

fn is_url_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

fn is_token_byte(byte: u8) -> bool {
    is_base64(byte) || matches!(byte, b'.' | b'~' | b'=')
}

/// Removes the bytes from `start` on that pass `test`, but for a full stop at their end.
fn remove_run(start: usize, test: fn(u8) -> bool, scope: &mut Scope) {
    let rest = scope.rest(start);
    let token = &rest[..run(rest, test)];
    scope.remove_word(start..start + token.len() - run_back(token, |byte| byte == b'.'));
}

/// A JWT, from the start of its header or from the dot before its claims. `eyJ` is the base64 of `{"`.
pub fn jwt(at: usize, scope: &mut Scope) {
    let rest = scope.rest(at);
    if rest.starts_with(b"eyJhdXRocyI6") {
        // This is `{"auths":`, the start of a registry's credentials.
        return remove_run(at, is_token_byte, scope);
    }
    let start = if rest.starts_with(b".") {
        let before = scope.before(at, PREVIEW);
        let header = tail(before, run_back(before, is_url_base64));
        find(header, "eyJ").map_or(at + 1, |offset| at - header.len() + offset)
    } else {
        let header_end = at + run(rest, is_url_base64);
        // Without a second part it is other JSON, such as the position in a paged list.
        if !matches!(scope.after(header_end, 2), [b'.', next] if is_url_base64(*next) || *next == b'.') {
            return scope.skip_to(header_end);
        }
        at
    };
    remove_run(start, |byte| is_url_base64(byte) || byte == b'.', scope);
}

/// The base64 of a JWT or of a PEM block, as a Secret or a kubeconfig has it.
pub fn encoded(at: usize, scope: &mut Scope) {
    // `-----BEGIN CERTIFICAT` and `-----BEGIN PUBLIC`.
    const PUBLIC: &[&str] = &["LS0tLS1CRUdJTiBDRVJUSUZJQ0FU", "LS0tLS1CRUdJTiBQVUJMSU"];
    // `PRIVATE KEY`, at each of the three places that it can have in a group of base64.
    const PRIVATE: &[&str] = &["UFJJVkFURSBLRV", "BSSVZBVEUgS0VZ", "QUklWQVRFIEtFW"];
    let rest = scope.rest(at);
    let word = &rest[..run(rest, is_base64)];
    let is_public = starts_with_any(word, PUBLIC) && !PRIVATE.iter().any(|key| contains(word, key));
    if is_public || word.len() < 16 {
        return scope.skip_to(at + word.len());
    }
    remove_run(at, |byte| is_base64(byte) || byte == b'=', scope);
}

/// A PEM block, from the words `PRIVATE KEY` in its first line or its last.
pub fn private_key(start: usize, end: usize, scope: &mut Scope) {
    let before = scope.before(start, 32);
    let Some(dashes) = find(scope.after(end, 12), "-----") else { return };
    let label = tail(before, run_back(before, |byte| byte.is_ascii_uppercase() || byte == b' '));
    if label.starts_with(b"END ") {
        return remove_key_before(
            start - label.len() - run_back(&before[..before.len() - label.len()], |byte| byte == b'-'),
            scope,
        );
    }
    let body = end + dashes + "-----".len();
    let rest = scope.after(body, PREVIEW);
    let is_sentence = rest.strip_prefix(b" ").is_some_and(|rest| {
        let word = &rest[..run(rest, is_base64)];
        word.iter().all(u8::is_ascii_lowercase) && !(scope.is_cut && word.len() == rest.len())
    });
    if label.starts_with(b"BEGIN ") && !is_sentence {
        scope.remove_until(body, End::Pem);
    }
}

/// The end of a key whose first line was lost.
fn remove_key_before(end: usize, scope: &mut Scope) {
    let before = &scope.text[scope.findings.resume.max(scope.start).min(end)..end];
    let key = tail(before, run_back(before, |byte| is_base64(byte) && byte != b'-' || b"=\\".contains(&byte)));
    if looks_generated(key) {
        scope.remove(end - key.len()..end);
    }
    scope.skip_to(end);
}

/// Removes the key from a line inside a PEM block, which may have any prefix. Returns where the block ends, if it does.
pub fn remove_key_line(text: &[u8], start: usize, edits: &mut Edits) -> Option<usize> {
    let block_end = find(&text[start..], "-----END").map(|length| start + length);
    let line = &text[..block_end.unwrap_or(text.len())];
    let is_key_byte = |byte: u8| is_base64(byte) && byte != b'-' || byte == b'=';
    let mut at = start;
    while at < line.len() {
        at += escape(&line[at..], "t").or(escape(&line[at..], "n")).unwrap_or(0);
        let word = &line[at..at + run(&line[at..], is_key_byte)];
        let is_last = matches!(line[at + word.len()..].trim_ascii(), b"" | b"\"");
        let is_alone = is_last && line[start..at].trim_ascii().is_empty();
        let is_random = looks_generated(word) && word.iter().any(u8::is_ascii_uppercase);
        if is_alone || is_random && (is_last || word.len() >= 40) {
            edits.add(text, at..at + word.len(), MARK);
        }
        at += word.len().max(1);
    }
    block_end
}

/// What follows the word `Bearer`, also in the name of the WebSocket protocol that carries a token.
pub fn bearer(end: usize, scope: &mut Scope) {
    const SEPARATORS: &[&str] = &[" ", "%20", "+", ".authorization.k8s.io."];
    let rest = scope.after(end, PREVIEW);
    let Some(separator) = SEPARATORS.iter().find(|separator| rest.starts_with(separator.as_bytes())) else { return };
    let rest = &rest[separator.len()..];
    let word = &rest[..run(rest, is_token_byte)];
    // A challenge has `realm="…"`, and a sentence has a word.
    let is_parameter = word.contains(&b'=') && word.len() < 20 && !looks_generated(word);
    let is_token = looks_generated(word) || word.len() >= 20;
    if is_token && !is_parameter && ends_with_any(scope.before(end, 6), &["Bearer", "bearer"]) {
        remove_run(end + separator.len(), is_token_byte, scope);
    }
}

/// What follows the word `Basic`.
pub fn basic(start: usize, scope: &mut Scope) {
    let rest = scope.after(start, PREVIEW);
    let word = &rest[..run(rest, is_base64)];
    if looks_generated(word) && word.iter().any(u8::is_ascii_uppercase) {
        remove_run(start, is_token_byte, scope);
    }
}

/// The secret half of each bootstrap token, `abcdef.0123456789abcdef`, in a line that speaks of a token or a secret.
pub fn bootstrap(scope: &mut Scope) {
    if std::mem::replace(&mut scope.line.is_searched_for_tokens, true) {
        return;
    }
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    let line = &scope.whole[scope.line.message..];
    for dot in memchr_iter(b'.', line) {
        let Some((secret, after)) = line[dot + 1..].split_at_checked(16) else { break };
        let before = tail(&line[..dot], 8);
        let has_id = run_back(before, is_plain) == 6 + usize::from(starts_with_any(before, &["\\n", "\\t"]));
        let stands_alone = has_id && !after.first().is_some_and(|byte| is_url_base64(*byte));
        // An Event is named after its object and the time in hexadecimal nanoseconds.
        let is_event = secret.starts_with(b"1") && secret.iter().all(u8::is_ascii_hexdigit);
        let is_token = secret.iter().copied().all(is_plain) && secret.iter().any(u8::is_ascii_digit);
        if stands_alone && is_token && !is_event {
            let start = scope.line.message + dot + 1;
            scope.findings.edits.add(scope.whole, start..start + secret.len(), MARK);
        }
    }
}

/// The password in `K10…::server:password`. What comes before it is the hash of a certificate.
pub fn k3s(pair: &Pair, scope: &mut Scope) {
    let is_token = pair.separator == b':' && !pair.is_spaced && pair.quote.is_none();
    if is_token && !pair.preview(scope).starts_with(b":") && !is_placeholder(pair.preview(scope)) {
        scope.remove_word(pair.value..pair.value + bare_length(scope.rest(pair.value), false));
    }
}
