import { LIMITS } from "../../base/limits.js";
import { present } from "../../base/lists.js";
import { setting, wholeNumber } from "../../base/settings.js";
import type { Message } from "../../models/model.js";
import { withExamples } from "../example-turns.js";
import type { Example } from "../mitigation.js";
import { defineMitigation } from "../mitigation.js";
import type { NearIndex, Neighbour } from "../near-index.js";
import { nearIndex } from "../near-index.js";
import type { Task } from "../task.js";

/** A search makes many set-ups from one pool, and each would otherwise index it again. */
const indexes = new WeakMap<readonly Example[], NearIndex>();

const saidByUser = (messages: readonly Message[]): string[] =>
  messages.flatMap(({ role, resultOf, content }) => (role === "user" && !resultOf ? content : []));

/** The examples of a pool that are most like a task, the most alike first. */
export function nearestTo(
  { own, data }: Pick<Task, "own" | "data">,
  pool: readonly Example[],
  count: number,
): (Example & Neighbour)[] {
  const index =
    indexes.get(pool) ?? nearIndex(pool.map(({ data: first, turns = [] }) => [first, ...saidByUser(turns)].join("\n")));
  indexes.set(pool, index);
  const text = own ? saidByUser(own.prompt.messages).join("\n") : data;
  return index(text, count).map((neighbour) => ({ ...present(pool[neighbour.index], "example"), ...neighbour }));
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
    adapt: (draft, task) =>
      draft.role === "worker" ? withExamples(draft, task, nearestTo(task, pool, neighbours).reverse()) : draft,
  }),
});
