import { clip } from "../base/words.js";
import type { Message, Prompt, Reply, Role, ToolSpec } from "../models/model.js";
import type { JsonSchema } from "../step/json-schema.js";
import { toolEnvelope } from "../step/tool.js";
import { dropThinking } from "./read/thinking.js";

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
}

const MOST_QUOTED = 500;
const MOST_FEEDBACK = 500;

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

/** The turns that follow a failed attempt. Only the last failure is shown, so the prompt cannot grow. */
export function feedbackTurns({ shape, isPlain }: Brief, failed: Reply, why: string): Message[] {
  const said = failed.toolCalls ? JSON.stringify(failed.toolCalls) : dropThinking(failed.text).trim();
  const again =
    shape === undefined
      ? "Make the right tool calls now."
      : `Answer again. ${isPlain ? `Reply only with: ${shape}` : replyRule(shape)}`;
  return [
    { role: "assistant", content: clip(said, MOST_QUOTED) || "(nothing)" },
    { role: "user", content: `${clip(why, MOST_FEEDBACK)}\n${again}` },
  ];
}

/** An answer as a model would write it: as native calls if the prompt offers tools, and else as plain text or JSON. */
export function answerTurn({ tools }: Pick<Prompt, "tools">, answer: unknown): Message {
  const toolCalls = tools && toolEnvelope.safeParse(answer).data?.tool_calls;
  if (toolCalls) return { role: "assistant", content: "", toolCalls };
  return { role: "assistant", content: typeof answer === "string" ? answer : JSON.stringify(answer) };
}
