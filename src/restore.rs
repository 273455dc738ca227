//! What the saved formats share: each starts with its version, as a MessagePack integer.

use std::fmt;

/// Why saved bytes cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RestoreError {
    /// They are of this version, which is newer than the library.
    Version(u64),
    /// They are not what the library saves.
    Malformed,
}

impl fmt::Display for RestoreError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Version(version) => write!(formatter, "it has version {version}, which is newer than this release"),
            Self::Malformed => formatter.write_str("its content is malformed"),
        }
    }
}

impl std::error::Error for RestoreError {}

/// What follows the version, if that is `latest` or an earlier one.
pub fn after_version(mut saved: &[u8], latest: u64) -> Result<&[u8], RestoreError> {
    match rmp::decode::read_int(&mut saved) {
        Ok(0) | Err(_) => Err(RestoreError::Malformed),
        Ok(version) if version > latest => Err(RestoreError::Version(version)),
        Ok(_) => Ok(saved),
    }
}
