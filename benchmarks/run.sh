#!/usr/bin/env bash
# Set up what is missing, then time gvts beside Kaldi. `--help` lists the options.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "$0")")")
# shellcheck source=local/gvts-common.sh
source "$root/local/gvts-common.sh"
# shellcheck source=local/setup.sh
source "$root/local/setup.sh"

set_up "$root" benchmark
OPENBLAS_NUM_THREADS=1 exec python "$root/benchmarks/speed.py" "$@"
