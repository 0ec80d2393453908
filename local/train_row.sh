#!/usr/bin/env bash
# Train a row's acoustic model on the features of make_row_features.sh, and build its graph.
#
# Usage: train_row.sh [options] <experiment> <row> <work-dir>
#   --back-end NAME       gmm, sat or tdnn
#   --lda-mllt BOOL, --cmvn MODE   as for train_model.sh
#   --shared-start true   grow the triphones from MFCC monophones, which all rows with this training set share
#   --config FILE         the options of those MFCCs (conf/mfcc.conf)
#   --tdnn-steps N, --tdnn-width N   (1200, 384)
#   --align-only true     stop at the alignments of clean speech in <work-dir>/shared/train_clean/triphones
#   --skip-bad BOOL, --nj N, --cmd CMD   as for make_gmfcc.sh
#   --check-only true     fail if the output is not current
# Other options go to train_model.sh.
set -euo pipefail
source "$(dirname "$0")/lib/steps.sh"
back_end=gmm lda_mllt=false cmvn=mean shared_start=false config=$(get_root)/conf/mfcc.conf tdnn_steps=1200 tdnn_width=384
align_only=false skip_bad=false nj=1 cmd=gvts-run.sh check_only=false
start_program --pass-unknown 3 3 "$@"
row=${arguments[1]} work=$(realpath "${arguments[2]}") config=$(realpath -e "$config")
fields=$(gvts recipe show-row "--root=$(get_root)" "${arguments[0]}" "$row")
IFS=$'\037' read -r train front_end trainer _ <<<"$fields"
has_training_set "$work" "$train" || exit 0
open_work "$work" "$work/data"
results=$(get_results_directory "$work" "$back_end") dir=$results/rows/$row lang=$work/lang
job_options=(--nj="$nj" --cmd="$cmd")

# train_gmm DATA MODEL START [OPTION...]
train_gmm() {
  run_step "$check_only" "$2" "$(compute_digest "$1" "$lang" ${3:+"$3"})" \
    train_model.sh "${job_options[@]}" "${passed_options[@]}" ${3:+--start="$3"} "${@:4}" "$1" "$lang" "$2"
}

# train_shared_monophones SET
train_shared_monophones() {
  local shared=$work/shared/$1
  run_feature_step "$check_only" "$work/data/$1" "$shared/mfcc" "$config" "gvts compute-mfcc" "" --skip-bad="$skip_bad" "${job_options[@]}"
  train_gmm "$shared/mfcc" "$shared/monophones" "" --leaves=0 --keep-alignments=true
}

if [[ $back_end == tdnn || $align_only == true ]]; then
  clean=$work/data/train_clean data=$work/data/$train shared=$work/shared/train_clean
  train_shared_monophones train_clean
  train_gmm "$shared/mfcc" "$shared/triphones" "$shared/monophones" --keep-alignments=true
  [[ $align_only == false ]] || exit 0
  if [[ $train == train_simulated ]]; then
    # A step takes 77 s of audio, and the TDNN sees each copy only once.
    copy_count=$(awk -v steps="$tdnn_steps" '{ seconds += $2 } END { print int(steps * 77 / seconds) + 1 }' "$shared/mfcc/utt2dur")
    data=$dir/$train model=${trainer:+$dir/clean/clean.gvts}
    run_step "$check_only" "$data" \
      "$(compute_package_digest) $(compute_digest "$results/features.conf" "$clean" ${model:+"$model"}) $(compute_command_digest "$front_end")" \
      simulate_features.sh --skip-bad="$skip_bad" --cmd="$cmd" --model="$model" "$copy_count" "$clean" "$data" "$results/features.conf" "$front_end"
  fi
  run_step "$check_only" "$dir/model" "$(compute_package_digest) $(compute_digest "$dir/$train" "$shared/triphones" "$data")" \
    train_tdnn.sh --steps="$tdnn_steps" --width="$tdnn_width" --cmd="$cmd" "$data" "$dir/$train" "$clean" "$shared/triphones" "$dir/model"
else
  start='' sat=false
  [[ $back_end != sat ]] || sat=true
  if [[ $shared_start == true ]]; then
    train_shared_monophones "$train"
    start=$work/shared/$train/monophones
  fi
  train_gmm "$dir/$train" "$dir/model" "$start" --lda-mllt="$lda_mllt" --sat="$sat" --cmvn="$cmvn"
fi
run_step "$check_only" "$dir/graph" "$(compute_digest "$dir/model" "$lang")" make_graph.sh "$lang" "$dir/model" "$dir/graph"
