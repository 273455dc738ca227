//! The built-in error rules. Each row carries its own model-labelled examples, which a test runs through the
//! whole table.

use super::class::Class::{self, *};
use super::class::Dependency::{self, AggregatedApi, Etcd};
use super::class::Rank::{self, Cause, Denied, Origin, Word, Wrapper};

/// One built-in error rule.
#[derive(Debug)]
#[non_exhaustive]
pub struct Rule {
    /// Its name.
    pub id: &'static str,
    pub(super) class: Class,
    pub(super) rank: Rank,
    pub(super) dependency: Option<Dependency>,
    /// Any one of these is enough. They match whole words, in either case.
    pub phrases: &'static [&'static str],
    /// Errors that this rule decides.
    pub matches: &'static [&'static str],
    /// Near misses, which do not get its class.
    pub misses: &'static [&'static str],
}

impl Rule {
    /// The `error_class` that it gives.
    pub fn class(&self) -> &'static str {
        self.class.name()
    }

    /// The `dependency` that it shows, if any.
    pub fn dependency(&self) -> Option<&'static str> {
        self.dependency.map(Dependency::name)
    }

    /// Its rank: `word`, `wrapper`, `cause`, `origin`, `forbidden` or `denied`, from lowest to highest.
    pub fn rank(&self) -> &'static str {
        self.rank.name()
    }
}

macro_rules! rules {
    (@some) => { None };
    (@some $value:expr) => { Some($value) };
    ($($id:literal => $class:expr, $rank:expr $(, $dependency:expr)?;
        phrases $phrases:tt matches $matches:tt misses $misses:tt)*) => {
        &[$(Rule {
            id: $id, class: $class, rank: $rank, dependency: rules!(@some $($dependency)?),
            phrases: &$phrases, matches: &$matches, misses: &$misses,
        }),*]
    };
}

/// The built-in error rules.
pub static RULES: &[Rule] = rules! {
    "admission-denied" => AdmissionDenied, Denied;
        phrases ["denied the request", "denied request"]
        matches [
            r#"admission webhook "v.example.com" denied the request: image lookup: connection refused"#,
            r#"pods "p" is forbidden: ValidatingAdmissionPolicy 'a' with binding 'b' denied request: too many replicas"#,
        ]
        misses [r#"clusterroles "denied the request" not found"#]
    "forbidden" => Forbidden, Rank::Forbidden;
        phrases ["is forbidden", "forbidden: User", "RBAC DENY", "RBAC: no rules authorize", "NODE DENY"]
        matches [
            r#"pods "b-" is forbidden: error looking up service account shop/missing: serviceaccount "missing" not found"#,
            r#"forbidden: User "system:anonymous" cannot get path "/""#,
        ]
        misses [r#"Pod "p" is invalid: spec: Forbidden: pod updates may not change fields"#]
    "permission" => Forbidden, Cause;
        phrases ["permission denied", "operation not permitted", "code = PermissionDenied", "403 Forbidden"]
        matches ["open /etc/kubernetes/pki/sa.key: permission denied"]
        misses ["created the permission set"]
    "forbidden-word" => Forbidden, Word;
        phrases ["Forbidden", "access denied"]
        matches [r#"Forbidden: "/api", Reason: """#]
        misses ["no pod shop/forbidden", "no pod forbidden-fruit"]

    "panic" => Panic, Origin;
        phrases ["Observed a panic", "panic'd on", "http: panic serving", "http2: panic serving", "panicked: true",
            "recovered from panic"]
        matches [
            "Observed a panic: runtime error: invalid memory address or nil pointer dereference",
            "apiserver panic'd on GET /api/v1/pods",
        ]
        misses ["FinishRequest: post-timeout activity - time-elapsed: 1µs, panicked: false, err: <nil>, panic-reason: <nil>"]
    "leader-lost" => LeaderLost, Origin;
        phrases ["leaderelection lost", "leader election lost", "lost master", "lost leadership"]
        matches ["Leaderelection lost"]
        misses ["attempting to acquire leader lease kube-system/kube-scheduler...", "etcdserver: leader changed"]
    "lease-not-renewed" => LeaderLost, Wrapper;
        phrases ["failed to renew lease"]
        matches ["failed to renew lease kube-system/kube-scheduler"]
        misses ["failed to renew lease kube-system/kube-scheduler: timed out waiting for the condition"]
    "dns-lookup" => Dns, Origin;
        phrases ["dial tcp: lookup", "dial udp: lookup", "no such host", "server misbehaving",
            "temporary failure in name resolution", "name resolver error"]
        matches [
            "dial tcp: lookup hook.demo.svc on 10.96.0.10:53: no such host",
            "dial tcp: lookup etcd on 10.96.0.10:53: read udp 10.0.0.1:4000->10.96.0.10:53: i/o timeout",
        ]
        misses ["provided in order to lookup client-ca-file"]
    "invalid-object" => Invalid, Origin;
        phrases ["\" is invalid:"]
        matches [r#"Deployment.apps "web" is invalid: spec.volumes[0].name: Not found: "data""#]
        misses [r#"clusterroles " is invalid: x" already exists"#]

    "etcd-timeout" => Timeout, Cause, Etcd;
        phrases ["etcdserver: request timed out"]
        matches ["etcdserver: request timed out, possibly due to previous leader failure"]
        misses ["etcdserver: request is too large"]
    "etcd-unavailable" => Unavailable, Cause, Etcd;
        phrases ["etcdserver: leader changed", "etcdserver: no leader", "etcdserver: not leader",
            "etcdserver: server stopped", "etcdserver: unhealthy cluster", "etcdserver: not capable",
            "etcd cluster is unavailable", "etcd client connection not yet established"]
        matches ["rpc error: code = Unavailable desc = etcdserver: leader changed", "etcdserver: no leader"]
        misses ["etcdserver: request timed out, possibly due to previous leader failure"]
    "etcd-space" => NoSpace, Cause, Etcd;
        phrases ["database space exceeded", "etcdserver: no space"]
        matches ["rpc error: code = ResourceExhausted desc = etcdserver: mvcc: database space exceeded"]
        misses ["database space reclaimed"]
    "etcd-revision" => StaleVersion, Cause, Etcd;
        phrases ["required revision has been compacted", "required revision is a future revision"]
        matches ["etcdserver: mvcc: required revision has been compacted"]
        misses ["etcd: compacted rev (1200), endpoints ([https://127.0.0.1:2379])"]
    "etcd-overloaded" => Throttled, Cause, Etcd;
        phrases ["etcdserver: too many requests"]
        matches ["etcdserver: too many requests"]
        misses ["etcdserver: too many operations in txn request"]
    "etcd-too-large" => Invalid, Cause, Etcd;
        phrases ["etcdserver: request is too large", "etcdserver: too many operations"]
        matches ["etcdserver: request is too large"]
        misses ["etcdserver: too many requests"]
    "etcd-lease" => NotFound, Cause, Etcd;
        phrases ["etcdserver: requested lease not found"]
        matches ["etcdserver: requested lease not found"]
        misses ["etcdserver: lease renewed"]

    "deadline" => Timeout, Cause;
        phrases ["deadline exceeded", "DeadlineExceeded", "deadlineExceededError", "Client.Timeout", "i/o timeout",
            "handshake timeout", "timed out waiting", "request timed out", "connection timed out", "operation timed out", "evaluation timed out",
            "timeout awaiting", "request did not complete within", "unable to return a response in the time allotted",
            "Gateway Timeout"]
        matches [
            "net/http: request canceled (Client.Timeout exceeded while awaiting headers)",
            r#"Get "https://192.0.2.1:6443/api/v1/nodes": net/http: TLS handshake timeout"#,
            "apiserver received an error that is not an metav1.Status: context.deadlineExceededError{}",
        ]
        misses [r#"Get "https://192.0.2.1:6443/api/v1/nodes?timeout=5s": EOF"#, "ProgressDeadlineExceeded"]
    "timeout-word" => Timeout, Word;
        phrases ["timeout", "timed out"]
        matches ["timeout expired waiting for volumes"]
        misses ["GET /healthz?timeout=5s", "timeout=false", "--request-timeout is unset"]
    "handler-timeout" => HandlerTimeout, Cause;
        phrases ["http: Handler timeout"]
        matches ["apiserver was unable to write a JSON response: http: Handler timeout"]
        misses ["http: Handler started"]
    "after-timeout" => HandlerTimeout, Wrapper;
        phrases ["post-timeout activity", "timeout or abort while handling"]
        matches [
            r#"post-timeout activity - time-elapsed: 3ms, GET "/api/v1/namespaces/a/pods/connection refused" result: <nil>"#,
            r#"timeout or abort while handling: method=GET URI="/api/v1/pods?timeout=4s""#,
        ]
        misses ["FinishRequest: post-timeout activity - time-elapsed: 1µs, panicked: false, err: context canceled"]
    "canceled" => Canceled, Cause;
        phrases ["context canceled", "context cancelled", "operation was canceled", "request canceled", "code = Canceled",
            "broadcaster already stopped"]
        matches [r#"&errors.errorString{s:"context canceled"}"#, "dial tcp 192.0.2.1:2379: operation was canceled"]
        misses [r#"secrets "context canceled" not found"#]

    "connection-refused" => ConnectionRefused, Cause;
        phrases ["connection refused", "actively refused it"]
        matches ["rpc error: code = Unavailable desc = dial tcp 192.0.2.1:2379: connect: connection refused"]
        misses [r#"clusterroles "connection refused" not found"#]
    "connection-closed" => ConnectionClosed, Cause;
        phrases ["connection reset by peer", "broken pipe", ": EOF", "unexpected EOF", "transport is closing",
            "connection is closing", "stream closed", "client disconnected", "connection lost", "connection force closed",
            "use of closed network connection", "server closed idle connection", "server sent GOAWAY",
            "received prior goaway", "stream error: stream ID", "forcibly closed", "Unexpected watch close"]
        matches [
            "http: TLS handshake error from 192.0.2.1:50056: EOF",
            "http2: client connection lost",
            "rpc error: code = Unavailable desc = transport is closing",
        ]
        misses ["note: eof-marker written"]
    "eof-word" => ConnectionClosed, Word;
        phrases ["EOF", "connection closed"]
        matches ["EOF"]
        misses ["none thereof"]
    "tls" => Tls, Cause;
        phrases ["x509:", "tls: bad certificate", "tls: failed to", "remote error: tls", "local error: tls",
            "tls: first record", "tls: client didn't provide", "tls: client offered", "tls: no cipher suite",
            "tls: private key", "certificate has expired", "HTTP response to HTTPS client", "HTTP request to an HTTPS server"]
        matches [
            "x509: certificate has expired or is not yet valid: current time 2026-05-11T05:40:09Z is after 2026-05-01T00:00:00Z",
            "http: TLS handshake error from 192.0.2.1:50056: remote error: tls: bad certificate",
        ]
        misses ["net/http: TLS handshake timeout", "serving-cert::/etc/kubernetes/tls.crt::/etc/kubernetes/tls.key"]
    "handshake" => Tls, Wrapper;
        phrases ["TLS handshake error", "authentication handshake failed"]
        matches ["http: TLS handshake error from 192.0.2.1:50056: strange bytes"]
        misses ["http: TLS handshake error from 192.0.2.1:50056: EOF"]
    "unreachable" => Unavailable, Cause;
        phrases ["no route to host", "network is unreachable", "host is down", "no endpoints available",
            "service unavailable", "currently unable to handle the request", "Bad Gateway", "apiserver is shutting down",
            "apiserver not ready", "storage is (re)initializing", "No agent available", "no healthy upstream"]
        matches [
            r#"failed to call webhook: no endpoints available for service "hook""#,
            "http error: ResponseCode: 503, Body: service unavailable",
        ]
        misses ["2 endpoints available for service"]
    "unavailable" => Unavailable, Wrapper;
        phrases ["code = Unavailable", "ResponseCode: 503", "error dialing backend", "createTransport failed to connect"]
        matches ["rpc error: code = Unavailable desc = try later"]
        misses ["error dialing backend: dial tcp 192.0.2.5:10250: i/o timeout"]
    "aggregated-api" => Unavailable, Wrapper, AggregatedApi;
        phrases ["failing or missing response from", "stale GroupVersion discovery", "could not get list of group versions",
            "unable to retrieve the complete list of server APIs", "no RequestInfo found in the context",
            "failed to retrieve openAPI spec", "error trying to reach service"]
        matches [
            "v1beta1.metrics.k8s.io failed with: failing or missing response from https://192.0.2.6:443/apis/m/v1: bad status",
            "unable to retrieve the complete list of server APIs: metrics.k8s.io/v1beta1: stale GroupVersion discovery",
        ]
        misses ["error trying to reach service: dial tcp 192.0.2.6:443: i/o timeout"]
    "unavailable-word" => Unavailable, Word;
        phrases ["unavailable", "not ready", "not available", "not finished"]
        matches ["container runtime network not ready"]
        misses ["maxUnavailable is 1"]

    "throttled" => Throttled, Cause;
        phrases ["too many requests", "TooManyRequests", "client-side throttling", "Throttling request took",
            "would exceed context deadline", "rate limit exceeded", "Rate exceeded", "RequestLimitExceeded",
            "because of concurrency limit", "because there are too many queued"]
        matches [
            "the server has received too many requests and has asked us to try again later",
            "Waited for 1.19s due to client-side throttling, not priority and fairness, request: GET:https://192.0.2.1/api",
            "client rate limiter Wait returned an error: rate: Wait(n=1) would exceed context deadline",
        ]
        misses ["Running API Priority and Fairness config worker", "client rate limiter Wait returned an error: context canceled"]
    "not-found" => NotFound, Cause;
        phrases ["\" not found", "could not find the requested resource", "code = NotFound", "StorageError: key not found",
            "404 Not Found"]
        matches [r#"namespaces "kube-system" not found"#]
        misses [r#"clusterroles " not found" already exists"#]
    "not-found-word" => NotFound, Word;
        phrases ["not found", "does not exist", "doesn't exist", "no such file or directory", "no such container"]
        matches [r#"because nodeName="worker-1" does not exist"#]
        misses ["2 volumes found"]
    "already-exists" => AlreadyExists, Cause;
        phrases ["\" already exists", "code = AlreadyExists", "StorageError: key exists"]
        matches [r#"configmaps "settings" already exists"#]
        misses [r#"configmaps "already exists" not found"#]
    "exists-word" => AlreadyExists, Word;
        phrases ["already exists", "file exists"]
        matches ["a route already exists"]
        misses ["Failed to ensure lease exists"]
    "conflict" => Conflict, Cause;
        phrases ["Operation cannot be fulfilled", "the object has been modified", "Precondition failed", "Apply failed with",
            "address already in use", "is already allocated"]
        matches [r#"Operation cannot be fulfilled on deployments.apps "web": the object has been modified"#]
        misses ["the object has been created"]
    "stale-version" => StaleVersion, Cause;
        phrases ["too old resource version", "Too large resource version", "for the provided watch is too old",
            "for the provided list is too old", "continue parameter is too old"]
        matches ["Timeout: Too large resource version: 437, current: 1", "too old resource version: 12 (99)"]
        misses ["watching from resource version 12"]
    "unauthenticated" => Unauthorized, Cause;
        phrases ["invalid bearer token", "token has expired", "token is expired", "token has been invalidated",
            "asked for the client to provide credentials", "code = Unauthenticated", ": Unauthorized", "401 Unauthorized"]
        matches ["[invalid bearer token, service account token has expired]", "failed to list *v1.Pod: Unauthorized"]
        misses ["No authorization-kubeconfig provided"]
    "authentication" => Unauthorized, Wrapper;
        phrases ["Unable to authenticate the request"]
        matches ["Unable to authenticate the request due to an error: oidc: unknown issuer"]
        misses ["Unable to authenticate the request due to an error: x509: certificate signed by unknown authority"]
    "unauthorized-word" => Unauthorized, Word;
        phrases ["Unauthorized"]
        matches ["Unauthorized"]
        misses ["authorized the request"]
    "invalid" => Invalid, Cause;
        phrases ["Invalid value:", "code = InvalidArgument", "cannot unmarshal", "Request entity too large",
            "message larger than max"]
        matches ["json: cannot unmarshal string into Go value of type int32"]
        misses ["valid value: 3"]
    "invalid-word" => Invalid, Word;
        phrases ["invalid", "not a valid", "may not be empty", "malformed", "failed to parse", "unable to parse",
            "unable to decode", "failed to decode"]
        matches [r#"authorization-mode "Nope" is not a valid mode"#, "resource name may not be empty"]
        misses ["cache invalidated"]
    "unsupported" => Unsupported, Cause;
        phrases ["code = Unimplemented", "does not allow this method", "no matches for kind"]
        matches ["rpc error: code = Unimplemented desc = unknown service runtime.v1.RuntimeService"]
        misses ["3 matches for kind Pod"]
    "unsupported-word" => Unsupported, Word;
        phrases ["unsupported", "not supported", "not implemented", "is disabled", "no cloud provider provided"]
        matches ["the required storage feature RequestWatchProgress is disabled"]
        misses ["supported versions: v1"]
    "no-space" => NoSpace, Cause;
        phrases ["no space left on device", "disk quota exceeded"]
        matches ["write /var/log/audit.log: no space left on device"]
        misses ["namespace left on node"]
    "internal" => Internal, Wrapper;
        phrases ["Internal error occurred", "an error on the server", "Internal Server Error", "code = Internal",
            "SHOULD NOT HAPPEN"]
        matches [r#"an error on the server ("unknown") has prevented the request from succeeding"#]
        misses ["Internal error occurred: failed calling webhook: context deadline exceeded"]
};
