# The logs of the control plane's pods, read as files. It needs no permissions, and never waits for the API server
# whose outage it is reporting. Load it with klog.yaml, in place of kubernetes.yaml.
#
#   KLOG_CONTAINERS   usually /var/log/containers

sources:
  klog_containers:
    type: file
    # The first digits of the container's id tell it from others, such as etcd-metrics and etcd-backup.
    include:
      - "${KLOG_CONTAINERS}/*_kube-system_kube-apiserver-*.log"
      - "${KLOG_CONTAINERS}/*_kube-system_kube-controller-manager-*.log"
      - "${KLOG_CONTAINERS}/*_kube-system_kube-scheduler-*.log"
      - "${KLOG_CONTAINERS}/*_kube-system_etcd-[0-9a-f][0-9a-f][0-9a-f][0-9a-f]*.log"
      - "${KLOG_CONTAINERS}/*_openshift-kube-apiserver_kube-apiserver-[0-9a-f][0-9a-f][0-9a-f]*.log"
      - "${KLOG_CONTAINERS}/*_openshift-kube-controller-manager_kube-controller-manager-[0-9a-f][0-9a-f][0-9a-f]*.log"
      - "${KLOG_CONTAINERS}/*_openshift-kube-scheduler_kube-scheduler-[0-9a-f][0-9a-f][0-9a-f]*.log"
      - "${KLOG_CONTAINERS}/*_openshift-etcd_etcd-[0-9a-f][0-9a-f][0-9a-f]*.log"
      # The file that the kubelet rotated last, in case Vector was stopped then. Vector knows a file by its first line,
      # so it goes on at the same offset.
      - "${KLOG_CONTAINERS}/../pods/kube-system_*/kube-apiserver/*.log.[0-9]*[0-9]"
      - "${KLOG_CONTAINERS}/../pods/kube-system_*/kube-controller-manager/*.log.[0-9]*[0-9]"
      - "${KLOG_CONTAINERS}/../pods/kube-system_*/kube-scheduler/*.log.[0-9]*[0-9]"
      - "${KLOG_CONTAINERS}/../pods/kube-system_*/etcd/*.log.[0-9]*[0-9]"
      - "${KLOG_CONTAINERS}/../pods/openshift-kube-apiserver_*/kube-apiserver/*.log.[0-9]*[0-9]"
      - "${KLOG_CONTAINERS}/../pods/openshift-kube-controller-manager_*/kube-controller-manager/*.log.[0-9]*[0-9]"
      - "${KLOG_CONTAINERS}/../pods/openshift-kube-scheduler_*/kube-scheduler/*.log.[0-9]*[0-9]"
      - "${KLOG_CONTAINERS}/../pods/openshift-etcd_*/etcd/*.log.[0-9]*[0-9]"
    # The default of 100K is less than some lines. A longer line than this is dropped, with an error.
    max_line_bytes: 33554432

transforms:
  # The module takes the runtime's wrapper off, and the component from the file's name.
  klog_from_containers:
    type: remap
    inputs: [klog_containers]
    source: |
      . = {"log": .message, "timestamp": .timestamp, "file": .file}
