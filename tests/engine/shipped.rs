//! Shipped files.
