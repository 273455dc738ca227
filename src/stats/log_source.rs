//! The component and the log that an entry is counted under.
//!
//! One request can show in a trace, a request log, an audit event and etcd's log, and these may pass through
//! different filters. So each log has series of its own, and a query takes the greatest, never the sum.

use crate::component::Component;
use crate::event::{Event, Kind, LogFormat, TraceKind};

/// The `log` label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogName {
    /// A program's entries, other than those below.
    Klog,
    /// The trace of a whole request.
    Trace,
    Requests,
    Audit,
    Etcd,
    /// The lines of etcd's client library.
    EtcdClient,
}

impl LogName {
    pub fn name(self) -> &'static str {
        match self {
            Self::Klog => "klog",
            Self::Trace => "trace",
            Self::Requests => "request_log",
            Self::Audit => "audit",
            Self::Etcd => "etcd",
            Self::EtcdClient => "etcd_client",
        }
    }
}

/// The logs that only one program writes, whatever their stream is called.
const OWNED: [LogSource; 5] = [
    LogSource { log: LogName::Trace, component: Component::API_SERVER },
    LogSource { log: LogName::Requests, component: Component::API_SERVER },
    LogSource { log: LogName::Audit, component: Component::API_SERVER },
    LogSource { log: LogName::EtcdClient, component: Component::API_SERVER },
    LogSource { log: LogName::Etcd, component: Component::ETCD },
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LogSource {
    pub log: LogName,
    pub component: Component,
}

impl LogSource {
    pub const COUNT: usize = Component::COUNT + OWNED.len();

    pub fn of(event: &Event, stream: Component) -> Self {
        let log = match (event.format, event.kind) {
            (LogFormat::Audit, _) => LogName::Audit,
            (LogFormat::Etcd, _) if event.is_etcd_client() => LogName::EtcdClient,
            (LogFormat::Etcd, _) => LogName::Etcd,
            (_, Kind::RequestLog) => LogName::Requests,
            _ if event.trace.is_some_and(|trace| trace.kind == Some(TraceKind::Request)) => LogName::Trace,
            _ => LogName::Klog,
        };
        OWNED.into_iter().find(|owned| owned.log == log).unwrap_or_else(|| {
            // A journal has one stream for several programs, and names each line's.
            let name = Some(event.component).filter(|name| !name.is_empty() && *name != stream.label());
            let named = name.and_then(|name| Component::all().find(|component| component.label() == name));
            Self { log, component: named.unwrap_or(stream) }
        })
    }

    pub fn index(self) -> usize {
        let owned = OWNED.iter().position(|owned| owned.log == self.log);
        owned.map_or(self.component.index(), |place| Component::COUNT + place)
    }
}
