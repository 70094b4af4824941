#!/usr/bin/env bash
# Builds a model (all are Apache-2.0) in a running Ollama from its published weights.
# For CI and contributors who cannot reach Ollama's registry; everyone else uses `ollama pull`.
#
#   scripts/setup-model.sh [135m|360m|1.7b]     creates smollm2:<size>; the default is 360m
#   scripts/setup-model.sh 3b                   creates smollm3:3b, which can think
#   scripts/setup-model.sh 3b-tools             creates smollm3:3b-tools, which can also call tools
#   scripts/setup-model.sh granite              creates granite3.3:2b, which can call tools
#
# The last three need 15 GB of disk while they are built, Python 3, and llama.cpp or micromamba.
set -euo pipefail

choice=${1:-360m}
quantization=q4_K_M
case "$choice" in
  135m) tag=smollm2:135m recipe=smollm2 repo=HuggingFaceTB/SmolLM2-135M-Instruct quantization=q8_0 ;;
  360m) tag=smollm2:360m recipe=smollm2 repo=HuggingFaceTB/SmolLM2-360M-Instruct quantization=q8_0 ;;
  1.7b) tag=smollm2:1.7b recipe=smollm2 repo=HuggingFaceTB/SmolLM2-1.7B-Instruct ;;
  3b) tag=smollm3:3b recipe=smollm3 repo=HuggingFaceTB/SmolLM3-3B ;;
  3b-tools) tag=smollm3:3b-tools recipe=smollm3-tools repo=HuggingFaceTB/SmolLM3-3B ;;
  granite) tag=granite3.3:2b recipe=granite repo=ibm-granite/granite-3.3-2b-instruct ;;
  *) echo "Unknown model '$choice'. Choose 135m, 360m, 1.7b, 3b, 3b-tools or granite." >&2; exit 2 ;;
esac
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
work=$store/build-$choice
mkdir -p "$work/weights"
cd "$work"

download() {
  for file in "$@"; do
    [ -f "weights/$file" ] && continue
    echo "Downloading $repo/$file"
    curl --fail --silent --show-error --location --retry 3 --continue-at - --output "$file.part" \
      "https://huggingface.co/$repo/resolve/main/$file"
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
    echo "$tag needs llama-quantize. Install llama.cpp, or micromamba so that this script can." >&2
    exit 2
  fi
  micromamba create --yes --quiet --prefix "$store/llama.cpp" --channel conda-forge "llama.cpp=9222=cpu*"
}

cp "$recipes/$recipe.Modelfile" Modelfile
# The two tags of SmolLM3 share their weights.
installed_weights=$(for name in "$tag" "${tag%-tools}"; do ollama show "$name" --modelfile 2>/dev/null || true; done | sed -n 's/^FROM //p' | head -n 1 || true)
if [ -r "$installed_weights" ]; then
  # The model may come from an older Modelfile, so only its weights are kept.
  echo "Creating $tag from its installed weights"
  { echo "FROM $installed_weights"; grep -v '^FROM ' "$recipes/$recipe.Modelfile"; } >Modelfile
  quietly ollama create "$tag" --file Modelfile
elif [ "$recipe" = smollm2 ]; then
  download config.json generation_config.json special_tokens_map.json tokenizer.json tokenizer_config.json model.safetensors
  echo "Creating $tag ($quantization)"
  quietly ollama create "$tag" --file Modelfile --quantize "$quantization"
else
  need_llama_cpp
  download config.json tokenizer.json tokenizer_config.json model-0000{1,2}-of-00002.safetensors
  # Granite keeps its chat template in tokenizer_config.json.
  [ "$recipe" = granite ] || download chat_template.jinja
  echo "Creating $tag ($quantization)"
  quietly python3 -m venv python
  quietly python/bin/pip install gguf==0.19.0 numpy
  quietly python/bin/python "$recipes/to-gguf.py" weights full.gguf
  quietly llama-quantize full.gguf model.gguf "$quantization"
  quietly ollama create "$tag" --file Modelfile
fi
cd "$store"
rm -rf "$work"
echo "$tag is ready."
