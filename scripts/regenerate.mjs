// Rewrites the files in the repository that are made from the source. Tests fail when one is out of date.
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { logJsonSchema } from "./log-json-schema.mjs";
import { PUBLISHED, rebuildShown, shownFiles } from "./published.mjs";
import { withTables } from "./results-page.mjs";

const chaingrade = (...args) => execFileSync(process.execPath, ["dist/cli/main.js", ...args]);

writeFileSync("docs/log.schema.json", `${JSON.stringify(logJsonSchema(), null, 2)}\n`);
rmSync("documents", { recursive: true, force: true });
chaingrade("generate", "--docs", "3", "--out", "documents/clean");
chaingrade("generate", "--docs", "3", "--out", "documents/hard", "--hard");
chaingrade("simulate", "--html", "--out", "runs/simulate");
copyFileSync("runs/simulate.html", "docs/calculator.html");
const runs = await rebuildShown("runs/reports");
for (const name of shownFiles().filter((file) => existsSync(`runs/reports/${file}`))) {
  copyFileSync(`runs/reports/${name}`, `${PUBLISHED}/${name}`);
}
writeFileSync("docs/results.md", withTables(readFileSync("docs/results.md", "utf8"), PUBLISHED, runs));
