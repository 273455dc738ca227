# Reads a log from standard input, prints its enriched records as JSON lines, and exits.
# Run it from the project's root after `make`, or from anywhere after `make install`:
#
#   vector -c plugin-conf/vector/demo.yaml < plugin-conf/sample.log

# Nothing is kept, but `vector validate` needs a folder that it can write to.
data_dir: /tmp

sources:
  lines:
    type: stdin

transforms:
  klog_lua:
    type: lua
    version: "2"
    inputs: [lines]
    source: |
      package.cpath = "target/release/?.so;" .. package.cpath
      klog = require("klog").new({ envelope = "auto" })
    hooks:
      process: klog.process
      # Without this hook, what is held at a stop or a reload is lost.
      shutdown: klog.shutdown
    timers:
      # Without this timer, a quiet log's last records wait for the next hundred lines.
      - interval_seconds: 1
        handler: klog.tick

  # The module emits its records in batches, as JSON, which costs Vector far less than tables do. This makes events
  # of them again. Put your own VRL after it: a reload that changes both it and klog_lua can lose lines.
  klog:
    type: remap
    inputs: [klog_lua]
    source: |
      if exists(._klog_records) {
        inexact = map_values(object!(parse_json!(._klog_inexact, lossy: false))) -> |pair| {
          record = pair[0]
          for_each(array!(pair[1])) -> |_index, item| {
            value = if item[1] == "timestamp" {
              parse_timestamp(item[2], "%+") ?? item[2]
            } else if item[1] == "bytes" {
              decode_base16(item[2]) ?? item[2]
            } else {
              to_float(item[2]) ?? item[2]
            }
            record = set(record, item[0], value) ?? record
          }
          record
        }
        times = map_values(object!(parse_json!(._klog_times))) -> |nanos| {
          { "timestamp": from_unix_timestamp!(nanos, "nanoseconds") }
        }
        . = values(merge(merge(object!(parse_json!(._klog_records, lossy: false)), inexact), times, deep: true))
      }

  # Vector exits without waiting for the console's last write, which can then be lost. This sends one event at the end
  # of the input, over which the sink `linger` takes a quarter of a second.
  ended:
    type: lua
    version: "2"
    inputs: [klog_lua]
    hooks:
      process: function() end
      shutdown: function(emit) emit({ log = {} }) end

sinks:
  linger:
    type: blackhole
    inputs: [ended]
    rate: 4

  out:
    type: console
    inputs: [klog]
    encoding:
      codec: json
