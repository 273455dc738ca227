# Vector's own metrics, at http://KLOG_LISTEN:KLOG_PORT/metrics, for the alerts on lost records. Load it with klog.yaml.
#
#   KLOG_LISTEN, KLOG_PORT   the address and the port

sources:
  klog_own_metrics:
    type: internal_metrics

sinks:
  klog_metrics:
    type: prometheus_exporter
    inputs: [klog_own_metrics]
    address: "${KLOG_LISTEN}:${KLOG_PORT}"
