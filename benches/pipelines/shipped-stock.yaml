# The shipped OpenSearch configuration's job for containers, with stock filters: Lua merges traces and enriches, and
# the kubernetes filter names the component. It does not redact, collapse or find incidents.
includes:
  - ../../plugin-conf/common/service.yaml
pipeline:
  inputs:
    - name: tail
      tag: kube.<pod_name>_<namespace_name>_<container_name>-<container_id>.log
      tag_regex: (?<pod_name>[^_/]+)_(?<namespace_name>[^_/]+)_(?<container_name>[^_/]+)-(?<container_id>[0-9a-f]{64})\.log$
      path: ${KLOG_CONTAINERS}/*.log
      multiline.parser: cri
      db: ${KLOG_STATE}/containers.db
      read_from_head: on
      refresh_interval: 1
      buffer_chunk_size: 256K
      buffer_max_size: 8M
      storage.type: filesystem
  filters:
    - name: lua
      match: kube.*
      script: klog.lua
      call: merge
    - name: kubernetes
      match: kube.*
      kube_tag_prefix: kube.
      use_tag_for_meta: on
  outputs:
    - name: opensearch
      match: "*"
      host: ${STORE_HOST}
      port: ${STORE_PORT}
      logstash_format: on
      logstash_prefix: klog
      suppress_type_name: on
      generate_id: on
      buffer_size: false
      time_key_nanos: on
      retry_limit: no_limits
      storage.total_limit_size: 1G
