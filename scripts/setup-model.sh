#!/usr/bin/env bash
# Builds a SmolLM2 Instruct model (Apache-2.0) in a running Ollama from its published weights.
# For CI and contributors who cannot reach Ollama's registry; everyone else uses `ollama pull`.
#
#   scripts/setup-model.sh [135m|360m|1.7b]     creates smollm2:<size>; the default is 360m
set -euo pipefail

size=${1:-360m}
case "$size" in
  135m) repo=SmolLM2-135M-Instruct quantization=q8_0 ;;
  360m) repo=SmolLM2-360M-Instruct quantization=q8_0 ;;
  1.7b) repo=SmolLM2-1.7B-Instruct quantization=q4_K_M ;;
  *) echo "Unknown size '$size'. Choose 135m, 360m or 1.7b." >&2; exit 2 ;;
esac
tag=smollm2:$size

if ! ollama list >/dev/null 2>&1; then
  echo "No Ollama server answers. Start one with 'ollama serve', or use scripts/with-ollama.sh." >&2
  exit 2
fi
if ollama show "$tag" >/dev/null 2>&1; then
  echo "$tag is already installed."
  exit 0
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/weights"
for file in config.json generation_config.json special_tokens_map.json tokenizer.json tokenizer_config.json model.safetensors; do
  echo "Downloading $repo/$file"
  curl --fail --silent --show-error --location --retry 3 --output "$work/weights/$file" \
    "https://huggingface.co/HuggingFaceTB/$repo/resolve/main/$file"
done

# ChatML, plus the tool sections that `--tools native` needs. Ollama learns how a call is written
# from the text inside `if .ToolCalls`, and leaves calls unparsed without that condition.
cat >"$work/Modelfile" <<'MODELFILE'
FROM ./weights
PARAMETER stop <|im_start|>
PARAMETER stop <|im_end|>
TEMPLATE """{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}
{{- if and (eq .Role "system") $.Tools }}

You can call these tools:
{{- range $.Tools }}
{{ .Function }}
{{- end }}
Write each call as <tool_call>{"name": <tool name>, "arguments": <arguments object>}</tool_call>
{{- end }}
{{- if .ToolCalls }}{{ range .ToolCalls }}<tool_call>{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}</tool_call>{{ end }}{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
MODELFILE

echo "Creating $tag ($quantization)"
if ! ollama create "$tag" --file "$work/Modelfile" --quantize "$quantization" >"$work/create.log" 2>&1; then
  tail -n 5 "$work/create.log" >&2
  exit 1
fi
echo "$tag is ready."
