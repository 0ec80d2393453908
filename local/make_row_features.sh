#!/usr/bin/env bash
# Make a row's features for some sets of <work-dir>/data, after its model of clean speech if it has one.
# The set `train` is the one on which the row trains its acoustic model. A development set may be absent.
#
# Usage: make_row_features.sh [options] <experiment> <row> <work-dir> <set>...
#   --config FILE        options for every front end (conf/mfcc.conf)
#   --back-end NAME      gmm, sat or tdnn
#   --tdnn-config FILE   the options that follow those of --config for a TDNN (conf/tdnn.conf)
#   --skip-bad BOOL, --nj N, --cmd CMD   as for make_gmfcc.sh
#   --check-only true    fail if the output is not current
set -euo pipefail
source "$(dirname "$0")/lib/steps.sh"
config=$(get_root)/conf/mfcc.conf back_end=gmm tdnn_config=$(get_root)/conf/tdnn.conf skip_bad=false nj=1 cmd=gvts-run.sh check_only=false
start_program 4 99 "$@"
row=${arguments[1]} work=$(realpath "${arguments[2]}") config=$(realpath -e "$config")
fields=$(gvts recipe show-row "--root=$(get_root)" "${arguments[0]}" "$row")
IFS=$'\037' read -r train front_end trainer audio _ <<<"$fields"
has_training_set "$work" "$train" || exit 0
require_plain_paths "$config"
open_work "$work" "$work/data"
results=$(get_results_directory "$work" "$back_end") dir=$results/rows/$row model=''
job_options=(--skip-bad="$skip_bad" --nj="$nj" --cmd="$cmd")

mkdir -p "$dir"
[[ $back_end == gmm ]] || ln -sfn ../data "$results/data"
if [[ $back_end == tdnn ]]; then
  awk 1 "$config" "$tdnn_config" >"$results/features.conf"
  config=$results/features.conf
fi

# Rows with the same trainer share one model, to which each has a link.
if [[ -n $trainer ]]; then
  clean=$work/data/train_clean shared=shared/clean-$(sha256sum <<<"$trainer" | cut -c 1-8) model=$dir/clean/clean.gvts
  read -ra argv <<<"$trainer"
  [[ ! -f $clean/segments ]] || argv+=("--segments=$clean/segments")
  run_step "$check_only" "$results/$shared" "$(compute_package_digest) $(compute_digest "$config" "$clean") $(compute_command_digest "$trainer")" \
    run_job.sh --cmd="$cmd" "$results/$shared/log/train.JOB.log" -- \
    "${argv[@]}" "--config=$config" "$(format_wav_rspecifier "$skip_bad" "$clean/wav.scp")" "$results/$shared/clean.gvts"
  ln -sfn "../../$shared" "$dir/clean"
fi

for set in "${arguments[@]:3}"; do
  [[ $set != train ]] || set=$train
  data=$work/data/$set
  # train_row.sh simulates its own speech.
  [[ -d $data || ($set != train_simulated && $set != dev*) ]] || continue
  if [[ -n $audio ]]; then
    read -ra argv <<<"$audio"
    run_step "$check_only" "$dir/audio_$set" "$(compute_package_digest) $(compute_digest "$data") $(compute_command_digest "$audio")" \
      run_external_command.sh "${job_options[@]}" "$data" "$dir/audio_$set" wav -- "${argv[@]}"
    data=$dir/audio_$set
  fi
  run_feature_step "$check_only" "$data" "$dir/$set" "$config" "$front_end" "$model" "${job_options[@]}"
done
