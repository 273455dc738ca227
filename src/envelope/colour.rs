//! Terminal colour codes, which stay in text that was copied or redirected.

use crate::scan;
use crate::text::run;

const ESCAPE: u8 = 0x1b;

/// `text` without its `ESC[…m` and `ESC[K` sequences. `scratch` is used only if there are any.
#[inline]
pub fn strip<'a>(mut text: &'a [u8], scratch: &'a mut Vec<u8>) -> &'a [u8] {
    if scan::find(text, ESCAPE).is_none() {
        return text;
    }
    scratch.clear();
    while let Some(at) = scan::find(text, ESCAPE) {
        let length = code_length(&text[at..]);
        scratch.extend_from_slice(&text[..at + usize::from(length.is_none())]);
        text = &text[at + length.unwrap_or(1)..];
    }
    scratch.extend_from_slice(text);
    scratch
}

fn code_length(text: &[u8]) -> Option<usize> {
    let parameters = text.strip_prefix(&[ESCAPE, b'['])?;
    let length = run(parameters, |byte| byte.is_ascii_digit() || byte == b';');
    matches!(parameters.get(length)?, b'm' | b'K').then_some(length + 3)
}
