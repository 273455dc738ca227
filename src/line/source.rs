//! Where lines come from.

/// Where lines came from. Entries are only ever returned to their own source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Source<'a> {
    /// Any number that tells the host's inputs apart.
    pub input: u64,
    /// The chunk's tag.
    pub tag: &'a [u8],
}

impl<'a> Source<'a> {
    /// The bytes of an encoding that come before the tag: the input and the tag's length.
    const HEADER: usize = 16;

    /// Appends it to a key. The tag's length comes first, so that no source's encoding starts with another's.
    pub(crate) fn encode_into(self, key: &mut Vec<u8>) {
        key.extend_from_slice(&self.input.to_le_bytes());
        key.extend_from_slice(&(self.tag.len() as u64).to_le_bytes());
        key.extend_from_slice(self.tag);
    }

    pub(crate) fn encoded(self) -> Vec<u8> {
        let mut key = Vec::with_capacity(self.encoded_length());
        self.encode_into(&mut key);
        key
    }

    pub(crate) fn encoded_length(self) -> usize {
        Self::HEADER + self.tag.len()
    }

    /// The source that a key starts with.
    pub(crate) fn decode(key: &'a [u8]) -> Option<Self> {
        let (input, rest) = key.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        let tag = rest.get(..usize::try_from(u64::from_le_bytes(*length)).ok()?)?;
        Some(Self { input: u64::from_le_bytes(*input), tag })
    }

    /// The same for a key that this library made, which always starts with one.
    pub(crate) fn of_key(key: &'a [u8]) -> Self {
        Self::decode(key).unwrap_or_default()
    }
}

/// What is known about a whole log from outside it. An empty string is unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// The cluster that it comes from.
    pub cluster: String,
    /// The program that wrote it, unless a banner or a wrapper names another.
    pub component: String,
    /// The node that it ran on.
    pub node: String,
    /// The file.
    pub path: String,
    /// A date that the log gives somewhere, in Unix seconds. Entries before that place get their year from it too.
    pub date: Option<i64>,
}
