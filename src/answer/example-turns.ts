import { LIMITS } from "../base/limits.js";
import { shortId } from "../models/messages.js";
import type { Message, NativeCall } from "../models/model.js";
import type { Example } from "./mitigation.js";
import type { Draft } from "./prompt.js";
import { answerTurn } from "./prompt.js";
import type { Task } from "./task.js";

/** Gives each call of an example an id, and its results the same, since some servers take no turn without. */
function withIds(turns: readonly Message[], example: number): Message[] {
  let open: NativeCall[] = [];
  return turns.map((turn, at) => {
    if (turn.resultOf) return { ...turn, resultOf: { ...turn.resultOf, id: open.shift()?.id } };
    if (!turn.toolCalls) return turn;
    open = turn.toolCalls.map((call, index) => ({ ...call, id: shortId([example, at, index]) }));
    return { ...turn, toolCalls: [...open] };
  });
}

/** The prompt with these examples as its first turns after the system's. */
export function withExamples(draft: Draft, task: Task, examples: readonly Example[]): Draft {
  const shown = examples.flatMap(({ data, turns = [], answer }, index): Message[] => {
    const reply = answerTurn(draft, task.inForm?.(answer) ?? answer);
    if (!task.own) return [{ role: "user", content: data }, reply];
    const results =
      reply.toolCalls?.map(({ name }): Message => ({ role: "user", content: "Done.", resultOf: { name } })) ?? [];
    return withIds(
      [{ role: "user", content: data }, ...turns, reply, ...results],
      draft.messages.length * LIMITS.examples + index,
    );
  });
  const start = draft.messages.findIndex(({ role }) => role !== "system");
  return { ...draft, messages: draft.messages.toSpliced(start < 0 ? draft.messages.length : start, 0, ...shown) };
}
