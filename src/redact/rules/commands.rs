//! Command lines, as the kubelet prints them for containers, probes and hooks. The program's name stays.

use super::pair::{PREVIEW, Pair, Shape};
use crate::redact::bytes::{Quote, contains, ends_with_any, escape, run_back, starts_with_any, tail, word_length};
use crate::redact::end::End;
use crate::redact::names::Role;
use crate::redact::scope::Scope;
use crate::text::run;

/// Whether a word looks like the name or the path of a program, and like nothing else.
pub fn is_program(word: &[u8]) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_lowercase() || b"/._-".contains(byte);
    let is_path = word.starts_with(b"/") && word.iter().all(|byte| is_plain(byte) || byte.is_ascii_digit());
    (1..=100).contains(&word.len()) && !word.starts_with(b"-") && (is_path || word.iter().all(is_plain))
}

/// The flags of these programs explain their failures, and name their secrets, so the other rules are enough.
fn is_control_plane(program: &[u8]) -> bool {
    let name = tail(program, run_back(program, |byte| byte != b'/'));
    matches!(name, b"etcd" | b"kubelet") || name.starts_with(b"kube-")
}

fn first_word(text: &[u8]) -> &[u8] {
    &text[..run(text, |byte| !b" \"'\\]}".contains(&byte))]
}

/// The value of `Command`, `Args`, `cmd` and the like.
pub fn named(role: Role, pair: &Pair, scope: &mut Scope) {
    match pair.shape {
        Shape::Bracketed(opening) if scope.text[opening] == b'[' || scope.rest(pair.value).starts_with(b"[]") => {
            remove_list(role == Role::Command, opening, pair.inner_quote(scope), scope);
        }
        // Go's error for a program that it cannot find, when a whole command line was given as its name.
        Shape::Quoted(_) if pair.name == b"exec" && !pair.preview(scope).contains(&b' ') => {}
        Shape::Quoted(quote) if pair.name == b"exec" => remove_arguments(pair.content(), End::Quote(quote), scope),
        Shape::Quoted(quote) if !pair.is_spaced || pair.quote.is_some() => {
            let content = pair.content();
            if role == Role::Command || pair.preview(scope).starts_with(b"[") {
                remove_arguments(content, End::Quote(quote), scope);
            }
        }
        Shape::Block => {
            // Inside a string, the next line is at hand.
            let rest = scope.after(pair.value, PREVIEW);
            if escape(rest, "n").is_none_or(|length| rest[length..].trim_ascii_start().starts_with(b"- ")) {
                pair.remove_block(End::List, scope);
            }
        }
        _ => {}
    }
}

fn remove_list(has_program: bool, opening: usize, quote: Option<Quote>, scope: &mut Scope) {
    let content = scope.after(opening + 1, PREVIEW).trim_ascii_start();
    let content = &content[Quote::starting(content).map_or(0, Quote::width)..];
    let first = first_word(content);
    let after = &content[first.len()..];
    let after = &after[Quote::starting(after).map_or(0, Quote::width)..];
    let kept = Some(first).filter(|first| has_program && is_program(first));
    if is_control_plane(first) || kept.is_some() && starts_with_any(after, &["]", "}"]) && !scope.is_cut {
        return;
    }
    scope.remove_bracketed(opening, quote, kept);
}

/// Removes a command line that is one string, after its program.
fn remove_arguments(start: usize, end: End, scope: &mut Scope) {
    let content = scope.after(start, PREVIEW);
    let program = first_word(content);
    if is_control_plane(program) {
        return;
    }
    let kept =
        if is_program(program) { program.len() + usize::from(content[program.len()..].starts_with(b" ")) } else { 0 };
    scope.remove_until(start + kept, end);
}

/// What follows the word `command` in an error of the kubelet or of a container runtime.
pub fn in_sentence(word_end: usize, scope: &mut Scope) {
    const ENDS: &[&str] = &["' exited with", "' timed out", "' failed"];
    let rest = scope.after(word_end, 4096);
    // `unknown command "x"` is about a mistake in a program's own arguments.
    let before = scope.before(word_end.saturating_sub("command".len()), 16);
    if ends_with_any(before, &["unknown ", "Unknown ", "invalid ", "no such ", "sub"]) {
        return;
    }
    let skipped = if rest.starts_with(b" timed out: ") { " timed out: ".len() } else { 1 };
    let start = word_end + skipped;
    let value = rest.get(skipped..).filter(|_| rest.starts_with(b" ")).unwrap_or_default();
    if scope.is_cut && value.len() < 2 {
        return;
    }
    if let Some(quote) = Quote::starting(value) {
        let after = End::Quote(quote)
            .find(value, quote.width())
            .map(|end| &value[end + quote.width().min(value.len() - end)..]);
        // Where the words after it are out of sight, it is taken to be a command line.
        let is_in_doubt = after.is_none_or(|after| scope.is_cut && after.len() < " timed out".len());
        if skipped > 1
            || is_in_doubt
            || starts_with_any(after.unwrap_or_default(), &[" timed out", " failed", " exited"])
        {
            remove_arguments(start + quote.width(), End::Quote(quote), scope);
        }
    } else if value.starts_with(b"'") {
        let is_sentence = before.ends_with(b" ") && before.iter().rev().nth(1).is_some_and(u8::is_ascii_alphabetic);
        let has_end = ENDS.iter().any(|end| contains(value, end));
        remove_arguments(start + 1, End::Phrase(if is_sentence && !has_end { &["'"] } else { ENDS }), scope);
    } else if value.starts_with(b"[") && before.ends_with(b"with ") {
        remove_list(true, start, Quote::starting(&value[1..]), scope);
    }
}

/// `Exec lifecycle hook ([…])`, and the older kubelet's `ExecSync <container> '…' from runtime service failed`.
pub fn after_exec(word_end: usize, scope: &mut Scope) {
    const HOOK: &[u8] = b" lifecycle hook ([";
    let rest = scope.after(word_end, PREVIEW);
    if rest.starts_with(HOOK) {
        return remove_arguments(word_end + HOOK.len(), End::Phrase(&["]) for "]), scope);
    }
    let Some(container) = rest.strip_prefix(b"Sync").unwrap_or(rest).strip_prefix(b" ") else { return };
    let after = &container[word_length(container)..];
    if after.starts_with(b" '") && container.len() - after.len() >= 12 {
        remove_arguments(word_end + rest.len() - after.len() + 2, End::Phrase(&["' from runtime"]), scope);
    }
}
