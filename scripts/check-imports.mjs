// Holds the layout of src (or of the folder given): which folder may import which, that no import leads in a circle,
// and that nothing leads to the truth from the code that answers. An import of types counts like any other.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";

const LOW = ["base", "step", "models"];
const UNDER_RUN = [...LOW, "log", "documents", "answer", "grade", "mock", "teach", "analysis"];
const ALLOWED = {
  base: [],
  stats: ["base"],
  step: ["base"],
  models: ["base"],
  log: ["base"],
  documents: ["base", "step"],
  answer: LOW,
  endpoint: LOW,
  grade: [...LOW, "log", "answer"],
  mock: [...LOW, "answer", "grade"],
  teach: [...LOW, "documents", "answer"],
  analysis: ["base", "stats", "grade", "log"],
  run: UNDER_RUN,
  search: [...UNDER_RUN, "run", "stats"],
  program: [...UNDER_RUN, "endpoint", "run", "search"],
  workflows: [...UNDER_RUN, "run", "search", "program", "stats", "endpoint"],
  report: ["base", "stats", "answer", "grade", "log", "analysis"],
  browser: ["base", "stats", "analysis", "report"],
  expense: ["program"],
};
const UNRESTRICTED = ["cli", "index.ts", "library"];
// The answerer, the endpoint, the two programs, and all that `apply` runs them with.
const WITHOUT_TRUTH = /^(answer\/|endpoint\/|program\/\w+\/program\.ts|workflows\/apply\/apply-one\.ts)/;
// Definitions with their generators and labels, the graders, the mock, and the records of a graded run.
const TRUTH = /^(documents\/|grade\/|mock\/|program\/\w+\/(define|grade\/)|log\/(records|log-state)\.ts)/;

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
  const leak = WITHOUT_TRUTH.test(file) && wayFrom(file, (target) => TRUTH.test(target));
  if (leak) faults.push(`a way to the truth: ${leak.join(" → ")}`);
  if (UNRESTRICTED.includes(from)) continue;
  if (!ALLOWED[from]) faults.push(`${file}: ${from} is not in the table of scripts/check-imports.mjs`);
  for (const target of targets) {
    if (![from, ...(ALLOWED[from] ?? [])].includes(folderOf(target))) faults.push(`${file} may not import ${target}`);
  }
}
console.log(faults.join("\n") || "Imports go one way.");
process.exitCode = faults.length > 0 ? 1 : 0;
