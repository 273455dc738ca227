//! Incidents as records.

mod group;
mod stage;
mod tracker;

pub use group::{Group, Shared};
pub use stage::Incidents;
