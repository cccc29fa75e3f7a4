#!/bin/sh
# Put the SpamAssassin public corpus into DIR/ham and DIR/spam (default: corpus).
# Takes the arguments of `spamnb fetch`, and honours $SPAMNB_SOURCE.
set -eu

spamnb="$(dirname "$0")/../.venv/bin/spamnb"
if [ ! -x "$spamnb" ] && ! spamnb=$(command -v spamnb); then
    echo "fetch_corpus.sh: spamnb is not installed; run 'make corpus'" >&2
    exit 1
fi
exec "$spamnb" fetch "$@"
