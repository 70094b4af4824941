import { valueAt } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { setting, wholeNumber } from "../../base/settings.js";
import { mapFields, shapeOf } from "../../step/json-schema.js";
import { cutToAnswers } from "../cut-example.js";
import { withExamples } from "../example-turns.js";
import type { Example } from "../mitigation.js";
import { defineMitigation } from "../mitigation.js";
import { nearestTo, rankedChoices } from "../pool/nearest.js";
import type { Task } from "../task.js";

/** A choice among more values than this is narrowed to those that the pool finds likely. */
const MOST_CHOICES = 12;
/** A value is offered if it has this share of the likeliest one's probability, and each is shown by a few examples. */
const OFFERED = { share: 0.2, most: 4, examples: 3 };

/** The values that stay open at each key that has many. */
function offersFor(task: Task, pool: readonly Example[]): Map<string, unknown[]> {
  const many = rankedChoices(task, pool).filter(({ ranked }) => ranked.length > MOST_CHOICES);
  const offers = many.map(({ key, ranked }): [string, unknown[]] => {
    const least = OFFERED.share * (ranked[0]?.probability ?? 0);
    return [
      key,
      ranked.slice(0, OFFERED.most).flatMap(({ value, probability }) => (probability >= least ? [value] : [])),
    ];
  });
  return new Map(offers);
}

/** Fewer choices make a shorter prompt, and a small model chooses better among them. */
function narrowed(task: Task, pool: readonly Example[]): Task {
  const { own, brief } = task;
  const offers = offersFor(task, pool);
  if (own || offers.size === 0 || brief.shape !== shapeOf(brief.schema)) return task;
  const schema = mapFields(brief.schema, (scalars, { key }) =>
    scalars.map((choice) => {
      const offered = choice.enum?.filter((member) => offers.get(key)?.includes(member));
      return offered?.length ? { ...choice, enum: offered } : choice;
    }),
  );
  return { ...task, brief: { ...brief, schema, shape: shapeOf(schema) } };
}

/** The nearest examples. Where a choice is narrowed, they are a few for each of the values that stay open. */
function shownFor(task: Task, pool: readonly Example[]): Example[] {
  const [nearest, offers] = [nearestTo(task, pool), offersFor(task, pool)];
  if (offers.size === 0) return nearest;
  const shown = [...offers].flatMap(([key, values]) =>
    values.flatMap((value) =>
      nearest.filter(({ answer }) => valueAt(answer, [key]) === value).slice(0, OFFERED.examples),
    ),
  );
  return nearest.filter((example) => shown.includes(example));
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
    sample: (inner, task) => inner(narrowed(task, pool)),
    adapt: (draft, task) =>
      draft.role === "worker"
        ? withExamples(draft, task, shownFor(task, pool).slice(0, neighbours).map(cutToAnswers).reverse())
        : draft,
  }),
});
