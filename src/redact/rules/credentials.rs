//! Values whose name says that they are a password, a token or a key.

use super::pair::{PREVIEW, Pair, Shape, bare_length};
use super::queries;
use crate::redact::bytes::{
    Quote, contains, ends_with_any, is_one_of, looks_generated, looks_like_object_name, starts_pair, starts_with_any,
    word_length,
};
use crate::redact::end::End;
use crate::redact::names::{self, Role};
use crate::redact::scope::Scope;
use crate::text::run;

pub fn named(role: Role, pair: &Pair, scope: &mut Scope) {
    let value = pair.preview(scope);
    let is_secret = match pair.shape {
        Shape::Missing => false,
        Shape::Block => role != Role::SecretOrName && starts_with_any(scope.rest(pair.value), &["|", ">"]),
        Shape::Bracketed(opening) => role != Role::SecretOrName && is_list_of_scalars(pair, opening, scope),
        _ if is_placeholder(value) => false,
        _ if role == Role::SecretOrName => {
            !looks_like_object_name(value) && looks_generated(value) && !is_in_sentence(pair, scope)
                || queries::is_parameter(pair, scope)
        }
        _ if is_in_sentence(pair, scope) => is_secret_in_sentence(role, pair, scope),
        _ => !is_host_and_port(pair, value, scope),
    };
    let is_go_field = pair.separator == b':' && !pair.is_spaced && pair.quote.is_none() && pair.shape == Shape::Bare;
    if is_secret && is_go_field && pair.name == b"Password" {
        remove_go_password(pair.value, scope);
    } else if is_secret || role == Role::SecretOrName && pair.shape == Shape::Bare && is_random(value) {
        pair.remove(scope);
    }
}

/// In a printed struct a password is bare, and may have spaces.
fn remove_go_password(start: usize, scope: &mut Scope) {
    let end = start + bare_length(scope.rest(start), true);
    if scope.is_cut && end == scope.text.len() {
        scope.remove_until(start, End::Phrase(&["}"]));
    } else {
        scope.remove_word(start..end);
    }
}

/// Whether a word is too random to be part of an error's text, or a name.
fn is_random(word: &[u8]) -> bool {
    let is_plain = word.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-.~".contains(byte));
    word.len() >= 12 && is_plain && looks_generated(word) && !looks_like_object_name(word) && !is_placeholder(word)
}

/// A header's values or a key's bytes are secret. An object's fields have names of their own.
fn is_list_of_scalars(pair: &Pair, opening: usize, scope: &Scope) -> bool {
    let is_list = scope.text[opening] == b'[' || scope.rest(pair.value).starts_with(b"[]");
    let first = scope.after(opening + 1, PREVIEW).trim_ascii_start();
    let is_masked = is_placeholder(&first[..run(first, |byte| byte != b']')]);
    is_list && !is_in_sentence(pair, scope) && !is_masked && !first.starts_with(b"{") && !starts_pair(first, b"{")
}

/// Whether the colon may be that of an error's chain of causes, as in `failed to get token: connection refused`.
fn is_in_sentence(pair: &Pair, scope: &Scope) -> bool {
    let is_json = pair.quote.is_some() && pair.shape != Shape::Bare;
    let is_number = pair.quote.is_some() && pair.preview(scope).iter().all(u8::is_ascii_digit);
    let is_python = scope.before(pair.name_start, 1) == b"'" && pair.shape == Shape::SingleQuoted;
    let is_yaml = pair.indent(scope).is_some() && pair.quote.is_none();
    pair.separator == b':' && pair.is_spaced && !(is_json || is_number || is_python || is_yaml)
}

fn is_secret_in_sentence(role: Role, pair: &Pair, scope: &Scope) -> bool {
    let value = pair.preview(scope);
    let is_name =
        role != Role::Password && looks_like_object_name(value) && value.iter().any(|byte| b"-/.".contains(byte));
    let is_before_colon = value.ends_with(b":") || scope.after(pair.value + value.len(), 1) == b":";
    let is_cause =
        is_before_colon && !is_random(value) || contains(value, "://") || contains(value, "(") || contains(value, "{");
    !is_name && (pair.shape != Shape::Bare || looks_generated(value) && !is_cause)
}

/// Whether the name is the end of a path, a user's name or a host's, and the colon only goes on with that.
fn is_host_and_port(pair: &Pair, value: &[u8], scope: &Scope) -> bool {
    let is_port = (1..=5).contains(&run(value, |byte| byte.is_ascii_digit())) && pair.name.contains(&b'-');
    let is_inside = ends_with_any(scope.before(pair.name_start, 1), &["/", ":"]) && looks_like_object_name(value);
    let is_address = value.contains(&b'@') && scope.before(pair.name_start, 2) == b"//";
    let is_plain_colon = pair.separator == b':' && pair.quote.is_none() && pair.shape == Shape::Bare && !pair.is_spaced;
    is_plain_colon && (is_inside || is_address || is_port && looks_like_object_name(value))
}

/// Whether a value only says that there is none, that it has been hidden, or where it is.
pub fn is_placeholder(value: &[u8]) -> bool {
    const NOTHING: &[&str] = &[
        "true",
        "false",
        "true|false",
        "nil",
        "null",
        "none",
        "<nil>",
        "<none>",
        "<masked>",
        "<hidden>",
        "<empty>",
        "<redacted>",
        "redacted",
        "[redacted]",
        "[redacted",
        "--- redacted ---",
        "---",
        "<secret contents redacted>",
        "(missing)",
        "(missing",
        "xxxxx",
    ];
    let is_path_byte = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"/.-_".contains(byte);
    let is_path = value.starts_with(b"/") && value[1..].contains(&b'/') && value.iter().all(is_path_byte);
    let is_variable = starts_with_any(value, &["$(", "${"]) && !value.iter().any(u8::is_ascii_lowercase);
    let is_go_value = value.ends_with(b"(nil") || starts_with_any(value, &["(*", "0xc0"]);
    let is_go_struct = value.starts_with(b"&") && starts_pair(&value[1..], b"{");
    value.iter().all(|byte| *byte == b'*')
        || is_one_of(value, NOTHING)
        || is_path
        || is_variable
        || is_go_value
        || is_go_struct
}

/// A name that ends at `end`, or at the space before it, and has no `:` or `=`: a flag, a sentence or an encoded query.
pub fn without_separator(end: usize, scope: &mut Scope) {
    let end = end - usize::from(scope.before(end, 1) == b" ");
    let Some(role) = names::role(scope.before(end, PREVIEW)) else { return };
    let rest = scope.rest(end);
    let is_flag = names::last_name(scope.before(end, PREVIEW)).starts_with(b"-");
    if starts_with_any(rest, &["%3D", "%3d"]) && role != Role::SecretOrName {
        queries::remove_encoded_value(end + 3, scope);
    } else if let Some(space) = space_before_setting(rest).filter(|_| role == Role::Password) {
        Pair::new(scope, end + space, end + space).remove(scope);
    } else if rest.starts_with(b" ") {
        let pair = Pair::new(scope, end, end);
        if is_secret_after_space(role, is_flag, &pair, scope) {
            pair.remove(scope);
        }
    } else if is_flag {
        remove_next_item(end, scope);
    }
}

/// iSCSI's settings are `-n NAME -v VALUE` in a command, and `"NAME" with value "VALUE"` in its error.
fn space_before_setting(rest: &[u8]) -> Option<usize> {
    let quote = Quote::starting(rest).map_or(0, Quote::width);
    let words = [" -v ", " with value "].into_iter().find(|words| rest[quote..].starts_with(words.as_bytes()))?;
    Some(quote + words.len() - 1)
}

fn is_secret_after_space(role: Role, is_flag: bool, pair: &Pair, scope: &Scope) -> bool {
    /// What follows a flag in a program's help, or in a sentence about the flag.
    const WORDS: &[&str] = &[
        "string",
        "strings",
        "stringarray",
        "value",
        "duration",
        "int",
        "flag",
        "option",
        "is",
        "was",
        "has",
        "must",
        "and",
        "or",
        "to",
        "for",
        "with",
        "in",
        "not",
        "cannot",
        "can",
        "should",
        "will",
        "requires",
        "if",
        "when",
    ];
    let value = pair.preview(scope);
    if is_placeholder(value)
        || pair.is_spaced
        || value.starts_with(b"-")
        || starts_pair(value, b"=") && !is_random(value)
    {
        return false;
    }
    match role {
        Role::SecretOrName => is_random(value),
        _ if is_flag => !is_one_of(value, WORDS),
        Role::Password => pair.shape != Shape::Bare || looks_generated(value) && !value.ends_with(b":"),
        _ => is_random(value.strip_suffix(b":").or(value.strip_suffix(b",")).unwrap_or(value)),
    }
}

/// The item after a flag in a list of strings: `"--token","…"`. It lies outside the flag's JSON string.
fn remove_next_item(flag_end: usize, scope: &mut Scope) {
    let Some(quote) = Quote::starting(&scope.whole[flag_end..]) else { return };
    let after = &scope.whole[flag_end + quote.width()..];
    let item = flag_end + quote.width() + run(after, |byte| byte == b',' || byte == b' ');
    let start = item + quote.width();
    if item > flag_end + quote.width() && Quote::starting(&scope.whole[item..]) == Some(quote) {
        scope.text = if quote.depth == 0 { scope.whole } else { scope.text };
        if !scope.rest(start).starts_with(b"-") {
            scope.remove_until(start, End::Quote(quote));
        }
    }
}

/// An `Authorization` header keeps its scheme.
pub fn authorization(pair: &Pair, scope: &mut Scope) {
    const SCHEMES: &[&str] = &["bearer", "basic", "token", "negotiate", "ntlm", "digest", "apikey", "aws4-hmac-sha256"];
    let mut start = pair.content();
    if matches!(pair.shape, Shape::Bracketed(_)) {
        start += Quote::starting(scope.rest(start)).map_or(0, Quote::width);
    }
    let rest = scope.after(start, PREVIEW);
    let first = &rest[..bare_length(rest, false)];
    let has_scheme = is_one_of(first, SCHEMES) && rest[first.len()..].starts_with(b" ");
    if has_scheme {
        start += first.len() + 1;
    }
    let rest = scope.after(start, PREVIEW);
    let value = &rest[..bare_length(rest, false)];
    let is_sentence = is_one_of(value, &["token", "auth", "authentication", "header"]);
    let is_secret = if has_scheme { !is_sentence } else { is_random(value) };
    if is_secret && pair.shape != Shape::Missing && !is_placeholder(value) {
        scope.remove_word(start..start + bare_length(scope.rest(start), false));
    }
}

/// A header's cookies are pairs, with `; ` between them.
pub fn cookie(pair: &Pair, scope: &mut Scope) {
    let content = scope.after(pair.content(), PREVIEW);
    let content = &content[Quote::starting(content).map_or(0, Quote::width)..];
    if !starts_pair(content, b"=") {
        return;
    }
    if pair.shape != Shape::Bare {
        return pair.remove(scope);
    }
    let mut end = pair.value + word_length(scope.rest(pair.value));
    while scope.before(end, 1) == b";" && scope.after(end, 1) == b" " {
        end += 1 + word_length(scope.rest(end + 1));
    }
    scope.remove_word(pair.value..end);
}
