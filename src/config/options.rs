//! The table of options, from which the plugin's config map and the command's flags are made.

/// One option.
#[derive(Debug)]
#[non_exhaustive]
pub struct OptionInfo {
    /// The property's name.
    pub name: &'static str,
    /// The value it has when it is not given.
    pub default: &'static str,
    /// What it does.
    pub help: &'static str,
    /// The values it takes.
    pub accepts: &'static str,
}

impl OptionInfo {
    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        OPTIONS.iter().find(|option| option.name.eq_ignore_ascii_case(name))
    }
}

const SWITCH: &str = "on or off";
const NAME: &str = "a name of up to 253 bytes";
const SIZE: &str = "a size from 1 to 1G, such as 64K or 16M";

/// Every option.
pub static OPTIONS: &[OptionInfo] = &[
    OptionInfo {
        name: "key",
        default: "log",
        help: "Where the text is",
        accepts: "a key, or a path such as $properties['log']",
    },
    OptionInfo {
        name: "target_key",
        default: "klog",
        help: "Where the fields go",
        accepts: "a top-level key other than the text's",
    },
    OptionInfo {
        name: "keep_original",
        default: "on",
        help: "Keep the text even where the fields hold all that it said",
        accepts: SWITCH,
    },
    OptionInfo {
        name: "envelope",
        default: "none",
        help: "What to unwrap from each line",
        accepts: "none, cri, docker or auto",
    },
    OptionInfo {
        name: "stream_keys",
        default: "stream,_SYSTEMD_UNIT,_PID",
        help: "Keys that, with the input and the tag, tell one writer from another",
        accepts: "up to 8 keys or paths, separated by commas",
    },
    OptionInfo {
        name: "hold",
        default: "open",
        help: "Which entries wait for more input: unfinished ones, any that could go on, or none",
        accepts: "open, all or none",
    },
    OptionInfo {
        name: "flush_timeout_ms",
        default: "1000",
        help: "How long a held entry waits for its next line",
        accepts: "milliseconds from 1 to 3600000",
    },
    OptionInfo { name: "max_entry_bytes", default: "64K", help: "A longer entry leaves in parts", accepts: SIZE },
    OptionInfo {
        name: "max_held_bytes",
        default: "16M",
        help: "Beyond this, the oldest held entries leave early",
        accepts: SIZE,
    },
    OptionInfo {
        name: "max_streams",
        default: "4096",
        help: "Beyond this many writers, the oldest held entries leave early",
        accepts: "a number from 1 to 1000000",
    },
    OptionInfo {
        name: "split_joined",
        default: "auto",
        help: "Split text whose newlines were collapsed to spaces",
        accepts: "auto, on or off",
    },
    OptionInfo {
        name: "timezone",
        default: "UTC",
        help: "The zone of klog's clock",
        accepts: "an IANA name such as Europe/Berlin, an offset such as +05:30, or local",
    },
    OptionInfo {
        name: "set_timestamp",
        default: "off",
        help: "Make the entry's own time the record's timestamp",
        accepts: SWITCH,
    },
    OptionInfo {
        name: "rules_file",
        default: "",
        help: "Your own error rules, tried before the built-in ones",
        accepts: "the path of a JSON file",
    },
    OptionInfo {
        name: "formats",
        default: "all",
        help: "Which logs are read",
        accepts: "all, or a list of klog, etcd, audit, plain, logrus, systemd, kernel and talos",
    },
    OptionInfo {
        name: "collapse_after",
        default: "0",
        help: "Past this many entries that are alike in one window, the rest leave as one record",
        accepts: "a number up to 1000000, or 0 for never",
    },
    OptionInfo {
        name: "collapse_window_ms",
        default: "10000",
        help: "The length of that window, in the log's own time",
        accepts: "milliseconds from 1 to 3600000",
    },
    OptionInfo {
        name: "collapse_by",
        default: "fingerprint",
        help: "Which entries are alike: those with one fingerprint, or those that differ only in their time",
        accepts: "fingerprint or text",
    },
    OptionInfo {
        name: "collapse_routine",
        default: "off",
        help: "Routine audit events leave as one record a minute for each user, verb, resource and status",
        accepts: SWITCH,
    },
    OptionInfo {
        name: "redact",
        default: "secrets",
        help: "What is removed from the text and the fields",
        accepts: "secrets or off",
    },
    OptionInfo { name: "cluster", default: "", help: "The cluster that every record names", accepts: NAME },
    OptionInfo { name: "node", default: "", help: "The node that every record names", accepts: NAME },
    OptionInfo {
        name: "fields",
        default: "all",
        help: "Which fields are written",
        accepts: "all, or a list of top-level fields such as severity,source,latency_ms",
    },
    OptionInfo {
        name: "incidents",
        default: "",
        help: "Emit incidents. Filters in one process that give the same name share what they see",
        accepts: NAME,
    },
    OptionInfo {
        name: "state_file",
        default: "",
        help: "Where the Fluent Bit filter keeps held lines, so that they outlive the process",
        accepts: "the path of a file that no other filter uses",
    },
];
