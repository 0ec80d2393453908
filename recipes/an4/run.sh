#!/usr/bin/env bash
# The open benchmark: AN4 with real noise, in the design of Aurora-4.
#
# Usage: ./run.sh an4 [options; see ./run.sh --help]
#   --corpora DIR         holds an4/ and berlin_noise/; by default they are downloaded
#   --unseen-noises DIR   also test on these recordings, through three further microphones, at 0-20 dB;
#                         `generated` stands for five synthetic noises
set -euo pipefail
source "$(dirname "$0")/../../local/lib/recipe.sh"
experiment=$(get_root)/conf/an4.yaml feature_config=$(get_root)/conf/mfcc.conf example=auto corpora='' unseen_noises=''
lm_weights="6 8 10 12 14 16 18 20 24 28 32 40 50" beam=11 max_active=7000
back_end=gmm lda_mllt=false cmvn=mean tdnn_config='' tdnn_steps='' tdnn_width=''
work=$(get_root)/work/an4 rows='' test_set='' stage=1 stop_stage=5 dry_run=false nj='' cmd=gvts-run.sh
parse_options 0 0 "$@"
check_back_end "$back_end" "$lda_mllt" "$cmvn" "$tdnn_config$tdnn_steps$tdnn_width" "$lm_weights"
test_sets=("${test_set:-test}")
[[ -z $unseen_noises || -n $test_set ]] || test_sets+=(unseen)
sources=("${corpora:-$(get_root)/work/corpora}"/{an4,berlin_noise})
[[ ! -d $unseen_noises ]] || sources+=("$unseen_noises")
start_recipe "$dry_run" "$back_end" "$work"

run() { run_stage "$stage" "$stop_stage" "$dry_run" "$@"; } # run STAGE COMMAND...
tested_rows=$(gvts recipe list-rows --rows="$rows" "$experiment")
trained_rows=$(gvts recipe list-rows --rows="$rows" --trained "$experiment")
options=(--back-end="$back_end" --nj="${nj:-$(gvts --cpu-count)}" --cmd="$cmd")
feature_options=("${options[@]}" --config="$feature_config" --tdnn-config="$tdnn_config")
[[ $lm_weights == *" "* ]] && dev_set=dev || dev_set=''

[[ -n $corpora ]] || run 1 gvts recipe download "${corpora:=$(get_root)/work/corpora}" an4 berlin_noise
run 1 prepare_data.sh "$work" "${sources[@]}" -- an4 --corpus="$corpora" --unseen-noises="$unseen_noises"
run 2 gvts recipe check-rows --rows="$rows" --back-end="$back_end" --set="${test_sets[0]}" --dev-set="$dev_set" "$experiment" "$work"
for row in $trained_rows; do # Stage 2: models of clean speech, and features
  run 2 make_row_features.sh "${feature_options[@]}" "$experiment" "$row" "$work" train
done
for row in $tested_rows; do
  run 2 make_row_features.sh "${feature_options[@]}" "$experiment" "$row" "$work" "${test_sets[@]}" ${dev_set:+"$dev_set"}
done
for row in $trained_rows; do # Stage 3: acoustic models and graphs
  run 3 train_row.sh "${options[@]}" --config="$feature_config" --lda-mllt="$lda_mllt" --cmvn="$cmvn" \
    --leaves=400 --gaussians=3000 --tdnn-steps="$tdnn_steps" --tdnn-width="$tdnn_width" "$experiment" "$row" "$work"
done
for row in $tested_rows; do # Stage 4: decoding
  run 4 decode_row.sh "${options[@]}" --lm-weights="$lm_weights" --dev-set="$dev_set" --beam="$beam" --max-active="$max_active" \
    --search-weight=13 "$experiment" "$row" "$work" "${test_sets[@]}"
done
for set in "${test_sets[@]}"; do
  run 5 gvts recipe report --back-end="$back_end" --rows="$rows" --set="$set" --figures=true --example="$example" \
    --command="$(format_recipe_command an4 "$@")" "$experiment" "$work"
done
