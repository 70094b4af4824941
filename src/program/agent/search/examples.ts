import type { Example } from "../../../answer/mitigation.js";
import { dropThinking } from "../../../answer/read/thinking.js";
import { groupBy } from "../../../base/lists.js";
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

function exampleOf({ prompt, reply }: MadeCall, mark: string): Example | undefined {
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

export interface PassedDocument {
  mark: string;
  made: readonly MadeCall[];
}

/**
 * A step's examples, one from each document. Each runs to the end of its conversation, so all the steps of a tool loop
 * show the same turns, and the server reads those once. Documents that went another way come before those that repeat one.
 */
export function examplesAtStep(step: string, passed: readonly PassedDocument[]): Example[] {
  const ways = groupBy(passed, ({ made }) => made.map(({ call }) => call.step).join());
  const turnOf = (document: PassedDocument): number =>
    Math.max(...[...ways.values()].map((way) => way.indexOf(document)));
  return passed
    .toSorted((a, b) => turnOf(a) - turnOf(b))
    .flatMap(({ made, mark }) => {
      const own = made.find(({ call }) => call.step === step);
      return (own && exampleOf(made.findLast(({ prompt }) => continues(prompt, own.prompt)) ?? own, mark)) ?? [];
    });
}
