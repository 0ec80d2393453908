#!/usr/bin/env bash
# Aurora-4, from your own copies of it and of WSJ0.
#
# Usage: ./run.sh aurora4 --corpus DIR --wsj0 DIR [options; see ./run.sh --help]
#   --lists DIR           the list files, if they are not under the corpus
#   --sample-rate HZ      16000 or 8000; needed for a copy without list files
#   --lm NAME             bcb05cnp (closed 5k bigram), bcb05onp or tcb05cnp
#   --byte-order little   for a byte-swapped copy (big)
#   --partial true        accept other file counts than the distribution's
#   --leaves N, --gaussians N, --passes N   the back end (2000, 15000, 30)
set -euo pipefail
source "$(dirname "$0")/../../local/lib/recipe.sh"
experiment=$(get_root)/conf/aurora4.yaml feature_config='' example=none
corpus='' wsj0='' lists='' sample_rate='' lm=bcb05cnp byte_order=big partial=false
leaves=2000 gaussians=15000 passes=30 lm_weights="6 8 10 12 14 16 18 20 24 28 32 40 50" beam=13 max_active=2000
back_end=gmm lda_mllt=false cmvn=mean tdnn_config='' tdnn_steps='' tdnn_width=''
work=$(get_root)/work/aurora4 rows='' test_set=test stage=1 stop_stage=5 dry_run=false nj='' cmd=gvts-run.sh
parse_options 0 0 "$@"
check_back_end "$back_end" "$lda_mllt" "$cmvn" "$tdnn_config$tdnn_steps$tdnn_width" "$lm_weights"
require_directory --corpus "$corpus"
require_directory --wsj0 "$wsj0"
[[ $sample_rate != 8000 ]] || feature_config=${feature_config:-$(get_root)/conf/mfcc_8k.conf}
start_recipe "$dry_run" "$back_end" "$work" "$corpus" "$wsj0"

run() { run_stage "$stage" "$stop_stage" "$dry_run" "$@"; } # run STAGE COMMAND...
tested_rows=$(gvts recipe list-rows --rows="$rows" "$experiment")
trained_rows=$(gvts recipe list-rows --rows="$rows" --trained "$experiment")
options=(--back-end="$back_end" --nj="${nj:-$(gvts --cpu-count)}" --cmd="$cmd")
feature_options=("${options[@]}" --config="$feature_config" --tdnn-config="$tdnn_config")
[[ $lm_weights == *" "* ]] && dev_set=dev_subset || dev_set=''

run 1 prepare_data.sh "$work" "$corpus" "$wsj0" ${lists:+"$lists"} -- aurora4 --corpus="$corpus" --wsj0="$wsj0" \
  --lists="$lists" --lm="$lm" --sample-rate="$sample_rate" --byte-order="$byte_order" --partial="$partial"
run 2 gvts recipe check-rows --rows="$rows" --back-end="$back_end" --set="$test_set" --dev-set="$dev_set" "$experiment" "$work"
for row in $trained_rows; do # Stage 2: models of clean speech, and features
  run 2 make_row_features.sh "${feature_options[@]}" "$experiment" "$row" "$work" train
done
for row in $tested_rows; do
  run 2 make_row_features.sh "${feature_options[@]}" "$experiment" "$row" "$work" "$test_set" ${dev_set:+"$dev_set"}
done
for row in $trained_rows; do # Stage 3: acoustic models and graphs
  run 3 train_row.sh "${options[@]}" --config="$feature_config" --lda-mllt="$lda_mllt" --cmvn="$cmvn" --shared-start=true \
    --mono-gaussians=$((gaussians / 15)) --leaves="$leaves" --gaussians="$gaussians" --passes="$passes" --mono-utterances=1000 \
    --tdnn-steps="$tdnn_steps" --tdnn-width="$tdnn_width" "$experiment" "$row" "$work"
done
for row in $tested_rows; do # Stage 4: decoding
  run 4 decode_row.sh "${options[@]}" --lm-weights="$lm_weights" --dev-set="$dev_set" --beam="$beam" --max-active="$max_active" \
    --search-weight=13 --lattices=false "$experiment" "$row" "$work" "$test_set"
done
run 5 gvts recipe report --back-end="$back_end" --rows="$rows" --set="$test_set" --figures=true --example="$example" \
  --command="$(format_recipe_command aurora4 "$@")" "$experiment" "$work"
