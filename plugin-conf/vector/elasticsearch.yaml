# The documents of klog.yaml, to Elasticsearch or OpenSearch. Install that store's index-template.json first:
# without it, records whose values look alike but differ in type are rejected.
#
# This sink drops a request that gets a 4xx other than 429, such as a 401, and has no setting for that. The http sink
# would retry it, but cannot see the records that a busy cluster refuses. Load metrics.yaml, and alert on the loss.
#
#   STORE_URL                    where it listens, such as https://opensearch.example.com:9200
#   STORE_USER, STORE_PASSWORD   optional: for basic authentication

transforms:
  klog_for_index:
    type: remap
    inputs: [klog_documents]
    source: |
      .@timestamp = .timestamp
      # A batch that is sent again then adds no second copy.
      ._id = uuid_v4()

sinks:
  klog_index:
    type: elasticsearch
    inputs: [klog_for_index]
    endpoints: ["${STORE_URL}"]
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
    # Requests without a type name, which OpenSearch needs too.
    api_version: v8
    bulk:
      # One index a day: klog-2026.05.11.
      index: klog-%Y.%m.%d
    id_key: _id
    # Otherwise the records that a busy cluster refused are dropped.
    request_retry_partial: true
    encoding:
      except_fields: [timestamp]
