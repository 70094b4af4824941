import { expect, test } from "vitest";
import { cutToAnswers } from "../../../src/answer/cut-example.js";
import { oneTo } from "../../../src/base/lists.js";
import { apply, z } from "../../../src/index.js";
import { oneStep, saying } from "../../helpers/one-step.js";

const TEXT = "HARBOUR VIEW\nTRADING LTD\nOn 25/12/2018\nTotal 1,204.50";
const RIGHT = { firm: "HARBOUR VIEW TRADING LTD", total: 1204.5, remark: "any" };
const chain = oneStep({
  schema: z.object({ firm: z.string(), total: z.number(), remark: z.string() }),
  expect: () => RIGHT,
});
const held = (answer) =>
  apply({
    chain,
    model: saying({ ...RIGHT, ...answer }),
    setup: { mitigation: "copy", copied: ["firm", "total"] },
    text: TEXT,
  });

test.each([
  ["a value that spans lines is kept", {}],
  ["a slip is set right", { firm: "HARBOR VIEW TRADING LTD" }],
])("%s", async (_name, answer) => {
  expect(await held(answer)).toMatchObject({ status: "answered", answer: RIGHT });
});

test.each([[{ firm: "Mountain Foods" }], [{ total: 204.5 }], [{ total: 1204.6 }]])(
  "%j is not in the text",
  async (answer) => {
    expect(await held(answer)).toMatchObject({ status: "stopped", reason: "not_in_text" });
  },
);

test("a long example is cut to the lines around its answers, unless one of them is not in it", () => {
  const items = oneTo(12).map((n) => `item ${"x".repeat(n)}`);
  const data = ["SHOP", "Fir Ltd", ...items, "Total 9.50", "Thanks", "Come again"].join("\n");
  expect(cutToAnswers({ data, answer: { firm: "Fir Ltd", total: 9.5 } }).data).toBe(
    ["SHOP", "Fir Ltd", items[0], "…", items[11], "Total 9.50", "Thanks", "…"].join("\n"),
  );
  expect(cutToAnswers({ data, answer: { firm: "Fir Ltd", kind: "timber" } }).data).toBe(data);
});
