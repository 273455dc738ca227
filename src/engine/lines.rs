//! Reads the lines of a run: whole ones, by one writer, in events of one shape.

use crate::envelope::container;
use crate::parse::{line, timestamp::Clock};
use crate::record::{Shape, Shaped, Wrapper};
use crate::text::is_equal;

pub struct Line<'c> {
    pub event: Shaped<'c>,
    pub text: &'c [u8],
    pub wrapper: Option<Wrapper<'c>>,
}

impl Line<'_> {
    /// When it was read.
    #[inline(always)]
    pub fn seconds(&self) -> i64 {
        self.wrapper.as_ref().map_or(self.event.seconds(), |wrapper| wrapper.seconds).into()
    }
}

pub struct Lines<'a, 'c, const IS_CRI: bool> {
    shape: Shape<'c>,
    clock: &'a mut Clock,
    /// Records of one shape have the same keys, so only the envelope's stream can tell their writers apart.
    writer: Option<&'c [u8]>,
}

impl<'a, 'c, const IS_CRI: bool> Lines<'a, 'c, IS_CRI> {
    /// The first line that is read chooses the writer.
    pub fn new(shape: Shape<'c>, clock: &'a mut Clock) -> Self {
        Self { shape, clock, writer: None }
    }

    /// The envelope's stream, or nothing.
    pub fn writer(&self) -> &'c [u8] {
        self.writer.unwrap_or_default()
    }

    /// The line in the first of `events`.
    #[inline(always)]
    pub fn read(&mut self, events: &'c [u8]) -> Option<Line<'c>> {
        let event = self.shape.read(events)?;
        let (mut text, mut wrapper) = (line::trim(event.text), None);
        if IS_CRI {
            let unwrapped = container::cri(text, self.clock).filter(|unwrapped| !unwrapped.is_partial)?;
            let stream = unwrapped.wrapper.stream;
            is_equal(self.writer.get_or_insert(stream), stream).then_some(())?;
            (text, wrapper) = (line::trim(unwrapped.text), Some(unwrapped.wrapper));
        }
        Some(Line { event, text, wrapper })
    }
}
