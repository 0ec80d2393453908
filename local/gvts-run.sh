#!/usr/bin/env bash
# Run jobs on this machine, a log for each. It takes the arguments of Kaldi's run.pl.
#
# Usage:   gvts-run.sh [--max-jobs-run N] [JOB=1:N] LOG COMMAND...
# Example: gvts-run.sh JOB=1:4 log/copy.JOB.log copy-feats scp:feats.JOB.scp ark:feats.JOB.ark
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
source "$here/gvts-common.sh"
parse_jobs "$@"

slots=''
for ((i = 0; i < ${#job_options[@]}; i += 2)); do
  [[ ${job_options[i]} != --max-jobs-run ]] || slots=${job_options[i + 1]}
done
[[ -n $slots || $first_job != "$last_job" ]] || slots=1
slots=${slots:-$(PATH=$PATH:$here:$here/../.venv/bin gvts --cpu-count)}
require_count --max-jobs-run "$slots"

for ((job = first_job; job <= last_job; job++)); do
  ((job - first_job < slots)) || wait -n || true
  # A shell's background jobs ignore Ctrl-C unless reported otherwise.
  (trap - INT QUIT && run_job "$job") &
done
wait
check_jobs
