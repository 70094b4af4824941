import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import * as library from "../src/index.js";
import { mock, run } from "../src/index.js";
import { ROOT } from "./helpers/cli.js";
import { notQuick } from "./helpers/quick.js";

test("the library exports what docs/library.md lists, and no more", () => {
  const listed = [...readFileSync(join(ROOT, "docs/library.md"), "utf8").matchAll(/^\| `(\w+)/gm)].map(
    ([, name]) => name,
  );
  expect(Object.keys(library).sort()).toEqual(listed.sort());
});

test("types flow from step to step, and a prompt cannot read the truth", () => {
  notQuick();
  const { status, stdout } = spawnSync("npx", ["tsc", "-p", "test/types"], {
    cwd: ROOT,
    encoding: "utf8",
    shell: process.platform === "win32",
  });
  expect(stdout).toBe("");
  expect(status).toBe(0);
});

test.each([
  [{ model: "qwen3:8b" }, /needs a model/],
  [{ model: mock(), doc: 5 }, /no option "doc"/],
  [{ model: { name: "mine", chat: async () => "hello" } }, /must return \{ text/],
])("run() refuses %j", async (options, message) => {
  await expect(run(options)).rejects.toThrow(message);
});

describe("an error names the library's option, and no flag", () => {
  const model = { name: "mine", chat: async () => ({ text: "{}" }) };
  test.each([
    ["run", () => run({ model, maxTokens: 0 }), /^`maxTokens` must be/],
    ["run, with a value", () => run({ model, context: 200 }), /with `context: 2048`. With `openai\(\)`, raise/],
    ["run, for a verifier", () => run({ model, verifier: model }), /^`verifier` needs .* `mitigation: "verify"`/],
    ["run, for a set-up", () => run({ model, setup: { maxTokens: 0 } }), /^setup: maxTokens must be/],
    ["apply", () => library.apply({ model, text: "a", seed: -1 }), /^`seed` must be/],
    ["apply, for a set-up", () => library.apply({ model, text: "a", setup: { mitigation: "lessons" } }), /`lessons`\./],
    ["optimize", () => library.optimize({ models: [model], target: 2 }), /^`target` must be/],
    [
      "readLog",
      () => library.readLog(join(ROOT, "test/fixtures/format-1/run.jsonl"), { tolerance: -1 }),
      /^`tolerance`/,
    ],
    ["mock", () => mock({ falseFlags: 2 }), /^`falseFlags` must be/],
    ["ollama", () => library.ollama({ model: "a", host: "11434" }), /Set `host` or OLLAMA_HOST/],
    ["openai", () => library.openai({ model: "a", host: "8080" }), /Set `host`/],
  ])("%s", async (_name, call, message) => {
    const error = await Promise.resolve()
      .then(call)
      .catch((thrown) => thrown);
    expect(error).toBeInstanceOf(library.SetupError);
    expect(error.message).toMatch(message);
    expect(error.stack).not.toMatch(/ --[a-z]/);
  });

  test.each([
    'input() threw "unknown option --model".',
    "It stopped before its first call:\n  usage: agent.py --model NAME",
    "The server refused the request (HTTP 400: start it with --host).",
    "Raise its --ctx-size.",
    'Correct it, then run: chaingrade label "docs" --model TAG',
    "Cannot read runs/--out.",
  ])("but it leaves another's words alone: %s", async (message) => {
    const chat = () => Promise.reject(new library.SetupError(message));
    await expect(run({ model: { name: "mine", chat }, docs: 1 })).rejects.toThrow(message);
  });
});
