# Vector cannot load plugins, so it runs the command and reads its JSON lines.

sources:
  control_plane:
    type: exec
    mode: streaming
    # Any command that follows a log will do, such as `kubectl logs -f` or `tail -F`.
    command:
      - sh
      - -c
      - journalctl --follow --lines 0 --output short-iso --unit k3s --unit kubelet | klog-filter parse
    include_stderr: false
    decoding:
      codec: json

transforms:
  with_timestamp:
    type: remap
    inputs: [control_plane]
    source: |
      .timestamp = parse_timestamp(.klog.time, "%+") ?? now()

sinks:
  out:
    type: console
    inputs: [with_timestamp]
    encoding:
      codec: json
