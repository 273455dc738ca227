//! Why a command did not succeed. Each reason has its exit code.

use klog_filter::ConfigError;
use std::io;

pub enum Failure {
    /// A bad option or filter, with the message for the user.
    Options(String),
    Output(io::Error),
    /// An input could not be read. That has been reported already.
    Input,
    /// A signal left input unread.
    Stopped,
}

impl From<ConfigError> for Failure {
    fn from(error: ConfigError) -> Self {
        Self::Options(error.to_string())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}
