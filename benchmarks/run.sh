#!/usr/bin/env bash
# Set up what is missing, then time gvts beside Kaldi. `--help` lists the options.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "$0")")")
source "$root/local/lib/setup.sh"

set_up benchmark
exec python "$root/benchmarks/speed.py" "$@"
