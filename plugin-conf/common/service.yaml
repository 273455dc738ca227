# The service section of every node configuration.
#
#   KLOG_STATE     a writable folder that outlives the process, for offsets and undelivered records
#   KLOG_LISTEN    the address for health checks and Fluent Bit's own metrics
#   KLOG_PORT      their port
#   KLOG_CLUSTER   the cluster's name, for klog.cluster in every record
#   NODE_NAME      the node's name, for klog.node

# What differs between the configurations. One changes these in an `env` section after its `includes`.
env:
  KLOG_COLLAPSE_AFTER: 20
  KLOG_OUTPUT_KEYS: none
  KLOG_KEEP_REJECTED: off

service:
  flush: 1
  # From Fluent Bit 4.1. It takes less CPU, and bytes that are not UTF-8 become U+FFFD where they would be dropped.
  json.escape_unicode: off
  # Time to deliver what was held when a shutdown begins.
  grace: 20
  # Records wait on disk while the store is down, and across restarts.
  storage.path: ${KLOG_STATE}/buffer
  storage.max_chunks_up: 32
  storage.backlog.mem_limit: 16M
  storage.keep.rejected: ${KLOG_KEEP_REJECTED}
  # Outside storage.path, where the saved chunks would count against storage.max_chunks_up after a restart.
  storage.rejected.path: ../rejected
  scheduler.cap: 60
  http_server: on
  http_listen: ${KLOG_LISTEN}
  http_port: ${KLOG_PORT}
