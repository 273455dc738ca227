//! The options that only the Fluent Bit plugin has.

use crate::config::OptionInfo;
use std::path::PathBuf;

pub static HOST_OPTIONS: &[OptionInfo] = &[
    OptionInfo {
        name: "keep_keys",
        default: "",
        help: "The top-level keys that leave beside the fields; all of them if this is empty",
        accepts: "keys, separated by commas",
    },
    OptionInfo {
        name: "output_keys",
        default: "none",
        help: "Add what this output needs for its labels, severity and resource",
        accepts: "none, loki or opentelemetry",
    },
    OptionInfo {
        name: "unique_timestamps",
        default: "off",
        help: "Add a nanosecond to a record that repeats another with its time, so that no store takes two records for one",
        accepts: "on or off",
    },
    OptionInfo {
        name: "recover_rotated",
        default: "",
        help: "As the processor of a dummy input before tail: copy unread rotated lines into the folder DB.rotated",
        accepts: "the db files of tail inputs, separated by commas",
    },
    OptionInfo {
        name: "spool_file",
        default: "",
        help: "Move the records of a memory input to the buffer on disk through this file, unless the disk is full",
        accepts: "a path in a folder that exists",
    },
    OptionInfo {
        name: "resend_rejected",
        default: "",
        help: "As the processor of a dummy input: send again the chunks that storage.keep.rejected saves",
        accepts: "the folder of storage.rejected.path",
    },
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Output {
    #[default]
    None,
    Loki,
    OpenTelemetry,
}

/// The job of an instance that is no filter.
#[derive(Debug, PartialEq)]
pub enum Job {
    RecoverRotated(Vec<PathBuf>),
    ResendRejected(PathBuf),
}

#[derive(Debug, Default)]
pub struct HostOptions {
    pub keep_keys: Vec<String>,
    pub output: Output,
    pub has_unique_timestamps: bool,
    pub spool_file: Option<PathBuf>,
    pub job: Option<Job>,
}

impl HostOptions {
    /// Takes these options out of `properties`, which leaves the engine's.
    pub fn take_from(properties: &mut Vec<(String, String)>) -> Result<Self, String> {
        let mut options = Self::default();
        for info in HOST_OPTIONS {
            for (_, value) in properties.extract_if(.., |(key, _)| key.eq_ignore_ascii_case(info.name)) {
                options.set(info, value.trim())?;
            }
        }
        Ok(options)
    }

    fn set(&mut self, info: &OptionInfo, value: &str) -> Result<(), String> {
        let items = || value.split(',').map(str::trim).filter(|item| !item.is_empty());
        match (info.name, value.to_ascii_lowercase().as_str()) {
            (_, "") | ("output_keys", "none") | ("unique_timestamps", "off" | "false" | "no") => {}
            ("keep_keys", _) => self.keep_keys = items().map(String::from).collect(),
            ("output_keys", "loki") => self.output = Output::Loki,
            ("output_keys", "opentelemetry") => self.output = Output::OpenTelemetry,
            ("unique_timestamps", "on" | "true" | "yes") => self.has_unique_timestamps = true,
            ("recover_rotated", _) => self.set_job(Job::RecoverRotated(items().map(PathBuf::from).collect()))?,
            ("spool_file", _) => self.spool_file = Some(value.into()),
            ("resend_rejected", _) => self.set_job(Job::ResendRejected(value.into()))?,
            _ => return Err(format!("bad value {value:?} for {}: expected {}", info.name, info.accepts)),
        }
        Ok(())
    }

    fn set_job(&mut self, job: Job) -> Result<(), String> {
        match self.job.replace(job) {
            Some(_) => Err("recover_rotated and resend_rejected each need their own input".into()),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn owned(pairs: &[(&str, &str)]) -> Vec<(String, String)> {
        pairs.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect()
    }

    #[test]
    fn the_engines_options_are_left() {
        let mut properties = owned(&[("key", "a"), ("Keep_Keys", "log, stream"), ("output_keys", ""), ("hold", "all")]);
        let options = HostOptions::take_from(&mut properties).unwrap();
        assert_eq!(properties, owned(&[("key", "a"), ("hold", "all")]));
        assert_eq!(options.keep_keys, ["log", "stream"]);
        assert_eq!((options.output, options.job), (Output::None, None));
    }

    #[test]
    fn a_bad_value_and_two_jobs_are_refused() {
        let error = |pairs| HostOptions::take_from(&mut owned(pairs)).unwrap_err();
        assert_eq!(
            error(&[("output_keys", "splunk")]),
            r#"bad value "splunk" for output_keys: expected none, loki or opentelemetry"#
        );
        assert!(error(&[("resend_rejected", "a"), ("recover_rotated", "b")]).contains("their own input"));
    }
}
