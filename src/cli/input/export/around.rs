//! The JSON around a row's text, which travels through the pipeline in the line's frame.

use klog_filter::Frame;

/// Which of a frame's marks is what.
pub const KEY_MARK: usize = 0;
pub const REPEATS_MARK: usize = 1;
pub const LOG_MARK: usize = 2;

pub struct Around<'a> {
    /// From the record's opening brace to the text's colon.
    pub before: &'a str,
    /// From the text up to the record's closing brace.
    pub after: &'a str,
    /// Where the text's key starts. 0 if the record has no text, and all of it is in `before`.
    key: usize,
}

impl<'a> Around<'a> {
    /// `None` for a line that was no row of a download.
    pub fn of(frame: &Frame<'a>) -> Option<Self> {
        Some(Self {
            before: str::from_utf8(frame.before).ok().filter(|before| !before.is_empty())?,
            after: str::from_utf8(frame.after).ok()?,
            key: frame.marks[KEY_MARK] as usize,
        })
    }

    pub fn has_text(&self) -> bool {
        self.key > 0
    }

    /// The same two parts without the text's key and its comma.
    pub fn without_text(&self) -> (&'a str, &'a str) {
        if !self.has_text() {
            return (self.before.trim_end(), "");
        }
        let before = self.before[..self.key].trim_end();
        let after = self.after.trim_start();
        before.strip_suffix(',').map_or((before, after.strip_prefix(',').unwrap_or(after)), |before| (before, after))
    }

    /// Which of its file's logs a line is of.
    pub fn log_number(frame: &Frame) -> u32 {
        frame.marks[LOG_MARK]
    }

    /// How many entries the line's record said that it stands for.
    pub fn repeats(frame: &Frame) -> Option<u64> {
        Some(frame.marks[REPEATS_MARK].into()).filter(|repeats| *repeats > 1)
    }
}
