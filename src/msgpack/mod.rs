//! MessagePack without trees: a reader that borrows and never recurses, and a writer that appends.

mod read;
mod write;

pub use read::{Reader, Token};
pub use write::Append;
