#!/usr/bin/env bash
# Compare the front ends on your own Kaldi data and lang directories, which are only read.
# Run it from the directory that the paths in your wav.scp start from.
#
# Usage: run.sh own --train DIR --dev DIR --test DIR --lang DIR [options; see run.sh --help]
#   --train DIR   clean speech
#   --dev DIR     to choose the LM weight; or leave it out and give one, as in --lm-weights 12
#   --lang DIR    with G.fst
#   --skip-bad true   leave out unreadable recordings and impossible segments, by name
#   --leaves N, --gaussians N, --passes N   the back end (2000, 10000, 20)
set -euo pipefail
source "$(dirname "$0")/../../local/lib/recipe.sh"
experiment=$(get_root)/conf/own.yaml feature_config=$(get_root)/conf/mfcc.conf example=none train='' dev='' test='' lang='' skip_bad=false
leaves=2000 gaussians=10000 passes=20 lm_weights="6 8 10 12 14 16 18 20 24 28 32 40 50" beam=13 max_active=7000
back_end=gmm lda_mllt=false cmvn=mean tdnn_config='' tdnn_steps='' tdnn_width=''
work=$(get_root)/work/own rows='' test_set=test stage=1 stop_stage=5 dry_run=false nj='' cmd=gvts-run.sh
parse_options 0 0 "$@"
check_back_end "$back_end" "$lda_mllt" "$cmvn" "$tdnn_config$tdnn_steps$tdnn_width" "$lm_weights"
for name in train test lang; do require_directory "--$name" "${!name}"; done
[[ $lm_weights != *" "* ]] || require_directory --dev "$dev"
start_recipe "$dry_run" "$back_end" "$work" "$train" "$test" "$lang" ${dev:+"$dev"}

run() { run_stage "$stage" "$stop_stage" "$dry_run" "$@"; } # run STAGE COMMAND...
tested_rows=$(gvts recipe list-rows --rows="$rows" "$experiment")
trained_rows=$(gvts recipe list-rows --rows="$rows" --trained "$experiment")
options=(--back-end="$back_end" --nj="${nj:-$(gvts --cpu-count)}" --cmd="$cmd")
feature_options=("${options[@]}" --config="$feature_config" --tdnn-config="$tdnn_config" --skip-bad="$skip_bad")
[[ $lm_weights == *" "* ]] && dev_set=dev || dev_set=''

run 1 import_data.sh --train="$train" --dev="$dev" --lang="$lang" "$test" "$work"
run 2 gvts recipe check-rows --rows="$rows" --back-end="$back_end" --set="$test_set" --dev-set="$dev_set" "$experiment" "$work"
for row in $trained_rows; do # Stage 2: models of clean speech, and features
  run 2 make_row_features.sh "${feature_options[@]}" "$experiment" "$row" "$work" train
done
for row in $tested_rows; do
  run 2 make_row_features.sh "${feature_options[@]}" "$experiment" "$row" "$work" "$test_set" ${dev_set:+"$dev_set"}
done
for row in $trained_rows; do # Stage 3: acoustic models and graphs
  run 3 train_row.sh "${options[@]}" --config="$feature_config" --lda-mllt="$lda_mllt" --cmvn="$cmvn" --skip-bad="$skip_bad" \
    --mono-gaussians=$((gaussians / 10)) --leaves="$leaves" --gaussians="$gaussians" --passes="$passes" \
    --tdnn-steps="$tdnn_steps" --tdnn-width="$tdnn_width" "$experiment" "$row" "$work"
done
for row in $tested_rows; do # Stage 4: decoding
  run 4 decode_row.sh "${options[@]}" --lm-weights="$lm_weights" --dev-set="$dev_set" --beam="$beam" --max-active="$max_active" \
    --search-weight=15 "$experiment" "$row" "$work" "$test_set"
done
run 5 gvts recipe report --back-end="$back_end" --rows="$rows" --set="$test_set" --figures=true --example="$example" \
  --command="$(format_recipe_command own "$@")" "$experiment" "$work"
