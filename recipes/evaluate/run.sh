#!/usr/bin/env bash
# Measure whether gvts helps your recogniser, on your own data. It trains nothing.
# Run it from the directory that the paths in your wav.scp start from. Your directories are only read.
#
# Usage: run.sh evaluate --test DIR (--model DIR | --decode-command CMD) [options; see run.sh --help]
#   --test DIR        a Kaldi data directory with transcripts
#   --decode-command CMD   your own script, run as `CMD DATA-DIR HYPOTHESES-FILE` for each row
#     --feature-config FILE, --pitch-config FILE   if it reads feats.scp; without them, it gets only audio
#   --model DIR       a Vosk model, or a Kaldi GMM, nnet3 or chain model for the built-in decoder
#     --graph DIR, --extractor DIR, --feature-config FILE   only if they are not found
#     --lm-weights W  one weight; by default 12 for a GMM, and otherwise 10
#   --enhancer MODEL  add a row for this model of gvts
#   --cer true        score characters, not words
#   --skip-bad true   leave out unreadable recordings and impossible segments, by name
# shellcheck source=local/stages.sh
source "$(dirname "$0")/../../local/stages.sh"

model='' decode_command='' test='' graph='' extractor='' pitch_config='' enhancer='' skip_bad=false lm_weights='' error_plots=()
start_recipe evaluate "model decode_command test graph extractor pitch_config enhancer cer skip_bad" "$@"
export skip_bad pitch_config compress=true
[[ -n $model$decode_command && (-z $model || -z $decode_command) ]] || die "give either --model or --decode-command; see --help"
require_directories ${model:+model} test
[[ $back_end$lda_mllt$cmvn$test_set$beam$max_active == gmmfalsemean ]] ||
  die "--back-end, --lda-mllt, --cmvn, --test-set, --beam and --max-active are not for this recipe"
! tunes_lm_weight || die "--lm-weights takes one weight here, as there is no development set"
system=$work/system data=$work/data/test row_config=$work/system/features.conf

import_directories() {
  rm -rf "$work/data" "$system"
  gvts recipe prepare own "--corpus=$test" "$data"
  find -L "$test" -maxdepth 1 \( -name spk2warp -o -name utt2warp \) -exec cp {} "$data" \;
  gvts recipe import-system "--model=$model" "--graph=$graph" "--extractor=$extractor" "--lm-weight=${lm_weights:-0}" \
    "--feature-config=$feature_config" "--pitch-config=$pitch_config" "--enhancer=$enhancer" \
    "--skip-bad=$skip_bad" "$test" "$system"
}

# copy_stored_features DIRECTORY
copy_stored_features() {
  cp "$data"/* "$test/feats.scp" "$1"
  [[ ! -f $test/cmvn.scp ]] || cp "$test/cmvn.scp" "$1"
}

# It sets $row_data to the row's data directory, as the row's recommended line would make it.
make_row_data() {
  local words
  row_data=$data
  if [[ -n $audio ]]; then
    read -ra words <<<"$audio"
    if [[ $audio == "gvts enhance"* ]]; then
      row_data=$dir/audio_test/data words+=("--skip-bad=$skip_bad" "--num-threads=$nj" "$data" "$row_data")
    else
      row_data=$dir/audio_test words=(run_outside.sh "$data" "$row_data" wav "${words[@]}")
    fi
    run_step "$dir/audio_test" "$audio_code $feature_code $(compute_digest "$data") $(checksum_named_files "$audio")" "${words[@]}"
  fi
  [[ -f $row_config ]] || return 0
  if [[ $name == plain && -f $system/uses_stored_features ]]; then
    run_step "$dir/test" "$(compute_digest "$data") $(compute_listing_digest "$test"/{feats,cmvn}.scp)" copy_stored_features "$dir/test"
  else
    run_feature_step "$row_data" "$dir/test" "$row_config" "$front_end"
  fi
  row_data=$dir/test
  [[ -f $row_data/cmvn.scp ]] ||
    gvts compute-cmvn-stats "--data=$row_data" "scp:$row_data/feats.scp" "ark,scp:$row_data/cmvn.ark,$row_data/cmvn.scp" 2>/dev/null
}

# run_decode_command HYPOTHESES
run_decode_command() {
  bash -c "$decode_command"' "$@"' decode-command "$row_data" "$1" || return
  awk 'FILENAME == ARGV[1] { ids[$1]; next } $1 in ids { found = 1 } END { exit !found }' "$data/text" "$1" ||
    die "--decode-command wrote no line of the form 'utterance-id words' to $1"
}

decode_row() {
  local output=$dir/decode_test
  make_row_data
  mkdir -p "$dir"
  cp "$system/lm_weight" "$dir/lm_weight"
  case $(<"$system/decoder") in
    command)
      # What the user's script depends on is unknown, so this stage always runs it.
      [[ -n $only_check ]] || rm -rf "$output"
      run_step "$output" "$decode_command $(compute_digest "$data")" run_decode_command "$output/hyp.own"
      ;;
    vosk) run_step "$output" "$(compute_digest "$row_data") $(compute_listing_digest "$model") $decode_code" decode_vosk.sh "$row_data" "$model" "$output" ;;
    *) run_step "$output" "$(compute_digest "$row_data" "$system") $decode_code" decode_pretrained.sh "$row_data" "$system" "$output" ;;
  esac
}

run_stage 1 "find the system's parts, and check the data" import_directories
experiment=${experiment:-$system/rows.yaml}
row_list=$(gvts recipe list-rows "--rows=$rows" "$experiment")
if [[ $(<"$system/decoder") == vosk ]] && ! python -I -c "import vosk" 2>/dev/null; then set_up "$root" recipes,vosk; fi
run_stage 2 "enhancement and features" for_each_row make_row_data
run_stage 4 "decoding" for_each_row decode_row
run_stage 5 "tables and report" write_reports
