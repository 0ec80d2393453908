# shellcheck shell=bash disable=SC2034,SC2154
# The data and back end of the LibriSpeech benchmark, which the enhancer's recipe uses too.
experiment=$root/conf/librispeech.yaml feature_config=$root/conf/mfcc.conf
corpus='' corpora='' lm=bigram partial=false leaves=1200 gaussians=10000 passes=16 shared_start=true
decode_options=(--search-weight 16 --beam 12 --max-active 1500 --lattices false)

set_model_options() {
  model_options=(--mono-gaussians $((gaussians / 10)) --leaves "$leaves" --gaussians "$gaussians" --passes "$passes")
}

prepare_librispeech() {
  [[ -z $corpus ]] || require_directories corpus
  find_corpora berlin_noise air
  download_unless_given corpus librispeech
  prepare_corpus "$(compute_listing_digest "$corpus" "$corpora"/{berlin_noise,air})" \
    librispeech "--corpus=$corpus" "--corpora=$corpora" "--lm=$lm" "--partial=$partial"
}
