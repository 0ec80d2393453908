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
# shellcheck source=local/stages.sh
source "$(dirname "$0")/../../local/stages.sh"
# shellcheck source=recipes/librispeech/settings.sh
source "$root/recipes/librispeech/settings.sh"

example=auto sig=''
start_recipe librispeech "corpus corpora sig lm partial leaves gaussians passes" "$@"
set_model_options
echo "On two cores the usual rows take about 30 minutes, and each other about 5. Allow 4 GB of disk."

prepare_recorded_speech() {
  download_unless_given sig sig
  require_directories sig
  run_step "$work/sig" "$(compute_listing_digest "$sig") $data_code" gvts recipe prepare sig "--corpus=$sig" "$work/sig"
  ln -sfn "$work"/sig/sig_{dev,test} "$work/data/"
}

prepare_arrays() {
  find_corpora berlin_noise dirha rs_mnmf
  run_step "$work/arrays" "$(compute_digest "$work"/data/{dev,test}) $(compute_listing_digest "$corpora"/{dirha,rs_mnmf}) $data_code" \
    gvts recipe prepare arrays "--corpus=$work/data" "--corpora=$corpora" "$work/arrays"
  ln -sfn "$work"/arrays/array_{dev,test} "$work/data/"
}

run_stage 1 "speech, noise, rooms, lexicon and LM" prepare_librispeech
if [[ $test_set == sig_* ]]; then
  [[ $example != auto || $command_line == *--example* ]] || example=none # Its licence may not allow copies.
  run_stage 1 "recorded speech" prepare_recorded_speech
elif [[ $test_set == array_* ]]; then
  [[ $example != auto || $command_line == *--example* ]] || example=none
  ! tunes_lm_weight || die "the set dev has one channel, so give the arrays one LM weight, as in --lm-weights 16"
  run_stage 1 "microphone arrays" prepare_arrays
fi
check_experiment
run_stage 2 "clean-speech models and features" for_each_row make_features
run_stage 3 "acoustic models and graphs" for_each_row train_model
run_stage 4 "decoding" for_each_row decode
run_stage 5 "tables and report" write_reports
