#!/usr/bin/env bash
# Beamform the recordings of BeamformIt's channels file. It stands in for a Kaldi recipe's loop over BeamformIt.
# The line `output input1 input2 ...` reads those files under <source-dir>, and writes <output-dir>/output.wav.
#
# Usage:   gvts-beamform.sh [options] <channels-file> <source-dir> <output-dir> [<log-dir>]
# Example: gvts-beamform.sh --nj 8 --cmd run.pl exp/channels audio/dev enhan/dev exp/log
#   --nj N                parallel jobs (4)
#   --cmd CMD             run.pl, queue.pl, slurm.pl or gvts-slurm.sh, with options (gvts-run.sh)
#   --output-name NAME    each output's path without .wav, in which %s is the line's first field (%s)
#   --skip-bad BOOL       leave out unreadable recordings, by name (false)
# Earlier outputs are replaced. By default the logs go beside the channels file.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
export LC_ALL=C PATH=$here:$PATH:$here/../.venv/bin
source gvts-common.sh
source_path_sh

nj=4 cmd=gvts-run.sh output_name=%s skip_bad=false
parse_options 3 4 "$@"
channels=${arguments[0]} source_directory=${arguments[1]} output_directory=${arguments[2]}
log=${arguments[3]:-$(dirname "$channels")/log}/gvts_beamform
require_count --nj "$nj"
require_plain_paths "$channels" "$source_directory" "$output_directory" "$log" "$output_name"
[[ -f $channels ]] || die "no such file: $channels"
line_count=$(grep -ac '[^[:space:]]' "$channels") || die "$channels is empty"
job_count=$((nj < line_count ? nj : line_count))

status=0
run_jobs "$cmd" "$job_count" "$log.JOB.log" gvts beamform "--channels-file=$channels" --part=JOB "--part-count=$job_count" --num-threads=1 \
  "--output-name=$output_name" "--skip-bad=$skip_bad" --overwrite "$source_directory" "$output_directory" || status=$?
print_job_logs "$job_count" "$log.JOB.log" | logs=$log awk '
  /^warning: (skipped|cannot use) / { print; next }
  /^warning:/ && ++count <= 10
  END { if (count > 10) print "warning: " count - 10 " more warnings are in " ENVIRON["logs"] ".*.log" }' >&2
((status == 0)) || die "the jobs failed; see $log.*.log"
done_count=$(print_job_logs "$job_count" "$log.JOB.log" | awk '/^Done / { count += $2 } END { print count + 0 }')
((done_count)) || die "no recording of $channels is usable"
echo "Beamformed $done_count recordings into $output_directory"
