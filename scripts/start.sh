# Sourced by the shims, with $scripts set to this folder: becomes the first runtime that is here.
main=$(CDPATH='' cd -P -- "$scripts/.." && pwd)/main.ts
if command -v deno >/dev/null; then exec deno run -q -P "$main" "$@"; fi
if command -v harness-subagent >/dev/null; then exec harness-subagent "$@"; fi
if command -v npx >/dev/null; then exec npx -y deno@2.9.6 run -q -P "$main" "$@"; fi
echo "harness-subagent: no runtime found: install Deno 2.9 (deno.com) or Node 20 (for npx)" >&2
exit 127
