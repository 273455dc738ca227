# The service section of every node configuration.
#
#   KLOG_STATE    a writable folder that outlives the process, for offsets and undelivered records
#   KLOG_LISTEN   the address for health checks and Fluent Bit's own metrics
#   KLOG_PORT     their port

service:
  flush: 1
  # Time to deliver what was held when a shutdown begins.
  grace: 20
  # Records wait on disk while the store is down, and across restarts.
  storage.path: ${KLOG_STATE}/buffer
  storage.max_chunks_up: 32
  storage.backlog.mem_limit: 16M
  scheduler.cap: 60
  http_server: on
  http_listen: ${KLOG_LISTEN}
  http_port: ${KLOG_PORT}
