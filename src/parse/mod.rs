//! The grammars. Parsers borrow from their input, keep no state, and answer `None` for "not this".
//!
//! What has to be rewritten, such as an unquoted string, goes into an arena that is reused for every entry.

pub mod cut_json;
pub mod duration;
pub mod header;
pub mod identity;
pub mod joined;
pub mod json;
pub mod line;
pub mod prefix_time;
pub mod quote;
pub mod request;
pub mod request_log;
pub mod resources;
pub mod structured;
pub mod timestamp;
pub mod trace;
pub mod trace_fields;
