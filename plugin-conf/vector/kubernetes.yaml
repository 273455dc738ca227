# The logs of the control plane's pods, through kubernetes_logs. Load it with klog.yaml.
#
# This source asks the API server which pods there are, so a Vector that starts during an outage reads nothing until
# that is over. containers.yaml reads the same files without asking; load only one of the two.
#
#   NODE_NAME   this node's name

sources:
  klog_pods:
    type: kubernetes_logs
    self_node_name: "${NODE_NAME}"
    include_paths_glob_patterns:
      - "**/kube-system_*/kube-apiserver/*"
      - "**/kube-system_*/kube-controller-manager/*"
      - "**/kube-system_*/kube-scheduler/*"
      - "**/kube-system_*/etcd/*"
      - "**/openshift-kube-apiserver_*/kube-apiserver/*"
      - "**/openshift-kube-controller-manager_*/kube-controller-manager/*"
      - "**/openshift-kube-scheduler_*/kube-scheduler/*"
      - "**/openshift-etcd_*/etcd/*"
    insert_namespace_fields: false
    # The default of 32K is less than some lines. A longer line than this is dropped, with an error.
    max_line_bytes: 33554432
    # After a rotation, the new file is found only by this scan.
    glob_minimum_cooldown_ms: 1000

transforms:
  # Every key costs time in Lua, so labels and annotations stay behind.
  klog_from_pods:
    type: remap
    inputs: [klog_pods]
    source: |
      # The runtime's wrapper goes back on, because its true time gives the zone of the container's clock.
      time = format_timestamp(.timestamp, "%Y-%m-%dT%H:%M:%S%.9fZ") ?? null
      . = {"log": join([time, .stream, "F", .message], " ") ?? .message, "timestamp": .timestamp, "file": .file}
