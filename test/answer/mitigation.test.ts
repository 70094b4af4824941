// Follows the recipe in CONTRIBUTING.md: one definition, and its place in the list.
import { expect, onTestFinished, test } from "vitest";
import { defineMitigation } from "../../src/answer/mitigation.js";
import { MITIGATIONS } from "../../src/answer/mitigations/index.js";
import { vote } from "../../src/answer/mitigations/vote.js";
import { graded } from "../helpers/agents.js";
import { textOf } from "../helpers/mitigations.js";
import { counter, notesChain } from "../helpers/notes-chain.js";

/** Two calls for each sample: the second is shown the first, and answers in a wrapper that its reader takes off. */
const twice = defineMitigation({
  name: "twice",
  summary: "asks twice",
  helpsWith: {},
  mostCalls: (inner) => 2 * inner,
  create: () => ({
    async sample(inner, task) {
      const { reply } = await inner(task);
      return inner({
        ...task,
        data: `${task.data}\nYou said ${reply.text}. Say it again, backwards.`,
        read: (again) => task.read({ ...again, text: [...again.text].reverse().join("") }),
      });
    },
  }),
});

const backwards = (request, right) =>
  textOf(request).includes("backwards") ? [...JSON.stringify(right)].reverse().join("") : undefined;

test("samplers nest, change prompt and reader together, and every call of theirs counts in cost", async () => {
  MITIGATIONS.splice(MITIGATIONS.indexOf(vote) + 1, 0, twice);
  onTestFinished(() => void MITIGATIONS.splice(MITIGATIONS.indexOf(twice), 1));
  const model = counter("m", backwards);
  const { summary, record } = await graded(model, { chain: notesChain(), mitigation: "twice:count,vote:count" });
  // Two votes agree, and each took two calls.
  expect(model.requests.map(({ tag }) => `${tag.step} ${tag.n}`)).toEqual([
    "count 1",
    "count 2",
    "count 3",
    "count 4",
    "double 1",
  ]);
  expect(record("count").attempts).toMatchObject([{ calls: [1, 2, 3, 4] }]);
  expect(summary).toMatchObject({ endToEnd: { passed: 1 }, cost: { calls: 5 } });
  expect(summary.effects).toMatchObject([{ mitigation: "vote", cost: { calls: 2 } }]);
});
