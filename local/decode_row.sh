#!/usr/bin/env bash
# Choose a row's LM weight on the development set, and decode other sets with it.
#
# Usage: decode_row.sh [options] <experiment> <row> <work-dir> <set>...
#   --lm-weights "W ..."   those to try (15). If there are several but no development set, 15 is used
#   --dev-set NAME         (dev)
#   --back-end NAME        gmm, sat or tdnn
#   --nj N, --cmd CMD      as for make_gmfcc.sh
#   --check-only true      fail if the output is not current
# Other options go to decode.sh.
set -euo pipefail
source "$(dirname "$0")/lib/steps.sh"
lm_weights='' dev_set=dev back_end=gmm nj=1 cmd=gvts-run.sh check_only=false
start_program --pass-unknown 4 99 "$@"
experiment=${arguments[0]} row=${arguments[1]} work=$(realpath "${arguments[2]}")
fields=$(gvts recipe show-row "$experiment" "$row")
IFS=$'\037' read -r train _ _ _ frozen <<<"$fields"
has_training_set "$work" "$train" || exit 0
open_work "$work" "$work/data"
results=$(get_results_directory "$work" "$back_end") dir=$results/rows/$row trained=$results/rows/${frozen:-$row}

# decode_set SET "WEIGHT ..."
decode_set() {
  run_step "$check_only" "$dir/decode_$1" "$(compute_digest "$dir/$1" "$trained"/{model,graph})" decode.sh --nj="$nj" --cmd="$cmd" \
    "${passed_options[@]}" --lm-weights="$2" "$dir/$1" "$trained"/{model,graph} "$dir/decode_$1"
}

weight=15 decoded_set=''
if [[ $lm_weights != *" "* ]]; then
  weight=${lm_weights:-$weight}
elif [[ -d $work/data/$dev_set ]]; then
  decode_set "$dev_set" "$lm_weights"
  weight=$(gvts recipe best-weight "$experiment" "$work/data/$dev_set" "$dir/decode_$dev_set") decoded_set=$dev_set
else
  echo "warning: this corpus has no development set, so the LM weight of $row is $weight" >&2
fi
echo "$weight" >"$dir/lm_weight"
for set in "${arguments[@]:3}"; do [[ $set == "$decoded_set" ]] || decode_set "$set" "$weight"; done
