//! klog's header: `Lmmdd hh:mm:ss.uuuuuu ppppppp file:line] `.

use crate::event::Severity;
use crate::scan;
use crate::text::{eight_digits, leading_number, long_number, starts_like};

/// The length of `Lmmdd hh:mm:ss.uuuuuu`.
pub const CLOCK_END: usize = 21;
const PID_WIDTH: usize = 7;
const MAX_PADDING: usize = 32;
const MAX_FILE: usize = 255;

/// A wall-clock reading with no year and no zone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    /// `mmdd hh:mm`. It seldom changes, so it is compared as it is and read only when it does.
    pub minute: [u8; 10],
    /// `ss.uuuuuu`, which may say 60 or more.
    pub second: [u8; 9],
}

impl Stamp {
    /// Microseconds since the start of its minute.
    #[inline]
    pub fn micros(&self) -> u32 {
        let [tens, from_ones @ ..] = self.second;
        let digits = u64::from_le_bytes(from_ones);
        eight_digits((digits & !0xffff | (digits & 0xff) << 8 | u64::from(tens)).to_le_bytes())
    }
}

/// Reads the `Lmmdd hh:mm:ss.uuuuuu ` that starts `text`.
#[inline]
pub fn clock(text: &[u8]) -> Option<(Severity, Stamp)> {
    const BY_LETTER: [Option<Severity>; 256] = {
        let mut table = [None; 256];
        let mut index = 0;
        while index < Severity::ALL.len() {
            table[b"IWEF"[index] as usize] = Some(Severity::ALL[index]);
            index += 1;
        }
        table
    };
    let [letter, rest @ ..] = text.first_chunk::<{ CLOCK_END + 1 }>()?;
    let severity = BY_LETTER[usize::from(*letter)].filter(|_| starts_like(rest, b"0000 00:00:00.000000 "))?;
    Some((severity, Stamp { minute: *rest.first_chunk()?, second: *rest[11..].first_chunk()? }))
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
        let (severity, stamp) = clock(text)?;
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
        let (line, rest) = long_number(&text[colon + 1..])?;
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
