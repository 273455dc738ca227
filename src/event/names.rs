//! The fields whose values come from small fixed sets.

/// Declares an enum whose variants have names, as they appear in records.
macro_rules! named {
    ($(#[$meta:meta])* $set:ident { $($(#[$doc:meta])* $variant:ident $name:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $set { $($(#[$doc])* $variant),* }

        impl $set {
            /// Every value, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The value as it appears in a record.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            /// The value that a record has as `name`.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

named! {
    /// What sort of entry an event is.
    #[derive(Default)]
    Kind {
        /// Any entry that is none of the others.
        #[default]
        Log "log",
        /// The steps of a slow operation.
        Trace "trace",
        /// The API server's line for a request that it has served.
        RequestLog "request_log",
        /// A Go panic, a fatal error of the runtime, or a signal's dump.
        Crash "crash",
        /// An event of the audit log.
        Audit "audit",
        /// What the filter has concluded from many entries.
        Incident "incident",
    }
}

named! {
    /// A family of log formats, as the `formats` option names them.
    #[derive(Default)]
    LogFormat {
        /// klog's text and JSON.
        #[default]
        Klog "klog",
        /// etcd's own log, and its client's lines in other logs.
        Etcd "etcd",
        /// The API server's audit log.
        Audit "audit",
        /// Lines with no header: a program's last words, and the errors of Go's HTTP server.
        Plain "plain",
        /// The logrus lines of k3s, RKE2, k0s, kine, dqlite and the container runtimes.
        Logrus "logrus",
        /// What systemd says about the units of a control plane.
        Systemd "systemd",
        /// The kernel's OOM kills.
        Kernel "kernel",
        /// What Talos says about etcd and the kubelet.
        Talos "talos",
    }
}

named! {
    /// How serious an entry is.
    Severity {
        /// klog's `I`.
        Info "info",
        /// klog's `W`.
        Warning "warning",
        /// klog's `E`.
        Error "error",
        /// klog's `F`: the process exits.
        Fatal "fatal",
    }
}

named! {
    /// What a trace measures.
    TraceKind {
        /// A whole request to the API server.
        Request "request",
        /// Work in the storage layer, or in etcd.
        Storage "storage",
        /// A call to an admission webhook.
        Webhook "webhook",
        /// Anything else.
        Other "other",
    }
}

named! {
    /// The part of a request that took most of its time.
    #[derive(Default)]
    Bottleneck {
        /// etcd and the storage layer.
        Storage "storage",
        /// Admission webhooks.
        Webhook "webhook",
        /// Writing the response.
        Response "response",
        /// More time is unexplained than any part took.
        #[default]
        Unknown "unknown",
        /// Encrypting or decrypting a stored object.
        Encryption "encryption",
        /// The API server's decoding of what etcd returned.
        Decoding "decoding",
        /// The wait in a queue of priority and fairness.
        Queue "queue",
        /// Finding out who the caller is.
        Authentication "authentication",
        /// Deciding whether the caller is allowed.
        Authorization "authorization",
    }
}

named! {
    /// Why a control plane failed.
    Cause {
        /// etcd's disk is slow.
        EtcdDisk "etcd_disk",
        /// etcd changed its leader.
        EtcdElection "etcd_election",
        /// etcd has no quorum, or cannot be reached.
        EtcdUnavailable "etcd_unavailable",
        /// etcd's quota is used up.
        EtcdSpace "etcd_space",
        /// Storage stalled.
        EtcdSlow "etcd_slow",
        /// An admission webhook is slow.
        WebhookSlow "webhook_slow",
        /// An admission webhook cannot be called.
        WebhookFailing "webhook_failing",
        /// An extension API server is down.
        AggregatedApi "aggregated_api",
        /// One client's requests slow the others down.
        ClientLoad "client_load",
        /// The API server stopped, or cannot be reached.
        ApiserverDown "apiserver_down",
        /// Requests fail to authenticate.
        Credentials "credentials",
        /// Something was wrong, and the logs do not show what.
        Unknown "unknown",
        /// A part of the control plane cannot talk to another: a certificate has expired or is not trusted.
        Certificate "certificate",
        /// A process refuses a flag, a feature gate or a configuration file.
        BadConfig "bad_config",
        /// A process cannot start for another reason that it states.
        StartFailed "start_failed",
        /// A panic or a fatal error that no other cause explains.
        Crash "crash",
        /// A process was asked to stop.
        Restart "restart",
        /// A file system is full.
        DiskFull "disk_full",
        /// Files, memory or threads ran out, or the kernel killed a process.
        Exhausted "exhausted",
        /// An etcd member's data is corrupt, lost, from another cluster or a later version, or the member was removed.
        EtcdData "etcd_data",
        /// An etcd member is down or cut off from its peers.
        EtcdNetwork "etcd_network",
        /// The clocks of etcd's members differ.
        ClockSkew "clock_skew",
        /// kine, dqlite or their database is slow, locked or gone.
        Datastore "datastore",
        /// A custom resource cannot be converted.
        ConversionWebhook "conversion_webhook",
        /// An OIDC provider, or an authentication or authorization webhook, does not answer.
        AuthProvider "auth_provider",
        /// Stored objects cannot be encrypted or decrypted: a KMS plugin is down, or a key is missing.
        Encryption "encryption",
        /// RBAC refuses a controller, the scheduler or a kubelet.
        Forbidden "forbidden",
        /// Priority and fairness rejects requests, or keeps them waiting.
        Throttled "throttled",
        /// A node's container runtime does not answer.
        RuntimeDown "runtime_down",
        /// The kubelet's pod lifecycle event generator has not finished listing containers for minutes.
        PlegUnhealthy "pleg_unhealthy",
        /// A static pod of the control plane keeps exiting.
        CrashLoop "crash_loop",
    }
}
