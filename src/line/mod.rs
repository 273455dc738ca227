//! What goes into a pipeline and what comes out of it, apart from events: lines, and the records around them.

mod frame;
mod record;
mod source;
mod unwrapped;

pub use frame::{Frame, KeptFrame, Line, Wrapper};
pub use record::{HostRecord, Record, Sink};
pub use source::{Origin, Source};
pub use unwrapped::{Moment, Unwrapped};
