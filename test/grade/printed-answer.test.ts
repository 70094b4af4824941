import { expect, test } from "vitest";
import { agentJudge, column } from "../helpers/labels.js";

const indented = (value) => JSON.stringify(value, null, 2);
const judgeFor = (right) => agentJudge(column(["unused"]), { expect: () => right });

test.each([
  ["a log line before", (json) => `Loading the policy\n${json}`],
  ["Done. after", (json) => `${json}\nDone.`],
  ["brackets in the log", (json) => `[INFO] step [1] of {steps}\n${json}\n[INFO] took [2] s`],
  ["a bracket that the log leaves open", (json) => `DEBUG reply={"a": [1, 2...\n${json}\nDone.`],
  ["a log in JSON", (json) => `{"level":"info"}\n${json}\n{"level":"info","msg":"done"}`],
  ["Windows line ends", (json) => `Loading\n${json}\nDone.\n`.replaceAll("\n", "\r\n")],
  ["a code fence", (json) => `\`\`\`json\n${json}\n\`\`\``],
  ["an earlier draft", (json) => `{"refund": 7}\n[7]\n7\ntrue\n${json}\nDone.`],
])("an answer is found with %s", async (_what, print) => {
  for (const [right, wrong] of [
    [
      { refund: 5, items: [{ refund: 1 }] },
      { refund: 6, items: [{ refund: 1 }] },
    ],
    [
      [1, 2],
      [1, 3],
    ],
    [[{ a: 1 }], [{ a: 2 }]],
    [5, 6],
    [false, true],
  ]) {
    const passes = await judgeFor(right);
    expect(await passes(print(indented(right)))).toBe(true);
    expect(await passes(print(indented(wrong)))).toBe(false);
  }
});

test.each([
  [{ refund: 5 }, 'Result: {"refund": 5}', true],
  [{ refund: 5, paid: true }, "Working\n{'refund': 5, 'paid': True}\nDone.", true],
  [true, "Working\nTrue", true],
  ["refund", "Working\nrefund", true],
  // The last answer counts, and a part of something else is no answer.
  [{ refund: 5 }, '{"refund": 5}\n{"refund": 6}', false],
  [{ refund: 5 }, '{"refund": 5}\n{"refund": 6,\n', false],
  [{ refund: 5 }, `Working\n${indented({ draft: { refund: 5 } })}`, false],
  [{ refund: 5 }, `Working\n${indented([{ refund: 5 }])}`, false],
  [5, `Working\n${indented([5])}`, false],
  [5, "5\nnull", false],
  ["refund", "refund\nexchange", false],
])("where %j is right, %j passes: %s", async (right, printed, passes) => {
  expect(await (await judgeFor(right))(printed)).toBe(passes);
});

test.each([
  ["008.45", "008.45", true],
  ["008.45", "8.45", true],
  ["007", "7", false],
  ["25/12/2018", "25/12/2018", true],
  ["46106", "2026-03-25", true],
  ["['a', 'b']", "['b', 'a']", true],
])("where the label %s is the whole answer, %s passes: %s", async (cell, printed, passes) => {
  const judge = await agentJudge(column([cell]), { expect: (truth) => truth.x });
  expect(await judge(`Working\n${printed}\n`)).toBe(passes);
});

test("an agent's own compare() gets indented JSON whose keys are not the right answer's", async () => {
  const compare = (given, { most }) => (given.refund <= most ? [] : [{ reason: "too_much" }]);
  const passes = await agentJudge(column(["5"]), { expect: ({ x }) => ({ most: x }), compare });
  const printing = (refund) => passes(`Working\n${indented({ refund })}\nDone.`);
  expect(await printing(4)).toBe(true);
  expect(await printing(6)).toBe(false);
});
