#!/usr/bin/env bash
# Copy the lists of your own Kaldi data directories into <work-dir>/data. The audio stays where it is.
# That is quick, and only so is changed audio noticed, so it is never skipped.
#
# Usage: import_data.sh [--train DIR] [--dev DIR] [--lang DIR] <test-dir> <work-dir> [-- <options of `gvts recipe import-system`>]
set -euo pipefail
source "$(dirname "$0")/lib/steps.sh"
# shellcheck disable=SC2034 # --check-only changes nothing.
train='' dev='' lang='' check_only=false
start_program 2 2 "$@"
test=${arguments[0]} work=$(realpath -m "${arguments[1]}")
open_work "$work" "$test" ${train:+"$train"} ${dev:+"$dev"} ${lang:+"$lang"}

rm -rf "${work:?}"/{data,system}
if [[ -n $lang ]]; then
  for file in G.fst L.fst L_disambig.fst words.txt topo oov.int phones/{sets.int,roots.int,disambig.int,silence.csl}; do
    [[ -f $lang/$file ]] || die "$lang has no $file"
  done
  rm -rf "$work/lang" && cp -RL "$lang" "$work/lang"
fi
[[ -z $train ]] || gvts recipe prepare own "--corpus=$train" "$work/data/train_clean"
[[ -z $dev ]] || gvts recipe prepare own "--corpus=$dev" "$work/data/dev"
gvts recipe prepare own "--corpus=$test" "$work/data/test"
((${#passed_options[@]} == 0)) || gvts recipe import-system "${passed_options[@]}" "$test" "$work/system"
