//! Which entries `show`, `report` and `clients` look at: `--since`, `--until` and `--where`.
//!
//! A filter means what it says, or it is refused with the right spelling.

mod boundary;
mod comparison;
mod expression;
mod near_miss;
mod schema;
mod selection;
mod syntax;
mod vocabulary;

pub use comparison::Requirement;
pub use selection::{Filters, Selection};
