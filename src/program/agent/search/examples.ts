import type { Example } from "../../../answer/mitigation.js";
import { dropThinking } from "../../../answer/read/thinking.js";
import { count, groupBy } from "../../../base/lists.js";
import { redactData } from "../../../base/secrets.js";
import { withoutUndefined } from "../../../base/settings.js";
import type { Message, NativeCall, Prompt } from "../../../models/model.js";
import type { MadeCall } from "../grade/recovery.js";

// Worked examples for an agent, from the calls of the teaching documents that it passed. They need no label of a step.

const plainCalls = (calls: readonly NativeCall[] | undefined): NativeCall[] | undefined =>
  calls?.map(({ name, arguments: given = {} }) => ({ name, arguments: given }));

/** Whether a later call goes on with the conversation of an earlier one. */
const continues = (later: Prompt, { messages }: Prompt): boolean =>
  later.messages.length > messages.length &&
  messages.every(({ content }, index) => later.messages[index]?.content === content);

function exampleOf({ prompt, reply }: MadeCall, mark: string | undefined): Example | undefined {
  const [first, ...rest] = prompt.messages.slice(prompt.messages.findIndex(({ role }) => role !== "system"));
  if (first?.role !== "user" || prompt.messages.some(({ images }) => images)) return undefined;
  const turns = rest.map(
    ({ role, content, toolCalls, resultOf }): Message =>
      withoutUndefined({
        role,
        content,
        toolCalls: plainCalls(toolCalls),
        resultOf: resultOf && withoutUndefined({ name: resultOf.name }),
      }),
  );
  const text = dropThinking(reply.text).trim();
  const answer = reply.toolCalls ? { text, tool_calls: plainCalls(reply.toolCalls) } : text;
  return { ...redactData({ data: first.content, turns, answer }), mark };
}

export interface TeachingTry {
  /** The mark of its document, if it passed without an error. A conversation with an error in it would teach that error. */
  mark?: string;
  hasPassed: boolean;
  made: readonly MadeCall[];
}

/**
 * A document can pass by luck, as when the model guesses in place of calling a tool. So a way through the steps that
 * mostly fails teaches only if no way does better. The ways take turns, so that the first examples differ.
 */
function worthShowing(tries: readonly TeachingTry[]): TeachingTry[] {
  const ways = [...groupBy(tries, ({ made }) => made.map(({ call }) => call.step).join()).values()]
    .map((way) => ({
      clean: way.filter(({ mark }) => mark),
      rate: count(way, ({ hasPassed }) => hasPassed) / way.length,
    }))
    .filter(({ clean }) => clean.length > 0);
  const enough = Math.min(0.5, Math.max(...ways.map(({ rate }) => rate)));
  return ways
    .filter(({ rate }) => rate >= enough)
    .flatMap(({ clean }) => clean.map((tried, turn) => ({ tried, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ tried }) => tried);
}

/**
 * A step's examples, one from each document. Each runs to the end of its conversation, so all the steps of a tool loop
 * show the same turns, and the server reads those once.
 */
export function examplesAtStep(step: string, tries: readonly TeachingTry[]): Example[] {
  return worthShowing(tries).flatMap(({ made, mark }) => {
    const own = made.find(({ call }) => call.step === step);
    return (own && exampleOf(made.findLast(({ prompt }) => continues(prompt, own.prompt)) ?? own, mark)) ?? [];
  });
}
