#!/usr/bin/env bash
# opensearch.sh PORT FOLDER: becomes a throwaway OpenSearch on loopback, with no authentication and its data in FOLDER.
set -euo pipefail

prefix=$("$(dirname "$0")/install-server.sh" opensearch=3.5.0 "${OPENSEARCH_PREFIX:-}")
home=$prefix/libexec/opensearch
# The package lacks this folder, and the server cannot create it.
mkdir -p "$home/plugins"

cp -rL "$home/config" "$2/config"
sed -i '/gc\.log/d' "$2/config/jvm.options"
cat >"$2/config/opensearch.yml" <<SETTINGS
discovery.type: single-node
network.host: 127.0.0.1
http.port: $1
transport.port: 0
path.data: $2/data
path.logs: $2/logs
cluster.routing.allocation.disk.threshold_enabled: false
SETTINGS

export OPENSEARCH_JAVA_HOME=$prefix/lib/jvm OPENSEARCH_PATH_CONF=$2/config
export OPENSEARCH_JAVA_OPTS="-Xms512m -Xmx512m -XX:TieredStopAtLevel=1"
cd "$2"
if [ "$(id -u)" = 0 ]; then
  # OpenSearch refuses to run as root.
  chown -R 65534:65534 .
  exec setpriv --reuid=65534 --regid=65534 --clear-groups "$home/bin/opensearch"
fi
exec "$home/bin/opensearch"
