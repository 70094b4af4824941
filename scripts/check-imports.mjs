// Holds the layout of src (or of the folder given): which folder may import which, that no import leads in a circle,
// and that nothing leads from answering, execution or the endpoint to the truth. An import of types counts like any other.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";

const LOW = ["base", "step", "models", "log"];
const ENGINE = [...LOW, "answer", "endpoint", "documents", "grade", "mock", "analysis", "teach", "run", "program"];
const ALLOWED = {
  base: [],
  stats: [],
  step: ["base"],
  models: ["base"],
  log: ["base"],
  answer: ENGINE,
  endpoint: LOW,
  documents: ["base", "step", "program"],
  grade: ENGINE,
  mock: ENGINE,
  analysis: ["base", "stats", "grade", "log"],
  teach: ENGINE,
  run: ENGINE,
  program: ENGINE,
  workflows: [...ENGINE, "stats"],
  report: ["base", "stats", "answer", "grade", "log", "analysis"],
  browser: ["base", "stats", "analysis", "report"],
  expense: ["program"],
};
const UNRESTRICTED = ["cli", "index.ts", "library"];
const WITHOUT_TRUTH = ["answer", "endpoint"];
// A chain's generator and `expect`, and the records of a graded run.
const TRUTH = /^(program\/chain\/(index|define\/.*)|log\/(records|log-state))\.ts$/;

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
