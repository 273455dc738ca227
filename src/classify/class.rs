//! The bounded sets that a failure is described with.

macro_rules! classes {
    ($($variant:ident $name:literal)*) => {
        /// A built-in error class.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Class { $($variant),* }

        impl Class {
            /// In the order of the variants.
            pub const NAMES: &[&str] = &[$($name),*];
        }
    };
}

classes! {
    Timeout "timeout"
    HandlerTimeout "handler_timeout"
    Canceled "canceled"
    ConnectionRefused "connection_refused"
    ConnectionClosed "connection_closed"
    Dns "dns"
    Tls "tls"
    Unavailable "unavailable"
    Throttled "throttled"
    NotFound "not_found"
    AlreadyExists "already_exists"
    Conflict "conflict"
    StaleVersion "stale_version"
    Unauthorized "unauthorized"
    Forbidden "forbidden"
    AdmissionDenied "admission_denied"
    Invalid "invalid"
    Unsupported "unsupported"
    NoSpace "no_space"
    LeaderLost "leader_lost"
    Panic "panic"
    Internal "internal"
    SlowDisk "slow_disk"
    DiskFailure "disk_failure"
    Corrupt "corrupt"
    Decryption "decryption"
    Overloaded "overloaded"
    ClockSkew "clock_skew"
    Exhausted "exhausted"
    AddressInUse "address_in_use"
    CrashLoop "crash_loop"
    ImagePull "image_pull"
    Eviction "eviction"
    Unschedulable "unschedulable"
    ContainerFailed "container_failed"
    CommandFailed "command_failed"
    PodNetwork "pod_network"
    Volume "volume"
    Other "other"
}

impl Class {
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// The class of an HTTP status that is a failure.
    pub fn of_status(status: u64) -> Option<Self> {
        Some(match status {
            ..400 => return None,
            400 | 413 | 422 => Self::Invalid,
            401 => Self::Unauthorized,
            403 => Self::Forbidden,
            404 => Self::NotFound,
            405 | 406 | 415 | 501 => Self::Unsupported,
            408 | 504 => Self::Timeout,
            409 => Self::Conflict,
            410 => Self::StaleVersion,
            429 => Self::Throttled,
            499 => Self::Canceled,
            500 => Self::Internal,
            502 | 503 => Self::Unavailable,
            507 => Self::NoSpace,
            _ => Self::Other,
        })
    }
}

/// What was being called. Of several in one entry, the greatest is the innermost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dependency {
    Apiserver,
    Etcd,
    ContainerRuntime,
    Kubelet,
    AggregatedApi,
    Webhook,
}

/// The built-in values of `error_class`.
pub const ERROR_CLASSES: &[&str] = Class::NAMES;

/// The built-in values of `dependency`.
pub const DEPENDENCIES: &[&str] = &["apiserver", "etcd", "container_runtime", "kubelet", "aggregated_api", "webhook"];

impl Dependency {
    pub fn name(self) -> &'static str {
        DEPENDENCIES[self as usize]
    }
}

/// How much a phrase says. The highest rank wins; within a rank the last phrase does, since Go wraps errors
/// from the left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// What was being done, or a turn of phrase: it counts only in an error that shows nothing better.
    Hint,
    /// An everyday word: it counts only in an entry that is known to report a failure.
    Word,
    /// Reports a failure, but often goes on to its cause.
    Wrapper,
    /// A cause. It outranks an HTTP status.
    Cause,
    /// Outranks the causes that it quotes: a DNS lookup that timed out is a DNS failure.
    Origin,
    Forbidden,
    /// Is the failure whatever led to it: a token that was refused, an image that was not pulled.
    Outcome,
    Denied,
}

impl Rank {
    pub fn name(self) -> &'static str {
        match self {
            Self::Hint => "hint",
            Self::Word => "word",
            Self::Wrapper => "wrapper",
            Self::Cause => "cause",
            Self::Origin => "origin",
            Self::Forbidden => "forbidden",
            Self::Outcome => "outcome",
            Self::Denied => "denied",
        }
    }
}
