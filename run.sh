#!/usr/bin/env bash
# Set up what is missing, then run a recipe.
#
# Usage: ./run.sh [recipe] [options]
#   demo          synthetic digits; needs no corpus (the default)
#   librispeech   the main benchmark: a large vocabulary, real noise and rooms
#   an4           the quick benchmark: real speech and noise, 100 words
#   fsdd          real digit strings at 8 kHz, in Aurora-2's form
#   aurora2       --corpus DIR
#   aurora4       --corpus DIR --wsj0 DIR
#   evaluate      --model DIR --test DIR: does gvts help your trained model?
#   own           --train DIR --dev DIR --test DIR --lang DIR
#   enhancer      train a shipped model again
#
# Options of every recipe (`./run.sh RECIPE --help` shows its own):
#   --rows A,B|paper|all   rows of the experiment file to run
#   --stage N, --stop-stage N   1 data, 2 features, 3 training, 4 decoding, 5 report
#   --dry-run true         print the commands, which bash can run, and run none
#   --nj N, --cmd CMD      parallel jobs, and what launches them
#   --work DIR             where everything is written (work/RECIPE)
#   --example ID|auto|none   the utterance that the HTML report embeds; by default none of a private corpus
#   --experiment FILE, --feature-config FILE, --lm-weights "W ..."
#
# Options of those that train acoustic models:
#   --test-set dev         report on the development set, as when trying settings
#   --back-end sat         a GMM-HMM with LDA, MLLT and fMLLR by speaker
#   --back-end tdnn        a neural acoustic model in place of the GMM-HMM; with --tdnn-steps N, --tdnn-width N, --tdnn-config FILE
#   --beam B, --max-active N   of the search, in place of the recipe's
#   --cmvn variance|speaker   in place of CMN by utterance
#   --lda-mllt true        end with an LDA+MLLT model
set -euo pipefail
root=$(dirname "$(readlink -f "$0")")
source "$root/local/gvts-common.sh"

recipe=demo
case ${1:-} in
  -h | --help) print_usage && exit ;;
  -* | '') ;;
  *) recipe=$1 && shift ;;
esac
[[ -f $root/recipes/$recipe/run.sh ]] || die "no recipe '$recipe'; see ./run.sh --help"
exec "$root/recipes/$recipe/run.sh" "$@"
