//! Callers that are refused: for their credentials, their certificates, their permissions or their rate.

use super::predicates::{has, has_any, is_last_words, is_runtime, waited_for};
use crate::event::{Bottleneck, Event, Kind, LogFormat};

/// What an error has in it when a token could not be checked at all.
const LOOKUP_FAILURES: [&str; 9] = [
    "context canceled",
    "deadline exceeded",
    "connection refused",
    "dial tcp",
    "Post \"",
    "etcdserver:",
    "unable to handle the request",
    "an error on the server",
    "too many requests",
];

/// The ports of the API server, and of the supervisors of k3s and RKE2.
const CONTROL_PLANE_PORTS: [&str; 3] = [":6443", ":6444", ":9345"];

/// Whether the request went through the API server to a node, a service or a pod, which then gave the answer.
fn is_proxied(event: &Event) -> bool {
    event.request.subresource == "proxy" || event.request.verb == "proxy"
}

/// Whether RBAC refused a controller, the scheduler or a kubelet.
fn is_controller_refused(event: &Event) -> bool {
    if event.kind == Kind::Audit {
        let users = ["system:kube-", "system:node:", "system:serviceaccount:kube-system:"];
        return event.impersonated_user.is_empty() && users.iter().any(|user| event.user.starts_with(user));
    }
    matches!(event.file, "reflector.go" | "leaderelection.go")
        || has_any(event, &["User \"system:", "User \\\"system:"])
}

signals! {
    "bad-credentials" => Credentials;
        phrases ["Unable to authenticate the request"]
        when |e| matches!(e.error_class, "unauthorized" | "tls" | "not_found" | "invalid") && e.dependency.is_empty()
            && !has_any(e, &LOOKUP_FAILURES);
        matches [
            klog!("E", "authentication.go:75", r#""Unable to authenticate the request" err="invalid bearer token""#),
            klog!("E", "authentication.go:75", r#""Unable to authenticate the request" err="x509: certificate has expired""#),
        ]
        // The token could not be looked up.
        misses [
            klog!("E", "authentication.go:75", r#""Unable to authenticate the request" err="[invalid bearer token, context canceled]""#),
            klog!("E", "authentication.go:75", r#""Unable to authenticate the request" "#,
                r#"err="[invalid bearer token, the server is currently unable to handle the request]""#),
        ]
    "unauthorized" => Credentials;
        when |e| e.error_class == "unauthorized" && matches!(e.dependency, "" | "apiserver") && !is_runtime(e)
            // The API server refuses a caller before it knows the user. A 401 with one is a proxied server's.
            && !(is_proxied(e) && (e.kind != Kind::Audit || !e.user.is_empty()))
            && (e.status == Some(401) || e.error == "Unauthorized" || has_any(e, &[": Unauthorized", "to provide credentials"]));
        matches [
            audit!("", "get", "/api/v1/nodes/a", "null", r#"{"message":"Unauthorized","code":401}"#),
            klog!("E", "reflector.go:147", "failed to list *v1.Pod: Unauthorized"),
            klog!("E", "leaderelection.go:473", r#""Error retrieving lease lock" err="Unauthorized""#),
        ]
        misses [
            audit!(r#"{"message":"pods is forbidden","code":403}"#),
            audit!("dana", "get", "/api/v1/namespaces/a/services/b/proxy/", r#"{"resource":"services","subresource":"proxy"}"#, r#"{"code":401}"#),
        ]

    "untrusted" => Certificate;
        phrases ["x509: certificate", "x509: cannot validate certificate", "x509: a root or intermediate",
            "tls: bad certificate", "tls: expired certificate", "tls: unknown certificate", "tls: certificate required",
            "tls: revoked certificate", "tls: failed to verify", "does not match any of DNSNames"]
        when |e| matches!(e.error_class, "tls" | "timeout" | "invalid" | "other") && !is_runtime(e) && !has(e, "TLS handshake error from")
            && match e.dependency {
                "etcd" | "apiserver" => true,
                "" => is_last_words(e) || has_any(e, &CONTROL_PLANE_PORTS) || e.message.starts_with("Failed to connect to proxy"),
                _ => false,
            };
        matches [
            klog!("W", "logging.go:55", r#"[core] grpc: addrConn.createTransport failed to connect to {Addr: "127.0.0.1:2379"}. "#,
                r#"Err: connection error: desc = "error reading server preface: remote error: tls: expired certificate""#),
            klog!("E", "leaderelection.go:448", r#"error retrieving resource lock kube-system/a: Get "#,
                r#""https://192.0.2.1:6443/apis/coordination.k8s.io/v1/leases/a": x509: certificate signed by unknown authority"#),
            etcd!("warn", "embed/config_logging.go:170", "rejected connection on peer endpoint",
                r#""error":"tls: failed to verify certificate: x509: certificate has expired or is not yet valid""#),
            logrus!("k3s", "error", r#"failed to get CA certs: Get \"https://127.0.0.1:6444/cacerts\": x509: certificate has expired"#),
        ]
        // Anyone can connect to a port; and a registry is no part of the control plane.
        misses [
            klog!("I", "log.go:172", "http: TLS handshake error from 192.0.2.9:50056: remote error: tls: bad certificate"),
            etcd!("warn", "embed/config_logging.go:170", "rejected connection on client endpoint",
                r#""error":"tls: client didn't provide a certificate""#),
            klog!("E", "authentication.go:75", r#""Unable to authenticate the request" err="x509: certificate has expired""#),
            klog!("E", "remote_image.go:180", r#""PullImage from image service failed" err="x509: certificate signed by unknown authority""#),
        ]
    "own-certificate" => Certificate;
        phrases ["existing bootstrap client certificate", "currently active client certificate has expired",
            "Current certificate is expired"]
        when |e| e.format == LogFormat::Klog && has(e, "expired");
        matches [klog!("E", "bootstrap.go:265",
            "part of the existing bootstrap client certificate in /etc/kubernetes/kubelet.conf is expired: 2026-05-01 00:00:00 +0000 UTC")]
        misses [klog!("I", "certificate_manager.go:356", "Certificate expiration is 2027-05-01 00:00:00 +0000 UTC")]
    "unusable-certificate" => Certificate;
        phrases ["private key does not match public key", "private key type does not match", "failed to find any PEM data",
            "failed to parse private key", "x509: malformed", "does not contain any valid RSA or ECDSA",
            "does not contain a valid RSA or ECDSA"]
        when is_last_words;
        matches [command_failed!("tls: private key does not match public key")]
        misses [command_failed!("open /etc/kubernetes/pki/apiserver.crt: permission denied")]

    "rbac" => Forbidden;
        phrases ["forbidden: User"]
        // The node authorizer lags behind pods that come and go.
        when |e| e.error_class == "forbidden" && is_controller_refused(e) && !has(e, "no relationship found between node");
        matches [
            klog!("E", "reflector.go:205", r#"failed to list *v1.Pod: pods is forbidden: User "system:kube-scheduler" cannot list resource "pods""#),
            audit!("system:kube-scheduler", "list", "/api/v1/pods", r#"{"resource":"pods"}"#,
                r#"{"message":"pods is forbidden: User \"system:kube-scheduler\" cannot list resource \"pods\"","code":403}"#),
        ]
        misses [
            audit!(r#"{"message":"nodes \"a\" is forbidden: User \"dana\" cannot get resource \"nodes\"","code":403}"#),
            klog!("E", "replica_set.go:544", r#"sync "a/b" failed with pods "b-" is forbidden: not yet ready to handle request"#),
            klog!("E", "replica_set.go:544", r#"sync "a/b" failed with pods "b-" is forbidden: exceeded quota: compute"#),
            klog!("W", "reflector.go:547", r#"secrets "a" is forbidden: User "system:node:b" cannot list resource "secrets": "#,
                "no relationship found between node 'b' and this object"),
        ]

    "rejected" => Throttled;
        when |e| e.error_class == "throttled" && matches!(e.dependency, "" | "apiserver")
            && e.request.subresource != "eviction" && !is_proxied(e) && !is_runtime(e)
            && (e.status == Some(429) || has_any(e, &["has received too many requests", "Too many requests, please try again"]));
        matches [
            audit!(r#"{"code":429}"#),
            klog!("E", "reflector.go:138", "Failed to watch *v1.Pod: the server has received too many requests and has asked us to try again later"),
        ]
        misses [
            audit!("dana", "create", "/api/v1/namespaces/a/pods/b/eviction", r#"{"resource":"pods","subresource":"eviction"}"#,
                r#"{"message":"Cannot evict pod as it would violate the pod's disruption budget.","code":429}"#),
            audit!(r#"{"message":"storage is (re)initializing","code":429}"#),
            klog!("I", "request.go:697", "Waited for 1.19s due to client-side throttling, not priority and fairness, request: GET:https://192.0.2.1/api"),
        ]
    "queue-wait" => Throttled;
        when |e| waited_for(e, Bottleneck::Queue);
        matches [audit!(r#"{"code":200}"#, r#"{"apiserver.latency.k8s.io/apf-queue-wait":"2.9s"}"#)]
        misses [audit!(r#"{"code":200}"#, r#"{"apiserver.latency.k8s.io/apf-queue-wait":"0.2s"}"#)]
}
