# shellcheck shell=bash
# Reuse finished work, and never stale work.

# compute_digest PATH...: one checksum of the names and contents of all files there, logs and records aside.
compute_digest() {
  find -H "$@" \( -name log -o -name __pycache__ -o -name .made-from \) -prune -o -type f -print0 |
    sort -z | xargs -0 -r cksum | sha256sum
}

# compute_code_digests "PATH ..."...: a line for each group of source files and their imports, ignoring comments and help.
compute_code_digests() { python "$(dirname "${BASH_SOURCE[0]}")/code_digest.py" "$@"; }

# compute_listing_digest DIRECTORY...: like compute_digest, but from sizes and times, for corpora that are too large to read twice.
compute_listing_digest() { { find -L "$@" -type f -printf '%p %s %T@\n' 2>/dev/null || true; } | sort | sha256sum; }

# show_progress DIRECTORY: until standard input closes, say every 20 s how far the step there has come.
show_progress() {
  local started=$SECONDS state
  while read -r -t 20 || (($? > 128)); do
    if [[ -f $1/scp.1 && -f $1/log/decode.1.log ]]; then
      state=$(cat "$1"/log/decode.*.log | awk -v total="$(cat "$1"/scp.* | wc -l)" -v spent=$((SECONDS - started)) '
        /per frame for utterance/ { done++ }
        END { if (done) printf "%d of %d utterances, %d s left", done, total, spent * (total - done) / done }')
    else
      state=$(tail -qn 20 "$1"/log/*.log | grep -aE '^([a-zA-Z]+, )?([a-z]+ )?[0-9]+ (of [0-9]|utterances$)' | tail -n 1)
    fi || true
    echo "  making ${1#"${work:-}"/} ($((SECONDS - started)) s)${state:+: $state}"
  done
}

# run_step DIRECTORY DEPENDS COMMAND...: have COMMAND fill DIRECTORY, unless it already did so with the same
# arguments and the same text DEPENDS. The record is written last, so a killed step starts again.
# A step that is redone with the same result leaves the steps after it alone.
run_step() {
  local directory=$1 record
  record=$(printf '%s\n' "${@:2}")
  if [[ -f $directory/.made-from && $(<"$directory/.made-from") == "$record" ]]; then return; fi
  [[ -z ${only_check:-} ]] || die "$directory is missing or out of date; start from --stage $only_check"
  local started=$SECONDS log=$directory/log/step.log
  rm -f "$directory/.made-from"
  rm -rf "$directory"
  mkdir -p "$directory/log"
  if ! "${@:3}" 4>&1 >"$log" 2>&1 | show_progress "$directory"; then
    tail -n 3 "$log" >&2
    die "could not make $directory; see $log"
  fi
  grep -a '^warning:' "$log" >&2 || true
  echo "$record" >"$directory/.made-from"
  echo "  made ${directory#"${work:-}"/} ($((SECONDS - started)) s)"
}
