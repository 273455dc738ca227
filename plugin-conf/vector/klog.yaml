# Merges and enriches the events of every component named klog_from_*, and gives klog_documents the keys that the
# Fluent Bit configurations do. Load it with one or more files of sources, and the file of a store:
#
#   vector --dangerously-allow-env-var-interpolation -c klog.yaml -c kubernetes.yaml -c journald.yaml -c loki.yaml
#
#   KLOG_STATE              a writable folder that outlives the process, for offsets and undelivered records
#   KLOG_CLUSTER            the cluster's name, for klog.cluster in every record
#   NODE_NAME               the node's name, for klog.node
#   KLOG_COLLAPSE_ROUTINE   optional: `on` sends routine audit events as counts
#   KLOG_TIMEZONE           optional: the zone in which klog writes to plain files. Without it, this machine's
#   LUA_CPATH               optional: such as /opt/klog-filter/lib/lua/5.4/?.so, unless klog.so is in /usr/local/lib/lua/5.4

data_dir: "${KLOG_STATE}"

transforms:
  klog_lua:
    type: lua
    version: "2"
    inputs: ["klog_from_*"]
    source: |
      local function new(options)
        options.key = "log"
        options.envelope = "auto"
        -- Over the two seconds for which an idle file is not read.
        options.flush_timeout_ms = 3000
        options.cluster = "${KLOG_CLUSTER:-}"
        options.node = "${NODE_NAME:-}"
        -- The three share this name, and so find incidents together.
        options.incidents = "node"
        options.collapse_by = "text"
        options.collapse_routine = "${KLOG_COLLAPSE_ROUTINE:-}"
        return require("klog").new(options)
      end
      -- The lines of containers and journals come with their true time. A plain file's backlog needs its entries' own.
      local timed = new({ collapse_after = 20 })
      local files = new({ collapse_after = 20, set_timestamp = true, timezone = "${KLOG_TIMEZONE:-local}" })
      local audit = new({ set_timestamp = true })
      local by_origin = { files = files, audit = audit }
      local function each(hook)
        return function(emit)
          for _, module in ipairs({ timed, files, audit }) do
            module[hook](emit)
          end
        end
      end
      klog = {
        process = function(event, emit) (by_origin[event.log and event.log.origin] or timed).process(event, emit) end,
        tick = each("tick"),
        shutdown = each("shutdown"),
      }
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

  klog_documents:
    type: remap
    inputs: [klog]
    source: |
      del(.origin)
      del(.file)
      # The runtime's time is already the timestamp.
      del(.time)
      del(.stream)
      del(._p)
      if exists(._SYSTEMD_UNIT) {
        .MESSAGE = del(.log)
      }
