#!/usr/bin/env bash
# install-server.sh 'PACKAGE...' [PREFIX]: prints the folder that has conda-forge packages, installing them if need be.
set -euo pipefail

# Root's home is closed to the user that OpenSearch runs as.
cache=${XDG_CACHE_HOME:-$HOME/.cache}
[ "$(id -u)" != 0 ] || cache=/var/cache
prefix=${2:-$cache/klog-filter/${1//[= ]/-}}
read -ra packages <<<"$1"

if [ ! -s "$prefix/conda-meta/history" ]; then
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to install $1 from conda-forge: see https://mamba.readthedocs.io" >&2
    exit 1
  fi
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" >&2
fi
echo "$prefix"
