// Each benchmark times chaingrade beside its baseline. Run it on a quiet machine. docs/performance.md has the figures.
//
//   npm run bench                                    those that need no model; `explorer` needs Chromium
//   npm run bench -- --against PATH                  the same, side by side with the built checkout at PATH
//   scripts/with-ollama.sh npm run bench -- real     a named one; `real` and `prompts` need smollm2:360m
import { cpus } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { endpoint } from "./endpoint.mjs";
import { explorer } from "./explorer.mjs";
import { firstToken } from "./first-token.mjs";
import { overhead } from "./overhead.mjs";
import { apply, near } from "./own-data.mjs";
import { prompts, real } from "./real-model.mjs";
import { search } from "./search.mjs";
import { serve, serveMemory } from "./serve.mjs";
import { buildAt, THIS_BUILD } from "./timing.mjs";
import { rows, scale, startup } from "./without-server.mjs";

const { values, positionals } = parseArgs({ allowPositionals: true, options: { against: { type: "string" } } });
const builds = [THIS_BUILD, ...(values.against ? [buildAt(resolve(values.against), values.against)] : [])];
const host = process.env.CHAINGRADE_TEST_HOST;
const all = {
  startup,
  scale,
  rows,
  near,
  apply,
  overhead,
  endpoint,
  firstToken,
  serve,
  serveMemory,
  search,
  explorer,
  prompts,
  real,
};
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const name of positionals.length > 0 ? positionals : Object.keys(all)) {
  if (!(name in all)) throw new Error(`There is no benchmark "${name}". Choose from ${Object.keys(all).join(", ")}.`);
  const isSkipped = ["prompts", "real"].includes(name) && !host;
  const lines = isSkipped ? ["skipped. It needs a model: see docs/performance.md"] : await all[name](builds, host);
  console.log(`\n${name}: ${lines.join("\n  ")}`);
}
