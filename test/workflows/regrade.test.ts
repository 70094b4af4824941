import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { compare, expenseChain, mock, readLog, run, summarize, z } from "../../src/index.js";
import { chainSubject } from "../../src/program/chain/subject.js";
import { regradeLog } from "../../src/workflows/regrade.js";
import { graded, play, scripted } from "../helpers/agents.js";
import { project, ROOT, recordsOf } from "../helpers/cli.js";
import { oneStep, saying } from "../helpers/one-step.js";

const FAULTS = [
  "extract_items=wrong_value@0.4",
  "categorize=format_error@0.4",
  "request_rates=tool_error@0.4",
  "policy_check=infra_error@0.2",
];
const sorted = (path) =>
  recordsOf(path)
    .flatMap((record) => (record.type === "start" ? [] : JSON.stringify(record)))
    .sort();

test.each([
  { mitigation: "example,vote,guard,verify", epochs: 2 },
  { mitigation: "fuse,retry", hard: true },
  {
    mitigation: "code:sum_categories",
    tools: "native",
    seed: 3,
    lessons: join(ROOT, "test/fixtures/format-1/lessons.md"),
  },
])("with the same chain, a log under %j comes out as it was", async (options) => {
  const { out } = await graded(mock({ inject: FAULTS, recall: 0.7 }), { docs: 4, ...options });
  const again = project().path("again.jsonl");
  expect(await regradeLog(out, again, chainSubject(expenseChain()), {})).toMatchObject({ changed: [], unscored: [] });
  expect(sorted(again)).toEqual(sorted(out));
});

describe("a log of the release, with a reworded item in a wrong category", () => {
  const script = {
    extract_items: ({ right }) => ({ items: right.items.with(0, { ...right.items[0], description: "A thing" }) }),
    categorize: ({ right }) => ({ items: right.items.with(0, { ...right.items[0], category: "supplies" }) }),
  };
  /** The release let any category pass there. */
  async function released() {
    const { records } = await play(script, { docs: 2 });
    for (const record of records) {
      if (record.type === "start") record.grader = undefined;
      if (record.type === "step" && record.step === "categorize")
        Object.assign(record.attempts[0], { outcome: "success", reason: undefined, differences: undefined });
    }
    const folder = project();
    return { ...folder, out: folder.write("a.jsonl", records.map((record) => `${JSON.stringify(record)}\n`).join("")) };
  }

  test("opens as it was graded, and gets its verdict end to end", async () => {
    const { out, cli } = await released();
    const [old, today] = [await readLog(out), await play(script, { docs: 2 })];
    expect(summarize(old).steps[2].success).toBe(2);
    expect(today.step("categorize").success).toBe(0);
    expect(compare(old, today.log).pairs[0]).toMatchObject({
      withheld: null,
      pValue: 1,
      disputed: { endToEnd: false, steps: ["categorize"] },
    });
    expect((await cli(["gate", out, today.out])).code).toBe(0);
  });

  test("is refused a resume, which names the one command that lets it go on", async () => {
    const { out, cli, read } = await released();
    const before = read("a.jsonl");
    const model = scripted(script);
    const refusal = await run({ model, docs: 3, out }).catch(({ message }) => message);
    const { code, json } = await cli([.../^ +chaingrade (.*)$/m.exec(refusal)[1].split(" "), "--json"]);
    expect(code).toBe(0);
    expect(json.changed.map(({ step, was, now }) => `${step} ${was} ${now}`)).toEqual(
      Array(2).fill("categorize success wrong_value"),
    );
    expect(read("a.before-regrade.jsonl")).toBe(before);
    expect((await run({ model, docs: 3, out })).results).toHaveLength(3);
    expect(model.requests).toHaveLength(8);
  });
});

test("an item whose price names no line either stays ungraded, which the report and the trace say", async () => {
  const invented = ({ right }) => ({ items: [...right.items, { description: "A thing", amount: 1, currency: "USD" }] });
  const { out, step } = await play({ extract_items: invented });
  const { cli } = project();
  expect(step("categorize")).toMatchObject({ success: 1, ungraded: 1 });
  expect((await cli(["trace", out])).stdout).toMatch(/Not graded, for want of a truth: items\[id \d\].category/);
  await cli(["report", out]);
  expect(readFileSync(out.replace(/jsonl$/, "md"), "utf8")).toContain(
    "At `categorize`, 1 answer had a part that could not be graded",
  );
});

describe("after an edit of the chain", () => {
  const cases = ["a", "b", "c"].map((text) => ({ text, truth: "x" }));
  const word = { schema: z.object({ word: z.string() }), expect: (_text, truth) => ({ word: truth }) };

  test.each([
    ["prompt_changed", { data: (text) => text.replace("b", "B") }, [2]],
    ["new_call", { validate: (_answer, text) => text !== "a" && "Again." }, [2, 3]],
  ])(
    "it says which documents it cannot score (%s), and a resume makes only their calls",
    async (reason, edit, documents) => {
      const options = { docs: 3, mitigation: "retry" };
      const { out } = await graded(saying({ word: "x" }), { ...options, chain: oneStep(word, { cases }) });
      const [chain, again, model] = [
        oneStep({ ...word, ...edit }, { cases }),
        project().path("again.jsonl"),
        saying({ word: "x" }),
      ];
      const { unscored, after } = await regradeLog(out, again, chainSubject(chain), {});
      expect(unscored).toEqual(documents.map((document) => ({ document, epoch: 1, step: "only", reason })));
      expect(after.trials.size).toEqual(3 - documents.length);
      await run({ ...options, model, chain, out: again });
      expect(model.requests.map(({ tag }) => tag.document)).toEqual(documents);
    },
  );

  test("that moves only a document's result, a resume is refused too", async () => {
    const chainWith = (rules) =>
      oneStep({ ...word, compare: { exactText: true } }, { cases }).step({
        name: "copy",
        input: (_text, { only }) => only,
        instructions: "Copy.",
        schema: word.schema,
        compute: (seen) => seen,
        compare: rules,
      });
    const { out } = await graded(saying({ word: "X" }), { chain: chainWith({}) });
    await expect(run({ model: saying(""), chain: chainWith({ exactText: true }), out })).rejects.toThrow(
      /last answer on document 1 is now graded differently/,
    );
  });
});

describe("the command", () => {
  test("takes a folder's truths from the log, or corrected ones from the folder", async () => {
    const { cli, read, write, path } = project();
    await cli("generate --docs 2 --out d");
    await graded(mock(), { documents: path("d"), docs: 2, out: path("a.jsonl") });
    write("d/2.truth.json", JSON.stringify({ ...JSON.parse(read("d/2.truth.json")), start: "2020-01-01" }));
    expect((await cli("regrade a.jsonl --json")).json).toMatchObject({
      log: "a.regraded.jsonl",
      changed: [],
      summary: { endToEnd: { passed: 2 } },
    });
    const { code, stdout } = await cli("regrade a.jsonl --documents d --out b.jsonl");
    expect({ code, stdout }).toEqual({
      code: 0,
      stdout: expect.stringMatching(
        /1 step changed outcome, and 1 document changed result.*extract_dates, success to wrong_value: document 2/s,
      ),
    });
  });

  test("reads an audit's verdicts again", async () => {
    const { cli } = project();
    const { json } = await cli("audit --mock --docs 1 --recall 0.8 --out a.jsonl --json");
    expect((await cli("regrade a.jsonl --json")).json.summary).toEqual(json);
  });

  test("refuses what would lose a file, and leaves nothing behind", async () => {
    const { cli, path, read, write } = project();
    await graded(saying({ n: 1 }), {
      chain: oneStep({ schema: z.object({ n: z.int() }), expect: () => ({ n: 1 }) }),
      out: path("a.jsonl"),
    });
    write("mine.jsonl", "mine");
    write("b.jsonl", read("a.jsonl"));
    for (const [flags, message] of [
      ["--out a.jsonl", "Use --replace"],
      ["--out mine.jsonl --overwrite", "is not a chaingrade log"],
      ["--out b.jsonl", "add --overwrite"],
      ["--replace", "Name its file with --chain"],
    ]) {
      expect(await cli(`regrade a.jsonl ${flags}`)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining(message),
      });
    }
    expect(["a.jsonl", "a.jsonl.part", "a.before-regrade.jsonl"].filter((name) => existsSync(path(name)))).toEqual([
      "a.jsonl",
    ]);
  });
});
