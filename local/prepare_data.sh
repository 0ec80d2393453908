#!/usr/bin/env bash
# Write a corpus's data directories in <work-dir>/data, and compile its lexicon and LM into <work-dir>/lang.
# It is redone when a file under a <source-dir> changes.
#
# Usage: prepare_data.sh [options] <work-dir> [<source-dir>...] -- <arguments of `gvts recipe prepare`>
#   --output NAME       write <work-dir>/NAME in place of data
#   --link "SET ..."    and link these sets of it into data
#   --check-only true   fail if the output is not current
set -euo pipefail
source "$(dirname "$0")/lib/steps.sh"
output=data link='' check_only=false
start_program 1 99 "$@"
work=$(realpath -m "${arguments[0]}") sources=("${arguments[@]:1}") dir=$work/$output
for source in "${sources[@]}"; do [[ -d $source ]] || die "no such directory: $source"; done
open_work "$work" "${sources[@]}"

run_step "$check_only" "$dir" "$(compute_package_digest) ${sources[0]:+$(compute_listing_digest "${sources[@]}")}" \
  gvts recipe prepare "${passed_options[@]}" "$dir"
if [[ -d $dir/lang ]]; then
  run_step "$check_only" "$work/lang" "$(compute_digest "$dir/lang")" compile_lang.sh "$dir/lang" "$work/lang"
fi
for set in $link; do ln -sfn "$dir/$set" "$work/data/$set"; done
