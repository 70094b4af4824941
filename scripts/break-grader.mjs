// Tests the tests: breaks one rule of the grader at a time, in a copy of the project, and expects a test to fail.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const BREAKS = [
  ["forgive a cent", "step/difference.ts", "size === 0", "size <= 0.01"],
  ["round halves down", "step/money.ts", "Big.roundHalfUp", "Big.roundDown"],
  ["widen the tolerance", "grade/outcome.ts", "> cents", "> cents + 1"],
  ["tolerate dates", "grade/outcome.ts", 'unit !== "money"', "unit === undefined"],
  ["pass a stopped document", "grade/end-to-end.ts", "({ stopped }) => stopped)", "() => false)"],
  ["blame the last step", "grade/end-to-end.ts", "steps.findIndex(", "steps.findLastIndex("],
  ["take the first object", "answer/read/find-answer.ts", "spans.toReversed()", "spans"],
  ["read the thinking", "answer/read/find-answer.ts", "const text = dropThinking(reply)", "const text = reply"],
  ["read inside broken JSON", "answer/read/top-level.ts", "else if (isMeant)", "else if (false)"],
  ["shuffle a tuple", "step/compare.ts", " || form.hasPositions", ""],
  ["blur an enum", "step/compare.ts", " || areMembers", ""],
  [
    "read a cut-off reply",
    "answer/read/reading.ts",
    'if (stop === "stop")',
    'if (stop === "stop" || stop === "length")',
  ],
  ["allow a repeated call", "answer/read/reading.ts", "checked.has(canonicalJson(call))", "false"],
  ["ignore an item's currency", "expense/steps/compare-items.ts", "item.currency === line.currency ?", "true ?"],
  ["ignore a rewording", "expense/steps/compare-items.ts", "item.key === line.key ?", "true ?"],
  ["ignore extra items", "expense/steps/compare-items.ts", "...[...spare].map(", "...[].map("],
  ["allow a repeated id", "expense/steps/answers.ts", "if (seen.has(id))", "if (false)"],
  ["pass any category", "expense/steps/categorize.ts", "!isKnown &&", "true &&"],
  ["allow an unneeded call", "expense/steps/request-rates.ts", "if (unneeded)", "if (false)"],
  ["allow an unknown category", "expense/steps/answers.ts", "z.strictObject(", "z.object("],
  [
    "go on with the truth after a wrong value",
    "program/chain/execute.ts",
    "stop ? await hooks.standIn?.(index, earlier, input) : kept",
    "await hooks.standIn?.(index, earlier, input)",
  ],
];

const copy = mkdtempSync(join(tmpdir(), "chaingrade-broken-"));
for (const path of ["src", "test", "package.json", "vitest.config.ts", "METHODOLOGY.md"])
  cpSync(path, join(copy, path), { recursive: true });
symlinkSync(resolve("node_modules"), join(copy, "node_modules"), "junction");
const vitest = [
  resolve("node_modules/vitest/vitest.mjs"),
  "run",
  "--bail=1",
  "test/answer/reading.test.ts",
  "test/program/chain/compare.test.ts",
  "test/grade",
];
const testsPass = () => spawnSync(process.execPath, vitest, { cwd: copy }).status === 0;

try {
  if (!testsPass()) throw new Error("The tests fail before anything is broken.");
  for (const [name, file, before, after] of BREAKS) {
    const path = join(copy, "src", file);
    const source = readFileSync(path, "utf8");
    if (!source.includes(before)) throw new Error(`"${name}" no longer applies to ${file}. Update it.`);
    writeFileSync(path, source.replace(before, after));
    const survived = testsPass();
    writeFileSync(path, source);
    console.log(`${survived ? "SURVIVED" : "caught"}: ${name}`);
    if (survived) process.exitCode = 1;
  }
} finally {
  rmSync(copy, { recursive: true, force: true });
}
