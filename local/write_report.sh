#!/usr/bin/env bash
# Draw the figures and write the tables of a decoded set, in <work-dir>/report/<set>.
#
# Usage: write_report.sh [options] <experiment> <work-dir> <set>
#   --back-end NAME    gmm, sat or tdnn
#   --rows A,B, --example ID, --command TEXT   as for `gvts recipe report`
set -euo pipefail
source "$(dirname "$0")/lib/steps.sh"
back_end=gmm rows='' example=none command=''
start_program 3 3 "$@"
experiment=${arguments[0]} work=$(realpath "${arguments[1]}") set=${arguments[2]}
open_work "$work" "$work/data"
results=$(get_results_directory "$work" "$back_end") dir=$results/report/$set
rm -rf "$dir"
mkdir -p "$dir"

# The paper's figures take the last row's model of clean speech.
for row in $(gvts recipe list-rows "--rows=$rows" "$experiment" | tac); do
  [[ -f $results/rows/$row/clean/clean.gvts ]] || continue
  for plot in histograms channel phase; do
    gvts plot "--data=$work/data/train_clean" "--test-data=$work/data/$set" "--model=$results/rows/$row/clean/clean.gvts" "$plot" "$dir/$plot.png"
  done
  break
done
for plot in alpha snr; do
  gvts plot "--experiment=$experiment" "--work=$results" "--rows=$rows" "--set=$set" "$plot" "$dir/$plot.png"
done
gvts recipe report "--rows=$rows" "--set=$set" "--example=$example" "--command=$command" "$experiment" "$results" "$dir"
