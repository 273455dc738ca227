# Ours, with the five fields that the stock pipeline gives.
includes:
  - parsers.yaml
service:
  flush: 0.2
  grace: 60
  log_level: warn
pipeline:
  inputs:
    - name: tail
      tag: klog
      path: ${KLOG_INPUT}
      read_from_head: on
      exit_on_eof: on
      buffer_chunk_size: 256k
      buffer_max_size: 1m
      mem_buf_limit: ${KLOG_BUFFER}
  filters:
    - name: klog
      match: klog
      keep_original: off
      fields: severity,source,latency_ms,resource,error_class
  outputs:
    - name: ${KLOG_OUTPUT}
      match: klog
