//! The built-in error rules, in one file for each topic. Each row carries its own model-labelled examples,
//! which a test runs through the whole table.

mod access;
mod api;
mod etcd;
mod network;
mod node;
mod process;
mod state;

use super::rule::Rule;
use crate::table;

const TOPICS: &[&[Rule]] =
    &[access::RULES, network::RULES, api::RULES, etcd::RULES, node::RULES, process::RULES, state::RULES];

/// The built-in error rules.
pub static RULES: &[Rule] = &table::concat::<_, { table::length(TOPICS) }>(TOPICS);
