import { describe, expect, test } from "vitest";
import receipts from "../../../examples/receipts.js";
import { loadRun } from "../../../src/analysis/trials/run-log.js";
import { defineChain, z } from "../../../src/index.js";
import { chainSubject } from "../../../src/program/chain/subject.js";
import { regradeLog } from "../../../src/workflows/regrade.js";
import { graded } from "../../helpers/agents.js";
import { project } from "../../helpers/cli.js";
import { agentJudge, chainAsking, column, dataSet, passing, stepJudge } from "../../helpers/labels.js";
import { saying } from "../../helpers/one-step.js";
import { oneCall } from "../../helpers/shop.js";

const [text, number, day] = [z.string(), z.number(), z.iso.date()];

describe("a label is read as what the step's schema asks for", () => {
  test.each([
    [["3.10", "3.9"], text, ["3.10"], ["3.1", "3.100"]],
    [["3.10.1", "3.10", "3.9"], text, ["3.10.1"], ["3.10"]],
    [["008.45"], text, ["008.45"], ["8.45"]],
    [["012 345 678"], text, ["012 345 678"], ["12345678"]],
    [["192.168.100.200"], text, ["192.168.100.200"], ["192168100200"]],
    [["1,250"], text, ["1,250"], ["1250", "1.25"]],
    [["10115"], text, ["10115"], ["10116", "1927-09-10"]],
    [["TRUE"], text, ["TRUE"], ["FALSE"]],
    [["25/12/2018"], text, ["25/12/2018", "2018-12-25"], ["2018-12-24", "24/12/2018"]],
    [["03/04/2026", "25/04/2026"], text, ["03/04/2026", "2026-04-03"], ["2026-03-04", "04/03/2026"]],
    [["03/04/2026"], text, ["03/04/2026"], ["04/03/2026"]],
    [["3.10"], z.coerce.string(), ["3.10"], ["3.1"]],
    [["3.10"], text.transform((version) => version.trim()), [" 3.10"], ["3.1"]],
    [["3.10"], z.enum(["3.1", "3.10"]), ["3.10"], ["3.1"]],
    [["3.10"], z.union([number, text]), ["3.10", 3.1], ["3.1"]],
    [["008.45"], number, [8.45], [845]],
    [["007", "12"], number, [7], [12]],
    [["012 345 678"], number, [12345678], [12]],
    [["RM 9.00", "4.50", "3.20"], number, [9], [900]],
    [["$4", "€5"], number, [4], [5]],
    [["1,250"], z.int(), [1250], [1]],
    [["3.0", ""], z.int(), [3], [30]],
    [["10115.0", "nan"], text, ["10115", "10115.0"], ["101150"]],
    [["3.0", "2.0"], text, ["3.0"], ["3"]],
    [["nan", "2.5"], number.nullable(), [null], [0]],
    [["nan", "2.5"], number.optional(), [undefined], [0]],
    [["None", "red"], text.nullable(), [null, "None"], ["red"]],
    [["None", "Mild"], z.enum(["None", "Mild"]).nullable(), ["None"], [null]],
    [["25/12/2018"], day, ["2018-12-25"], ["2018-12-24"]],
    [["3/4/26", "3/25/26"], day, ["2026-03-04"], ["2026-04-03"]],
    [["25.12.18"], day, ["2018-12-25"], ["2025-12-18"]],
    [["25-Dec-18"], day, ["2018-12-25"], ["2025-12-18"]],
    [["46106"], day, ["2026-03-25"], ["2026-03-24"]],
    [["46106"], z.coerce.date(), ["2026-03-25"], ["1970-01-01"]],
    [["2026-03-25 00:00:00"], day, ["2026-03-25"], ["2026-03-24"]],
    [["20260325"], day, ["2026-03-25"], ["2026-03-24"]],
    [["WAHR", "FALSCH"], z.boolean(), [true], [false]],
    [["FAUX"], z.boolean(), [false], [true]],
    [["no", "yes"], z.coerce.boolean(), [false], [true]],
    [["1", "0"], z.boolean(), [true], [false]],
    [["['red', \"it's\"]"], z.array(text), [["it's", "red"]], [["red"]]],
    [["[1 2 3]"], z.array(number), [[1, 2, 3]], [[1, 2]]],
    [["(np.float64(1.5), None)"], z.tuple([number, z.null()]), [[1.5, null]], [[1, null]]],
    [["{'a': True, 'b': [nan]}"], z.looseObject({}), [{ a: true, b: [null] }], [{ a: false, b: [null] }]],
  ])("%j (case %#)", async (cells, field, right, wrong) => {
    expect(await passing(await stepJudge(column(cells), field), [...right, ...wrong])).toEqual(right);
  });

  test.each([
    [["1,250"], number, /row 2, column x: "1,250" could be 1.25 or 1250/],
    [["15%"], number, /"15%" could be 15 or 0.15/],
    [["03/04/2026"], day, /could be 2026-04-03 or 2026-03-04/],
    [["3/4/26"], day, /could be 2026-04-03 or 2026-03-04/],
    [["03/04/2026", "25/04/2026", "04/25/2026"], day, /could be 2026-04-03 or 2026-03-04/],
    [["nan", "1", "2"], number, /"nan" is not a number/],
    [["9007199254740993"], number, /schema refuses/],
  ])("%j is never guessed at (case %#)", async (cells, field, message) => {
    await expect(stepJudge(column(cells), field)).rejects.toThrow(message);
  });

  test("an exact comparison takes a date only as it was typed, or as the step or truthFile asks for it", async () => {
    const passed = async (step) =>
      passing(await stepJudge(column(["25/12/2018"]), text, { compare: { exactText: true }, ...step }), [
        "25/12/2018",
        "2018-12-25",
      ]);
    expect(await passed({})).toEqual(["25/12/2018"]);
    expect(await passed({ instructions: "Give the date as YYYY-MM-DD." })).toEqual(["2018-12-25"]);
    expect(await passed({ truthFile: z.object({ x: day }) })).toEqual(["2018-12-25"]);
  });

  test("an ISO label passes the date as its document prints it, if that has one reading", async () => {
    const documents = dataSet([
      { text: "Sold 25/12/2018, due 26/12/2018", x: "2018-12-25" },
      { text: "From 03/04/2026 to 04/03/2026", x: "2026-03-04" },
    ]);
    const answers = ["25/12/2018", "26/12/2018", "12/25/2018", "03/04/2026", "04/03/2026"];
    expect(await passing(await stepJudge(documents, text), answers)).toEqual(["25/12/2018"]);
    expect(await passing(await stepJudge(documents, text, {}, 2), answers)).toEqual([]);
  });

  test("truthFile reads serials, short years and pandas's gaps", async () => {
    const truthFile = z.object({ x: day.nullable() });
    for (const cells of [["46106", "NaT"], ["3/25/26"]]) {
      expect(await (await stepJudge(column(cells), text, { truthFile }))("2026-03-25")).toBe(true);
    }
  });
});

describe("expect() works with plain values", () => {
  const ROW = { price: "12.50", tax: "1.10", total: "1,250.00", paid: "FALSCH", qty: "2.0", old: "3.1", new: "3.10" };
  const ROWS = [{ ...ROW, day: "25/12/2018", tags: "['a', 'b']", note: "" }];
  test.each([
    [(truth) => truth.price + truth.tax, number, 13.6, 12.5],
    [(truth) => truth.total > 100, z.boolean(), true, false],
    [(truth) => (truth.paid ? "paid" : "due"), text, "due", "paid"],
    [(truth) => truth.qty === 2, z.boolean(), true, false],
    [(truth) => truth.tags.length, number, 2, 10],
    [(truth) => truth.day.slice(0, 4), text, "2018", "25/1"],
    [(truth) => truth.price.toFixed(1), text, "12.5", "12.50"],
    [(truth) => [truth.old, truth.new], z.tuple([text, text]), ["3.1", "3.10"], ["3.10", "3.1"]],
    [(truth) => [truth.new, truth.new + 1], z.tuple([text, number]), ["3.10", 4.1], ["3.1", 4.1]],
    [(truth) => String(truth.new), text, "3.10", "3.1"],
    [(truth) => `v${truth.new}`, text, "v3.10", "v3.1"],
    [({ qty, price, tax }) => qty + price.split(".").length + tax.trim().length, number, 8, 7],
    [
      (truth) => truth,
      z.object({ New: text, price: number }),
      { New: "3.10", price: 12.5 },
      { New: "3.1", price: 12.5 },
    ],
  ])("%s", async (read, field, right, wrong) => {
    const judge = await stepJudge(dataSet(ROWS), field, { expect: async (_text, truth) => ({ x: read(truth) }) });
    expect(await passing(judge, [right, wrong])).toEqual([right]);
  });

  test.each([
    [["1,250"], (x) => x > 100],
    [["1,250"], (x) => [x, x === 1250]],
    [["1,250"], (x) => x.toFixed(2)],
    [["two", "1", "3"], (x) => x === 2],
    [["n/a", "1", "3"], (x) => [x, x > 100]],
    [["nan", "1", "3"], (x) => x + 1],
    [["maybe", "true", "false"], (x) => (x ? 1 : 0)],
    [["03/04/2026"], (x) => x.slice(5, 7)],
  ])("nothing may rest on the meaning of %j, as in %s", async (cells, read) => {
    const step = { expect: (_text, truth) => ({ x: read(truth.x) }) };
    await expect(stepJudge(column(cells), z.any(), step)).rejects.toThrow(/row 2, column x: /);
  });

  test("a step's own compare() gets plain values", async () => {
    const seen = [];
    const compare = (_given, expected) => seen.push(expected) && [];
    await (await stepJudge(column(["3.10"]), text, { compare }))("3.10");
    expect(seen[0]).toStrictEqual({ x: "3.10" });
  });

  test("a later step gets a date in the form that the model is told to give", async () => {
    const chain = chainAsking(text.describe("YYYY-MM-DD")).step({
      ...{ name: "year", input: (_text, { read }) => read, instructions: "Give the year." },
      schema: z.object({ year: text }),
      compute: ({ x }) => ({ year: x.slice(0, 4) }),
    });
    const { log } = await graded(saying({ x: "2018-12-25", year: "2018" }), {
      chain,
      documents: column(["25/12/2018"]),
    });
    expect(log.results[0].result).toBe("passed");
  });

  test("the chain's own expect() reads labels as a step's does", async () => {
    const chain = defineChain({ name: "own", expect: ({ x }) => ({ x }) }).step({
      ...{ name: "read", input: (document) => document, instructions: "Read it.", schema: z.object({ x: text }) },
    });
    const { log } = await graded(saying({ x: "3.10" }), { chain, documents: column(["3.10", "3.1"]), docs: 2 });
    expect(log.results.map(({ result }) => result)).toEqual(["passed", "silent"]);
  });
});

describe("a label is read as what an agent answers", () => {
  test.each([
    [["3.10"], ["3.10", 3.1], ["3.1", 3.11]],
    [["012 345 678"], ["012 345 678"], ["12345678"]],
    [["25/12/2018"], ["25/12/2018", "2018-12-25"], ["2018-12-24"]],
    [["3/25/26"], ["3/25/26", "2026-03-25"], ["2025-03-26"]],
    [["46106"], [46106, "2026-03-25"], ["2026-03-26"]],
    [["['red', 'blue']"], [["blue", "red"], "['red', 'blue']"], [["red"], "red"]],
    [["{'a': 1}"], [{ a: 1 }, { a: 1, b: 2 }], [{ a: 2 }]],
    [["WAHR"], [true, "WAHR"], [false, 1]],
    [["yes", "no"], [true, "Yes"], [false]],
    [["NO", "SE"], ["NO"], [false]],
    [["None", "1", "2"], [null], [0, undefined]],
    [
      ["5", "6"],
      [5, "5"],
      [6, "6", true],
    ],
  ])("%j", async (cells, right, wrong) => {
    const judge = await agentJudge(column(cells));
    expect(await passing((x) => judge({ x }), [...right, ...wrong])).toEqual(right);
  });

  test.each([
    [["1,250"], 1250],
    [["03/04/2026"], "2026-03-04"],
    [["3/4/26"], "2026-03-04"],
    [["1O", "2", "3"], 10],
  ])("%j is refused where the answer %j needs a reading of it", async (cells, x) => {
    const judge = await agentJudge(column(cells));
    expect(await judge({ x: cells[0] })).toBe(true);
    await expect(judge({ x })).rejects.toThrow(/row 2, column x: /);
  });

  test("a whole number past 2^53 is held to every digit", async () => {
    const judge = await agentJudge(column(["9007199254740993"]));
    const answers = ['{"x": 9007199254740993}', '{"x": "9007199254740993"}', '{"x": 9007199254740992}', { x: 2 ** 53 }];
    expect(await passing(judge, answers)).toEqual(answers.slice(0, 2));
  });

  test.each([
    [{ schema: text }, "3.10", "3.10", "success"],
    [{ schema: text }, "3.10", "3.1", "wrong_value"],
    [{ schema: number }, "008.45", "8.45", "success"],
    [{}, "008.45", "008.45", "success"],
    [{}, "12.50", "12.5", "success"],
    [{}, "1,250", "1,250", "success"],
    [{}, "25/12/2018", "25/12/2018", "success"],
    [{}, "25/12/2018", "2018-12-24", "wrong_value"],
  ])("at a step too (case %#)", async (step, cell, said, outcome) => {
    const agent = oneCall({ match: "Document", expect: (_call, truth) => truth.x, ...step });
    const run = await graded(saying(said), { agent, documents: column([cell]), replay: false });
    expect(run.step("only")[outcome]).toBe(1);
  });
});

describe("examples/receipts.ts on a CSV", () => {
  const LABELS = [
    { company: "Corner Books", date: "25/12/2018", total: "9.00" },
    { company: "1901", date: "03/01/2019", total: "RM 1,033.90" },
    { company: "Tea House", date: "12-01-19", total: "8.20" },
  ];
  const TOTALS = [9, 1033.9, 8.2];
  const copying = (dateOf) => ({
    name: "copying",
    async chat({ tag }) {
      const { company, date } = LABELS[tag.document - 1];
      return { text: JSON.stringify({ company, date: dateOf(date), total: TOTALS[tag.document - 1] }) };
    },
  });
  const resultsOf = (log) => log.results.map(({ result }) => result);

  test.each([
    ["as printed", (date) => date],
    ["in ISO", (date) => ({ "25/12/2018": "2018-12-25", "03/01/2019": "2019-01-03" })[date] ?? date],
  ])("passes a model that gives dates %s, and so does a regrade from the log alone", async (_form, dateOf) => {
    const documents = dataSet(LABELS);
    const { log, out } = await graded(copying(dateOf), { chain: receipts, documents, docs: 3 });
    expect(resultsOf(log)).toEqual(["passed", "passed", "passed"]);
    const { changed, after } = await regradeLog(out, project().path("again.jsonl"), chainSubject(receipts), {});
    expect(changed).toEqual([]);
    expect([...after.trials.values()]).toEqual([...loadRun(out).trials.values()]);
  });
});

test.each([
  ["a chain's", { chain: chainAsking(text) }],
  ["an agent's", { agent: oneCall({ match: "Document", expect: (_call, { x }) => ({ x }) }), replay: false }],
])("%s log is not resumed once a label has been corrected from 3.1 to 3.10", async (_whose, measured) => {
  const folder = project();
  const { out } = await graded(saying({ x: "3.1" }), { ...measured, documents: column(["3.1"], "csv", folder) });
  const again = graded(saying({ x: "3.1" }), { ...measured, documents: column(["3.10"], "csv", folder), out });
  await expect(again).rejects.toThrow(/cannot be resumed/);
});
