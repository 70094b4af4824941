import { leavesOf } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { setting, wholeNumber } from "../../base/settings.js";
import { mapFields, shapeOf } from "../../step/json-schema.js";
import { cutToAnswers } from "../cut-example.js";
import { withExamples } from "../example-turns.js";
import type { Example } from "../mitigation.js";
import { defineMitigation } from "../mitigation.js";
import { nearestTo } from "../nearest.js";
import type { Task } from "../task.js";

/** A choice among more values than this is narrowed to those of the nearest examples. */
const MOST_CHOICES = 12;
const NEIGHBOURS_THAT_OFFER = 16;

/** Fewer choices make a shorter prompt, and a small model chooses better among them. */
function narrowed(task: Task, pool: readonly Example[], neighbours: number): Task {
  const answers = nearestTo(task, pool, Math.max(neighbours, NEIGHBOURS_THAT_OFFER)).flatMap(({ answer }) =>
    leavesOf(answer).map(({ value }) => value),
  );
  let isNarrowed = false;
  const schema = mapFields(task.brief.schema, (scalars) =>
    scalars.map((choice) => {
      const offered =
        Number(choice.enum?.length) > MOST_CHOICES
          ? choice.enum?.filter((member) => answers.includes(member))
          : undefined;
      isNarrowed ||= Boolean(offered?.length);
      return offered?.length ? { ...choice, enum: offered } : choice;
    }),
  );
  const hasOwnShape = task.brief.shape !== shapeOf(task.brief.schema);
  return isNarrowed && !hasOwnShape && !task.own
    ? { ...task, brief: { ...task.brief, schema, shape: shapeOf(schema) } }
    : task;
}

/** As `example`, with other examples for each document. The one that is most like it comes last, just before it. */
export const near = defineMitigation({
  name: "near",
  summary: "shows the model the labelled documents that are most like this one",
  helpsWith: {},
  options: {
    neighbours: setting(wholeNumber(1, LIMITS.neighbours).default(2), {
      value: "<k>",
      help: "similar documents for near",
    }),
  },
  learnsFrom: "pool",
  create: ({ pool, options: { neighbours } }) => ({
    passesThrough: () => true,
    sample: (inner, task) => inner(narrowed(task, pool, neighbours)),
    adapt: (draft, task) =>
      draft.role === "worker"
        ? withExamples(draft, task, nearestTo(task, pool, neighbours).map(cutToAnswers).reverse())
        : draft,
  }),
});
