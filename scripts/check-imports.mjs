// Holds the layout of src (or of the folder given): which folder may import which, that no import leads in a circle,
// and that nothing leads from answering, execution or the endpoint to the truth. An import of types counts like any other.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";

const BLIND = ["base", "chain", "models", "log", "answering", "execution", "endpoint"];
const ALLOWED = {
  base: [],
  stats: [],
  chain: ["base"],
  models: ["base"],
  log: ["base"],
  answering: ["base", "chain", "models"],
  execution: BLIND,
  endpoint: BLIND,
  agent: BLIND,
  documents: ["base", "chain"],
  grading: [...BLIND, "agent", "documents"],
  mock: [...BLIND, "grading"],
  analysis: ["base", "stats", "grading", "log"],
  evaluation: [...BLIND, "agent", "documents", "grading", "mock", "analysis"],
  workflows: [...BLIND, "agent", "stats", "documents", "grading", "mock", "analysis", "evaluation"],
  report: ["base", "stats", "answering", "grading", "log", "analysis"],
  browser: ["base", "stats", "analysis", "report"],
  expense: ["chain"],
};
const UNRESTRICTED = ["cli", "index.ts", "library"];
const WITHOUT_TRUTH = ["answering", "execution", "endpoint"];
// A chain's generator and `expect`, and the records of a graded run.
const TRUTH = /^(chain\/(index|define-chain|define-step|build-step|check-definition)|log\/(records|log-state))\.ts$/;

const root = process.argv[2] ?? "src";
const folderOf = (file) => file.split("/")[0];
const files = readdirSync(root, { recursive: true }).filter((name) => name.endsWith(".ts"));
const imports = new Map(
  files.map((file) => {
    const paths = readFileSync(join(root, file), "utf8").matchAll(/(?:from|import)\s*\(?["'](\.[^"']+)\.js["']/g);
    const targets = [...paths].map(([, path]) => relative(root, join(root, dirname(file), `${path}.ts`)));
    return [file.replaceAll(sep, "/"), targets.map((target) => target.replaceAll(sep, "/"))];
  }),
);

/** The shortest chain of imports from a file to one that passes the test. */
function wayFrom(start, isGoal) {
  const ways = new Map([[start, [start]]]);
  for (const [file, way] of ways) {
    for (const target of imports.get(file) ?? []) {
      if (isGoal(target)) return [...way, target];
      if (!ways.has(target)) ways.set(target, [...way, target]);
    }
  }
  return undefined;
}

const faults = [];
for (const [file, targets] of imports) {
  const from = folderOf(file);
  const circle = wayFrom(file, (target) => target === file);
  if (circle?.toSorted()[0] === file) faults.push(`a circle: ${circle.join(" → ")}`);
  const leak = WITHOUT_TRUTH.includes(from) && wayFrom(file, (target) => TRUTH.test(target));
  if (leak) faults.push(`a way to the truth: ${leak.join(" → ")}`);
  if (UNRESTRICTED.includes(from)) continue;
  if (!ALLOWED[from]) faults.push(`${file}: ${from} is not in the table of scripts/check-imports.mjs`);
  for (const target of targets) {
    if (![from, ...(ALLOWED[from] ?? [])].includes(folderOf(target))) faults.push(`${file} may not import ${target}`);
  }
}
console.log(faults.join("\n") || "Imports go one way.");
process.exitCode = faults.length > 0 ? 1 : 0;
