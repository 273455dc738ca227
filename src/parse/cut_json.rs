//! Mends a JSON line whose end a pager has cut off, as `journalctl` and `systemctl status` do at the terminal's edge.

use super::json::Cursor;
use crate::text::concat;
use bumpalo::Bump;

/// What pagers and terminals put where they cut.
const MARKS: [&str; 4] = [">", "...", "…", "$"];
/// The keys whose value says something even in part. A part of any other would mislead: `1m` is not `1ms`.
const TEXT_KEYS: [&str; 3] = ["msg", "error", "err"];

/// The object with the members that are whole, and with as much as there is of a message or an error.
#[cold]
pub fn mend<'a>(line: &'a str, arena: &'a Bump) -> Option<&'a str> {
    let text = MARKS.iter().find_map(|mark| line.trim_ascii_end().strip_suffix(mark))?;
    let mut whole_until = None;
    let mut is_in_text = false;
    let is_closed = Cursor::new(text, arena).object(|key, value| {
        is_in_text = TEXT_KEYS.contains(&key) && value.peek() == Some(b'"');
        value.skip()?;
        is_in_text = false;
        // A number that reaches the cut may have had more digits.
        if value.position() < text.len() || text.ends_with('"') {
            whole_until = Some(value.position());
        }
        Some(())
    });
    match is_closed {
        Some(()) => None,
        None if is_in_text => Some(concat(&[text.trim_end_matches('\\'), "\"}"], arena)),
        None => Some(concat(&[&text[..whole_until?], "}"], arena)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_values_and_parts_of_messages_are_kept() {
        let arena = Bump::new();
        for (line, want) in [
            (r#"{"msg":"slow","took":"1m>"#, Some(r#"{"msg":"slow"}"#)),
            (r#"{"msg":"slow","size":12>"#, Some(r#"{"msg":"slow"}"#)),
            (r#"{"msg":"slow","to>"#, Some(r#"{"msg":"slow"}"#)),
            (r#"{"msg":"slow">"#, Some(r#"{"msg":"slow"}"#)),
            (r#"{"a":1,"error":"Get \>"#, Some(r#"{"a":1,"error":"Get "}"#)),
            (r#"{"msg":"slow"}>"#, None),
            (r#"{"msg":"slow""#, None),
        ] {
            assert_eq!(mend(line, &arena), want, "{line}");
        }
    }
}
