#!/usr/bin/env bash
# Installs the package in an empty folder and tries it as a new user would.
#
#   scripts/check-package.sh         from the `npm pack` tarball
#   scripts/check-package.sh git     from this checkout's last commit, by a git URL
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
fail() { echo "Package check failed: $1" >&2; exit 1; }

if [ "${1:-}" = git ]; then
  package=git+file://$root
else
  (cd "$root" && npm pack --silent --pack-destination "$work" >/dev/null)
  package=$(echo "$work"/chaingrade-*.tgz)
fi
mkdir "$work/user" && cd "$work/user"
echo '{ "type": "module", "private": true }' >package.json
npm install --silent "$package"

megabytes=$(($(find node_modules -type f -exec cat {} + | wc -c) / 1000000))
[ "$megabytes" -lt 80 ] || fail "it takes $megabytes MB with its dependencies, and must stay under 80"

chaingrade() { node_modules/.bin/chaingrade "$@" >>"$work/output" 2>&1 || { cat "$work/output" >&2; fail "chaingrade $*"; }; }
chaingrade run --mock --out expense.jsonl
chaingrade init mine
chaingrade check --chain mine/chain.ts
chaingrade run --mock --chain mine/chain.ts --out mine.jsonl
grep -q '>price_order</text>' mine.outcomes.svg || fail "the SVG chart has no step names"
# Without its font a PNG is drawn all the same, with no text. Two that differ only in a word would then be equal.
chaingrade run --mock --hard --out hard.jsonl
if cmp -s expense.outcomes.png hard.outcomes.png; then fail "the PNG charts have no text"; fi
chaingrade init theirs --agent
chaingrade run --mock --agent theirs/agent.ts --documents theirs/tickets.csv --inject total=wrong_value --out theirs.jsonl
grep -q '"blamed":"total"' theirs.jsonl || fail "an agent's replays blame no step"

cat >use.ts <<'TS'
import { apply, mock, run, type Summary, summarize } from "chaingrade";
import chain from "./mine/chain.js";
import "./theirs/agent.js";

const summary: Summary = summarize(await run({ chain, model: mock(), docs: 2 }));
// @ts-expect-error a rate is a number or null
const text: string = summary.endToEnd.rate;
if (summary.endToEnd.passed !== 2) throw new Error(text);

const applied = await apply({ chain, text: "Two mugs.", model: { name: "mute", chat: async () => ({ text: "" }) } });
if (applied.status !== "stopped" || applied.step !== "read_order") throw new Error(applied.status);
TS
"$root/node_modules/.bin/tsc" --strict --declaration --module nodenext --target es2023 --outDir out use.ts || fail "the typed import does not compile"
node out/use.js || fail "the library does not run"
echo "The package installs and works: $megabytes MB of files, with its dependencies."
