#!/usr/bin/env bash
# Build the decoding graph: HMMs o context o lexicon o grammar.
#
# Usage: make_graph.sh <lang-dir> <model-dir> <graph-dir>
set -euo pipefail
source "$(dirname "$0")/lib/steps.sh"
start_program 3 3 "$@"
lang=${arguments[0]} model=${arguments[1]} dir=${arguments[2]}
copy_lists "$lang" "$dir" words.txt

get_tree_property() { tree-info "$model/tree" | awk -v name="$1" '$1 == name { print $2 }'; }

fsttablecompose "$lang/L_disambig.fst" "$lang/G.fst" | fstdeterminizestar --use-log=true |
  fstminimizeencoded | fstpushspecial |
  fstcomposecontext --context-size="$(get_tree_property context-width)" \
    --central-position="$(get_tree_property central-position)" \
    --read-disambig-syms="$lang/phones/disambig.int" "$dir/contexts" |
  fstarcsort --sort_type=ilabel >"$dir/CLG.fst"

make-h-transducer --disambig-syms-out="$dir/marks" --transition-scale=1 \
  "$dir/contexts" "$model/tree" "$model/final.mdl" "$dir/H.fst"

fsttablecompose "$dir/H.fst" "$dir/CLG.fst" | fstdeterminizestar --use-log=true |
  fstrmsymbols "$dir/marks" | fstrmepslocal | fstminimizeencoded |
  add-self-loops --self-loop-scale=0.1 --reorder=true "$model/final.mdl" |
  fstconvert --fst_type=const >"$dir/HCLG.fst"

rm "$dir"/{contexts,marks,CLG.fst,H.fst}
