#!/usr/bin/env bash
# Decode, and write the best words under each LM weight as hyp.<weight>.
#
# Usage: decode.sh [options] <data-dir> <model-dir> <graph-dir> <decode-dir>
#   --lm-weights "W ..."   (15)
#   --beam B, --max-active N, --search-weight W   of the search for lattices
#   --lattices false   given one LM weight near the search weight, find just its best path, in a third of the time
#   --nj N, --cmd CMD   as for make_gmfcc.sh
set -euo pipefail
source "$(dirname "$0")/lib/steps.sh"
beam=13 max_active=7000 search_weight=15 lm_weights='' lattices=true nj=1 cmd=gvts-run.sh
start_program 4 4 "$@"
data=${arguments[0]} model=${arguments[1]} graph=${arguments[2]} dir=${arguments[3]} lm_weights=${lm_weights:-15}
mkdir -p "$dir"
export GLIBC_TUNABLES=${GLIBC_TUNABLES:-glibc.malloc.hugetlb=1} # Huge pages save about a fifth of a search in a large graph.
parts=$(split_list "$data/feats.scp" "$nj" "$dir/scp") log=$dir/log/decode.JOB.log

cmvn=mean
[[ ! -f $model/cmvn ]] || cmvn=$(<"$model/cmvn")
input=(model_input.sh "$dir/scp.JOB" "$model/final.mat" ark:- "$cmvn" "$data")

# set_gmm_scoring MODEL
set_gmm_scoring() { scoring=("${input[@]}" \| gvts recipe compute-likes "gmm-copy --binary=false $1 - |" ark:- ark:-); }

# run_search LM-WEIGHT "OUTPUT ..." DECODER...
run_search() {
  local outputs
  read -ra outputs <<<"$2"
  run_jobs "$cmd" "$parts" "$log" "${scoring[@]}" \| \
    "${@:3}" --beam="$beam" --max-active="$max_active" --allow-partial=true \
    --acoustic-scale="$(awk -v weight="$1" 'BEGIN { print 1 / weight }')" "$model/final.mdl" "$graph/HCLG.fst" ark:- \
    "${outputs[@]}"
}

# Estimate each speaker's fMLLR transform from the best paths of the unadapted model, and add it to the input.
adapt_to_speakers() {
  write_adaptation_speakers "$data" "$dir"
  set_gmm_scoring "$model/final.alimdl"
  run_search "$search_weight" "ark:/dev/null ark:$dir/ali.JOB" decode-faster-mapped
  model_input.sh "$data/feats.scp" "$model/final.mat" "ark,scp:$dir/unadapted.ark,$dir/unadapted.scp" "$cmvn" "$data"
  cat "$dir"/ali.* | ali-to-post ark:- ark:- | weight-silence-post 0.01 "$(<"$model/silence.csl")" "$model/final.mdl" ark:- ark:- |
    gmm-post-to-gpost "$model/final.alimdl" "scp:$dir/unadapted.scp" ark:- "ark,scp:$dir/gpost.ark,$dir/gpost.scp"
  gmm-est-fmllr-gpost "--spk2utt=ark:$dir/spk2utt" "$model/final.mdl" "scp:$dir/unadapted.scp" "scp:$dir/gpost.scp" \
    "ark:$dir/transforms"
  rm "$dir"/{ali,unadapted,gpost}.*
  input+=(\| transform-feats "--utt2spk=ark:$dir/utt2spk" "ark:$dir/transforms" ark:- ark:-)
}

if [[ -f $model/final.tdnn ]]; then
  scoring=(gvts recipe compute-likes --back-end=tdnn "$model/final.tdnn" "scp:$dir/scp.JOB" ark:-)
else
  [[ ! -f $model/final.alimdl ]] || adapt_to_speakers
  set_gmm_scoring "$model/final.mdl"
fi

write_words() { convert_to_words "$graph/words.txt" "$dir"/best.* >"$dir/hyp.$1"; }

# Far from the search weight, a search is not like the rescoring of lattices by which the LM weight was chosen.
is_near_search_weight() { awk -v lm="$1" -v search="$search_weight" 'BEGIN { exit (lm < 0.75 * search || lm > 1.25 * search) }'; }

if [[ $lattices == false && $lm_weights != *" "* ]] && is_near_search_weight "$lm_weights"; then
  run_search "$lm_weights" "ark,t:$dir/best.JOB" decode-faster-mapped
  write_words "$lm_weights"
else
  run_search "$search_weight" "ark:$dir/lat.JOB" latgen-faster-mapped --lattice-beam=4
  for weight in $lm_weights; do
    run_jobs "$cmd" "$parts" "$dir/log/best.$weight.JOB.log" \
      lattice-best-path --lm-scale="$weight" "ark:$dir/lat.JOB" "ark,t:$dir/best.JOB"
    write_words "$weight"
  done
fi
check_all_processed "$data/feats.scp" "$dir/hyp.${lm_weights##* }" "$parts" "$log"
rm "$dir"/{scp,best}.*
