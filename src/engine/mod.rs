//! The one path: line → envelope → merge → stages (text) → format → stages (event) → sink.

mod batch;
mod emitter;
mod exit;
mod feeder;
mod keys;
mod memory;
mod pipeline;
mod unwrap;

pub use batch::Batch;
pub use pipeline::Pipeline;
