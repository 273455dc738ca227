# The journal units that write klog, tagged journal.UNIT.
#
#   KLOG_JOURNAL   /var/log/journal, or /run/log/journal where the journal is not persistent

pipeline:
  inputs:
    - name: systemd
      tag: journal.*
      path: ${KLOG_JOURNAL}
      systemd_filter:
        - _SYSTEMD_UNIT=kubelet.service
        - _SYSTEMD_UNIT=k3s.service
      # Leave strip_underscores off: the filter tells writers apart by _SYSTEMD_UNIT and _PID.
      db: ${KLOG_STATE}/journal.db
      storage.type: filesystem

  filters:
    - name: klog
      alias: klog_journal
      match: journal.*
      key: MESSAGE
      # klog writes the node's local time. Set this if the node is not on UTC.
      timezone: UTC
