import { tryParseJson } from "../../base/json.js";
import type { BlameRecord, CallRecord, RunRecord, TryRecord } from "../../log/records.js";
import { overridesAt, programFacts, settingsAt } from "../../log/step-facts.js";

/** Counts of the replies that say something of the server or the set-up, and not of the model's skill. */
export class ReplySigns {
  /** Ended by `--max-tokens`. */
  atLimit = 0;
  /** Ended by the context window. */
  atWindow = 0;
  /** The model thought, although the request told it not to. */
  thoughtUnasked = 0;
  /** Reached the token limit while still thinking, where the request left thinking to the server's default. */
  stillThinking = 0;
  /** Ended normally, with thinking and nothing else. */
  onlyThinking = 0;
  /** The server's parser met the end of the reply inside a tool call. */
  unfinishedCalls = 0;
  /** Ollama made them in two passes, and release 0.1.0 logged the time of the second alone. */
  undertimed = 0;
  /** Held a tool call. */
  calledTools = 0;
  /** Trials in which the program's client stopped waiting for a reply. */
  gaveUp = 0;
  /** The options that the server refused. */
  readonly unsent = new Set<string>();
  /** Documents on which the program made other requests when it was run again. */
  readonly varying = new Set<number>();
  /** Fields of a result that have the label's value in another type, such as 5 for "5". */
  readonly retyped = new Set<string>();
}

const ENDS_EARLY = /unexpected (end|EOF)|\bEOF$|incomplete|missing closing|end of input/i;

export function noteSigns(signs: ReplySigns, call: CallRecord, header: RunRecord): void {
  const { text, thinking, toolCalls, stop, detail = "", partialTokens, unsent = [] } = call.reply;
  const { sampling, verifierSampling } = settingsAt(header, call.step);
  const { setsOwnSampling } = programFacts(header);
  const { think } = setsOwnSampling
    ? overridesAt(header, call.step)
    : (call.role === "verifier" && verifierSampling) || sampling;
  if (toolCalls?.length) signs.calledTools++;
  if (stop === "length") signs.atLimit++;
  if (stop === "context") signs.atWindow++;
  if (call.thoughtUnasked || (think === false && thinking?.trim())) signs.thoughtUnasked++;
  const hasOnlyThought = thinking && text.trim() === "" && !toolCalls;
  if (stop === "stop" && hasOnlyThought) signs.onlyThinking++;
  if (stop === "length" && hasOnlyThought && think === undefined) signs.stillThinking++;
  if (stop === "unparsed_call" && ENDS_EARLY.test(detail)) signs.unfinishedCalls++;
  if (header.identity.server === "ollama" && !setsOwnSampling && call.constraint && thinking && text && !partialTokens)
    signs.undertimed++;
  for (const option of unsent) signs.unsent.add(option);
}

export function noteEnding(signs: ReplySigns, record: TryRecord | BlameRecord): void {
  if (record.type === "try" && record.gaveUp) signs.gaveUp++;
  if (record.varies) signs.varying.add(record.document);
  for (const { field, given, expected } of record.type === "try" ? record.differences : []) {
    const [text, other] = typeof given === "string" ? [given, expected] : [expected, given];
    const isRetyped =
      typeof text === "string" && typeof other !== "string" && tryParseJson(text.toLowerCase()) === other;
    if (isRetyped) signs.retyped.add(field || "the answer");
  }
}
