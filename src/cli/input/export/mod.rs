//! Downloads from log viewers, stores and the journal, by one rule: a download is rows, and one field of a row is the line.
//!
//! A table or a JSON document is first turned into JSON lines, oldest first. From there on all are read alike.

mod around;
mod document;
mod finder;
mod labels;
mod nested;
mod object;
mod order;
mod record;
mod rows;
mod table;

pub use around::Around;
pub use labels::Labels;
pub use record::{Exports, events_in};
pub use rows::with_rows;
