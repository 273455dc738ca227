//! klog's header: `Lmmdd hh:mm:ss.uuuuuu ppppppp file:line] `.

use crate::scan;
use crate::text::{leading_number, starts_like, two_digits};

const CLOCK_END: usize = 21;
const PID_WIDTH: usize = 7;
const MAX_PADDING: usize = 32;
const MAX_FILE: usize = 255;

/// How serious an entry is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Info,
    Warning,
    Error,
    Fatal,
}

impl Severity {
    pub const ALL: [Self; 4] = [Self::Info, Self::Warning, Self::Error, Self::Fatal];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
            Self::Fatal => "fatal",
        }
    }
}

/// A wall-clock reading with no year and no zone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    pub month: u8,
    pub day: u8,
    pub hour: u8,
    pub minute: u8,
    pub second: u8,
    pub micros: u32,
}

/// A parsed header. It is all ASCII, so its offsets survive the repair of invalid UTF-8 after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub severity: Severity,
    pub stamp: Stamp,
    pub pid: u64,
    pub line: u64,
    /// Offsets of the file's base name, of the colon after it and of the closing bracket.
    pub file: u16,
    pub colon: u16,
    pub bracket: u16,
    /// Where the message starts.
    pub length: u16,
    /// The pid's padding is gone, which klog never does: the text's white space was collapsed.
    pub collapsed: bool,
}

impl Header {
    #[inline(always)]
    pub fn parse(text: &[u8]) -> Option<Self> {
        let clock @ [letter, rest @ ..] = text.first_chunk::<{ CLOCK_END + 1 }>()?;
        let severity = match letter {
            b'I' => Severity::Info,
            b'W' => Severity::Warning,
            b'E' => Severity::Error,
            b'F' => Severity::Fatal,
            _ => return None,
        };
        if !starts_like(rest, b"0000 00:00:00.000000 ") {
            return None;
        }
        let pair = |at| two_digits(clock, at);
        let micros = u32::from(pair(15)) * 10_000 + u32::from(pair(17)) * 100 + u32::from(pair(19));
        let stamp = Stamp { month: pair(1), day: pair(3), hour: pair(6), minute: pair(9), second: pair(12), micros };

        let padding = scan::first(text, CLOCK_END, |block| !block.equals(b' '))? - CLOCK_END;
        let (pid, rest) = leading_number(&text[CLOCK_END + padding..])?;
        let pid_digits = text.len() - rest.len() - CLOCK_END - padding;
        let path = rest.strip_prefix(b" ")?;

        let start = text.len() - path.len();
        let near = &text[..text.len().min(start + MAX_FILE)];
        let mut file = start;
        let colon = loop {
            let at =
                scan::first(near, file, |block| block.equals(b':') | block.equals(b'/') | !block.within(b'!', b'~'))?;
            match text[at] {
                b':' if at > file && padding <= MAX_PADDING => break at,
                b'/' => file = at + 1,
                _ => return None,
            }
        };
        let (line, rest) = leading_number(&text[colon + 1..])?;
        let bracket = text.len() - rest.len();
        let length = match rest {
            [b']', b' ', ..] => bracket + 2,
            [b']'] | [b']', b'\n', ..] => bracket + 1,
            _ => return None,
        };
        Some(Self {
            severity,
            stamp,
            pid,
            line,
            file: file as u16,
            colon: colon as u16,
            bracket: bracket as u16,
            length: length as u16,
            collapsed: padding == 1 && pid_digits < PID_WIDTH,
        })
    }

    /// The text after the header.
    #[inline]
    pub fn message<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[self.length.into()..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn only_a_short_pid_after_one_space_counts_as_collapsed() {
        let collapsed = |line: &str| Header::parse(line.as_bytes()).unwrap().collapsed;
        assert!(collapsed("I0511 05:40:11.276594 1 a.go:1] x"));
        assert!(!collapsed("I0511 05:40:11.276594       1 a.go:1] x"));
        assert!(!collapsed("I0511 05:40:11.276594 1234567 a.go:1] x"));
    }

    proptest! {
        #[test]
        fn agrees_with_a_regular_expression(
            line in r"[IWEFD][0-9]{4} 0[0-9a]:11:22\.[0-9]{5,6} {0,3}[0-9]{0,3} [a/?]{0,3}(\.go)?:[0-9]{0,2}\]? ?x?"
        ) {
            static REFERENCE: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
                let pattern = r"^[IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6} +(\d+) (?:[^ :]*/)?([^ :/]+):(\d+)\](?: |$)";
                regex::Regex::new(pattern).unwrap()
            });
            let want = REFERENCE.captures(&line).map(|c| (c[1].parse().unwrap(), c[2].to_owned(), c[3].parse().unwrap()));
            let got = Header::parse(line.as_bytes())
                .map(|h| (h.pid, line[h.file.into()..h.colon.into()].to_owned(), h.line));
            prop_assert_eq!(got, want);
        }
    }
}
