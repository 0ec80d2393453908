#!/usr/bin/env bash
# The large-vocabulary benchmark: five hours of LibriSpeech with real noise and rooms, in the design of Aurora-4.
#
# Usage: ./run.sh librispeech [options; see ./run.sh --help]
#   --corpus DIR     train-clean-5, or a directory above it; by default it is downloaded from OpenSLR (333 MB)
#   --corpora DIR    holds berlin_noise/ and air/, and for arrays dirha/ and rs_mnmf/; by default they are downloaded
#   --test-set sig_test   speech that was recorded in its noise, from the SIG Challenge; or sig_dev
#   --sig DIR        a checkout of that; by default it is downloaded (414 MB)
#   --test-set array_test   simulated microphone arrays, for --experiment conf/arrays.yaml; or array_dev
#   --lm trigram     a pruned trigram in place of the bigram
#   --partial true   accept another count of utterances than the distribution's
#   --leaves N, --gaussians N, --passes N   the back end (1200, 10000, 16)
set -euo pipefail
source "$(dirname "$0")/../../local/lib/recipe.sh"
experiment=$(get_root)/conf/librispeech.yaml feature_config=$(get_root)/conf/mfcc.conf example='' corpus='' corpora='' sig='' lm=bigram partial=false
leaves=1200 gaussians=10000 passes=16 lm_weights="6 8 10 12 14 16 18 20 24 28 32 40 50" beam=12 max_active=1500
back_end=gmm lda_mllt=false cmvn=mean tdnn_config='' tdnn_steps='' tdnn_width=''
work=$(get_root)/work/librispeech rows='' test_set=test stage=1 stop_stage=5 dry_run=false nj='' cmd=gvts-run.sh
parse_options 0 0 "$@"
check_back_end "$back_end" "$lda_mllt" "$cmvn" "$tdnn_config$tdnn_steps$tdnn_width" "$lm_weights"
[[ $test_set != array_* || $lm_weights != *" "* ]] || die "the set dev has one channel, so give the arrays one LM weight, as in --lm-weights 16"
[[ $test_set == *_* ]] || example=${example:-auto} # The licences of the other sets may not allow copies.
start_recipe "$dry_run" "$back_end" "$work"

run() { run_stage "$stage" "$stop_stage" "$dry_run" "$@"; } # run STAGE COMMAND...
tested_rows=$(gvts recipe list-rows --rows="$rows" "$experiment")
trained_rows=$(gvts recipe list-rows --rows="$rows" --trained "$experiment")
options=(--back-end="$back_end" --nj="${nj:-$(gvts --cpu-count)}" --cmd="$cmd")
feature_options=("${options[@]}" --config="$feature_config" --tdnn-config="$tdnn_config")
[[ $lm_weights == *" "* ]] && dev_set=dev || dev_set=''

downloads=$(get_root)/work/corpora
[[ -n $corpus ]] || run 1 gvts recipe download "$downloads" librispeech
[[ -n $corpora ]] || run 1 gvts recipe download "$downloads" berlin_noise air
run 1 prepare_data.sh "$work" "${corpus:=$downloads/librispeech}" "${corpora:-$downloads}"/{berlin_noise,air} -- \
  librispeech --corpus="$corpus" --corpora="${corpora:-$downloads}" --lm="$lm" --partial="$partial"
if [[ $test_set == sig_* ]]; then
  [[ -n $sig ]] || run 1 gvts recipe download "$downloads" sig
  run 1 prepare_data.sh --output=sig --link="sig_dev sig_test" "$work" "${sig:=$downloads/sig}" -- sig --corpus="$sig"
elif [[ $test_set == array_* ]]; then
  [[ -n $corpora ]] || run 1 gvts recipe download "${corpora:=$downloads}" dirha rs_mnmf
  run 1 prepare_data.sh --output=arrays --link="array_dev array_test" "$work" "$work"/data/{dev,test} "$corpora"/{dirha,rs_mnmf} -- \
    arrays --corpus="$work/data" --corpora="$corpora"
fi
run 2 gvts recipe check-rows --rows="$rows" --back-end="$back_end" --set="$test_set" --dev-set="$dev_set" "$experiment" "$work"
for row in $trained_rows; do # Stage 2: models of clean speech, and features
  run 2 make_row_features.sh "${feature_options[@]}" "$experiment" "$row" "$work" train
done
for row in $tested_rows; do
  run 2 make_row_features.sh "${feature_options[@]}" "$experiment" "$row" "$work" "$test_set" ${dev_set:+"$dev_set"}
done
for row in $trained_rows; do # Stage 3: acoustic models and graphs
  run 3 train_row.sh "${options[@]}" --config="$feature_config" --lda-mllt="$lda_mllt" --cmvn="$cmvn" --shared-start=true \
    --mono-gaussians=$((gaussians / 10)) --leaves="$leaves" --gaussians="$gaussians" --passes="$passes" --mono-utterances=400 \
    --tdnn-steps="$tdnn_steps" --tdnn-width="$tdnn_width" "$experiment" "$row" "$work"
done
for row in $tested_rows; do # Stage 4: decoding
  run 4 decode_row.sh "${options[@]}" --lm-weights="$lm_weights" --dev-set="$dev_set" --beam="$beam" --max-active="$max_active" \
    --search-weight=16 --lattices=false "$experiment" "$row" "$work" "$test_set"
done
run 5 gvts recipe report --back-end="$back_end" --rows="$rows" --set="$test_set" --figures=true --example="$example" \
  --command="$(format_recipe_command librispeech "$@")" "$experiment" "$work"
