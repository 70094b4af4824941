#!/usr/bin/env bash
# Builds a SmolLM model (Apache-2.0) in a running Ollama from its published weights.
# For CI and contributors who cannot reach Ollama's registry; everyone else uses `ollama pull`.
#
#   scripts/setup-model.sh [135m|360m|1.7b]     creates smollm2:<size>; the default is 360m
#   scripts/setup-model.sh 3b                   creates smollm3:3b, which can think
#
# The 3B needs 15 GB of disk while it is built, Python 3, and llama.cpp or micromamba.
set -euo pipefail

size=${1:-360m}
case "$size" in
  135m) family=smollm2 repo=SmolLM2-135M-Instruct quantization=q8_0 ;;
  360m) family=smollm2 repo=SmolLM2-360M-Instruct quantization=q8_0 ;;
  1.7b) family=smollm2 repo=SmolLM2-1.7B-Instruct quantization=q4_K_M ;;
  3b) family=smollm3 repo=SmolLM3-3B quantization=q4_K_M ;;
  *) echo "Unknown size '$size'. Choose 135m, 360m, 1.7b or 3b." >&2; exit 2 ;;
esac
tag=$family:$size
recipes=$(cd "$(dirname "$0")" && pwd)/models
store=${CHAINGRADE_OLLAMA_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/chaingrade}

if ! ollama list >/dev/null 2>&1; then
  echo "No Ollama server answers. Start one with 'ollama serve', or use scripts/with-ollama.sh." >&2
  exit 2
fi
# A model from Ollama's registry carries a licence, and one from this script does not.
if [ -n "$(ollama show "$tag" --license 2>/dev/null)" ]; then
  echo "$tag is already installed, from Ollama's registry."
  exit 0
fi

# The folder outlives a failure, so that the same command goes on with a download that broke off.
work=$store/build-$size
mkdir -p "$work/weights"
cd "$work"

download() {
  for file in "$@"; do
    [ -f "weights/$file" ] && continue
    echo "Downloading $repo/$file"
    curl --fail --silent --show-error --location --retry 3 --continue-at - --output "$file.part" \
      "https://huggingface.co/HuggingFaceTB/$repo/resolve/main/$file"
    mv "$file.part" "weights/$file"
  done
}

quietly() {
  "$@" >step.log 2>&1 || { tail -n 5 step.log >&2; exit 1; }
}

need_llama_cpp() {
  export PATH="$PATH:$store/llama.cpp/bin"
  command -v llama-quantize >/dev/null && return
  if ! command -v micromamba >/dev/null; then
    echo "The 3B needs llama-quantize. Install llama.cpp, or micromamba so that this script can." >&2
    exit 2
  fi
  micromamba create --yes --quiet --prefix "$store/llama.cpp" --channel conda-forge "llama.cpp=9222=cpu*"
}

cp "$recipes/$family.Modelfile" Modelfile
installed_weights=$(ollama show "$tag" --modelfile 2>/dev/null | sed -n 's/^FROM //p' || true)
if [ -r "$installed_weights" ]; then
  # The model may come from an older Modelfile, so only its weights are kept.
  echo "Creating $tag from its installed weights"
  { echo "FROM $installed_weights"; grep -v '^FROM ' "$recipes/$family.Modelfile"; } >Modelfile
  quietly ollama create "$tag" --file Modelfile
elif [ "$family" = smollm2 ]; then
  download config.json generation_config.json special_tokens_map.json tokenizer.json tokenizer_config.json model.safetensors
  echo "Creating $tag ($quantization)"
  quietly ollama create "$tag" --file Modelfile --quantize "$quantization"
else
  need_llama_cpp
  download config.json tokenizer.json tokenizer_config.json chat_template.jinja model-0000{1,2}-of-00002.safetensors
  echo "Creating $tag ($quantization)"
  quietly python3 -m venv python
  quietly python/bin/pip install gguf==0.19.0 numpy
  quietly python/bin/python "$recipes/smollm3-to-gguf.py" weights full.gguf
  quietly llama-quantize full.gguf model.gguf "$quantization"
  quietly ollama create "$tag" --file Modelfile
fi
cd "$store"
rm -rf "$work"
echo "$tag is ready."
