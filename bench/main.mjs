// Each benchmark times chaingrade beside its baseline. Run it on a quiet machine. docs/performance.md has the figures.
//
//   npm run bench                                    those that need no model; `explorer` needs Chromium
//   scripts/with-ollama.sh npm run bench -- real     a named one; `real` and `prompts` need smollm2:360m
import { cpus } from "node:os";
import { endpoint } from "./endpoint.mjs";
import { explorer } from "./explorer.mjs";
import { overhead } from "./overhead.mjs";
import { prompts, real } from "./real-model.mjs";
import { rows, scale, startup } from "./without-server.mjs";

const host = process.env.CHAINGRADE_TEST_HOST;
const all = { startup, scale, rows, overhead, endpoint, explorer, prompts, real };
const asked = process.argv.slice(2);
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const name of asked.length > 0 ? asked : Object.keys(all)) {
  if (!(name in all)) throw new Error(`There is no benchmark "${name}". Choose from ${Object.keys(all).join(", ")}.`);
  const isSkipped = ["prompts", "real"].includes(name) && !host;
  console.log(`\n${name}: ${isSkipped ? "skipped. It needs a model: see docs/performance.md" : await all[name](host)}`);
}
