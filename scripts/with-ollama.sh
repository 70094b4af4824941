#!/usr/bin/env bash
# Runs a command against a private Ollama server, which it starts on a free loopback port and
# stops afterwards. Without an `ollama` on the path, it installs conda-forge's CPU build.
#
#   scripts/with-ollama.sh scripts/setup-model.sh 360m
#   scripts/with-ollama.sh npm test
#
# The program and its models are kept in $CHAINGRADE_OLLAMA_DIR (default ~/.cache/chaingrade).
set -euo pipefail

store=${CHAINGRADE_OLLAMA_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/chaingrade}
mkdir -p "$store/home" "$store/models"

if ! command -v ollama >/dev/null; then
  if [ ! -x "$store/ollama/bin/ollama" ]; then
    if ! command -v micromamba >/dev/null; then
      echo "Install Ollama (https://ollama.com/download), or micromamba so that this script can." >&2
      exit 2
    fi
    micromamba create --yes --quiet --prefix "$store/ollama" --channel conda-forge "ollama=0.24.0=cpu*"
  fi
  export PATH="$PATH:$store/ollama/bin"
fi

port=$(node -e 'const s = require("node:net").createServer().listen(0, "127.0.0.1", () => { process.stdout.write(`${s.address().port}`); s.close(); })')
export OLLAMA_HOST=127.0.0.1:$port
HOME=$store/home OLLAMA_MODELS=$store/models OLLAMA_NO_CLOUD=1 ollama serve >"$store/serve-$port.log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null; wait "$server" 2>/dev/null; rm -f "$store/serve-$port.log"' EXIT

for _ in $(seq 150); do
  if ollama list >/dev/null 2>&1; then
    # Tells the tests that this server is theirs to use.
    CHAINGRADE_TEST_HOST=$OLLAMA_HOST "$@"
    exit
  fi
  sleep 0.2
done
echo "Ollama did not start:" >&2
tail -n 20 "$store/serve-$port.log" >&2
exit 1
