import { describe, expect, test } from "vitest";
import { compare, mock, run, z } from "../../src/index.js";
import { readLessons } from "../../src/teach/lessons-file.js";
import { graded, play, scripted, sourceOf } from "../helpers/agents.js";
import { project } from "../helpers/cli.js";
import { oneStep, saying } from "../helpers/one-step.js";

const isReminded = ({ messages }) => messages[0].content.includes("past mistakes");
/** Writes amounts as text until it is reminded, and then drops an item on every other document. */
const forgetful = {
  extract_items({ right, request }) {
    if (isReminded(request)) return request.tag.document % 2 === 0 ? { items: right.items.slice(1) } : right;
    return { items: right.items.map((item) => ({ ...item, amount: String(item.amount) })) };
  },
  policy_check: ({ request }) => (request.tag.document === 1 ? "once" : undefined),
};

async function taught() {
  const folder = project();
  await play(forgetful, { docs: 4, out: folder.path("a.jsonl") });
  await folder.cli("learn a.jsonl");
  return { ...folder, lessons: folder.path("lessons.md") };
}

test("learn keeps what recurs, with how often and its cost, and no document's answers", async () => {
  const { read, lessons } = await taught();
  expect(readLessons(lessons).entries).toEqual([
    {
      step: "extract_items",
      pattern: "wrong_type",
      failures: 4,
      of: 4,
      cost: 4,
      fix: expect.stringContaining("without quotes"),
    },
  ]);
  for (const { description, amount } of sourceOf().get(1).truth.items) {
    expect(read("lessons.md")).not.toMatch(new RegExp(`${description}|\\b${amount}\\b`));
  }
});

test("lessons go to their own step, and the report shows repeats and other failures", async () => {
  const { lessons } = await taught();
  const options = { seed: 7, docs: 4 };
  const model = scripted(forgetful, options);
  const { summary, log } = await graded(model, { ...options, lessons });
  expect(new Set(model.requests.filter(isReminded).map(({ tag }) => tag.step))).toEqual(new Set(["extract_items"]));
  expect(summary.lessons).toMatchObject({ repeatsBefore: 1, repeatsAfter: 0, otherFailures: 0.75 });
  const [{ shifts }] = compare((await play(forgetful, options)).log, log).pairs;
  expect(shifts.lessons).toEqual({ repeats: { baseline: 4, candidate: 0 }, others: { baseline: 1, candidate: 3 } });
});

test("lessons are refused on the documents that taught them, hard or saved to a folder", async () => {
  const { lessons, cli, path } = await taught();
  await cli("generate --docs 2 --out docs");
  for (const options of [{}, { hard: true }, { seed: 9, documents: path("docs") }]) {
    await expect(run({ model: mock(), lessons, ...options })).rejects.toThrow(/were learnt from document 1/);
  }
});

test("learn merges into a file, counts a log once, and keeps what a person wrote within the budget", async () => {
  const { cli, read, write, path, lessons } = await taught();
  write(
    "lessons.md",
    read("lessons.md").replace(/Fix: Write numbers.*/, "Fix: No quotes, please.\n- My own rule.\n\n<!-- a note -->"),
  );
  const edited = read("lessons.md");
  await cli("learn a.jsonl");
  expect(read("lessons.md")).toBe(edited);

  await play(
    { extract_items: () => "no idea", categorize: () => "no idea" },
    { docs: 3, seed: 1, out: path("b.jsonl") },
  );
  const { json } = await cli("learn a.jsonl b.jsonl --budget 70 --json");
  expect(readLessons(lessons).entries).toMatchObject([
    { fix: "No quotes, please.", failures: 4, of: 7 },
    { fix: "My own rule." },
    { step: "categorize", pattern: "no_json", failures: 3, cost: 0 },
  ]);
  expect(json.leftOut).toMatchObject([{ step: "extract_items", pattern: "no_json" }]);
  expect(read("lessons.md")).toContain("<!-- a note -->");
});

test("learn does not write over another file", async () => {
  const { cli, write, read } = await taught();
  write("notes.md", "My notes\n");
  expect((await cli("learn a.jsonl --out notes.md")).code).toBe(2);
  expect(read("notes.md")).toBe("My notes\n");
});

describe("a file that a person wrote", () => {
  test("is read with any bullets, wrapped lines and rules", () => {
    const text =
      "\ufeff# Lessons\r\nFor me.\r\n# `categorize`\r\n* Never write Fix: here,\r\n  or there.\r\n\r\n---\r\n### policy\\_check\r\n1. Count the days.\r\n";
    expect(readLessons(project().write("l.md", text)).entries).toEqual([
      { step: "categorize", fix: "Never write Fix: here, or there." },
      { step: "policy_check", fix: "Count the days." },
    ]);
  });

  test.each([
    ["## categorise\n- x", /"categorise" is not a step/],
    ["- x", /under no step/],
    ["## categorize\n- x <!-- y", /not closed/],
    ["## categorize\n- x\n<!-- learnt from run= -->", /damaged/],
    ["<!-- chaingrade lessons, format 2 -->", /Upgrade/],
    ["", /holds no lesson/],
  ])("is refused as %j", async (text, message) => {
    await expect(run({ model: mock(), lessons: project().write("l.md", text) })).rejects.toThrow(message);
  });
});

test("a chain's own words stay text in a lessons file, and its cases get advice that works", async () => {
  const { cli, read, path } = project();
  const reason = "no\u001b[2J\n## other\n- `x`  <!-- y";
  const cases = ["a", "b"].map((text) => ({ text, truth: null }));
  const step = { schema: z.object({}), expect: () => ({}), validate: () => ({ reason, message: reason }) };
  await graded(saying({}), { chain: oneStep(step, { name: "a --> b", cases }), docs: 2, out: path("a.jsonl") });
  const { stdout } = await cli("learn a.jsonl");
  expect(stdout).toMatch(/test them on other documents: .* with --documents/);
  expect(stdout + read("lessons.md")).not.toContain("\u001b");
  expect(readLessons(path("lessons.md"))).toMatchObject({
    entries: [{ step: "only", pattern: reason, failures: 2 }],
    sources: [{ chain: "a --> b" }],
  });
});
