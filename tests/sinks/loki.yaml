# A single Loki on loopback, with its default limits.
auth_enabled: false
analytics:
  reporting_enabled: false
server:
  http_listen_address: 127.0.0.1
  grpc_listen_address: 127.0.0.1
  log_level: warn
common:
  instance_addr: 127.0.0.1
  path_prefix: data
  replication_factor: 1
  ring:
    kvstore: {store: inmemory}
  storage:
    filesystem: {chunks_directory: data/chunks, rules_directory: data/rules}
ingester:
  lifecycler: {min_ready_duration: 0s}
  wal: {enabled: false}
schema_config:
  configs:
    - {from: 2020-01-01, store: tsdb, object_store: filesystem, schema: v13, index: {prefix: index_, period: 24h}}
