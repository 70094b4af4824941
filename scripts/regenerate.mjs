// Rewrites the files in the repository that are made from the source. Tests fail when one is out of date.
import { execFileSync } from "node:child_process";
import { copyFileSync, writeFileSync } from "node:fs";
import { logJsonSchema } from "./log-json-schema.mjs";
import { rebuildPublished } from "./published.mjs";

const chaingrade = (...args) => execFileSync(process.execPath, ["dist/cli/main.js", ...args]);

writeFileSync("docs/log.schema.json", `${JSON.stringify(logJsonSchema(), null, 2)}\n`);
chaingrade("generate", "--docs", "3", "--overwrite", "--out", "documents/clean");
chaingrade("generate", "--docs", "3", "--overwrite", "--out", "documents/hard", "--hard");
chaingrade("simulate", "--html", "--out", "runs/simulate");
copyFileSync("runs/simulate.html", "docs/calculator.html");
await rebuildPublished("runs/published");
