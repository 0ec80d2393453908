#!/usr/bin/env bash
# Run one command through a launcher, and check that it finished.
#
# Usage: run_job.sh [--cmd CMD] <log> -- COMMAND...
set -euo pipefail
source "$(dirname "$0")/lib/steps.sh"
cmd=gvts-run.sh
start_program 1 1 "$@"
run_jobs "$cmd" 1 "${arguments[0]}" "${passed_options[@]}"
