#!/usr/bin/env bash
# Aurora-2, from your own copy.
#
# Usage: ./run.sh aurora2 --corpus DIR [options; see ./run.sh --help]
#   --byte-order little   for a byte-swapped copy (big)
#   --partial true        accept other file counts than the distribution's
set -euo pipefail
source "$(dirname "$0")/../../local/lib/recipe.sh"
experiment=$(get_root)/conf/aurora2.yaml feature_config=$(get_root)/conf/mfcc_8k.conf example=none
corpus='' byte_order=big partial=false lm_weights='' beam=20 max_active=7000
back_end=gmm lda_mllt=false cmvn=mean tdnn_config='' tdnn_steps='' tdnn_width=''
work=$(get_root)/work/aurora2 rows='' test_set=test stage=1 stop_stage=5 dry_run=false nj='' cmd=gvts-run.sh
parse_options 0 0 "$@"
check_back_end "$back_end" "$lda_mllt" "$cmvn" "$tdnn_config$tdnn_steps$tdnn_width" "${lm_weights:=15}"
[[ $dry_run == true ]] || require_directory --corpus "$corpus"
start_recipe "$dry_run" "$back_end" "$work" "$corpus"

run() { run_stage "$stage" "$stop_stage" "$dry_run" "$@"; } # run STAGE COMMAND...
tested_rows=$(gvts recipe list-rows --rows="$rows" "$experiment")
trained_rows=$(gvts recipe list-rows --rows="$rows" --trained "$experiment")
options=(--back-end="$back_end" --nj="${nj:-$(gvts --cpu-count)}" --cmd="$cmd")
feature_options=("${options[@]}" --config="$feature_config" --tdnn-config="$tdnn_config")
[[ $lm_weights == *" "* ]] && dev_set=dev || dev_set=''

run 1 prepare_data.sh "$work" "$corpus" -- aurora2 --corpus="$corpus" --byte-order="$byte_order" --partial="$partial"
run 2 gvts recipe check-rows --rows="$rows" --back-end="$back_end" --set="$test_set" --dev-set="$dev_set" "$experiment" "$work"
for row in $trained_rows; do # Stage 2: models of clean speech, and features
  run 2 make_row_features.sh "${feature_options[@]}" "$experiment" "$row" "$work" train
done
for row in $tested_rows; do
  run 2 make_row_features.sh "${feature_options[@]}" "$experiment" "$row" "$work" "$test_set" ${dev_set:+"$dev_set"}
done
for row in $trained_rows; do # Stage 3: acoustic models and graphs
  run 3 train_row.sh "${options[@]}" --config="$feature_config" --lda-mllt="$lda_mllt" --cmvn="$cmvn" \
    --per-state=3 --leaves=0 --passes=16 --tdnn-steps="$tdnn_steps" --tdnn-width="$tdnn_width" "$experiment" "$row" "$work"
done
for row in $tested_rows; do # Stage 4: decoding
  run 4 decode_row.sh "${options[@]}" --lm-weights="$lm_weights" --dev-set="$dev_set" --beam="$beam" --max-active="$max_active" \
    --search-weight=15 --lattices=false "$experiment" "$row" "$work" "$test_set"
done
run 5 gvts recipe report --back-end="$back_end" --rows="$rows" --set="$test_set" --figures=true --example="$example" \
  --command="$(format_recipe_command aurora2 "$@")" "$experiment" "$work"
