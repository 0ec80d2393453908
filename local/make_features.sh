#!/usr/bin/env bash
# Make one front end's features for a data directory, in a new one.
#
# Usage: make_features.sh [options] <data-dir> <output-dir> <config> "<command>"
#   --model FILE, --pitch-config FILE, --compress BOOL, --skip-bad BOOL, --nj N, --cmd CMD   as for make_gmfcc.sh
set -euo pipefail
source "$(dirname "$0")/lib/steps.sh"
model='' pitch_config='' compress=false skip_bad=false nj=1 cmd=gvts-run.sh
start_program 4 4 "$@"
data=${arguments[0]} dir=${arguments[1]} config=${arguments[2]} front_end=${arguments[3]}
job_options=(--skip-bad="$skip_bad" --nj="$nj" --cmd="$cmd")
read -ra argv <<<"$front_end"
[[ ${argv[0]} == gvts ]] ||
  exec run_external_command.sh "${job_options[@]}" "$data" "$dir" feats -- "${argv[@]}" "--config=$config" ${model:+"$model"}

copy_lists "$data" "$dir" wav.scp segments text utt2spk spk2utt utt2condition spk2warp utt2warp
rm -rf "$dir/data/gmfcc"
# With one name for the archives, equal features have equal checksums.
make_gmfcc.sh "${job_options[@]}" --archive-name=gmfcc --compress="$compress" --mfcc-config="$config" \
  --front-end="$front_end" --model="$model" --pitch-config="$pitch_config" "$dir"
