#!/usr/bin/env bash
# Make one front end's features for a data directory, leaving that directory as it is.
#
# Usage: make_features.sh <data-dir> <output-dir> <config> "<command>" [<model>]
# $nj, $cmd, $skip_bad, $compress and $pitch_config come from the environment.
set -euo pipefail
data=$1 dir=$2 config=$3 model=${5:-}
read -ra command <<<"$4"

[[ ${command[0]} == gvts ]] ||
  exec run_outside.sh "$data" "$dir" feats "${command[@]}" "--config=$config" ${model:+"$model"}

for list in wav.scp segments text utt2spk spk2utt utt2condition spk2warp utt2warp; do
  if [[ -f $data/$list ]]; then cp "$data/$list" "$dir"; fi
done
make_gmfcc.sh --nj "${nj:-1}" --cmd "${cmd:-gvts-run.sh}" --compress "${compress:-false}" --mfcc-config "$config" \
  --skip-bad "${skip_bad:-false}" --front-end "$4" --model "$model" --pitch-config "${pitch_config:-}" "$dir"

# The run's number must not reach the step's checksum, or equal features would redo the steps after them.
archives=$(realpath "$dir"/data/gmfcc_*)
mv "$archives" "${archives%/*}/gmfcc"
sed -i "s|/data/gmfcc_[^/]*/\([^/]*\)\$|/data/gmfcc/\1|" "$dir"/{feats,cmvn}.scp
