# Logs that are plain files, tagged file.audit and file.NAME. containers.yaml has the reasons for most settings.
#
#   KLOG_AUDIT              optional: the API server's audit log
#   KLOG_FILES              optional: other logs, such as RKE2's kubelet.log
#   KLOG_COLLAPSE_ROUTINE   optional: `on` sends routine audit events as counts
#
# The first two are lists of paths, separated by commas. The files need not exist; the folder of a pattern has to.
# Name only the live files: their rotated ones are found.

pipeline:
  inputs:
    - name: dummy
      processors:
        logs:
          - {name: klog, alias: klog_files_rotations, recover_rotated: "${KLOG_STATE}/audit.db,${KLOG_STATE}/files.db"}

    - name: tail
      alias: tail.2
      tag: file.audit
      path: ${KLOG_STATE}/audit.db.rotated/*.log,${KLOG_AUDIT}
      db: ${KLOG_STATE}/audit.db
      db.locking: on
      file_cache_advise: off
      read_from_head: on
      refresh_interval: 1
      buffer_chunk_size: 256K
      buffer_max_size: 32M
      skip_long_lines: on
      mem_buf_limit: 16M

    - name: tail
      alias: tail.3
      # kubelet.log becomes file.kubelet.
      tag: file.<name>
      tag_regex: (?<name>[^/.]+(?:\.rotated-\d+)?)[^/]*$
      path: ${KLOG_STATE}/files.db.rotated/*.log,${KLOG_FILES}
      db: ${KLOG_STATE}/files.db
      db.locking: on
      file_cache_advise: off
      read_from_head: on
      refresh_interval: 1
      buffer_chunk_size: 256K
      buffer_max_size: 32M
      skip_long_lines: on
      mem_buf_limit: 16M

  filters:
    - name: klog
      alias: klog_audit
      match: file.audit
      # Otherwise a backlog is stored under the time at which it was read.
      set_timestamp: on
      state_file: ${KLOG_STATE}/audit.held
      spool_file: ${KLOG_STATE}/audit.spool
      collapse_routine: ${KLOG_COLLAPSE_ROUTINE}
      cluster: ${KLOG_CLUSTER}
      node: ${NODE_NAME}
      incidents: node
      output_keys: ${KLOG_OUTPUT_KEYS}
      unique_timestamps: on

    - name: klog
      alias: klog_files
      match_regex: ^file\.(?!audit$)
      envelope: auto
      set_timestamp: on
      # klog writes the node's local time. This is the zone of TZ, or else of /etc/localtime.
      timezone: local
      flush_timeout_ms: 3000
      state_file: ${KLOG_STATE}/files.held
      spool_file: ${KLOG_STATE}/files.spool
      cluster: ${KLOG_CLUSTER}
      node: ${NODE_NAME}
      incidents: node
      collapse_by: text
      collapse_after: ${KLOG_COLLAPSE_AFTER}
      keep_keys: log
      output_keys: ${KLOG_OUTPUT_KEYS}
      unique_timestamps: on
