# Logs that are plain files. Load it with klog.yaml.
#
#   KLOG_AUDIT   optional: the API server's audit log
#   KLOG_FILES   optional: other logs, such as RKE2's kubelet.log
#
# Both are lists of absolute paths or patterns, separated by commas. The files need not exist. Put quotes
# around a pattern that has brackets or braces. Let the patterns match rotated files too, as in audit*.log: Vector knows
# a file by its first line, and then misses nothing that is rotated while it is stopped.

sources:
  klog_audit:
    type: file
    # Vector refuses an empty list.
    include: [/dev/null/none, ${KLOG_AUDIT:-}]
    # The default of 100K is less than some lines. A longer line than this is dropped, with an error.
    max_line_bytes: 33554432

  klog_files:
    type: file
    include: [/dev/null/none, ${KLOG_FILES:-}]
    max_line_bytes: 33554432

transforms:
  klog_from_audit:
    type: remap
    inputs: [klog_audit]
    source: |
      . = {"log": .message, "timestamp": .timestamp, "file": .file, "origin": "audit"}

  klog_from_files:
    type: remap
    inputs: [klog_files]
    source: |
      . = {"log": .message, "timestamp": .timestamp, "file": .file, "origin": "files"}
