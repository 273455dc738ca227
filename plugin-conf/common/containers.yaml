# The logs of the control plane's static pods, tagged kube.*.
#
#   KLOG_CONTAINERS   usually /var/log/containers

pipeline:
  inputs:
    # Copies what was rotated away while Fluent Bit was stopped into containers.db.rotated. It has to come before
    # tail, which deletes the offsets of rotated files at its start. The dummy records are only a clock, and are dropped.
    - name: dummy
      processors:
        logs:
          - {name: klog, alias: klog_containers_rotations, recover_rotated: "${KLOG_STATE}/containers.db"}

    - name: tail
      # The state file and the metrics know an input by this name. Without an alias, it would depend on the order.
      alias: tail.0
      # Each file gets its own tag, which names the component and keeps its lines out of another's entries.
      tag: kube.<pod_name>_<namespace_name>_<container_name>-<container_id>.log
      tag_regex: (?<pod_name>[^_/]+)_(?<namespace_name>[^_/]+)_(?<container_name>[^_/]+)-(?<container_id>[0-9a-f]{64}(?:\.rotated-\d+)?)\.log$
      # The first digits of the container's id tell it from others, such as etcd-metrics and etcd-backup.
      path: >-
        ${KLOG_STATE}/containers.db.rotated/*.log,
        ${KLOG_CONTAINERS}/*_kube-system_kube-apiserver-*.log,
        ${KLOG_CONTAINERS}/*_kube-system_kube-controller-manager-*.log,
        ${KLOG_CONTAINERS}/*_kube-system_kube-scheduler-*.log,
        ${KLOG_CONTAINERS}/*_kube-system_etcd-[0-9a-f][0-9a-f][0-9a-f][0-9a-f]*.log,
        ${KLOG_CONTAINERS}/*_openshift-kube-apiserver_kube-apiserver-[0-9a-f][0-9a-f][0-9a-f]*.log,
        ${KLOG_CONTAINERS}/*_openshift-kube-controller-manager_kube-controller-manager-[0-9a-f][0-9a-f][0-9a-f]*.log,
        ${KLOG_CONTAINERS}/*_openshift-kube-scheduler_kube-scheduler-[0-9a-f][0-9a-f][0-9a-f]*.log,
        ${KLOG_CONTAINERS}/*_openshift-etcd_etcd-[0-9a-f][0-9a-f][0-9a-f]*.log
      # There is no parser here: the filter unwraps the lines itself, for far less CPU.
      db: ${KLOG_STATE}/containers.db
      # These two save system calls for each line of a live log.
      db.locking: on
      file_cache_advise: off
      read_from_head: on
      # After a rotation, the new file is found only by this scan.
      refresh_interval: 1
      # The buffer grows as a line needs it. A longer line than this is skipped and counted; without skip_long_lines,
      # tail would stop reading the file.
      buffer_chunk_size: 256K
      buffer_max_size: 32M
      skip_long_lines: on
      # With filesystem storage, tail would drop what it reads while the disk is full. The filter's spool_file takes
      # the records to the disk. They stay here only while it is full, and at this limit tail waits.
      mem_buf_limit: 16M

  filters:
    # klog comes first, because filters before it see a flushed entry a second time.
    - name: klog
      alias: klog_containers
      match: kube.*
      # CRI, or Docker's json-file.
      envelope: auto
      # Well over refresh_interval, so that a trace outlasts a rotation in its middle.
      flush_timeout_ms: 3000
      state_file: ${KLOG_STATE}/containers.held
      spool_file: ${KLOG_STATE}/containers.spool
      cluster: ${KLOG_CLUSTER}
      node: ${NODE_NAME}
      # The filters of all the logs have this name, and so find incidents together.
      incidents: node
      # Past this many identical entries in ten seconds, the rest leave as one record with their count.
      collapse_by: text
      collapse_after: ${KLOG_COLLAPSE_AFTER}
      # For an API server that writes its audit log to standard output.
      collapse_routine: ${KLOG_COLLAPSE_ROUTINE}
      # Not the runtime's keys: its time is already the record's timestamp.
      keep_keys: log
      output_keys: ${KLOG_OUTPUT_KEYS}
      unique_timestamps: on
