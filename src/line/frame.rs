//! A line, and the host's record around it.

/// One line of a log.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Line<'a> {
    /// With its line ending or without.
    pub text: &'a [u8],
    /// The record that it came in.
    pub frame: Frame<'a>,
    /// The host has taken a container runtime's wrapper off already, so the text is the program's own.
    pub is_unwrapped: bool,
}

impl<'a> Line<'a> {
    /// A line that was read at `seconds` since the Unix epoch. klog prints no year, which is inferred from that.
    #[inline]
    pub fn new(text: &'a [u8], seconds: i64) -> Self {
        Self { text, frame: Frame { seconds, ..Frame::default() }, is_unwrapped: false }
    }
}

/// The record around a line. An entry leaves with the frame of its first line.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// The host's bytes before the text. The pipeline hands them back unread.
    pub before: &'a [u8],
    /// The host's bytes after the text.
    pub after: &'a [u8],
    /// The host's numbers, such as offsets into those bytes.
    pub marks: [u32; 3],
    /// When the line was read or written, in Unix seconds.
    pub seconds: i64,
    /// If that is when it was written: the seconds east of UTC that the time was given with.
    pub offset: Option<i32>,
    /// How many bytes at the start of the text are a header that was made from the record's other fields.
    pub added_header: u16,
    /// The text was made from the record's own keys, so the record keeps those and gets no text.
    pub is_parsed: bool,
    /// A secret was removed from the host's bytes.
    pub is_redacted: bool,
    /// The program that wrote the line, if the record or a wrapper names it.
    pub component: &'a [u8],
    /// The node that it ran on, if the record or a wrapper names it.
    pub node: &'a [u8],
    /// That node's cluster, if the record names it.
    pub cluster: &'a [u8],
    /// A container runtime's time, stream, and tag or attributes, with a space after each of the first two.
    pub(crate) wrapper: &'a [u8],
    pub(crate) wrapper_lengths: [u8; 2],
    /// The fraction of a second that goes with `seconds`, if `offset` is set.
    pub(crate) wrapper_nanos: u32,
}

/// What a container runtime said about a line.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Wrapper<'a> {
    /// As it was written. [`Frame::seconds`] has its whole seconds.
    pub time: &'a [u8],
    /// Its fraction of a second.
    pub nanos: u32,
    /// `stdout` or `stderr`.
    pub stream: &'a [u8],
    /// CRI's `F` or `P`. Empty for Docker.
    pub tag: &'a [u8],
    /// The labels that Docker was told to add, as a JSON object of strings. Empty if there are none.
    pub attributes: &'a [u8],
}

impl<'a> Frame<'a> {
    /// The container runtime's wrapper that the pipeline took off.
    #[inline]
    pub fn wrapper(&self) -> Option<Wrapper<'a>> {
        let (time, rest) = self.wrapper.split_at_checked(self.wrapper_lengths[0].into())?;
        let (stream, rest) = rest.get(1..)?.split_at_checked(self.wrapper_lengths[1].into())?;
        let (tag, attributes) = rest.get(1..)?.split_at(usize::from(rest.len() == 2));
        Some(Wrapper { time, nanos: self.wrapper_nanos, stream, tag, attributes })
    }

    /// The frame of a record that has no line, and leaves with the keys that it has.
    pub(crate) fn of_record(record: &'a [u8]) -> Self {
        Self { before: record, is_parsed: true, ..Self::default() }
    }
}

/// A copy of a frame, and of the prefix that goes with it.
#[derive(Clone, Debug, Default)]
pub struct KeptFrame {
    bytes: Vec<u8>,
    /// Where each of the frame's slices ends. The prefix comes last.
    ends: [usize; 6],
    /// With empty slices.
    frame: Frame<'static>,
}

impl KeptFrame {
    pub fn new(frame: &Frame, prefix: &[u8]) -> Self {
        let mut kept = Self::default();
        kept.fill(frame, prefix);
        kept
    }

    #[inline]
    pub fn fill(&mut self, frame: &Frame, prefix: &[u8]) {
        self.bytes.clear();
        self.ends =
            [frame.before, frame.after, frame.wrapper, frame.component, frame.node, frame.cluster].map(|part| {
                if !part.is_empty() {
                    self.bytes.extend_from_slice(part);
                }
                self.bytes.len()
            });
        if !prefix.is_empty() {
            self.bytes.extend_from_slice(prefix);
        }
        self.frame = Frame {
            marks: frame.marks,
            seconds: frame.seconds,
            offset: frame.offset,
            added_header: frame.added_header,
            is_parsed: frame.is_parsed,
            is_redacted: frame.is_redacted,
            wrapper_lengths: frame.wrapper_lengths,
            wrapper_nanos: frame.wrapper_nanos,
            ..Frame::default()
        };
    }

    /// The frame and the prefix.
    #[inline]
    pub fn get(&self) -> (Frame<'_>, &[u8]) {
        let bytes = &self.bytes[..];
        let [before, after, wrapper, component, node, cluster] = self.ends;
        let frame = Frame {
            before: &bytes[..before],
            after: &bytes[before..after],
            wrapper: &bytes[after..wrapper],
            component: &bytes[wrapper..component],
            node: &bytes[component..node],
            cluster: &bytes[node..cluster],
            ..self.frame
        };
        (frame, &bytes[cluster..])
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn capacity(&self) -> usize {
        self.bytes.capacity()
    }
}
