import { LRUCache } from "lru-cache";
import { valueAt } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { present } from "../../base/lists.js";
import { oncePer } from "../../base/once-per.js";
import type { Message } from "../../models/model.js";
import { formOf } from "../../step/form.js";
import type { Example } from "../mitigation.js";
import type { Task } from "../task.js";
import type { ChoiceOdds } from "./choice-odds.js";
import { choiceOdds } from "./choice-odds.js";
import type { Neighbour } from "./near-index.js";
import { nearIndex } from "./near-index.js";

// What a pool of examples says about a task: which are most like it, and which choices are likely for it.

type Asked = Pick<Task, "own" | "data" | "steps">;

interface Learnt {
  texts: string[];
  neighboursOf(text: string): Neighbour[];
  odds: Map<string, ChoiceOdds>;
}

/** A key of the answer whose value is one of a list, with those values from the most likely. */
export interface RankedChoice {
  key: string;
  ranked: { value: unknown; probability: number }[];
}

const saidByUser = (messages: readonly Message[]): string[] =>
  messages.flatMap(({ role, resultOf, content }) => (role === "user" && !resultOf ? content : []));

const textOf = ({ own, data }: Asked): string => (own ? saidByUser(own.prompt.messages).join("\n") : data);

/** A task asks about its text before its call and after it, and the other tasks that are under way ask in between. */
function remembering<Answer extends object>(ask: (text: string) => Answer): (text: string) => Answer {
  const answers = new LRUCache<string, Answer>({ max: LIMITS.concurrency, memoMethod: (text) => ask(text) });
  return (text) => answers.memo(text);
}

/** A search makes many set-ups from one pool. */
const learntFrom = oncePer((pool: readonly Example[]): Learnt => {
  const texts = pool.map(({ data, turns = [] }) => [data, ...saidByUser(turns)].join("\n"));
  const find = nearIndex(texts);
  return { texts, neighboursOf: remembering((text) => find(text, LIMITS.neighbours)), odds: new Map() };
});

/** The examples of a pool that are most like a task, the most alike first. */
export function nearestTo(task: Asked, pool: readonly Example[]): (Example & Neighbour)[] {
  const neighbours = learntFrom(pool).neighboursOf(textOf(task));
  return neighbours.map((neighbour) => ({ ...present(pool[neighbour.index], "example"), ...neighbour }));
}

/** It leaves out a key that the examples' answers do not hold, as where they are an agent's replies in words. */
export function rankedChoices(task: Asked, pool: readonly Example[]): RankedChoice[] {
  const { texts, odds } = learntFrom(pool);
  const { jsonSchema } = task.steps[0];
  return Object.keys(jsonSchema.properties ?? {}).flatMap((key) => {
    const { members } = formOf(jsonSchema).at(key);
    const choiceOf = ({ answer }: Example): unknown => valueAt(answer, [key]);
    if (members.length < 2 || !pool.some((example) => members.includes(choiceOf(example)))) return [];
    const oddsOf =
      odds.get(key) ??
      remembering(
        choiceOdds(
          pool.map((example, at) => ({ text: texts[at] ?? "", choice: choiceOf(example) })),
          members,
        ),
      );
    odds.set(key, oddsOf);
    const ranked = oddsOf(textOf(task)).map((probability, at) => ({ value: members[at], probability }));
    return { key, ranked: ranked.sort((a, b) => b.probability - a.probability) };
  });
}
