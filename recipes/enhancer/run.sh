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
# shellcheck source=local/stages.sh
source "$(dirname "$0")/../../local/stages.sh"
# shellcheck source=recipes/librispeech/settings.sh
source "$root/recipes/librispeech/settings.sh"

sources='speechocean voicebank common_voice common_voice_languages esc10 ir_library'
live=false steps=11000 width='' group='' from='' device=auto extras=train,recipes
start_recipe enhancer "corpus corpora sources live steps width group from device partial lm leaves gaussians passes" "$@"
[[ -z $from || -z $width$group ]] || die "--width and --group start from nothing, so they cannot go with --from"
set_model_options
case $live in
  false) name=base ;;
  true) name=live ;;
  *) die "--live takes true or false" ;;
esac
read -ra source_names <<<"$sources"

prepare_training_audio() {
  prepare_librispeech
  local source directory
  for source in "${source_names[@]}"; do
    directory=''
    [[ ! -d $corpora/$source ]] || directory=$corpora/$source
    download_unless_given directory "$source"
    run_step "$work/sources/$source" "$(compute_listing_digest "$directory") $data_code" \
      gvts recipe prepare "$source" "--corpus=$directory" "$work/sources/$source"
  done
}

# It is no step, as a step that was cut short starts again, and this resumes.
train_network() {
  local speech=$work/data/train_clean/wav.scp model=$work/enhancer/$name source
  local options=("--network-width=${width:-384}" "--network-group=${group:-2}")
  [[ -z $from ]] || options=("--from=$from")
  for source in "${source_names[@]}"; do
    local list=$work/sources/$source/$source/wav.scp
    case $source in
      esc10) options+=("--noise=scp:$list") ;;
      ir_library) options+=("--rooms=scp:$list") ;;
      *) speech+=" $list" ;;
    esac
  done
  mkdir -p "$work/enhancer"
  if [[ -d $model.snapshots && ! -f $model.gvts.checkpoint ]]; then
    mv --backup=numbered -T "$model.snapshots" "$model.snapshots.previous"
  fi
  gvts train "${options[@]}" "--num-steps=$steps" "--live=$live" "--device=$device" --alpha=0.05 --num-hours=100 \
    "--alignments=ark:ali-to-pdf $aligned/final.mdl ark:$aligned/alignments ark,t:- |" \
    "--snapshots=$model.snapshots" "scp:cat $speech |" "$model.gvts"
}

run_stage 1 "clean speech, noise and rooms" prepare_training_audio
run_stage 2 "forced alignments, for the phonetic teacher" align_clean
run_stage 3 "the network" train_network
