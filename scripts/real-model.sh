#!/usr/bin/env bash
# Has a real model make a tool call that lair executes, over llama.cpp's three APIs and over Ollama.
# It is slow, so CI does not run it. It needs llama-server, ollama and curl on the PATH.
#
#   scripts/real-model.sh LAIR MODEL.gguf TEMPLATE.jinja [chat|responses|anthropic|ollama]...
#
# The template is the model's chat template, and must show it the tools. Ollama has a template language of
# its own: OLLAMA_TEMPLATE names such a file, in place of the one below for ChatML models.
# PORT (default 18780) is the loopback port that the servers use in turn.
set -euo pipefail

if [ $# -lt 3 ] || [ ! -x "$1" ] || [ ! -f "$2" ] || [ ! -f "$3" ]; then
  echo "usage: $0 LAIR MODEL.gguf TEMPLATE.jinja [chat|responses|anthropic|ollama]..." >&2
  exit 2
fi
lair=$(realpath "$1") gguf=$(realpath "$2") template=$(realpath "$3")
shift 3
[ $# -gt 0 ] || set -- chat responses anthropic ollama

address=127.0.0.1:${PORT:-18780}
scratch=$(mktemp -d)
server='' running=''
trap 'stop; rm -rf "$scratch"' EXIT
# Nothing here sees the user's keys, settings or models.
isolated=(env -i "PATH=$PATH" "HOME=$scratch" "LAIR_HOME=$scratch/lair" "OLLAMA_HOST=$address" OLLAMA_NO_CLOUD=1)

stop() {
  if [ -n "$server" ]; then
    kill "$server" 2>/dev/null || true
    wait "$server" || true
  fi
  server='' running=''
}

# start HEALTH_PATH COMMAND...
start() {
  local health=$1
  shift
  stop
  "${isolated[@]}" "$@" >"$scratch/server.log" 2>&1 &
  server=$! running=$1
  for _ in $(seq 300); do
    sleep 1
    kill -0 "$server" 2>/dev/null || break
    "${isolated[@]}" curl --silent --fail --output /dev/null "http://$address$health" && return
  done
  tail "$scratch/server.log" >&2
  echo "$1 did not start" >&2
  exit 1
}

start_llama() {
  [ "$running" = llama-server ] || start /health llama-server --model "$gguf" --jinja \
    --chat-template-file "$template" --offline --no-ui --host "${address%:*}" --port "${address#*:}" \
    --ctx-size 4096 --parallel 1
}

chatml_template() {
  cat <<'END'
<|im_start|>system
{{ .System }}
{{- if .Tools }}
You can call these functions:
<tools>{{ .Tools }}</tools>

To call one, answer in exactly this format, with no other text:
<tool_call>[{"name": "func_name", "arguments": {"argument": "value"}}]</tool_call>
{{- end }}<|im_end|>
{{ range .Messages }}
{{- if eq .Role "user" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ else if eq .Role "tool" }}<|im_start|>user
The function returned:
{{ .Content }}
Tell me what happened, in one sentence.<|im_end|>
{{ else if eq .Role "assistant" }}<|im_start|>assistant
{{ .Content }}{{ if .ToolCalls }}<tool_call>[{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}]</tool_call>{{ end }}<|im_end|>
{{ end }}
{{- end }}<|im_start|>assistant
END
}

start_ollama() {
  start /api/version ollama serve
  local text
  if [ -n "${OLLAMA_TEMPLATE:-}" ]; then text=$(cat "$OLLAMA_TEMPLATE"); else text=$(chatml_template); fi
  printf 'FROM %s\nTEMPLATE """%s\n"""\nPARAMETER num_ctx 4096\n' "$gguf" "$text" >"$scratch/Modelfile"
  "${isolated[@]}" ollama create real --file "$scratch/Modelfile" >"$scratch/create.log" 2>&1 ||
    { tail "$scratch/create.log" >&2 && exit 1; }
}

# task PROVIDER BASE_URL: passes if the file was written and the server took the result back.
# A small model may well go on calling tools, so reaching the step limit (3) is no failure.
task() {
  local workspace=$scratch/workspace status=0
  rm -rf "$workspace" && mkdir "$workspace"
  "${isolated[@]}" "$lair" run 'Call write_file with file_path "hello.txt" and content "hello".' -C "$workspace" \
    -m "$1/real" --base-url "$2" --max-steps 2 || status=$?
  [[ $status == [03] ]] && grep --quiet --ignore-case hello "$workspace/hello.txt"
}

mkdir "$scratch/lair"
cat >"$scratch/lair/config.toml" <<'END'
temperature = 0
max_output_tokens = 80
providers.llamacpp.idle_timeout_seconds = 1200
providers.ollama.idle_timeout_seconds = 1200
END

failures=0
for api in "$@"; do
  printf '\n== %s\n' "$api"
  case $api in
    chat) start_llama; provider=llamacpp path=/v1 ;;
    responses) start_llama; provider=llamacpp path=/v1/responses ;;
    anthropic) start_llama; provider=llamacpp path=/v1/messages ;;
    ollama) start_ollama; provider=ollama path= ;;
    *) echo "$api is none of chat, responses, anthropic and ollama" >&2; exit 2 ;;
  esac
  SECONDS=0
  if task "$provider" "http://$address$path"; then
    echo "$api: passed in $SECONDS s"
  else
    echo "$api: FAILED after $SECONDS s"
    failures=$((failures + 1))
  fi
done
[ "$failures" = 0 ]
