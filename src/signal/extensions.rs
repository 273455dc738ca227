//! The servers that the API server calls for a request: webhooks, extension API servers, KMS plugins and identity providers.

use super::predicates::{has, has_any, is_fault, is_stalled, waited_for};
use crate::event::{Bottleneck, Event, Kind, LogFormat, TraceKind};
use crate::text::until;

/// Whether an API group is served by kube-apiserver itself, as far as its name tells.
fn is_built_in(group: &str) -> bool {
    let has_one_label = |name: &str| !name.contains('.') && name != "metrics";
    has_one_label(group.strip_suffix(".k8s.io").unwrap_or(group))
        || matches!(group, "rbac.authorization.k8s.io" | "flowcontrol.apiserver.k8s.io" | "internal.apiserver.k8s.io")
}

/// The API group in the URL. A request for discovery has one, though it names no object.
fn group_in_url<'a>(event: &Event<'a>) -> &'a str {
    event.url.strip_prefix("/apis/").map_or("", |rest| until(until(rest, b'?'), b'/'))
}

/// Whether the socket that could not be dialled has `kms` in its path, as those of the usual plugins have.
fn dials_kms(text: &str) -> bool {
    text.split_once("dial unix ").is_some_and(|(_, rest)| until(rest, b':').contains("kms"))
}

signals! {
    "decryption" => Encryption;
        phrases ["unable to transform key", "unable to transform from storage", "no matching prefix found",
            "no matching key was found for the provided", "failed to decrypt DEK", "failed to encrypt DEK",
            "failed to rotate DEK", "KMS provider", "kmsv2 Provider", "kms-providers failed", "kms-providers check failed", "kms-provider-0 failed",
            "failed to create connection to unix socket"]
        when |e| is_fault(e) && e.error_class != "invalid" && e.format != LogFormat::Logrus;
        matches [
            klog!("E", "cacher.go:475", r#"cacher (secrets): unexpected ListAndWatch error: failed to list *core.Secret: "#,
                r#"unable to transform key "/registry/secrets/a/b": no matching prefix found; reinitializing..."#),
            klog!("E", "grpc_service.go:70", r#""failed to create connection to unix socket" "#,
                r#"err="dial unix /var/run/kmsplugin/socket.sock: connect: connection refused""#),
        ]
        misses [klog!("E", "status.go:71", "failed to decrypt DEK, error: rpc error: code = Canceled desc = context canceled")]
    "kms-socket" => Encryption;
        phrases ["dial unix"]
        when |e| is_fault(e) && e.format != LogFormat::Logrus && [e.error, e.message].into_iter().any(dials_kms);
        matches [klog!("E", "status.go:71", "Internal error occurred: dial unix /var/run/kmsplugin/socket.sock: connect: connection refused")]
        misses [klog!("E", "csi_client.go:1", "dial unix /var/lib/kubelet/plugins/a/csi.sock: connect: connection refused")]
    "encryption-wait" => Encryption;
        when |e| waited_for(e, Bottleneck::Encryption);
        matches [klog!("I", "trace.go:236", r#"Trace[8]: "Create etcd3" key:/secrets/a/b (11-May-2026 05:40:06.272) (total time: 3000ms):"#,
            "\nTrace[8]: ---\"TransformToStorage succeeded\" 2990ms (05:40:09.262)\nTrace[8]: [3.000s] [3.000s] END")]
        misses [klog!("I", "trace.go:236", r#"Trace[8]: "Create etcd3" key:/secrets/a/b (11-May-2026 05:40:06.272) (total time: 3000ms):"#,
            "\nTrace[8]: ---\"Txn call succeeded\" 2990ms (05:40:09.262)\nTrace[8]: [3.000s] [3.000s] END")]

    "oidc" => AuthProvider;
        phrases ["oidc authenticator: initializing plugin", "oidc authenticator: error getting JWKS URL",
            "oidc: authenticator not initialized", "oidc: authenticator for issuer", "oidc: get keys failed"]
        when |e| is_fault(e) && !has(e, "context canceled");
        matches [
            klog!("E", "oidc.go:335", "oidc authenticator: initializing plugin: 404 Not Found: "),
            klog!("E", "authentication.go:75",
                r#""Unable to authenticate the request" err="[invalid bearer token, oidc: authenticator not initialized]""#),
        ]
        misses [klog!("E", "authentication.go:75",
            r#""Unable to authenticate the request" err="[invalid bearer token, oidc: verify token: oidc: token is expired]""#)]
    "auth-webhook" => AuthProvider;
        phrases ["webhook authenticator request: Post", "webhook authorizer request: Post", "invalid bearer token, Post"]
        when |e| is_fault(e) && !has_any(e, &["authentication.k8s.io", "authorization.k8s.io", "context canceled"]);
        matches [klog!("E", "webhook.go:154", r#"Failed to make webhook authenticator request: Post "#,
            r#""https://127.0.0.1:21362/authenticate?timeout=30s": dial tcp 127.0.0.1:21362: connect: connection refused"#)]
        // The kubelet and the controllers use the same code to ask the API server.
        misses [klog!("E", "webhook.go:264", r#"Failed to make webhook authorizer request: Post "#,
            r#""https://192.0.2.1:6443/apis/authorization.k8s.io/v1/subjectaccessreviews": dial tcp 192.0.2.1:6443: i/o timeout"#)]
    // A service account's token is checked against stored objects, so its wait can be etcd's.
    "auth-wait" => AuthProvider;
        when |e| waited_for(e, Bottleneck::Authorization) || waited_for(e, Bottleneck::Authentication) && !e.user.starts_with("system:");
        matches [audit!(r#"{"code":200}"#, r#"{"apiserver.latency.k8s.io/authentication":"2.9s"}"#)]
        misses [audit!("system:serviceaccount:a:b", "get", "/version", "null", r#"{"code":200}"#,
            r#"{"apiserver.latency.k8s.io/authentication":"2.9s"}"#)]

    "conversion" => ConversionWebhook;
        phrases ["conversion webhook for"]
        when is_fault;
        matches [klog!("E", "cacher.go:419", "cacher (widgets.example.com): unexpected ListAndWatch error: conversion webhook for ",
            r#"example.com/v1, Kind=Widget failed: Post "https://a.demo.svc:443/convert": x509: certificate has expired"#)]
        misses [klog!("E", "status.go:71", "conversion webhook for example.com/v1, Kind=Widget failed: context canceled")]
    "webhook-call" => WebhookFailing;
        when |e| e.dependency == "webhook" && !e.webhook.is_empty() && is_fault(e)
            && (e.fail_open.is_some() || has_any(e, &["failed calling", "failed to call webhook"]));
        matches [klog!("W", "dispatcher.go:225", r#"Failed calling webhook, failing closed a.example.com: failed calling "#,
            r#"webhook "a.example.com": Post "https://a.demo.svc:443/": dial tcp 192.0.2.1:443: connect: connection refused"#)]
        // It answered; and the caller went away.
        misses [
            klog!("W", "dispatcher.go:217", r#"rejected by webhook "a.example.com": admission webhook "a.example.com" denied the request: no"#),
            klog!("W", "dispatcher.go:210", r#"Failed calling webhook, failing open a.example.com: failed calling "#,
                r#"webhook "a.example.com": Post "https://a.demo.svc:443/": context canceled"#),
        ]
    "webhook-wait" => WebhookSlow;
        when |e| waited_for(e, Bottleneck::Webhook)
            || is_stalled(e) && e.trace.is_some_and(|trace| trace.kind == Some(TraceKind::Webhook));
        matches [
            audit!(r#"{"code":200}"#, r#"{"apiserver.latency.k8s.io/validating-webhook":"2.9s"}"#),
            // A webhook that always fails open is on every write, and must not hide why one was slow.
            audit!(r#"{"code":200}"#, r#"{"apiserver.latency.k8s.io/validating-webhook":"2.9s","failed-open.validating.webhook.admission.k8s.io/round_0_index_0":"a.example.com"}"#),
        ]
        misses [audit!(r#"{"code":200}"#, r#"{"apiserver.latency.k8s.io/validating-webhook":"20ms"}"#)]

    "extension-call" => AggregatedApi;
        when |e| e.dependency == "aggregated_api" && is_fault(e)
            && !matches!(e.error_class, "conflict" | "already_exists" | "invalid" | "handler_timeout")
            // The server answered: it publishes no OpenAPI spec, or one that cannot be read.
            && !(has(e, "OpenAPI") && has_any(e, &["resource not found", "spec does not exist", "ERROR $root", "does not exist for update"]))
            // The API server could not store the APIService's status.
            && !has(e, "etcdserver:");
        matches [klog!("E", "controller.go:102", r#"loading OpenAPI spec for "v1beta1.metrics.k8s.io" failed with: "#,
            "failed to retrieve openAPI spec, http error: ResponseCode: 503, Body: service unavailable")]
        misses [
            klog!("E", "available_controller.go:460", "v1beta1.metrics.k8s.io failed with: Operation cannot be fulfilled on ",
                r#"apiservices.apiregistration.k8s.io "v1beta1.metrics.k8s.io": the object has been modified"#),
            klog!("E", "available_controller.go:460", "v1beta1.metrics.k8s.io failed with: etcdserver: request timed out"),
            klog!("E", "controller.go:102", r#"loading OpenAPI spec for "v1beta1.external.metrics.k8s.io" failed with: "#,
                "failed to download v1beta1.external.metrics.k8s.io: resource not found"),
            audit!("dana", "get", "/api/v1/nodes/a/proxy/metrics", r#"{"resource":"nodes","name":"a","subresource":"proxy"}"#,
                r#"{"message":"error trying to reach service: dial tcp 192.0.2.5:10250: connect: no route to host","code":503}"#),
        ]
    // The aggregator's own refusal is plain text, so it has no status message.
    "extension-503" => AggregatedApi;
        when |e| e.kind == Kind::Audit && e.status == Some(503) && e.error.is_empty() && !is_built_in(group_in_url(e));
        matches [
            audit!("dana", "get", "/apis/metrics.k8s.io/v1beta1?timeout=32s", "null", r#"{"code":503}"#),
            audit!("dana", "list", "/apis/example.com/v1/things", r#"{"resource":"things","apiGroup":"example.com"}"#, r#"{"code":503}"#),
        ]
        misses [
            audit!("dana", "get", "/apis/coordination.k8s.io/v1", "null", r#"{"code":503}"#),
            audit!("dana", "get", "/apis/example.com/v1", "null", r#"{"message":"context canceled","code":503}"#),
        ]
}
