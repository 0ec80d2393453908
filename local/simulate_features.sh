#!/usr/bin/env bash
# Make the features of many noisy copies of clean speech. Each job simulates one copy, and stores no audio.
#
# Usage: simulate_features.sh <copies> <clean-data-dir> <output-dir> <config> "<command>" [<model>]
# $cmd and $skip_bad come from the environment.
set -euo pipefail
# shellcheck source=local/gvts-common.sh
source gvts-common.sh
copies=$1 data=$2 dir=$3 config=$4 model=${6:-} log=$3/log/simulate.JOB.log
read -ra command <<<"$5"

options=(--seed=JOB --min-duration=0.05)
[[ ! -f $data/segments ]] || options+=("--segments=$data/segments")
run_jobs "$copies" "$log" gvts recipe simulate "${options[@]}" "$(format_wav_rspecifier "$data/wav.scp")" ark:- \| \
  "${command[@]}" "--config=$config" ${model:+"$model"} ark:- "ark,scp:$dir/feats.JOB.ark,$dir/scp.JOB"

for ((job = 1; job <= copies; job++)); do
  check_all_processed "$data/utt2condition" "$dir/scp.$job" "$copies" "$log"
  sed "s/ /-copy$job /" "$dir/scp.$job" >>"$dir/feats.scp"
  sed "s/ /-copy$job /" "$data/utt2condition" >>"$dir/utt2condition"
done
rm "$dir"/scp.*
