# A single Loki on loopback, with its default limits on sizes.
auth_enabled: false
analytics:
  reporting_enabled: false
server:
  http_listen_address: 127.0.0.1
  grpc_listen_address: 127.0.0.1
  log_level: warn
  # For a busy machine.
  http_server_write_timeout: 5m
limits_config:
  query_timeout: 5m
common:
  instance_addr: 127.0.0.1
  path_prefix: data
  replication_factor: 1
  ring:
    kvstore: {store: inmemory}
  storage:
    filesystem: {chunks_directory: data/chunks, rules_directory: data/rules}
# The tests' lines are from yesterday. By default, Loki finds lines over three hours old only after it has flushed them.
ingester:
  lifecycler: {min_ready_duration: 0s}
  wal: {enabled: false}
  query_store_max_look_back_period: -1ns
schema_config:
  configs:
    - {from: 2020-01-01, store: tsdb, object_store: filesystem, schema: v13, index: {prefix: index_, period: 24h}}
