import { expect, test } from "vitest";
import { compare, run, summarize } from "../../../src/index.js";
import { clopperPearson, wilson } from "../../../src/stats/intervals.js";
import { project } from "../../helpers/cli.js";
import { copiedTickets, copycat, distinctTickets, knowing, tickets } from "../../helpers/tickets.js";

const chain = tickets(copiedTickets());
const isCrash = (text) => /crashes/i.test(text);

test("a group of near copies counts once in every interval", async () => {
  const { endToEnd, steps, stepsRight, warnings } = summarize(await run({ chain, model: knowing(isCrash) }));
  const ofSix = wilson(5, 6).map((limit) => expect.closeTo(limit));
  expect(endToEnd).toMatchObject({ passed: 100, total: 120, interval: ofSix, atLeast: clopperPearson(5, 6)[0] });
  expect(steps[0].interval).toEqual(ofSix);
  expect(stepsRight.interval).toEqual(ofSix);
  expect(warnings).toContainEqual(expect.stringContaining("120 documents form only 6 groups"));
});

test("documents of one wording with different answers each count", async () => {
  const { endToEnd } = summarize(await run({ chain: tickets(distinctTickets(20)), model: knowing() }));
  expect(endToEnd.atLeast).toBe(clopperPearson(20, 20)[0]);
});

test("a gain on twenty copies of one ticket is not shown", async () => {
  const [pair] = compare(await run({ chain, model: knowing(isCrash) }), await run({ chain, model: knowing() })).pairs;
  expect(pair).toMatchObject({ wins: 20, pValue: 1, verdict: "inconclusive" });
  expect(pair.documentsNeeded).toBeGreaterThan(20 * 100);
  const ofSix = { interval: wilson(5, 6).map((limit) => expect.closeTo(limit)) };
  expect(pair.sideBySide.baseline).toMatchObject({ endToEnd: ofSix, stepsRight: ofSix });
});

test("the copies of an example are left out, and the rest still pair with a run that has them", async () => {
  const taught = await run({ chain, model: copycat(), mitigation: "example" });
  expect(summarize(taught).endToEnd).toMatchObject({ passed: 0, total: 100 });
  expect(compare(await run({ chain, model: knowing() }), taught).pairs[0]).toMatchObject({ documents: 100 });
});

test("so are the copies of an example that a set-up holds", async () => {
  const [{ text, truth }] = copiedTickets(1, 9000);
  const { path, write } = project();
  write("mine.json", JSON.stringify({ mitigation: "example", example: { data: text, answer: JSON.stringify(truth) } }));
  const log = await run({ chain, model: copycat(), setup: path("mine.json") });
  expect(summarize(log).endToEnd).toMatchObject({ passed: 0, total: 100 });
});
