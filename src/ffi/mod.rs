//! Everything that talks to C, and the only place with `unsafe`: the Fluent Bit plugin and the C API.

mod alloc;
mod capi;
mod clock;
mod config_map;
mod delivery;
mod exclusive;
mod exports;
mod filter;
mod guard;
mod host;
mod incident_gauge;
mod incidents_file;
mod inputs;
mod lua;
mod metrics;
mod neighbours;
mod plugin;
mod shipping;
mod state_file;
mod state_saver;
mod sys;
