# Reads one log, prints its enriched records as JSON lines, and exits.
#
#   KLOG_INPUT=plugin-conf/sample.log fluent-bit -e target/release/flb-filter_klog.so -c plugin-conf/demo.yaml

service:
  flush: 0.2
  log_level: error

pipeline:
  inputs:
    - name: tail
      tag: kube.apiserver
      path: ${KLOG_INPUT}
      read_from_head: on
      # Remove this line to follow the file.
      exit_on_eof: on
      # tail stops reading a file at a line that is longer than this.
      buffer_max_size: 8M

  filters:
    - name: klog
      match: kube.*
      # Takes off whatever wraps the lines: CRI, Docker, a journal's prefix.
      envelope: auto

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
