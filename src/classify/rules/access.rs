//! Who may do what: authentication, authorization and admission.

rules! {
    "admission-denied" => AdmissionDenied, Denied;
        phrases ["denied the request", "denied request"]
        matches [
            r#"admission webhook "v.example.com" denied the request: image lookup: connection refused"#,
            r#"pods "p" is forbidden: ValidatingAdmissionPolicy 'a' with binding 'b' denied request: too many replicas"#,
        ]
        misses [r#"clusterroles "denied the request" not found"#]
    "admission-not-ready" => Unavailable, Outcome;
        phrases ["not yet ready to handle request"]
        matches [r#"pods "p" is forbidden: not yet ready to handle request"#]
        misses [r#"pods "p" is forbidden: exceeded quota"#]
    "forbidden" => Forbidden, Forbidden;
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
    "bad-token" => Unauthorized, Outcome;
        phrases ["invalid bearer token", "token has expired", "token is expired", "token has been invalidated",
            "token is not valid yet", "oidc: verify token"]
        matches [
            "[invalid bearer token, service account token has expired]",
            r#"[invalid bearer token, serviceaccounts "web" not found]"#,
            "[invalid bearer token, context canceled]",
        ]
        misses [r#"secrets "invalid bearer token" not found"#]
    "unauthenticated" => Unauthorized, Cause;
        phrases ["asked for the client to provide credentials", "code = Unauthenticated", ": Unauthorized",
            "401 Unauthorized"]
        matches ["failed to list *v1.Pod: Unauthorized"]
        misses ["No authorization-kubeconfig provided"]
    "authentication" => Unauthorized, Wrapper;
        phrases ["Unable to authenticate the request"]
        matches ["Unable to authenticate the request due to an error: oidc: unknown issuer"]
        misses ["Unable to authenticate the request due to an error: x509: certificate signed by unknown authority"]
    "unauthorized-word" => Unauthorized, Word;
        phrases ["Unauthorized"]
        matches ["Unauthorized"]
        misses ["authorized the request"]
}
