// Data goes one way: documents → agent → grading → log → analysis → report.
// Fails when a folder of src (or of the folder given) imports one that this table does not allow.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";

const ALLOWED = {
  base: [],
  stats: [],
  chain: ["base"],
  models: ["base"],
  agent: ["base", "chain", "models"],
  grading: ["base", "chain"],
  mock: ["base", "chain", "models", "agent", "grading"],
  log: ["base"],
  analysis: ["base", "stats", "grading", "log"],
  experiment: ["base", "stats", "chain", "models", "agent", "grading", "mock", "log", "analysis"],
  report: ["base", "stats", "grading", "log", "analysis"],
  browser: ["base", "stats", "analysis", "report"],
  expense: ["chain"],
};
const UNRESTRICTED = ["cli", "index.ts", "library.ts"];
// The only parts of `chain` whose types lead to the truth.
const HIDDEN_FROM_AGENT = /^chain\/(index|define-chain|define-step|build-step|check-definition)\.js$/;

const root = process.argv[2] ?? "src";
const faults = [];
for (const file of readdirSync(root, { recursive: true }).filter((name) => name.endsWith(".ts"))) {
  const [from] = file.split(sep);
  if (UNRESTRICTED.includes(from)) continue;
  if (!ALLOWED[from]) faults.push(`${file}: ${from} is not in the table of scripts/check-imports.mjs`);
  for (const [, path] of readFileSync(join(root, file), "utf8").matchAll(/(?:from|import)\s*\(?["'](\.[^"']+)["']/g)) {
    const target = relative(root, join(root, dirname(file), path)).replaceAll(sep, "/");
    const [to] = target.split("/");
    const allowed = to === from || ALLOWED[from]?.includes(to);
    if (!allowed || (from === "agent" && HIDDEN_FROM_AGENT.test(target))) {
      faults.push(`${file} may not import ${target}`);
    }
  }
}
console.log(faults.join("\n") || "Imports go one way.");
process.exitCode = faults.length > 0 ? 1 : 0;
