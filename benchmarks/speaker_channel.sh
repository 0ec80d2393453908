#!/usr/bin/env bash
# gVTS2 on AN4 with one channel for each speaker and microphone, beside gVTS2 with one for each utterance.
#
# Usage: speaker_channel.sh <work-dir> [options of ./run.sh an4]
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "$0")")")
work=$(realpath -m "$1")
"$root/run.sh" an4 --work "$work" --stop-stage 1 "${@:2}"

# The id of an utterance in sets C and D names its microphone.
awk '{ microphone = match($1, /-[CD]-[a-z]+/) ? substr($1, RSTART + 2, RLENGTH - 2) : ""
    keys[$2 microphone] = keys[$2 microphone] " " $1 }
  END { for (speaker in keys) print speaker keys[speaker] }' "$work"/data/{train_clean,dev,test}/utt2spk | sort >"$work/spk2utt"
cat >"$work/speaker_channel.yaml" <<YAML
title: One channel for a speaker
layout: aurora4
rows:
  - {name: gVTS2, features: gvts compensate --method=gvts2, model: --alpha=0.05}
  - {name: gVTS2-speaker, features: gvts compensate --method=gvts2 --spk2utt=ark:$work/spk2utt, model: --alpha=0.05}
YAML
# One job sees all utterances of a speaker.
"$root/run.sh" an4 --work "$work" --experiment "$work/speaker_channel.yaml" "${@:2}" --nj 1
