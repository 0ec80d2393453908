#!/usr/bin/env bash
# Decode with a system from `gvts recipe import-system`, and write the best words as hyp.<LM weight>.
# CMVN statistics and i-vectors are computed from the features that are decoded.
#
# Usage: decode_pretrained.sh <data-dir> <system-dir> <decode-dir>
# $nj and $cmd come from the environment.
set -euo pipefail
# shellcheck source=local/gvts-common.sh
source gvts-common.sh
data=$1 system=$2 dir=$3 log=$3/log/decode.JOB.log

# A speaker's utterances share CMVN and i-vector statistics, so they stay in one job.
awk 'FILENAME == ARGV[1] { has_features[$1]; next }
  $1 in has_features { utterances[$2] = utterances[$2] " " $1 }
  END { for (speaker in utterances) print speaker utterances[speaker] }' "$data"/{feats.scp,utt2spk} | sort >"$dir/speakers"
parts=$(split_list "$dir/speakers" "${nj:-1}" "$dir/spk2utt")
for ((job = 1; job <= parts; job++)); do
  awk 'FILENAME == ARGV[1] { for (i = 2; i <= NF; i++) selected[$i]; next } $1 in selected' \
    "$dir/spk2utt.$job" "$data/feats.scp" >"$dir/scp.$job"
done

if [[ -f $system/global_cmvn.stats ]]; then
  input=(apply-cmvn-online "--config=$system/cmvn.conf" "--spk2utt=ark:$dir/spk2utt.JOB" "$system/global_cmvn.stats")
elif [[ -f $system/cmvn.conf ]]; then
  gvts compute-cmvn-stats "--data=$data" "scp:$data/feats.scp" "ark:$dir/cmvn.ark"
  input=(apply-cmvn "--config=$system/cmvn.conf" "--utt2spk=ark:$data/utt2spk" "ark:$dir/cmvn.ark")
else
  input=(copy-feats)
fi
input+=("scp:$dir/scp.JOB" ark:-)
if [[ -f $system/final.mat ]]; then
  input+=(\| splice-feats "--config=$system/splice.conf" ark:- ark:- \| transform-feats "$system/final.mat" ark:- ark:-)
elif [[ -f $system/deltas.conf ]]; then
  input+=(\| add-deltas "--config=$system/deltas.conf" ark:- ark:-)
fi

decoder=("$(<"$system/type")-latgen-faster" "--config=$system/search.conf") graph=("$system/HCLG.fst") words=$system/words.txt
if [[ -f $system/HCLr.fst ]]; then
  decoder[0]+=-lookahead graph=("$system"/{HCLr.fst,Gr.fst,disambig_tid.int})
  # OpenFst loads the types of these files from its extension libraries.
  with_extensions=(env "LD_LIBRARY_PATH=$(dirname "$(readlink -f "$(command -v fstsymbols)")")/../lib/fst${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}")
  decoder=("${with_extensions[@]}" "${decoder[@]}")
  if [[ ! -f $words ]]; then
    words=$dir/words.txt
    "${with_extensions[@]}" fstsymbols "--save_osymbols=$words" "$system/Gr.fst" /dev/null
  fi
fi
if [[ -f $system/ivector.conf ]]; then
  run_jobs "$parts" "$dir/log/ivectors.JOB.log" ivector-extract-online2 "--config=$system/ivector.conf" \
    "ark:$dir/spk2utt.JOB" "scp:$dir/scp.JOB" "ark,scp:$dir/ivectors.JOB.ark,$dir/ivectors.JOB.scp"
  decoder+=("--online-ivectors=scp:$dir/ivectors.JOB.scp" --online-ivector-period=10)
fi
run_jobs "$parts" "$log" "${input[@]}" \| \
  "${decoder[@]}" "$system/final.mdl" "${graph[@]}" ark:- ark:/dev/null "ark,t:$dir/best.JOB"

hypotheses=$dir/hyp.$(<"$system/lm_weight")
convert_to_words "$words" "$dir"/best.* >"$hypotheses"
check_all_processed "$data/feats.scp" "$hypotheses" "$parts" "$log"
rm "$dir"/{scp,best,spk2utt}.* "$dir/speakers"
