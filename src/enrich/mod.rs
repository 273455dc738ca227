//! What the formats share in turning an entry's text into an [`Event`](crate::Event).

mod attribution;
mod calendar;
mod echo;
mod fingerprint;
mod kv;
mod lead;
pub mod limits;
pub mod pairs;
mod reading;
pub mod trace;

pub use attribution::shares_of;
pub use calendar::{Calendar, Dates};
pub use fingerprint::Fingerprints;
pub use lead::Lead;
pub use reading::{Reading, Writer};
