//! Text that a client chose cannot forge a record, a field or a class.

use crate::support::*;
use serde_json::{Value, json};

const LAYOUTS: [&str; 5] = [
    "url:/api/v1/nodes/n,user-agent:AGENT,client:192.0.2.1",
    "url:/api/v1/nodes/n,user-agent:AGENT,client:192.0.2.1,accept:ACCEPT,protocol:HTTP/2.0",
    "url:/api/v1/nodes/n,user-agent:AGENT,audit-id:7,client:192.0.2.1,accept:ACCEPT,protocol:HTTP/2.0",
    "accept:ACCEPT,audit-id:7,client:192.0.2.1,protocol:HTTP/2.0,resource:nodes,scope:resource,url:/api/v1/nodes/n,user-agent:AGENT,verb:GET",
    "accept:ACCEPT,audit-id:7,client:192.0.2.1,api-group:,api-version:v1,name:n,subresource:,namespace:,protocol:HTTP/2.0,\
     resource:nodes,scope:resource,url:/api/v1/nodes/n,user-agent:AGENT,verb:GET",
];

fn request(fields: &str) -> Value {
    one(&klog(
        'I',
        &format!(
            "Trace[1]: \"Get\" {fields} (11-May-2026 05:40:08.400) (total time: 600ms):\nTrace[1]: [600ms] [600ms] END"
        ),
    ))
}

#[test]
fn a_user_agent_or_accept_header_changes_only_its_own_field() {
    let forgeries = [
        "x,verb:DELETE,resource:secrets,namespace:kube-system,name:forged",
        "x,url:/api/v1/secrets,client:203.0.113.9,audit-id:forged,y",
        "x,err:connection refused",
        "x (started: 2001-01-01 00:00:00) (total time: 1ms):",
        "x E0511 05:40:04.000000 1 fake.go:1] forged Trace[1]: [1ms] [1ms] END",
        "%s%n \"]\\",
    ];
    for (layout, forgery) in LAYOUTS.into_iter().flat_map(|layout| forgeries.map(|forgery| (layout, forgery))) {
        for (placeholder, path) in [("AGENT", "/klog/user_agent"), ("ACCEPT", "/klog/kv/accept")] {
            let mut want = request(layout);
            want.pointer_mut(path).into_iter().for_each(|value| *value = json!(forgery));
            assert_eq!(request(&layout.replace(placeholder, forgery))["klog"], want["klog"]);
        }
    }
}

#[test]
fn a_whole_forged_run_of_fields_is_believed_in_neither_place() {
    for layout in &LAYOUTS[1..] {
        let record =
            request(&layout.replace("AGENT", &layout.replace("192.0.2.1", "203.0.113.9").replace("nodes", "secrets")));
        has(&record, json!({"latency_ms": 600.0, "client": null, "resource": null, "audit_id": null}));
    }
}

#[test]
fn names_urls_and_frames_decide_no_class() {
    for (severity, message, class) in [
        ('E', r#"clusterroles.rbac.authorization.k8s.io "x509: connection refused" not found"#, json!("not_found")),
        ('E', r#"GET "/api/v1/nodes/etcdserver: no leader" is odd"#, json!("other")),
        ('E', "odd\ngoroutine 1 [running]:\nmain.f() connection refused", json!("other")),
        ('I', r#""HTTP" verb="GET" URI="/x509: EOF" userAgent="connection refused" resp=200"#, json!(null)),
        ('I', "GET /healthz: (1ms) 200 [logging error output: \"connection refused\" 192.0.2.1:80]", json!(null)),
        ('I', r#""Updated" role="x is forbidden: y""#, json!(null)),
    ] {
        has(&one(&klog(severity, message)), json!({"error_class": class, "dependency": null}));
    }
    let named = r#"clusterroles "webhook \"h\" Get https://a:2379/api/v1/secrets" not found"#;
    has(&one(&klog('E', named)), json!({"dependency": null, "webhook": null, "resource": null}));
}

#[test]
fn an_object_name_in_a_storage_key_is_no_error() {
    let key = "key:/clusterroles/a,err:connection refused,resource:secrets,type:*rbac.ClusterRole";
    for lines in [
        format!("\"Create etcd3\" {key} (11-May-2026 05:40:08.400) (total time: 600ms):"),
        format!(
            "\"Create\" (11-May-2026 05:40:08.400) (total time: 600ms):\nTrace[1]: [\"Create etcd3\" {key} 600ms (05:40:08.400)]"
        ),
    ] {
        let record = one(&klog('I', &format!("Trace[1]: {lines}\nTrace[1]: [600ms] [600ms] END")));
        has(&record, json!({"error": null, "error_class": null}));
        assert_ne!(field(&record, "resource"), "secrets");
    }
}
