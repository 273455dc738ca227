# The journal units of Kubernetes and etcd. Load it with klog.yaml. It needs journalctl.
#
#   KLOG_JOURNALCTL   optional: arguments for journalctl, separated by commas, such as --directory=/host/var/log/journal

sources:
  klog_journal:
    type: journald
    extra_args: [${KLOG_JOURNALCTL:-}]
    include_units:
      - kubelet.service
      - etcd.service
      - k3s.service
      - k3s-agent.service
      - k0scontroller.service
      - k0sworker.service
      - snap.microk8s.daemon-kubelite.service
      - snap.microk8s.daemon-k8s-dqlite.service
      - snap.microk8s.daemon-etcd.service
    # What systemd says of them: starts, stops and exit codes.
    include_matches:
      UNIT:
        - kubelet.service
        - etcd.service
        - k3s.service
        - k3s-agent.service
        - k0scontroller.service
        - k0sworker.service
        - snap.microk8s.daemon-kubelite.service
        - snap.microk8s.daemon-k8s-dqlite.service
        - snap.microk8s.daemon-etcd.service

transforms:
  # A journal entry has about twenty more keys, and each costs time in Lua.
  klog_from_journal:
    type: remap
    inputs: [klog_journal]
    source: |
      . = compact(
        {
          "log": .message,
          "timestamp": .timestamp,
          "_SYSTEMD_UNIT": ._SYSTEMD_UNIT,
          "UNIT": .UNIT,
          "_PID": ._PID,
          "_HOSTNAME": .host
        },
        string: false
      )
