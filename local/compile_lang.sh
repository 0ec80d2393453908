#!/usr/bin/env bash
# Compile the lexicon and LM that `gvts recipe prepare` wrote into a Kaldi lang directory.
#
# Usage: compile_lang.sh <text-lang-dir> <lang-dir>
set -euo pipefail
source "$(dirname "$0")/lib/steps.sh"
start_program 2 2 "$@"
lang=${arguments[1]}

cp -R "${arguments[0]}/." "$lang"
for name in L L_disambig; do
  fstcompile --isymbols="$lang/phones.txt" --osymbols="$lang/words.txt" "$lang/$name.txt" |
    fstarcsort --sort_type=olabel >"$lang/$name.fst"
done
# arpa2fst drops n-grams with a misplaced <s> or </s>, and those with words outside the lexicon.
arpa2fst --disambig-symbol='#0' --read-symbol-table="$lang/words.txt" "$lang/lm.arpa" "$lang/G.fst"
rm "$lang"/{L.txt,L_disambig.txt,lm.arpa}
