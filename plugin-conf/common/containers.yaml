# The logs of the control plane's static pods, tagged kube.*.
#
#   KLOG_CONTAINERS   usually /var/log/containers

pipeline:
  inputs:
    - name: tail
      # Each file gets its own tag, which keeps one component's lines out of another's entries.
      tag: kube.<pod_name>_<namespace_name>_<container_name>-<container_id>.log
      tag_regex: (?<pod_name>[^_/]+)_(?<namespace_name>[^_/]+)_(?<container_name>[^_/]+)-(?<container_id>[0-9a-f]{64})\.log$
      path: ${KLOG_CONTAINERS}/*_kube-system_kube-apiserver-*.log,${KLOG_CONTAINERS}/*_kube-system_kube-controller-manager-*.log,${KLOG_CONTAINERS}/*_kube-system_kube-scheduler-*.log
      # There is no parser here: the filter unwraps CRI itself, for far less CPU.
      db: ${KLOG_STATE}/containers.db
      read_from_head: on
      refresh_interval: 5
      # The default of 32K is less than some lines. A longer line than this is skipped, with a warning;
      # without skip_long_lines, tail would stop reading the file.
      buffer_chunk_size: 256K
      buffer_max_size: 8M
      skip_long_lines: on
      storage.type: filesystem

  filters:
    # klog comes first, because filters before it see a flushed entry a second time.
    - name: klog
      alias: klog_containers
      match: kube.*
      # For Docker's json-file logs, use docker.
      envelope: cri

    - name: kubernetes
      match: kube.*
      kube_tag_prefix: kube.
      # Pod, namespace and container come from the file's name. So this needs no permissions, and never waits
      # for the API server whose outage it is reporting.
      use_tag_for_meta: on
      # Otherwise the records of a restarted container get the id of the one before it.
      cache_use_docker_id: on
