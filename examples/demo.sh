#!/bin/sh
# A tour of ngramdb on the sample texts, in a store that is deleted afterwards.
set -eu
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export NGRAMDB_DB="$work/demo.duckdb"

show() {
    printf '\n$ ngramdb %s\n' "$1"
    eval "ngramdb $1"
}

show 'ingest harbour examples/harbour --meta-from-name "{year}.txt"'
show 'top harbour -n 3 --limit 5'
show 'next harbour "the boats" --limit 5'
show 'complete harbour "A storm br" --words 3 --limit 3'
show 'generate harbour --count 3 --seed 1 --top-k 3'
show 'perplexity harbour examples/held-out.txt'

printf '\nTo explore these texts, or your own, in a browser:\n\n    %s explore\n' "$(command -v ngramdb)"
