#!/usr/bin/env bash
# Measure whether gvts helps your recogniser, on your own data. It trains nothing.
# Run it from the directory that the paths in your wav.scp start from. Your directories are only read.
#
# Usage: run.sh evaluate --test DIR (--model DIR | --decode-command CMD) [options; see run.sh --help]
#   --test DIR        a Kaldi data directory with transcripts
#   --decode-command CMD   your own script, run as `CMD DATA-DIR HYPOTHESES-FILE` for each row
#     --feature-config FILE, --pitch-config FILE   if it reads feats.scp; without them, it gets only audio
#     --feature-type mfcc|fbank|plp   if the name of --feature-config does not say it; also with --model
#   --model DIR       a Vosk model, or a Kaldi GMM, nnet3 or chain model for the built-in decoder
#     --graph DIR, --extractor DIR, --feature-config FILE   only if they are not found
#     --lm-weights W  one weight; by default 12 for a GMM, and otherwise 10
#   --enhancer MODEL  add a row for this model of gvts
#   --cer true        score characters, not words
#   --skip-bad true   leave out unreadable recordings and impossible segments, by name
set -euo pipefail
source "$(dirname "$0")/../../local/lib/recipe.sh"
model='' decode_command='' test='' graph='' extractor='' feature_config='' feature_type='' pitch_config='' enhancer='' lm_weights='' cer=false skip_bad=false
experiment='' example=none work=$(get_root)/work/evaluate rows='' stage=1 stop_stage=5 dry_run=false nj='' cmd=gvts-run.sh
parse_options 0 0 "$@"
[[ -n $model$decode_command && (-z $model || -z $decode_command) ]] || die "give either --model or --decode-command; see --help"
[[ $lm_weights != *" "* ]] || die "--lm-weights takes one weight here, as there is no development set"
for name in ${model:+model} test; do require_directory "--$name" "${!name}"; done
start_recipe "$dry_run" gmm "$work" "$test" ${model:+"$model"}

run() { run_stage "$stage" "$stop_stage" "$dry_run" "$@"; } # run STAGE COMMAND...
system=$work/system options=(--pitch-config="$pitch_config" --skip-bad="$skip_bad" --nj="${nj:-$(gvts --cpu-count)}" --cmd="$cmd")
system_options=(--model="$model" --graph="$graph" --extractor="$extractor" --lm-weight="${lm_weights:-0}"
  --feature-config="$feature_config" --feature-type="$feature_type" --pitch-config="$pitch_config" --enhancer="$enhancer" --skip-bad="$skip_bad")

run 1 import_data.sh "$test" "$work" -- "${system_options[@]}"
if [[ $dry_run == true ]]; then # The rows depend on the recogniser.
  system=$(mktemp -d)/system && trap 'rm -r "${system%/*}"' EXIT
  gvts recipe import-system "${system_options[@]}" "$test" "$system" >&2
fi
tested_rows=$(gvts recipe list-rows --rows="$rows" "${experiment:-$system/rows.yaml}")
experiment=${experiment:-$work/system/rows.yaml}
for row in $tested_rows; do # Stage 2: enhancement and features
  run 2 evaluate_row.sh "${options[@]}" --decode=false "$experiment" "$row" "$work" "$test"
done
for row in $tested_rows; do # Stage 4: decoding
  run 4 evaluate_row.sh "${options[@]}" --model="$model" --decode-command="$decode_command" "$experiment" "$row" "$work" "$test"
done
run 5 gvts recipe report --rows="$rows" --cer="$cer" --example="$example" --command="$(format_recipe_command evaluate "$@")" "$experiment" "$work"
