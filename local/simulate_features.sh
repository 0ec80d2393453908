#!/usr/bin/env bash
# Make the features of many noisy copies of clean speech. Each job simulates one copy, and stores no audio.
#
# Usage: simulate_features.sh [options] <copies> <clean-data-dir> <output-dir> <config> "<command>"
#   --model FILE, --skip-bad BOOL, --cmd CMD   as for make_gmfcc.sh
set -euo pipefail
source "$(dirname "$0")/lib/steps.sh"
model='' skip_bad=false cmd=gvts-run.sh
start_program 5 5 "$@"
copies=${arguments[0]} data=${arguments[1]} dir=${arguments[2]} config=${arguments[3]} log=$dir/log/simulate.JOB.log
read -ra command <<<"${arguments[4]}"
rm -f "$dir"/{feats.scp,utt2condition}

options=(--seed=JOB --min-duration=0.05)
[[ ! -f $data/segments ]] || options+=("--segments=$data/segments")
run_jobs "$cmd" "$copies" "$log" gvts recipe simulate "${options[@]}" "$(format_wav_rspecifier "$skip_bad" "$data/wav.scp")" ark:- \| \
  "${command[@]}" "--config=$config" ${model:+"$model"} ark:- "ark,scp:$dir/feats.JOB.ark,$dir/scp.JOB"

for ((job = 1; job <= copies; job++)); do
  check_all_processed "$data/utt2condition" "$dir/scp.$job" "$copies" "$log"
  sed "s/ /-copy$job /" "$dir/scp.$job" >>"$dir/feats.scp"
  sed "s/ /-copy$job /" "$data/utt2condition" >>"$dir/utt2condition"
done
rm "$dir"/scp.*
