//! From paths to records: folders are walked, archives are read as streams, and each log goes through a pipeline.
//!
//! ```text
//! walk -> inventory -> plan            which files there are, and the cluster, node and component of each
//! unpack -> lines -> feed -> placed    a file's bytes, its lines, its records, and the consumer
//! ```

mod bytes;
mod calendar;
mod clusters;
mod copies;
mod export;
mod feed;
mod files;
mod follow;
mod growing;
mod inventory;
mod lines;
mod members;
mod pipe;
pub mod place;
mod placed;
mod plan;
mod roots;
mod rotation;
mod sample;
mod settings;
mod unpack;
mod walk;

pub use export::Around;
pub use files::Files;
pub use follow::follow;
pub use settings::Naming;
