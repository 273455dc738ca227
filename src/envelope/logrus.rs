//! A supervisor that logs each line of the programs that it runs as a logrus message, as k0s does.
//!
//! ```text
//! time="2026-05-11 05:40:09" level=info msg="text" component=kube-apiserver stream=stderr
//! ```
//!
//! Without `component`, a message is the program's own words, and a header in it is only quoted.

use crate::parse::quote;
use crate::text::{cut, lossy, split};
use bumpalo::Bump;

pub struct Wrapped<'a> {
    /// Where ` msg=` starts.
    pub start: usize,
    pub text: &'a [u8],
    pub component: &'a [u8],
    pub stream: &'a [u8],
}

/// Whether the supervisor wrote the line, for a program or for itself.
#[inline]
pub fn is_supervisors(line: &[u8]) -> bool {
    (line.starts_with(b"time=") || line.starts_with(b"level=")) && memchr::memmem::find(line, b" component=").is_some()
}

#[inline]
pub fn read<'a>(line: &'a [u8], arena: &'a Bump) -> Option<Wrapped<'a>> {
    if !is_supervisors(line) {
        return None;
    }
    let (before, rest) = split(lossy(line, arena), " msg=").filter(|(before, _)| before.is_ascii())?;
    let (text, pairs) = if rest.starts_with('"') { quote::quoted(rest, arena)? } else { cut(rest, b' ')? };
    let mut component = None;
    let mut stream = "";
    for pair in pairs.split_ascii_whitespace() {
        match cut(pair, b'=')? {
            ("component", name) => component = Some(name),
            ("stream", name) => stream = name,
            // It would be lost.
            _ => return None,
        }
    }
    Some(Wrapped {
        start: before.len(),
        text: text.as_bytes(),
        component: component?.as_bytes(),
        stream: stream.as_bytes(),
    })
}
