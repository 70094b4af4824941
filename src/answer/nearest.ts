import { LIMITS } from "../base/limits.js";
import { present } from "../base/lists.js";
import type { Message } from "../models/model.js";
import type { Example } from "./mitigation.js";
import type { NearIndex, Neighbour } from "./near-index.js";
import { nearIndex } from "./near-index.js";
import type { Task } from "./task.js";

/** A search makes many set-ups from one pool, and one task asks for its neighbours several times. */
const indexes = new WeakMap<readonly Example[], { find: NearIndex; text?: string; found: Neighbour[] }>();

const saidByUser = (messages: readonly Message[]): string[] =>
  messages.flatMap(({ role, resultOf, content }) => (role === "user" && !resultOf ? content : []));

/** The examples of a pool that are most like a task, the most alike first. */
export function nearestTo(
  { own, data }: Pick<Task, "own" | "data">,
  pool: readonly Example[],
  count: number,
): (Example & Neighbour)[] {
  const index = indexes.get(pool) ?? {
    find: nearIndex(pool.map(({ data: first, turns = [] }) => [first, ...saidByUser(turns)].join("\n"))),
    found: [],
  };
  indexes.set(pool, index);
  const text = own ? saidByUser(own.prompt.messages).join("\n") : data;
  if (index.text !== text) Object.assign(index, { text, found: index.find(text, LIMITS.neighbours) });
  return index.found
    .slice(0, count)
    .map((neighbour) => ({ ...present(pool[neighbour.index], "example"), ...neighbour }));
}
