#!/usr/bin/env bash
# The large-vocabulary benchmark: five hours of LibriSpeech with real noise and rooms, in the design of Aurora-4.
#
# Usage: ./run.sh librispeech [options; see ./run.sh --help]
#   --corpus DIR     train-clean-5, or a directory above it; by default it is downloaded from OpenSLR (333 MB)
#   --corpora DIR    holds berlin_noise/ and air/; by default they are downloaded
#   --test-set sig_test   speech that was recorded in its noise, from the SIG Challenge; or sig_dev
#   --sig DIR        a checkout of that; by default it is downloaded (414 MB)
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
  if [[ -z $sig ]]; then
    sig=$root/work/corpora/sig
    gvts download "$root/work/corpora" sig
  fi
  require_directories sig
  run_step "$work/sig" "$(compute_listing_digest "$sig") $data_code" gvts prepare sig "--corpus=$sig" "$work/sig"
  ln -sfn "$work"/sig/sig_{dev,test} "$work/data/"
}

run_stage 1 "speech, noise, rooms, lexicon and LM" prepare_librispeech
if [[ $test_set == sig_* ]]; then
  [[ $example != auto || $command_line == *--example* ]] || example=none # Its licence may not allow copies.
  run_stage 1 "recorded speech" prepare_recorded_speech
fi
compare_front_ends
