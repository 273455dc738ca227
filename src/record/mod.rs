//! Fluent Bit log events: `[[time, metadata], body]`, or the legacy `[time, body]`.

mod event;
mod frame;
mod key_path;
mod shape;

pub use event::{Event, Keys, MAX_STREAM_KEYS, Record};
pub use frame::{Frame, Wrapper};
pub use key_path::KeyPath;
pub use shape::{Mould, Shape, Shaped};
