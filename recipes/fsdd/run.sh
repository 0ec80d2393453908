#!/usr/bin/env bash
# Digit strings joined from FSDD, with real noise, written in Aurora-2's form and run as Aurora-2 is.
#
# Usage: ./run.sh fsdd [options; see ./run.sh --help]
#   --corpora DIR   holds fsdd/ and berlin_noise/; by default they are downloaded
#   --strings N     strings in each test directory (50); there are ten times as many for training
set -euo pipefail
source "$(dirname "$0")/../../local/lib/recipe.sh"
corpora='' strings=50 work=$(get_root)/work/fsdd stage=1 stop_stage=5 dry_run=false
parse_options --pass-unknown 0 0 "$@"
start_recipe "$dry_run" gmm "$work"

run() { run_stage "$stage" "$stop_stage" "$dry_run" "$@"; } # run STAGE COMMAND...
[[ -n $corpora ]] || run 1 gvts recipe download "${corpora:=$(get_root)/work/corpora}" fsdd berlin_noise
run 1 prepare_data.sh --output=corpus "$work" "$corpora"/{fsdd,berlin_noise} -- fsdd --corpus="$corpora" --strings="$strings"
exec "$(get_root)/recipes/aurora2/run.sh" --corpus="$work/corpus" --partial=true --experiment="$(get_root)/conf/fsdd.yaml" \
  --example=auto --work="$work" --stage="$stage" --stop-stage="$stop_stage" --dry-run="$dry_run" "${passed_options[@]}"
