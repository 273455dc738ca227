# The documents of klog.yaml, to Loki.
#
#   STORE_URL                    where it listens, such as http://loki.example.com:3100
#   STORE_USER, STORE_PASSWORD   optional: for basic authentication
#   STORE_TENANT                 optional: the tenant, which Loki requires unless auth_enabled is false
#   NODE_NAME                    the value of the node label

transforms:
  klog_for_loki:
    type: remap
    inputs: [klog_documents]
    source: |
      time = to_unix_timestamp(timestamp(del(.timestamp)) ?? now(), unit: "nanoseconds")
      # Loki keeps one of two lines with the same time and text. klog's clock has only microseconds.
      if mod(time, 1000) == 0 {
        time = time + random_int(0, 1000)
      }
      component = .UNIT || ._SYSTEMD_UNIT || .klog.component
      if .klog.kind == "audit" || .klog.kind == "incident" {
        component = .klog.kind
      }
      # Every combination of labels is a stream, so there are few. Query the rest with `| json`.
      # Loki refuses a line that is over an hour behind its stream's newest. With a stream for each hour, no line can be.
      labels = {
        "job": "klog",
        "cluster": .klog.cluster,
        "node": "${NODE_NAME}",
        "component": component,
        "hour": format_timestamp!(from_unix_timestamp!(time, "nanoseconds"), "%Y-%m-%dT%H")
      }
      # Without a level, Loki may guess one from words, and takes lines of trace.go for level "trace".
      . = {"stream": compact(labels), "values": [[to_string(time), encode_json(.), compact({"level": .klog.severity})]]}

sinks:
  # The loki sink would drop a request that gets a 401, 403 or 404.
  klog_loki_push:
    type: http
    inputs: [klog_for_loki]
    uri: "${STORE_URL}/loki/api/v1/push"
    # For a CA of your own, or a client certificate:
    # tls: {ca_file: /etc/klog/ca.crt, crt_file: /etc/klog/tls.crt, key_file: /etc/klog/tls.key}
    auth:
      strategy: basic
      user: |-
        ${STORE_USER:-}
      password: |-
        ${STORE_PASSWORD:-}
    # Records wait on disk while the store is down, and across restarts. When this is full, reading stops.
    buffer:
      type: disk
      max_size: 1073741824
    request:
      headers:
        X-Scope-OrgID: "${STORE_TENANT:-}"
    # Not 400, with which Loki has stored the request's valid lines and will never take the others.
    retry_strategy:
      type: custom
      status_codes: [401, 403, 404, 405, 407, 408, 409, 429, 500, 501, 502, 503, 504, 507, 520, 521, 522, 523, 524]
    # Loki passes on at most 4 MB at a time.
    batch:
      max_bytes: 1000000
    encoding:
      codec: json
    payload_prefix: '{"streams":'
    payload_suffix: "}"
