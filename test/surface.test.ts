// What a program that follows the last release's docs relies on. The lists of flags and fields were taken from that
// release's build, so a name may be added to the source but none may go. test/types/release.ts holds the exported types.
import { expect, test } from "vitest";
import * as library from "../src/index.js";
import released from "./fixtures/released-surface.json";
import { project } from "./helpers/cli.js";
import { fakeServer } from "./helpers/fake-server.js";

const FAULTS = [
  "extract_dates=format_error@0.3",
  "extract_items=wrong_value@0.4",
  "categorize=format_error@0.4",
  "request_rates=tool_error@0.4",
  "convert_amounts=wrong_value@0.5",
  "sum_categories=wrong_value@0.4",
];
const FAULTY = `--mock ${FAULTS.map((fault) => `--inject ${fault}`).join(" ")} --recall 0.7 --false-flags 0.2`;

/** Each command line with its exit code. Later ones read what earlier ones wrote. */
const commandsOn = (host) => [
  [`run ${FAULTY} --docs 12 --out a.jsonl`, 0],
  ["learn a.jsonl --out lessons.md", 0],
  [`run ${FAULTY} --docs 12 --epochs 2 --mitigation verify,guard,vote --out b.jsonl`, 0],
  [`run ${FAULTY} --docs 4 --seed 7 --traps injection --lessons lessons.md --out c.jsonl`, 0],
  ["run --mock --docs 4 --inject categorize=infra_error --out lost.jsonl", 3],
  ["run --mock --docs 12 --out perfect.jsonl", 0],
  ["run --mock --docs 12 --inject sum_categories=wrong_value --out broken.jsonl", 0],
  ["run --mock --docs 0", 2],
  ["report b.jsonl --tolerance 5", 0],
  ["report lost.jsonl", 3],
  ["report absent.jsonl", 2],
  ["trace b.jsonl --doc-id 2", 0],
  ["regrade c.jsonl", 0],
  ["compare a.jsonl b.jsonl c.jsonl", 0],
  ["gate perfect.jsonl perfect.jsonl --min-rate 0.5", 0],
  ["gate perfect.jsonl broken.jsonl", 1],
  ["gate a.jsonl b.jsonl --strict", 0],
  ["gate a.jsonl c.jsonl", 2],
  [`study ${FAULTY} --docs 4 --mitigation none --mitigation code --target 0.5 --out study`, 0],
  [`study ${FAULTY} --docs 8 --mitigation none --mitigation code --until-decided --out decided`, 0],
  ["study --mock --dry-run", 0],
  ["audit --mock --docs 2 --out audit.jsonl", 0],
  ["audit --mock --docs 2 --recall 0 --out blind.jsonl", 1],
  ["optimize --mock --tune 1 --docs 2", 0],
  ["optimize --models a --dry-run", 0],
  ["simulate --from b.jsonl --trials 10", 0],
  ["show-doc --hard", 0],
  ["generate --docs 2 --out documents", 0],
  [`apply --model fake --host ${host} --documents documents`, 0],
  ["label documents --confirm", 0],
  ["check --docs 3", 0],
  ["demo --docs 2", 0],
];

/** Adds the keys that have a value to `keys`, under the path of their object. A run's summary has one path everywhere. */
function collectKeys(value, path, keys) {
  if (Array.isArray(value)) for (const entry of value) collectKeys(entry, `${path}[]`, keys);
  else if (value instanceof Object) {
    const owner = value.endToEnd?.total === undefined ? path : "summary";
    for (const [key, part] of Object.entries(value)) {
      if (part !== null) keys[owner] = new Set(keys[owner]).add(key);
      collectKeys(part, `${owner}.${key}`, keys);
    }
  }
}

/** The flags in a command's help, each with `<>` if it needs a value and `[]` if it may have one. */
const flagsIn = (help) =>
  [...help.matchAll(/^ {2}(?:-\w, )?(--[\w-]+)(?: ([<[]))?/gm)].map(
    ([, flag, mark]) => flag + ({ "<": "<>", "[": "[]" }[mark] ?? ""),
  );

/** The released names, which are written with spaces between them, that are not among today's. */
const missing = (names, today = []) => names.split(" ").filter((name) => ![...today].includes(name));

test("the library has every export that it had", () => {
  expect(missing(released.exports, Object.keys(library))).toEqual([]);
});

test.each(Object.entries(released.flags))("%s has every flag that it had", async (command, flags) => {
  const { code, stdout } = await project().cli([command, "--help"]);
  expect(code).toBe(0);
  expect(missing(flags, flagsIn(stdout))).toEqual([]);
});

test("every command exits as it did, and prints every JSON field that it did", async () => {
  const { cli } = project();
  const keys = {};
  for (const [command, code] of commandsOn((await fakeServer({ docs: 2 })).host)) {
    const result = await cli(`${command} --json`);
    expect.soft(result.code, `${command}\n${result.stderr}`).toBe(code);
    collectKeys(result.json, command.split(" ")[0], keys);
  }
  const lost = Object.entries(released.fields).flatMap(([path, names]) =>
    missing(names, keys[path]).map((name) => `${path}.${name}`),
  );
  expect(lost).toEqual([]);
});

test.each([
  ["--mitigation retry --hard", "runs/fixed_retry_hard.jsonl"],
  ["--temperature 0.7 --seed 3", "runs/fixed_none_07aabb.jsonl"],
  ["--api openai --think", "runs/fixed_none_be3193.jsonl"],
])("a run under %s still logs to %s", async (flags, name) => {
  const routes = {
    "/api/tags": { models: [{ name: "fixed:latest", digest: "f1" }] },
    "/api/show": { capabilities: ["completion", "tools", "thinking"] },
    "/v1/models": { data: [{ id: "fixed" }] },
  };
  const { host } = await fakeServer({ routes, docs: 1, onChat: ({ say }) => say("No.") });
  const { stdout } = await project().cli(`run --model fixed --docs 1 --host ${host} ${flags}`);
  expect(/Log: +(.*)/.exec(stdout)[1]).toBe(name);
});
