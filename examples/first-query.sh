#!/usr/bin/env bash
# Ships the logs in examples/cluster to a throwaway OpenSearch, and asks it "what is wrong, anywhere?".
# `make first-query` builds the filter and runs this. With KEEP=1, the server stays up until Ctrl-C.
set -euo pipefail
cd "$(dirname "$0")/.."

release=${CARGO_TARGET_DIR:-target}/release
fluent_bit=${FLUENT_BIT:-fluent-bit}
fluent_bit=${fluent_bit%%:*}
nodes=(examples/cluster/*)
# The ids of the Fluent Bit processes.
hosts=()

say() { echo "$*" >&2; }

fail() {
  tail -n 10 "$folder"/*.log >&2
  say "$*"
  exit 1
}

clean_up() {
  jobs -p | xargs --no-run-if-empty kill 2>/dev/null || true
  wait
  rm -rf "$folder"
}

# wait_for WHAT COMMAND...
wait_for() {
  local pid deadline=$((SECONDS + 180))
  until "${@:2}"; do
    kill -0 "$server" 2>/dev/null || fail "OpenSearch has stopped."
    for pid in "${hosts[@]}"; do
      kill -0 "$pid" 2>/dev/null || fail "Fluent Bit has stopped."
    done
    ((SECONDS < deadline)) || fail "Gave up waiting for $1."
    sleep 1
  done
}

# store METHOD PATH, with the body on standard input.
store() {
  curl --silent --show-error --fail --noproxy '*' --header 'Content-Type: application/json' \
    --request "$1" --data-binary @- "http://127.0.0.1:$port/$2"
}

read_port() {
  port=$(sed -n 's/.*HttpServerTransport.* publish_address {127\.0\.0\.1:\([0-9]*\)}.*/\1/p' "$folder/opensearch.log")
  [ -n "$port" ]
}

# It takes a free port, so a server of your own is left alone.
start_opensearch() {
  mkdir "$folder/opensearch"
  touch "$folder/opensearch.log"
  OPENSEARCH_TMPDIR=$folder/opensearch tests/opensearch.sh 0 "$folder/opensearch" >"$folder/opensearch.log" 2>&1 &
  server=$!
  wait_for OpenSearch read_port
  store GET '_cluster/health?wait_for_status=yellow&timeout=60s' </dev/null >/dev/null
  store PUT _index_template/klog <plugin-conf/opensearch/index-template.json >/dev/null
}

# Links a node's logs as the kubelet does in /var/log/containers, with made-up container ids.
link_containers() {
  local log namespace pod container id=0
  for log in "$PWD/$1"/pods/*/*/*.log; do
    IFS=_/ read -r namespace pod _ container _ <<<"${log##*/pods/}"
    id=$((id + 1))
    ln -s "$log" "$2/${pod}_${namespace}_$container-$(printf %064x "$id").log"
  done
}

free_port_after() {
  local candidate=$(($1 + 1))
  while grep --quiet --no-messages "$(printf ':%04X ' "$candidate")" /proc/net/tcp /proc/net/tcp6; do
    candidate=$((candidate + 1))
  done
  echo "$candidate"
}

# Whether every node has sent records, and no more come for 3 s.
has_all_records() {
  local query='{"size": 0, "aggs": {"nodes": {"terms": {"field": "klog.node"}}}}' before after
  before=$(store POST 'klog-*/_search?filter_path=aggregations' <<<"$query")
  sleep 3
  after=$(store POST 'klog-*/_search?filter_path=aggregations' <<<"$query")
  [ "$before" = "$after" ] && [ "$("$jq" '.aggregations.nodes.buckets | length' <<<"$after")" = ${#nodes[@]} ]
}

# One Fluent Bit for each node, as the DaemonSet has. Each analyses its evidence once more when it stops.
ship_with_fluent_bit() {
  local logs node own metrics_port=20200
  for logs in "${nodes[@]}"; do
    node=$(basename "$logs")
    own=$folder/$node
    mkdir -p "$own"/{containers,journal,state}
    link_containers "$logs" "$own/containers"
    metrics_port=$(free_port_after "$metrics_port")
    env --ignore-environment KLOG_CLUSTER=example NODE_NAME="$node" \
      KLOG_CONTAINERS="$own/containers" KLOG_JOURNAL="$own/journal" KLOG_AUDIT="$PWD/$logs/kubernetes/audit.log" \
      KLOG_STATE="$own/state" KLOG_LISTEN=127.0.0.1 KLOG_PORT="$metrics_port" \
      STORE_HOST=127.0.0.1 STORE_PORT="$port" STORE_TLS=off \
      "$(command -v "$fluent_bit")" -e "$release/flb-filter_klog.so" -c plugin-conf/opensearch/fluent-bit.yaml \
      >"$folder/$node.log" 2>&1 &
    hosts+=($!)
  done
  wait_for "the records" has_all_records
  kill "${hosts[@]}"
  wait "${hosts[@]}"
}

ship_with_the_command() {
  local logs
  for logs in "${nodes[@]}"; do
    "$release/klog-filter" parse --cluster example --node "$(basename "$logs")" --incidents node "$logs"
  done | sed 's/^/{"create":{}}\n/' | store POST klog-example/_bulk | "$jq" --exit-status '.errors == false' >/dev/null ||
    fail "The records were not all stored."
}

# Runs the query as docs/queries.md has it, and prints each incident.
ask_what_is_wrong() {
  store POST 'klog-*/_refresh' </dev/null >/dev/null
  sed -n '/^## What is wrong, anywhere?/,/^}/p' docs/queries.md | sed -n '/^{/,$p' | store POST 'klog-*/_search' |
    "$jq" --raw-output --exit-status '
      [.aggregations.rows.buckets[].record.hits.hits[0]._source.klog] | sort_by(.incident.from, .node)[]
      | "\(.incident.from[11:19])  \(.node)  \(.incident.state)  \(.incident.impact)  \(.incident.cause)",
        (.message | scan(".{1,106}(?: |$)") | "          " + rtrimstr(" "))' ||
    fail "The store has no incident."
}

say "Starting OpenSearch. The first run downloads it."
tests/install-server.sh opensearch=3.5.0 "${OPENSEARCH_PREFIX:-}" >/dev/null
jq=$(command -v jq) || jq=$(tests/install-server.sh jq)/bin/jq
folder=$(mktemp -d)
trap clean_up EXIT
# For root, OpenSearch runs as another user.
chmod 711 "$folder"
start_opensearch

if command -v "$fluent_bit" >/dev/null; then
  say "Shipping examples/cluster through plugin-conf/opensearch/fluent-bit.yaml."
  ship_with_fluent_bit
else
  say "Fluent Bit is not installed, so examples/cluster goes through the klog-filter command."
  ship_with_the_command
fi

say $'What is wrong, anywhere?\n'
ask_what_is_wrong

if [ -n "${KEEP:-}" ]; then
  say $'\n'"The records are at http://127.0.0.1:$port/klog-*/_search until Ctrl-C. docs/queries.md has more questions."
  wait "$server"
fi
