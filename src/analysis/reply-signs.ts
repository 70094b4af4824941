import type { CallRecord, RunRecord } from "../log/records.js";
import { settingsAt } from "../log/step-facts.js";

/** Counts of the replies that say something of the server or the set-up, and not of the model's skill. */
export interface ReplySigns {
  /** Ended by `--max-tokens`, and by the context window. */
  atLimit: number;
  atWindow: number;
  thoughtUnasked: number;
  /** Ended well, with thinking and nothing else. */
  onlyThinking: number;
  /** The server's parser met the end of the reply inside a tool call. */
  unfinishedCalls: number;
  /** Ollama made them in two passes, and release 0.1.0 logged the time of the second alone. */
  undertimed: number;
  unsent: Set<string>;
}

export const noSigns = (): ReplySigns => ({
  atLimit: 0,
  atWindow: 0,
  thoughtUnasked: 0,
  onlyThinking: 0,
  unfinishedCalls: 0,
  undertimed: 0,
  unsent: new Set(),
});

const ENDS_EARLY = /unexpected (end|EOF)|\bEOF$|incomplete|missing closing|end of input/i;

export function noteSigns(signs: ReplySigns, call: CallRecord, header: RunRecord): void {
  const { text, thinking, toolCalls, stop, detail = "", partialTokens, unsent = [] } = call.reply;
  const { sampling, verifierSampling } = settingsAt(header, call.step);
  const { think } = (call.role === "verifier" && verifierSampling) || sampling;
  if (stop === "length") signs.atLimit++;
  if (stop === "context") signs.atWindow++;
  if (call.thoughtUnasked || (think === false && thinking?.trim())) signs.thoughtUnasked++;
  if (stop === "stop" && thinking && text.trim() === "" && !toolCalls) signs.onlyThinking++;
  if (stop === "unparsed_call" && ENDS_EARLY.test(detail)) signs.unfinishedCalls++;
  if (header.identity.server === "ollama" && call.constraint && thinking && text && !partialTokens) signs.undertimed++;
  for (const option of unsent) signs.unsent.add(option);
}
