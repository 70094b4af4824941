import { valueAt } from "../base/json.js";
import type { Message, Prompt, Role, ToolSpec } from "../models/model.js";
import type { JsonSchema } from "../step/json-schema.js";
import { toolEnvelope } from "../step/tool.js";

/** The part of a prompt that is the same for every document. */
export interface Brief {
  /** What to do, without how to reply. A verifier is shown this too. */
  duty: string;
  /** Rules on how to write the answer, which a verifier is not shown. */
  replyNotes?: string[];
  /** The answer's shape. Absent where the answer is a native call. */
  shape?: string;
  /** The answer is plain text, and not JSON. */
  isPlain?: boolean;
  schema: JsonSchema;
  tools?: ToolSpec[];
}

/** A prompt while the mitigations shape it. */
export interface Draft extends Prompt {
  role: Role;
  /** The schema of the reply that it asks for. */
  schema: JsonSchema;
  /** It asks for free words on the way to an answer, so the mitigations leave it as it is. */
  isAside?: boolean;
}

export function replyRule(shape: string): string {
  return `Reply only in JSON:\n${shape}`;
}

/** Fixed text first and data last, so that a server reads the fixed part once a wave. */
export function firstDraft({ duty, replyNotes = [], shape, schema, tools }: Brief, data: string): Draft {
  const instructions = [duty, ...replyNotes, ...(shape === undefined ? [] : [replyRule(shape)])];
  const messages: Message[] = [
    { role: "system", content: instructions.join("\n") },
    { role: "user", content: data },
  ];
  return { role: "worker", schema, messages, tools };
}

/** Adds text to the end of the system message, or makes one. */
export function withSystemText(messages: readonly Message[], text: string): Message[] {
  const [first, ...rest] = messages;
  return first?.role === "system"
    ? [{ ...first, content: first.content + text }, ...rest]
    : [{ role: "system", content: text.trimStart() }, ...messages];
}

/** Adds text to the end of a conversation. Some templates refuse two user turns in a row. */
export function withUserText(messages: readonly Message[], text: string): Message[] {
  const last = messages.at(-1);
  return last?.role === "user" && !last.resultOf
    ? messages.with(-1, { ...last, content: `${last.content}\n\n${text}` })
    : [...messages, { role: "user", content: text }];
}

/** An answer as a model would write it: as native calls if the prompt offers tools, and else as plain text or JSON. */
export function answerTurn({ tools }: Pick<Prompt, "tools">, answer: unknown): Message {
  const toolCalls = tools && toolEnvelope.safeParse(answer).data?.tool_calls;
  if (toolCalls) return { role: "assistant", content: String(valueAt(answer, ["text"]) ?? ""), toolCalls };
  return { role: "assistant", content: plainText(answer) };
}

/** A value as a reply says it. */
export const plainText = (written: unknown): string =>
  typeof written === "string" ? written : JSON.stringify(written);
