import { tryParseJson } from "../../base/json.js";
import type { BlameRecord, CallRecord, RunRecord, TryRecord } from "../../log/records.js";
import { settingsAt } from "../../log/step-facts.js";

/** Counts of the replies that say something of the server or the set-up, and not of the model's skill. */
export interface ReplySigns {
  /** Ended by `--max-tokens`, and by the context window. */
  atLimit: number;
  atWindow: number;
  thoughtUnasked: number;
  /** An agent's replies that reached the token limit before their thinking ended, where no flag or set-up chose thinking. */
  agentStillThinking: number;
  /** Ended well, with thinking and nothing else. */
  onlyThinking: number;
  /** The server's parser met the end of the reply inside a tool call. */
  unfinishedCalls: number;
  /** Ollama made them in two passes, and release 0.1.0 logged the time of the second alone. */
  undertimed: number;
  unsent: Set<string>;
  /** Documents on which an agent made other requests when it was run again. */
  varying: Set<number>;
  /** Tries in which an agent's client stopped waiting for a reply. */
  gaveUp: number;
  /** Fields of an agent's answer that have the label's value in another type, such as 5 for "5". */
  retyped: Set<string>;
}

export const noSigns = (): ReplySigns => ({
  atLimit: 0,
  atWindow: 0,
  thoughtUnasked: 0,
  agentStillThinking: 0,
  onlyThinking: 0,
  unfinishedCalls: 0,
  undertimed: 0,
  unsent: new Set(),
  varying: new Set(),
  gaveUp: 0,
  retyped: new Set(),
});

const ENDS_EARLY = /unexpected (end|EOF)|\bEOF$|incomplete|missing closing|end of input/i;

export function noteSigns(signs: ReplySigns, call: CallRecord, header: RunRecord): void {
  const { text, thinking, toolCalls, stop, detail = "", partialTokens, unsent = [] } = call.reply;
  const { sampling, verifierSampling } = settingsAt(header, call.step);
  const { think } =
    header.identity.agent?.options[call.step] ?? ((call.role === "verifier" && verifierSampling) || sampling);
  if (stop === "length") signs.atLimit++;
  if (stop === "context") signs.atWindow++;
  if (call.thoughtUnasked || (think === false && thinking?.trim())) signs.thoughtUnasked++;
  const hasOnlyThought = thinking && text.trim() === "" && !toolCalls;
  if (stop === "stop" && hasOnlyThought) signs.onlyThinking++;
  if (stop === "length" && hasOnlyThought && header.identity.agent && think === undefined) signs.agentStillThinking++;
  if (stop === "unparsed_call" && ENDS_EARLY.test(detail)) signs.unfinishedCalls++;
  if (header.identity.server === "ollama" && !call.key && call.constraint && thinking && text && !partialTokens)
    signs.undertimed++;
  for (const option of unsent) signs.unsent.add(option);
}

export function noteTry(signs: ReplySigns, record: TryRecord | BlameRecord): void {
  if (record.type === "try" && record.gaveUp) signs.gaveUp++;
  if (record.varies) signs.varying.add(record.document);
  for (const { field, given, expected } of record.type === "try" ? record.differences : []) {
    const [text, other] = typeof given === "string" ? [given, expected] : [expected, given];
    const isTwin = typeof text === "string" && typeof other !== "string" && tryParseJson(text.toLowerCase()) === other;
    if (isTwin) signs.retyped.add(field || "the answer");
  }
}
