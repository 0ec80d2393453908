#!/usr/bin/env bash
# Train a shipped model, into <work>/enhancer/base.gvts or live.gvts. On two cores, allow some hours.
#
# Usage: ./run.sh enhancer [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd CMD]
#   --corpus DIR        LibriSpeech train-clean-5; by default it is downloaded from OpenSLR (333 MB)
#   --sources "NAME ..."   the other training audio; by default all six that docs/models.md lists
#   --corpora DIR       holds berlin_noise/ and air/, and any sources that are not to be downloaded
#   --live true         the live model
#   --steps N, --width N, --group N   of the network (11000, 384 and 2)
#   --from MODEL        go on from this model, at its width and group
#   --device cpu        or cuda; by default a GPU is used if there is one
#   --partial true, --lm NAME, --leaves N, --gaussians N, --passes N   as for librispeech, whose work it can share
# Snapshots with float weights go to <work>/enhancer/base.snapshots, for recipes/enhancer/validate.sh.
set -euo pipefail
source "$(dirname "$0")/../../local/lib/recipe.sh"
sources='speechocean voicebank common_voice common_voice_languages esc10 ir_library'
live=false steps=11000 width='' group='' from='' device=auto corpus='' corpora='' partial=false lm=bigram leaves=1200 gaussians=10000 passes=16
work=$(get_root)/work/enhancer stage=1 stop_stage=5 dry_run=false feature_config='' nj='' cmd=gvts-run.sh
parse_options --pass-unknown 0 0 "$@"
[[ -z $from || -z $width$group ]] || die "--width and --group start from nothing, so they cannot go with --from"
work=$(realpath -m "$work") aligned=$work/shared/train_clean/triphones speech=$work/data/train_clean/wav.scp
[[ $live == true ]] && model=$work/enhancer/live || model=$work/enhancer/base
[[ -n $from ]] && options=(--from="$from") || options=(--network-width="${width:-384}" --network-group="${group:-2}")

run() { run_stage "$stage" "$stop_stage" "$dry_run" "$@"; } # run STAGE COMMAND...
"$(get_root)/run.sh" librispeech --corpus="$corpus" --corpora="$corpora" --partial="$partial" --lm="$lm" \
  --work="$work" --stage="$stage" --stop-stage=1 --dry-run="$dry_run" "${passed_options[@]}"
start_recipe "$dry_run" tdnn "$work" "$work/data"
for source in $sources; do # Stage 1: more speech, noise and rooms
  directory=$corpora/$source list=$work/sources/$source/$source/wav.scp
  if [[ -z $corpora || ! -d $directory ]]; then
    directory=$(get_root)/work/corpora/$source
    run 1 gvts recipe download "${directory%/*}" "$source"
  fi
  run 1 prepare_data.sh --output="sources/$source" "$work" "$directory" -- "$source" --corpus="$directory"
  case $source in
    esc10) options+=(--noise="scp:$list") ;;
    ir_library) options+=(--rooms="scp:$list") ;;
    *) speech+=" $list" ;;
  esac
done
# Stage 2: forced alignments, for the phonetic teacher
run 2 train_row.sh --align-only=true --config="$feature_config" --nj="${nj:-$(gvts --cpu-count)}" --cmd="$cmd" --mono-gaussians=$((gaussians / 10)) \
  --leaves="$leaves" --gaussians="$gaussians" --passes="$passes" --mono-utterances=400 "$(get_root)/conf/librispeech.yaml" MFCC "$work"
# Stage 3: the network. An interrupted run resumes, and a new one keeps the earlier snapshots.
[[ ! -d $model.snapshots || -f $model.gvts.checkpoint ]] || run 3 mv --backup=numbered -T "$model".snapshots{,.previous}
run 3 mkdir -p "$work/enhancer"
run 3 gvts train "${options[@]}" --num-steps="$steps" --live="$live" --device="$device" --alpha=0.05 --num-hours=100 \
  --alignments="ark:$(command -v ali-to-pdf) $aligned/final.mdl ark:$aligned/alignments ark,t:- |" \
  --snapshots="$model.snapshots" "scp:cat $speech |" "$model.gvts"
