//! Passwords in addresses: `postgres://user:password@host`, and MySQL's `user:password@tcp(host)`.

use super::credentials::is_placeholder;
use crate::redact::bytes::{Quote, find, find_all, is_name_byte, looks_generated, run_back, starts_with_any, tail};
use crate::redact::edits::MARK;
use crate::redact::end::End;
use crate::redact::scope::Scope;
use crate::text::run;
use memchr::memchr;

/// What is before an `@`.
pub fn password(at: usize, scope: &mut Scope) {
    let host = scope.after(at + 1, 300);
    if starts_with_any(host, &["sha256:", "sha512:"]) {
        return;
    }
    let from = scope.start.max(scope.findings.resume.min(at));
    let before = &scope.text[from..at];
    let stretch = tail(before, run_back(before, |byte| !b"\"@".contains(&byte)));
    let is_in_password = from == scope.findings.resume && from > scope.start && scope.text[from] == b'@';
    if is_in_password && stretch.len() + 1 == before.len() && !stretch.iter().any(|byte| b"/, ".contains(byte)) {
        // The password has an `@` of its own.
        return scope.remove(from - 1..at);
    }
    let is_quoted = scope.before(at - stretch.len(), 1) == b"\"";
    let length = match user_information(stretch, is_quoted) {
        Some(user) => password_in_url(user),
        None => password_without_scheme(stretch, host),
    };
    if let Some(length) = length.filter(|length| !is_placeholder(tail(stretch, *length))) {
        scope.remove(at - length..at);
        remove_from_parse_error(at, scope);
    } else if tail(stretch, length.unwrap_or(0)) == MARK {
        scope.skip_to(at);
    }
}

/// What follows the last `://`. It may have spaces only if the address is all of a quoted string.
fn user_information(stretch: &[u8], is_quoted: bool) -> Option<&[u8]> {
    let (scheme, separator) = ["://", ":\\/\\/"]
        .iter()
        .find_map(|separator| find_all(stretch, separator).last().map(|at| (at, separator.len())))?;
    let user = &stretch[scheme + separator..];
    let starts_string = is_quoted && stretch[..scheme].iter().all(u8::is_ascii_alphanumeric);
    (starts_string || !user.iter().any(u8::is_ascii_whitespace)).then_some(user)
}

/// The length of the password that ends `user`. With no colon, the user itself may be a token.
fn password_in_url(user: &[u8]) -> Option<usize> {
    let name_length = run(user, |byte| !b":/[? ".contains(&byte));
    let Some(password) = user[name_length..].strip_prefix(b":") else {
        return (name_length == user.len() && user.len() >= 12 && looks_generated(user)).then_some(user.len());
    };
    (!starts_with_port(password) && !password.starts_with(b" ")).then_some(password.len())
}

/// Whether the `@` is in a path or a query, after a host and its port.
fn starts_with_port(text: &[u8]) -> bool {
    let digits = run(text, |byte| byte.is_ascii_digit());
    (2..=5).contains(&digits) && text.get(digits).is_some_and(|byte| b"/? ,\\".contains(byte))
}

fn password_without_scheme(stretch: &[u8], host: &[u8]) -> Option<usize> {
    let name_length = run(host, is_name_byte);
    let has_port = name_length > 0 && matches!(host[name_length..], [b':', b'0'..=b'9', b'0'..=b'9', ..]);
    let word = tail(stretch, run_back(stretch, |byte| !byte.is_ascii_whitespace()));
    let colon = memchr(b':', word)?;
    let is_address =
        starts_with_any(host, &["tcp(", "unix(", "tcp4(", "tcp6(", "("]) || has_port && !word.contains(&b'/');
    is_address.then_some(word.len() - colon - 1)
}

/// Go's error for an address that it cannot parse quotes a part of the password again.
fn remove_from_parse_error(at: usize, scope: &mut Scope) {
    let rest = scope.after(at, 512);
    for phrase in [": invalid port ", ": invalid URL escape "] {
        let Some(value) = find(rest, phrase).map(|offset| offset + phrase.len()) else { continue };
        let Some(quote) = Quote::starting(&rest[value..]) else { continue };
        let start = value + quote.width();
        if let Some(end) = End::Quote(quote).find(rest, start) {
            scope.findings.edits.add(scope.text, at + start..at + end, MARK);
        }
    }
}

/// A part of a line may end in a password, whose `@` is in the next part.
pub fn remove_cut_password(scope: &mut Scope) {
    let before = &scope.text[scope.start.max(scope.findings.resume).min(scope.text.len())..];
    let word = tail(before, run_back(before, |byte| !b"\"@ ".contains(&byte)));
    let Some(user) = user_information(word, false).filter(|user| user.contains(&b':')) else { return };
    let password = tail(user, password_in_url(user).unwrap_or(0));
    if password.iter().any(|byte| !byte.is_ascii_digit() && !b":\\".contains(byte)) {
        // The hit in the next part needs all of the address, so this stays in the context.
        let end = scope.text.len();
        scope.findings.edits.add(scope.text, end - password.len()..end, MARK);
    }
}
